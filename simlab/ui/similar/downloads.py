"""Taking away the matches, and the metric itself."""

from collections.abc import Callable

import streamlit as st

from simlab.datasets.spreadsheets import to_csv
from simlab.model.search import Matches
from simlab.reports.exports import file_stem
from simlab.ui import session
from simlab.ui.similar import state
from simlab.ui.similar.files import Cases
from simlab.ui.similar.sources import Metric
from simlab.ui.text import plain, warn


def matches(label: str, found: Matches, name: str) -> None:
    _button(label, lambda: to_csv(found.table()), f"{file_stem(name)}-matches.csv", "text/csv")


def the_metric(metric: Metric, searched: Cases) -> None:
    """The per-column form, which is worked out only once it is asked for, and the taught model."""
    box = st.expander(
        "Use this metric elsewhere",
        key="elsewhere",
        icon=":material/output:",
        on_change="rerun",
    )
    if not box.open:
        return
    model, stem = metric.model, f"{file_stem(session.study().table.name)}-{metric.name}"
    with box:
        if metric.is_taught:
            st.markdown(
                "**The taught model** opens on this page as a saved model, with `simlab similar`, "
                "and in Python. It measures distances, and does not predict."
            )
            _button("Download the model", model.to_bytes, f"{stem}.model", "application/zip")
        st.markdown(
            "**A weight and a curve for each column** give the distance in a spreadsheet, a "
            "database or a case-based reasoning tool. Each file states the formula."
        )
        rows = searched.rows
        if metric.run:
            rows = metric.run.inputs.data.table.features.iloc[metric.run.splits[metric.fold].train]
        try:
            form = state.memo("per column", (model, searched), lambda: model.per_column(rows))
        except ValueError as error:
            warn([str(error)])
            return
        if form.fidelity.poor:
            warn([form.fidelity.sentence])
        else:
            st.caption(plain(form.fidelity.sentence))
        with st.container(horizontal=True):
            _button("Download as CSV", form.to_csv, f"{stem}-per-column.csv", "text/csv")
            _button("Download as JSON", form.to_json, f"{stem}-per-column.json", "application/json")


def _button(label: str, content: Callable[[], bytes], name: str, mime: str) -> None:
    st.download_button(label, content, name, mime, on_click="ignore", icon=":material/download:")
