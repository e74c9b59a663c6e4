"""Step 7: find the cases that are like one, see why, and say where that is wrong."""

import streamlit as st

from simlab.model.search import CaseIndex, Matches
from simlab.phrases import count, listing
from simlab.reports.search_view import SearchView
from simlab.ui import steps
from simlab.ui.common import charts, widgets
from simlab.ui.similar import downloads, matches, queries, sources, state
from simlab.ui.similar.feedback import Feedback, obstacle
from simlab.ui.similar.files import Cases
from simlab.ui.similar.queries import Query
from simlab.ui.similar.sources import Metric
from simlab.ui.text import plain, warn

MOST_MATCHES = 1000
MOST_LINES = 1_000_000  # of the matches for a file of queries

steps.begin(
    "similar",
    "Choose a case, or type what you know of one, to see the cases **most like it** and **why**.",
)


def indexed(choice: str | int, among: str) -> tuple[Metric, Cases, CaseIndex]:
    """The metric, the cases, and their index. The page ends here while a file is awaited."""
    metric = sources.metric_of(choice)
    if metric is None:
        st.stop()
    model = metric.model
    searched = sources.own_cases() if among == "table" else sources.other_cases(model)
    if searched is None:
        st.stop()
    rows = searched.rows
    index = state.memo("index", (model, searched), lambda: model.index(rows))
    if searched.table is None or not (metric.is_taught or metric.run):
        warn(state.memo("doubts", (index,), lambda: index.warnings))
    return metric, searched, index


def must_match_box(searched: Cases) -> list[str]:
    return widgets.multiselect(
        "Must match",
        list(searched.rows.columns),
        state.binding("must_match"),
        placeholder="No column",
        help="Only cases that have the same value as the query in these columns are shown. The "
        "query is the case that you search from.",
    )


def whole_file(index: CaseIndex, file: Cases, k: int, must_match: list[str]) -> list[str]:
    """The download of every query's matches. It returns the warnings that it has shown."""
    if len(file.rows) * min(k, len(index)) > MOST_LINES:
        warn(
            [f"That would be over {MOST_LINES:,} matches in all. To download them, ask for fewer."]
        )
        return []
    with st.spinner("Searching…"):
        wanted = index, file, k, must_match
        found = state.memo("all matches", wanted, lambda: index.search(file.rows, k, must_match))
    warn(found.warnings)
    downloads.matches(f"Download the matches of all {len(file.rows):,} queries", found, file.name)
    return found.warnings


def projection(metric: Metric, searched: Cases, query: Query | None, found: Matches | None) -> None:
    model = metric.model
    view = state.memo(
        "view", (model, searched), lambda: SearchView(model, searched.rows, searched.table)
    )
    if query is None or found is None:
        figure = view.figure()
    else:
        figure = view.figure(query.frame, found.positions.tolist(), query.row_in(searched))
    charts.chooser(figure, plane(metric, searched))
    about = (
        "The star is the case that you search from (the query), and its matches are ringed. The "
        "picture shows only two dimensions, while the search uses them all, so a match can look "
        "far away."
    )
    if found and found.columns_not_given:
        about += (
            " Where the query gives no value, the star is drawn with the value of the first match."
        )
    if len(view.rows) < len(searched.rows):
        about += f" {len(view.rows):,} rows are drawn, and all {len(searched.rows):,} are searched."
    st.caption(about)


def plane(metric: Metric, searched: Cases) -> str:
    return f"{metric.name} {metric.fold} {searched.key}"


def show_matches(found: Matches, query: Query, searched: Cases, feedback: Feedback | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        title = f"{count(len(found), 'case')} most like {plain(query.name)}"
        st.subheader(title, anchor=False)
        downloads.matches("Download", found, query.name)
    if feedback is None:
        st.caption(plain(obstacle(query, searched)))
    if query.cases is not None and (lacking := found.columns_not_given):
        st.caption(
            plain(
                f"The query has no value for {listing(lacking)}. The search uses the other columns."
            )
        )
    matches.cards(found, query, searched, feedback)


def search(metric: Metric, searched: Cases, index: CaseIndex, k: int, must: list[str]) -> None:
    left, right = st.columns([1.2, 1], gap="medium")
    query = found = feedback = None
    warned: list[str] = []
    with left:
        try:
            if query := queries.ask(metric.model, searched, must):
                if state.current().way == "file" and query.cases and len(query.cases.rows) > 1:
                    warned = whole_file(index, query.cases, k, must)
                row = query.row_in(searched)
                found = index.search(query.frame, k, must, exclude=-1 if row is None else row)
                if row is not None and not obstacle(query, searched):
                    feedback = Feedback(metric, searched, row, must)
        except ValueError as error:
            st.error(plain(error))
        if found is not None:
            warn(sentence for sentence in found.warnings if sentence not in warned)
        if query and found:
            show_matches(found, query, searched, feedback)
    with right:
        projection(metric, searched, query, found)
        sources.about_metric(metric)
        if feedback:
            feedback.review()
    if query and found:
        matches.all_columns(found, query, searched)


settings = st.container(horizontal=True)
with settings:
    choice, among = sources.choose_metric(), sources.choose_among()
    k = widgets.number_input("How many", 1, MOST_MATCHES, state.binding("k"), width=140)
with st.container():
    try:
        metric, searched, index = indexed(choice, among)
    except ValueError as error:
        st.error(plain(error))
        st.stop()
with settings:
    must_match = must_match_box(searched)
if (clicked := charts.take_choice(plane(metric, searched))) is not None:
    queries.start_from(searched, clicked)
search(metric, searched, index, k, must_match)
downloads.the_metric(metric, searched)
