"""The panels beside the picker: choosing a view, and generating or importing a set."""

from contextlib import nullcontext

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from simlab.datasets.reading.limits import MAX_BYTES
from simlab.datasets.spreadsheets import to_csv
from simlab.references import METHODS, Recipe
from simlab.reports.exports import file_stem
from simlab.reports.projection_views import PROJECTIONS, View, study_view
from simlab.ui import session
from simlab.ui.common import widgets
from simlab.ui.text import plain

ABOUT_VIEWS = {
    "pca": "PCA shows the two directions in which the rows differ most.",
    "lda": "LDA shows the directions that best separate the classes.",
    "tsne": "t-SNE keeps neighbours together, but larger distances mean little. A generated point "
    "is drawn among its five nearest rows, because t-SNE cannot place a new point.",
    "features": "The axes are two features, in their own units.",
    "learned": "This is PCA under the metric that the latest run on this split learned.",
}
ABOUT_METHODS = {
    "gaussian": (
        "Points on an ellipsoid around each class's mean, two per feature, as in the XCoSiL paper."
    ),
    "kmeans": "The centres of clusters within each class.",
    "medoids": "The real rows that are most typical of their class.",
    "random": "Real rows, drawn at random from each class.",
}
ABOUT_RANGE_METHODS = {
    "medoids": "Typical real rows from all along the range, with both extremes.",
    "kmeans": "The centres of clusters within each band of the range, with their mean outcomes.",
    "random": "Real rows, drawn at random from each band of the range, with both extremes.",
}
SIZE_TITLES = {"class": "Cases per class", "ordered": "Cases per grade", "number": "Cases per band"}


def choose_view() -> tuple[View, str]:
    """The projection that the user asks for, and a line on how to read it."""
    study = session.study()
    features = None
    with st.container(key="view-choice", horizontal=True, vertical_alignment="bottom"):
        kind = widgets.segmented_control(
            "Projection",
            PROJECTIONS,
            widgets.remembered("projection", "pca"),
            label_visibility="collapsed",
        )
        if kind == "features":
            names = study.inputs.data.preprocessor.names
            x, y = (
                widgets.selectbox(
                    axis,
                    names,
                    widgets.remembered(axis, default, names),
                    label_visibility="collapsed",
                )
                for axis, default in (("Across", names[0]), ("Up", names[min(1, len(names) - 1)]))
            )
            features = x, y
        # On a line of its own, the spinner would shift the plot under the pointer.
        try:
            with st.spinner("Laying out…") if kind == "tsne" else nullcontext():
                view = study_view(study, kind, features)
        except ValueError as error:
            st.markdown(f":orange[{plain(error)}] PCA is shown instead.")
            kind, view = "pca", study_view(study)
    about = ABOUT_VIEWS[kind]
    if kind == "lda" and study.table.outcome != "class":
        about = "LDA shows the directions that best separate lower outcomes from higher ones."
    total = len(study.split.train)
    if len(view.rows) < total:
        return (
            view,
            f"{about} A sample of {len(view.rows):,} of the {total:,} training rows is shown, "
            "and every pick.",
        )
    return view, f"{about} Only training rows are shown."


def generator() -> None:
    """Generate a set, which can then be edited like any other."""
    data = session.study().inputs.data
    about = _methods()
    titles = {method: METHODS[method] for method in about}
    method = widgets.selectbox(
        "Or generate a set", titles, widgets.remembered("method", data.usual_method, titles)
    )
    st.caption(about[method])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if method == "gaussian":
            share = (
                "How far the points lie from their class's mean. The ellipsoid would hold this "
                "share of the class, if the class were normally distributed."
            )
            widgets.number_input(
                "Level α",
                0.01,
                0.99,
                widgets.remembered("alpha", Recipe.alpha),
                step=0.05,
                help=share,
            )
        else:
            widgets.number_input(
                SIZE_TITLES[data.table.outcome],
                1,
                100,
                widgets.remembered("per_class", Recipe.per_class),
            )
        st.button("Generate", on_click=_generate, icon=":material/auto_awesome:")


def _methods() -> dict[str, str]:
    """The methods that suit the outcome, with a sentence on each."""
    return ABOUT_METHODS if session.study().table.outcome == "class" else ABOUT_RANGE_METHODS


def _generate() -> None:
    # Read from the widgets, since their own callbacks may run after this one.
    usual = session.study().inputs.data.usual_method
    if (method := widgets.latest("method", usual)) not in _methods():
        method = usual
    alpha = widgets.latest("alpha", Recipe.alpha)
    per_class = widgets.latest("per_class", Recipe.per_class)
    if method == "gaussian":
        session.attempt(session.study().generate, method, alpha=alpha)
    else:
        session.attempt(session.study().generate, method, per_class=per_class)


def files() -> None:
    """Download the set, or import one."""
    study = session.study()

    def receive(file: UploadedFile) -> None:
        for note in session.attempt(study.import_references, file.getvalue(), file.name) or []:
            session.tell(note, "info")

    with st.popover("File", icon=":material/folder_open:"):
        st.download_button(
            "Download this set",
            lambda: to_csv(study.reference_table()),
            f"{file_stem(study.table.name)}-references.csv",
            "text/csv",
            on_click="ignore",
            disabled=not len(study.references),
        )
        file = st.file_uploader(
            "Import a set",
            help="A file with the table's features and outcome. It replaces the current set.",
            max_upload_size=MAX_BYTES // 10**6,
        )
    session.on_upload(file, receive)
