"""What the Playground's settings mean to a learner that trains by descent."""

from math import ceil
from typing import Any

from simlab.teaching.settings import EPOCHS, Settings

METRICS: dict[str, dict[str, Any]] = {
    "full": {},
    "diagonal": {"diagonal": True},
    "line": {"n_components": 1},
}


def learner_options(settings: Settings, n_labelled: int) -> dict[str, Any]:
    """The parameters that XCoSiL, CCoSiL, SoftNN and the regressors share."""
    options: dict[str, Any] = {
        "embedding": settings.embedding,
        "epochs": EPOCHS,
        "learning_rate": getattr(settings, settings.rate_name),
        # A few rows still make several updates an epoch.
        "batch_size": min(32, ceil(n_labelled / 3)),
        "device": "cpu",
        "random_state": settings.seed,
    }
    if settings.bends:
        return options | {"n_components": 2, "curves": False}  # a plane, so it is drawn exactly
    return options | METRICS[settings.metric]
