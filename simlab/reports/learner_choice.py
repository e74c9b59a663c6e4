"""Following a run whose learner chooses among others, such as AutoMetric."""

from dataclasses import replace

import pandas as pd

from simlab.background.run import Run
from simlab.reports.choice_panels import choice_panels
from simlab.reports.panel import Panel

SO_FAR = (
    "The candidates are scored on a held-out part of the training rows, never on the test rows. "
    "Until one is chosen, the run's model is the best candidate so far, fitted on the other part."
)


def trying(run: Run) -> tuple[str, float]:
    """What a run that is choosing is trying, in words, and the share of candidates behind it."""
    if not run.models:
        return "Trying the first candidate", 0.0
    # The folds take each candidate in turn, but for one whose time has run out.
    tried = max((model.learner_.scores_["loss"].notna() for model in run.models), key=sum)
    if tried.all():
        return "Starting to train the winner", 1.0
    done, total = int(tried.sum()), len(tried)
    return f"Trying “{tried.idxmin()}”, candidate {done + 1} of {total}", done / total


def choice_panel(run: Run) -> Panel | None:
    """The first fold's candidates, so far or in the end; None if there are none to show."""
    choosing = run.choosing  # read first, since the worker may move on meanwhile
    panel = next(choice_panels(run), None) if run.models else None
    if panel is None:
        return None
    where = " in fold 1" if len(run.splits) > 1 else ""
    if not choosing:
        return replace(panel, title=panel.title + where)
    assert isinstance(panel.content, pd.DataFrame)
    table = panel.content.rename(columns={"chosen": "leading"}).replace("not tried", "")
    return replace(panel, title=f"The candidates so far{where}", about=SO_FAR, content=table)
