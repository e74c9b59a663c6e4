"""A workbench for learning what makes two cases similar.

The names are imported on first use, so ``import simlab`` loads neither torch nor Streamlit.
"""

from importlib import import_module
from typing import Any

from simlab.learners.registry import BUILT_IN, BUILT_IN_REGRESSORS

__version__ = "0.1.0"

_HOMES = {
    "Table": "datasets.table",
    "load_dataset": "datasets.catalogue",
    "read_table": "datasets.reading",
    "PinnedKFold": "datasets.splits",
    "split_rows": "datasets.splits",
    "hide_labels": "datasets.splits",
    "gaussian_reference": "references",
    "kmeans_reference": "references",
    "medoid_reference": "references",
    "random_reference": "references",
    "available_devices": "objectives.kernels",
    "CompatibilityLoss": "objectives.compatibility_loss",
    **{
        path.rpartition(".")[2]: path.rpartition(".")[0].removeprefix("simlab.")
        for path in (BUILT_IN | BUILT_IN_REGRESSORS).values()
    },
    "Learner": "learners.base",
    "MetricLearner": "learners.metric",
    "Spec": "learners.spec",
    "Step": "learners.problem",
    "Option": "learners.options",
    "register": "learners.registry",
    "SimlabWarning": "learners.checks",
    "Model": "model",
    "fit_convergence": "analysis.convergence",
    "cosine_consistency": "analysis.matrices",
    "read_metric": "analysis.reading",
    "explain": "model.explanation",
    "Bench": "advice.bench",
    "suggest_reference": "advice.selection",
    "propose_rows": "advice.labelling",
    "cross_validate": "experiments.cross_validation",
    "score_model": "experiments.holdout",
    "compare": "experiments.comparison",
    "reproduce": "experiments.papers",
    "Study": "study.study",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'simlab' has no attribute {name!r}")
    return getattr(import_module(f"simlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
