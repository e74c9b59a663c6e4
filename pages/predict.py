"""Step 6: use a model on new cases."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import streamlit as st

from simlab.background.run import Run
from simlab.datasets.reading import MAX_BYTES, TableError
from simlab.datasets.spreadsheets import to_csv
from simlab.datasets.table import Reading
from simlab.inputs.reference_files import case_table
from simlab.model import Model
from simlab.model.class_answers import overruling_sentence
from simlab.model.number_answers import HIGH, LEVEL, LOW, estimate_case
from simlab.model.predictions import (
    chance_sentence,
    class_scores,
    explain_case,
    prediction_table,
    read_cases,
    table_notes,
)
from simlab.model.unusual import FLAG, unusual_case
from simlab.phrases import count
from simlab.reports.exports import file_stem
from simlab.ui import session, steps
from simlab.ui.common import explaining, forms, widgets
from simlab.ui.data import reading_controls
from simlab.ui.results import runs
from simlab.ui.text import plain, warn

PREVIEW_ROWS = 1000
LEVELS = (0.5, 0.8, LEVEL, 0.95, 0.99)

steps.begin(
    "predict",
    "Give a trained model new cases. Each gets a **class** with its scores, or an **estimate** "
    "with its interval. A model that has a metric also names the **real training cases** that are "
    "most like it.",
)


@dataclass(frozen=True)
class Predicted:
    """What came of an uploaded file: its predictions, or the reason why there are none."""

    reading: Reading | None
    results: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: str = ""
    rows: pd.DataFrame | None = None


def expected_columns() -> None:
    st.subheader("New cases will need these features", anchor=False)
    st.dataframe(case_table(session.study().inputs.data, [0]).iloc[:, 2:], hide_index=True)


def chosen_level(model: Model) -> float:
    if not model.has_intervals:
        return LEVEL
    return widgets.segmented_control(
        "Interval",
        {level: f"{level:.0%}" for level in LEVELS},
        widgets.remembered("level", LEVEL, LEVELS),
        help="How often the true outcome falls inside the interval, on average over cases like the "
        "training rows. A higher percentage needs a wider interval.",
    )


def explained(
    run: Run, fold: int, case: pd.DataFrame, key: str, level: float, scores: bool = True
) -> None:
    model, train = run.models[fold], run.splits[fold].train
    if not model.spec.has_metric:
        shown = (
            " The Results page shows the weights that it predicts with."
            if model.spec.weighs
            else ""
        )
        st.caption(f"This learner has no metric, so it has no similar cases to show.{shown}")
        if scores and (unusual := unusual_case(model, case)):
            warn([unusual.sentence])
        return
    table = replace(run.inputs.data.table, labels=run.labels(fold))
    why = explain_case(model, table, train, case, level=level)
    classes = [] if model.spec.regresses else model.classes_.tolist()
    explaining.show(why, classes, key, scores=scores)


def class_answer(model: Model, case: pd.DataFrame, results: pd.DataFrame) -> None:
    rule = model.decision_
    st.subheader(f"Predicted: {plain(results['predicted'].iloc[0])}", anchor=False)
    kind, (scores,) = class_scores(model, case)
    explaining.scores_chart("energies", list(model.classes_), scores, kind, ruled=rule is not None)
    if overruling := overruling_sentence(model, case):
        st.info(plain(overruling), icon=":material/balance:")
    st.caption(plain(chance_sentence(model, results)))
    if rule is not None and not model.spec.has_metric:  # or else the explanation gives it
        st.caption(plain(rule.sentence))


def estimated_answer(model: Model, case: pd.DataFrame, level: float) -> None:
    answer = estimate_case(model, case, level)
    shown = answer.predicted if answer.grades else f"about {answer.text(answer.predicted)}"
    st.subheader(f"Predicted: {plain(shown)}", anchor=False)
    st.markdown(plain(answer.interval_text))
    explaining.estimate_chart("estimate", answer)
    if model.intervals_ is not None:
        st.caption(plain(model.intervals_.sentence))


def one_case(run: Run, fold: int, level: float) -> None:
    model = run.models[fold]
    features = model.preprocessor_
    form, answer = st.columns([1.3, 1], gap="large")
    with form:
        typical = {  # a median can carry a trace of rounding error
            name: float(f"{fill:.14g}") if isinstance(fill, float) else fill
            for name, fill in features.fills.items()
        }
        case = forms.typed_case(features, typical, run.inputs.data.source.fingerprint)
    try:
        results, warnings = prediction_table(model, case, level=level)
    except ValueError as error:
        answer.error(plain(error))
        return
    with answer:
        if model.spec.regresses:
            estimated_answer(model, features.encoded(case), level)
        else:
            class_answer(model, features.encoded(case), results)
        warn(warnings)
    st.subheader("Why", anchor=False)
    explained(run, fold, case, "typed", level, scores=False)


def readable(model: Model, results: pd.DataFrame) -> pd.DataFrame:
    """For the screen: estimates without idle decimals, and the flag in words beside the answer."""
    shown, answer = (
        results.copy(),
        ["predicted", LOW, HIGH] if model.has_intervals else ["predicted"],
    )
    has_widths = model.has_intervals and model.outcome_.kind == "number"
    if has_widths and (reach := (shown[HIGH] - shown[LOW]).median() / 2):
        shown[answer] = shown[answer].round(max(2 - math.floor(math.log10(reach)), 0))
    if model.has_flag:
        flags = shown.pop(FLAG).map({True: "⚠ yes", False: ""})
        shown.insert(shown.columns.get_loc(answer[-1]) + 1, FLAG, flags)
    return shown


def with_explanation(
    run: Run,
    fold: int,
    rows: pd.DataFrame,
    results: pd.DataFrame,
    key: str,
    level: float,
    numbered: bool = False,
) -> None:
    """The first predictions for some rows, and why for the one that is selected."""
    shown = results.set_axis(range(1, len(results) + 1))  # as a warning numbers them
    if run.models[fold].has_flag and (flagged := shown[FLAG].sum()):
        label = f"Show only the {count(flagged, 'row')} unlike anything seen"
        if widgets.toggle(label, widgets.remembered(f"flagged-{key}", False)):
            shown, key = shown[shown[FLAG]], f"{key}-flagged"
    shown = readable(run.models[fold], shown.head(PREVIEW_ROWS))
    event = st.dataframe(
        shown, hide_index=not numbered, key=key, on_select="rerun", selection_mode="single-row"
    )
    if event.selection.rows:
        case = rows.iloc[shown.index[event.selection.rows] - 1]
        explained(run, fold, case, key.split("-")[0], level)
    else:
        hint = "Tick the box at the start of a line to see the reasons for its prediction."
        st.caption(plain(" ".join([hint, *table_notes(run.models[fold])])))


def held_out(run: Run, fold: int, key: str, level: float) -> None:
    positions = run.splits[fold].test[:PREVIEW_ROWS]
    if len(positions):
        rows = case_table(run.inputs.data, positions)
        results, _ = prediction_table(run.models[fold], rows, level=level)
        with_explanation(run, fold, rows, results, f"tested-{key}", level)
    elif run.refit_of:
        st.info("This model was fitted on all the rows, so none is left to test it on.")
    else:
        st.info("This run held no rows out for testing.")


def predict_file(
    model: Model, content: bytes, name: str, options: dict[str, Any], level: float
) -> Predicted:
    decided = None
    try:
        found = read_cases(model, content, name=name, **options)
        decided = found.reading
        results, warnings = prediction_table(model, found.rows, level=level)
    except ValueError as error:
        decided = error.reading if isinstance(error, TableError) else decided
        return Predicted(decided, error=str(error))
    notes = [note for note in found.notes if note not in found.warnings]
    return Predicted(decided, results, notes, [*found.warnings, *warnings], rows=found.rows)


def how_it_was_read(predicted: Predicted, options: dict[str, Any]) -> None:
    """Open at once if there is a sheet to choose, or something that may need to be settled."""
    decided = predicted.reading or Reading("unknown")
    if not (options or decided.sheets or decided.encoding or decided.format == "text"):
        return
    doubtful = bool(options or predicted.error or len(decided.sheets) > 1)
    with st.expander("How the file was read", expanded=doubtful, icon=":material/tune:"):
        reading_controls.layout_controls("new", decided, options, options.__setitem__)
        if options:
            st.button(
                "Go back to the automatic choices",
                on_click=options.clear,
                type="tertiary",
                icon=":material/undo:",
            )


def many_cases(run: Run, fold: int, key: str, level: float) -> None:
    model = run.models[fold]
    file = st.file_uploader(
        "A table of new cases",
        max_upload_size=MAX_BYTES // 10**6,
        help="Columns are matched by name. Other columns, such as ids, are copied to the results.",
    )
    if file is None:
        st.caption(
            plain(
                f"It needs the columns {', '.join(model.preprocessor_.columns[:40])}"
                + (", …" if len(model.preprocessor_.columns) > 40 else ".")
            )
        )
        return
    options = st.session_state.setdefault(f"options-{file.file_id}", {})
    wanted = key, file.file_id, dict(options), level
    if st.session_state.get("predicted", [None])[0] != wanted:
        with st.spinner("Predicting…"):
            predicted = predict_file(model, file.getvalue(), file.name, options, level)
            st.session_state["predicted"] = wanted, predicted
    _, predicted = st.session_state["predicted"]
    how_it_was_read(predicted, options)
    results = predicted.results
    if results is None:
        st.error(plain(predicted.error))
        return
    warn(predicted.warnings)
    st.download_button(
        f"Download {count(len(results), 'prediction')}",
        lambda: to_csv(results),
        f"{file_stem(file.name)}-predictions.csv",
        "text/csv",
        on_click="ignore",
        type="primary",
    )
    st.caption(plain(" ".join(predicted.notes)))
    key = f"uploaded-{key}-{file.file_id}-{options}"
    with_explanation(run, fold, predicted.rows, results, key, level, numbered=True)


run, fold = runs.require(expected_columns)
key = f"{session.kept().key}-{run.number}-{fold}-{run.epoch}"
level = chosen_level(run.models[fold])
typed, uploaded, tested = st.tabs(["Type a case", "Upload cases", "Test rows"], key="cases")
with typed:
    one_case(run, fold, level)
with uploaded:
    many_cases(run, fold, key, level)
with tested:
    held_out(run, fold, key, level)
