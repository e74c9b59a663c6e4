"""The learners that AutoMetric tries, from the most readable to the least."""

from typing import Any

from simlab.learners.compatibility.xcosil import XCoSiL
from simlab.learners.descent import DescentLearner
from simlab.learners.neighbours.softnn import SoftNN
from simlab.learners.regressors.softnn import SoftNNRegressor
from simlab.learners.regressors.xcosil import XCoSiLRegressor

Candidates = dict[str, tuple[type[DescentLearner], dict[str, Any]]]

#: Each one's title, class and settings. The first needs no torch, so it is tried on any budget.
CANDIDATES: Candidates = {
    "XCoSiL, a matrix": (XCoSiL, {"reference": "learned"}),
    "SoftNN, smooth curves": (SoftNN, {"embedding": "spline", "weight_decay": 3.0, "epochs": 15}),
    "SoftNN, curves": (SoftNN, {"embedding": "spline"}),
    "SoftNN, a network": (SoftNN, {"embedding": "network"}),
}
REGRESSOR_CANDIDATES: Candidates = {
    "XCoSiL, a matrix": (XCoSiLRegressor, {}),
    "SoftNN, smooth curves": (SoftNNRegressor, {"weight_decay": 3.0}),
    "SoftNN, curves": (SoftNNRegressor, {}),
    "SoftNN, a smooth network": (
        SoftNNRegressor,
        {"embedding": "network", "weight_decay": 4.0, "epochs": 12},
    ),
    "SoftNN, a network": (SoftNNRegressor, {"embedding": "network"}),
}


def candidate(title: str, among: Candidates = CANDIDATES, **settings: Any) -> Any:
    """An unfitted candidate, with some more settings."""
    learner, own = among[title]
    return learner(**own | settings)
