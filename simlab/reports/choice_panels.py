"""What a learner that chooses among others, such as AutoMetric, tried and chose."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from simlab.background.run import Run
from simlab.datasets.scores import SCORES
from simlab.learners.automatic.choice import loss_title
from simlab.model import Model
from simlab.phrases import listing
from simlab.reports.panel import Panel


def folds_by_choice(run: Run) -> dict[str, list[int]]:
    """The folds, from 0, that chose each candidate, with the commonest choice first."""
    folds: dict[str, list[int]] = {}
    for fold, model in enumerate(run.models):
        if model.spec.chooses:
            scores = model.learner_.scores_
            for title in scores.index[scores["chosen"]]:
                folds.setdefault(title, []).append(fold)
    return dict(sorted(folds.items(), key=lambda choice: -len(choice[1])))


def name_folds(folds: list[int]) -> str:
    """Folds as a phrase: ``folds 1 and 3``."""
    numbers = listing((fold + 1 for fold in folds), most=10)
    return f"fold {numbers}" if len(folds) == 1 else f"folds {numbers}"


def choices_sentence(run: Run) -> str:
    """What each of several folds chose; empty if there was no choice, or is none yet."""
    choices = folds_by_choice(run)
    if not choices or len(run.models) < 2 or run.choosing:
        return ""
    if len(choices) == 1 and len(next(iter(choices.values()))) == len(run.models):
        return f"Every fold chose “{next(iter(choices))}”."
    parts = [f"{name_folds(folds)} chose “{title}”" for title, folds in choices.items()]
    return f"Each fold chooses for itself: {'; '.join(parts)}."


def choice_heading(model: Model) -> str:
    """What the marked candidate is called."""
    return "leading" if model.learner_.choosing_ else "chosen"


def choice_panels(run: Run, fold: int = 0) -> Iterator[Panel]:
    """What a learner that chooses among others tried in a fold, and what each fold chose."""
    model = run.models[fold]
    if not model.spec.chooses:
        return
    scores = model.learner_.scores_
    table = pd.DataFrame(
        {
            "candidate": scores.index,
            choice_heading(model): np.where(scores["chosen"], "★", ""),
            **{
                f"validation {score.title}": _written(scores[name], score.text, "not tried")
                for name in scores
                if (score := SCORES.get(name))
            },
            f"{loss_title(model.spec.regresses)} (lower is better)": _written(
                scores["loss"], "{:.3f}".format
            ),
            "seconds": _written(scores["seconds"], "{:.1f}".format),
        }
    )
    about = (
        f"{model.learner_.choice_reason_} The test rows had no part in the choice. The candidates "
        f"are listed from the easiest to interpret to the hardest. {choices_sentence(run)}"
    )
    if model.learner_.choosing_:
        about = (
            "The choice is unfinished, so this page shows the best candidate so far, which was "
            f"fitted on only a part of the training rows. {about}"
        )
    yield Panel("candidates", f"What {model.spec.title} tried", about.strip(), table)


def _written(values: pd.Series, write: Callable[[float], str], missing: str = "") -> list[str]:
    return [missing if np.isnan(value) else write(value) for value in values]
