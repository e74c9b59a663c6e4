"""A fitted learner as plain data, and back."""

from dataclasses import asdict
from typing import Any

import numpy as np

from simlab.learners.history import History
from simlab.learners.registry import LEARNERS, find_learner
from simlab.learners.training import State

_COMMON = (
    "classes_",
    "references_",
    "reference_labels_",
    "reference_rows_",
    "notices_",
    "feature_names_in_",
)
_TRAINED = ("components_", "best_epoch_", "temperature_", "device_")


def learner_to_tree(learner: Any) -> dict[str, Any]:
    """What `simlab.archive.pack` needs to save a learner, with all it takes to resume training."""
    name = next((e.name for e in LEARNERS.values() if type(learner) is e.estimator), None)
    if name is None:
        raise ValueError(f"Only simlab's own learners can be saved, not {type(learner).__name__}.")
    params = learner.get_params()
    if isinstance(params.get("random_state"), np.random.RandomState):
        params["random_state"] = None  # the seed that was drawn from it is in the state
    tree = {"name": name, "params": params, **{key: getattr(learner, key) for key in _COMMON}}
    if hasattr(learner, "history_"):
        history = learner.history_
        tree |= {key: getattr(learner, key) for key in _TRAINED}
        tree |= {
            "state": asdict(learner._state),
            "curves": {curve: history[curve] for curve in history.curves},
            "matrix_epochs": list(history.matrices),
            "matrices": np.stack(list(history.matrices.values())),
        }
    return tree


def learner_from_tree(tree: dict[str, Any]) -> Any:
    """The reverse of `learner_to_tree`. A GPU that this machine lacks becomes ``"auto"``."""
    from simlab.energy import available_devices

    params = dict(tree["params"])
    if params["device"] not in ("auto", "cpu") and params["device"] not in available_devices():
        params["device"] = "auto"
    if isinstance(params.get("reference"), list):
        params["reference"] = tuple(params["reference"])
    learner = find_learner(tree["name"]).estimator(**params)
    for key in _COMMON + (_TRAINED if "state" in tree else ()):
        setattr(learner, key, tree[key])
    learner.n_features_in_ = len(learner.feature_names_in_)
    shapes = {(*learner.reference_labels_.shape, learner.n_features_in_): [learner.references_]}
    if "state" in tree:
        learner._state = state = State(**tree["state"])
        learner.history_ = History(
            {curve: values.tolist() for curve, values in tree["curves"].items()},
            dict(zip(tree["matrix_epochs"], tree["matrices"], strict=True)),
        )
        square = [learner.components_, learner.history_.matrices[state.epoch], state.L, state.mean]
        shapes.setdefault((learner.n_features_in_,) * 2, []).extend(square)
    # The compiled loops do not check bounds, so a file's arrays must agree before they get there.
    if any(array.shape != shape for shape, arrays in shapes.items() for array in arrays):
        raise ValueError("the learner's arrays do not agree in shape")
    return learner
