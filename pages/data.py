"""Step 1: choose a table, and how its rows are scaled and split."""

from functools import partial

import numpy as np
import streamlit as st

from simlab.datasets.catalogue import catalogue, load_dataset
from simlab.datasets.preprocessing import MAX_CATEGORIES, SCALINGS
from simlab.inputs.reference_files import case_table
from simlab.inputs.settings import MAX_SEED
from simlab.reports.plots.scatter import balance_figure
from simlab.ui import recent, session, steps
from simlab.ui.common import widgets
from simlab.ui.common.charts import bars
from simlab.ui.data import uploads
from simlab.ui.data.outcome_controls import outcome_controls, size_of_outcome
from simlab.ui.data.split_controls import leak_warnings, split_controls, split_rule
from simlab.ui.teaching import links
from simlab.ui.text import plain, warn

PREVIEW_ROWS = 1000
OWN = "upload"

steps.begin(
    "data",
    "simlab learns *what makes two cases similar*. Each row of a table is a **case**, its columns "
    "are **features**, and one column may be its **outcome**: a class, a grade or a number.",
    following=None if session.study().table.has_outcome else "judge",
)
study, exercise = session.study(), session.exercise()
data, table = study.inputs.data, study.table
with st.container():
    if not exercise:
        # A visitor who has changed nothing yet has most likely come back for their earlier work.
        recent.show(1 if session.store().on_disk(session.kept()) else 3, "Your earlier work:")
    links.links()


def choose_dataset() -> None:
    """The user's files, latest first, and then the built-in tables."""
    files = {f"earlier-{i}": item for i, item in enumerate(uploads.file_titles().items())}
    titles = {OWN: study.upload.name} if study.upload else {}
    titles |= {
        key: title
        for key, (known, title) in files.items()
        if known.upload is None or known.upload is not study.upload
    }
    in_use = OWN if study.upload_in_use else None
    for entry in catalogue().values():
        titles[entry.name] = f"{entry.title} (downloads)" if entry.needs_download else entry.title
        if entry.title == table.name and not table.reading:
            in_use = entry.name

    def use(key: str) -> None:
        if key == OWN and study.upload:
            uploads.read(study.upload, study.read_options)
        elif key in files:
            uploads.go_back(files[key][0])
        else:
            with st.spinner("Loading…"):
                study.set_table(load_dataset(key))
            uploads.table_changed()

    widgets.selectbox(
        "Choose a dataset",
        titles,
        widgets.bound("dataset", in_use, use),
        placeholder="Your own table is in use",
    )


def set_share(name: str, percent: int) -> None:
    study.configure(**{name: percent / 100})


def share_sliders() -> None:
    for name, low, about in (
        ("validation", 0, "Held out to decide when to stop early."),
        ("test", 5, "Held out to measure the result, and used for nothing else."),
    ):
        share = round(100 * getattr(data.setup, name))
        bound = widgets.bound(name, share, partial(set_share, name))
        widgets.slider(
            f"{name.capitalize()} rows",
            min(low, share),
            max(45, share),
            bound,
            step=5,
            format="%d%%",
            help=about,
        )


def sizes() -> str:
    """The numbers of rows and features, the outcome and the split, as Markdown."""
    rows, split = f"**{len(table):,}** rows", data.split
    unlabelled = int(table.labels.isna().sum())
    if 0 < unlabelled < len(table):
        rows += f" ({unlabelled:,} unlabelled)"
    said = f"{rows} · **{table.features.shape[1]:,}** features · {size_of_outcome(table)}"
    if not data.source.has_outcome:
        return said
    if exercise:
        return (
            f"{said} — split into **{len(split.train):,}** training and "
            f"**{len(split.validation):,}** validation rows"
        )
    return (
        f"{said} — split into **{len(split.train):,}** training, **{len(split.validation):,}** "
        f"validation and **{len(split.test):,}** test rows"
    )


def choose_scaling() -> None:
    widgets.selectbox(
        "Scaling",
        SCALINGS,
        widgets.bound("scaling", data.setup.scaling, lambda new: study.configure(scaling=new)),
        help="Puts the features on one scale, so that large units do not decide the distances.",
    )


def choose_split() -> None:
    if data.source.has_outcome:
        share_sliders()
    if table.has_outcome or data.setup.group or data.setup.time:
        split_controls()
    widgets.number_input(
        "Seed",
        0,
        MAX_SEED,
        widgets.bound("seed", data.setup.seed, lambda new: study.configure(seed=new)),
        help="Fixes the split and every other random choice. Picked rows stay training rows.",
    )


controls, view = st.columns([1, 2.6], gap="large")
with controls:
    if exercise:
        st.info(
            "Your teacher has set this table and its split. The test rows are not in your copy.",
            icon=":material/lock:",
        )
        choose_scaling()
    else:
        choose_dataset()
        uploads.uploader()
        with st.container(key="later-preparing"):
            choose_scaling()
            choose_split()

with view:
    uploads.problem()
    uploads.carryover()
    st.header(plain(table.name), anchor=False)
    st.markdown(sizes())
    if rule := split_rule(data):
        st.markdown(rule)
    if table.credit:
        st.caption(plain(table.credit))
    if not exercise:
        outcome_controls()
        leak_warnings(data)
    warn([*table.warnings, *data.preprocessor.notices])
    if data.source.has_outcome and not len(data.split.test) and not exercise:
        warn(["No row is held out for testing, so a run on this split will have no test score."])
    uploads.decisions()
    if table.has_outcome:
        bars("class-balance", balance_figure(table, data.split))
    preview = case_table(data, np.arange(min(len(table), PREVIEW_ROWS)))
    if not data.known.any():
        preview = preview.drop(columns=preview.columns[1])
    st.dataframe(preview, hide_index=True, height=250)

    notes = [note for note in table.notes if note not in table.warnings]
    if len(table) > PREVIEW_ROWS:
        notes.insert(0, f"The preview shows the first {PREVIEW_ROWS:,} rows.")
    if table.features.isna().any(axis=None):
        notes.append("Gaps are filled with the training rows' median, or commonest value.")
    kinds = {encoder.key for encoder in data.preprocessor.encoders.values()}
    if "ordered" in kinds:
        notes.append("An ordered category becomes its rank.")
    if "category" in kinds:
        notes.append(
            f"A text feature becomes a 0/1 column for each of its {MAX_CATEGORIES} commonest "
            "values."
        )
    st.caption(
        "\n".join(f"- {plain(note)}" for note in notes) if len(notes) > 1 else plain("".join(notes))
    )
