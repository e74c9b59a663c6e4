"""Choosing the metric to search by, and the table to search."""

from dataclasses import dataclass

import streamlit as st

from simlab.background.run import Run
from simlab.model import Model
from simlab.model.search import searchable
from simlab.phrases import count, listing
from simlab.reports import run_summaries
from simlab.study.study import Study
from simlab.ui import session
from simlab.ui.common import widgets
from simlab.ui.results import runs
from simlab.ui.similar import files, state
from simlab.ui.similar.files import Cases
from simlab.ui.text import plain

TAUGHT, SAVED = "taught", "saved"
HEAVIEST = 4


@dataclass(frozen=True, eq=False)
class Metric:
    """A model to search by: the taught one, a fold's of a ``run``, or else a saved one."""

    model: Model
    name: str
    is_taught: bool = False
    run: Run | None = None
    fold: int = 0


def choose_metric() -> str | int:
    """The boxes for the metric and any fold. At first it is the selected run's, if that has one."""
    study, search = session.study(), state.current()
    usable = {run.number: run for run in reversed(study.runs) if _has_metric(run)}
    titles: dict[str | int, str] = {number: run.title for number, run in usable.items()}
    titles[TAUGHT] = (
        "Taught by you" if study.judging.teaches else "Every column alike, until taught"
    )
    titles[SAVED] = "A saved model"
    choice, selected = search.metric, runs.selected()
    if choice is None or choice not in titles:
        choice = selected.number if selected and selected.number in usable else TAUGHT
    widgets.selectbox(
        "Metric",
        titles,
        state.binding("metric", choice),
        help="The metric says how alike two cases are. A run's metric was learned to predict the "
        "outcome, so it ignores differences that do not help with that. The taught metric follows "
        "your judgements and column weights at once.",
    )
    if isinstance(choice, int) and (folds := len(usable[choice].models)) > 1:
        names = {fold: f"Fold {fold + 1}" for fold in range(folds)}
        widgets.selectbox(
            "Fold", names, state.binding("fold", min(search.fold, folds - 1)), width=110
        )
    return choice


def metric_of(choice: str | int) -> Metric | None:
    """The chosen metric, or None until a saved model has been given that can be used."""
    study = session.study()
    if choice == TAUGHT:
        return Metric(study.taught_for_search, "taught", is_taught=True)
    if choice != SAVED:
        run = next(run for run in study.runs if run.number == choice)
        fold = min(state.current().fold, len(run.models) - 1)
        return Metric(run.models[fold], f"run-{run.number}", run=run, fold=fold)
    about = "A .model file, from Save and export or from this page."
    upload = files.held_file("saved_model", "Saved model", about)
    if upload is None:
        return None
    model = state.memo("saved model", (upload,), lambda: Model.load(upload.content))
    return Metric(model, "saved-model")


def about_metric(metric: Metric) -> None:
    """What the metric rests on. For the taught one, this shows each judgement's effect."""
    study = session.study()
    if metric.is_taught:
        st.caption(plain(_about_taught(study, metric.model)))
    elif metric.run and (stale := run_summaries.stale_notice(study, metric.run)):
        st.caption(f":material/history: {stale}")


def choose_among() -> str:
    tables = {"table": session.study().table.name, "file": "Another table"}
    return widgets.selectbox("Search in", tables, state.binding("among"))


def own_cases() -> Cases:
    """Every row of the study's table, the held-out ones too."""
    data = session.study().inputs.data
    table, key = data.table, data.source.fingerprint
    return state.memo("table", (table,), lambda: Cases(key, table.name, searchable(table), table))


def other_cases(model: Model) -> Cases | None:
    about = (
        f"It needs the columns {listing(model.preprocessor_.columns, 12)}. Any other columns are "
        "shown too."
    )
    return files.held_cases("other_table", "Table to search", plain(about), model)


def _has_metric(run: Run) -> bool:
    return run.status != "running" and bool(run.models) and run.models[0].spec.has_metric


def _about_taught(study: Study, model: Model) -> str:
    if not study.judging.teaches:
        return (
            "Nothing has been taught yet, so every column counts alike (the Euclidean distance). "
            "To teach the metric, judge the matches below, or use the Questions and Column weights "
            "pages."
        )
    taught = [count(len(study.judging.judgements), "judgement")]
    if study.judging.weights:
        taught.append(count(len(study.judging.weights), "column weight"))
    heaviest = model.learner_.weights_.nlargest(HEAVIEST)
    columns = listing(f"{name} ({weight:.2f})" for name, weight in heaviest.items())
    return (
        f"Taught by {listing(taught)}. An ordinary column has the weight 1, and the largest "
        f"weights are {columns}."
    )
