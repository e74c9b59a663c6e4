"""The projection of a search: where it draws the query and the matches."""

import numpy as np
import pandas as pd

from simlab import KNN, Model, load_dataset
from simlab.reports import search_view
from simlab.reports.picker import chosen_case


def spots(figure):
    return {
        case: (x, y)
        for trace in figure.data
        if trace.customdata
        for case, x, y in zip(trace.customdata, trace.x, trace.y, strict=True)
    }


def test_matches_outside_the_sample_are_drawn_and_a_partial_query_follows_the_first(monkeypatch):
    monkeypatch.setattr(search_view, "MOST_ROWS", 20)
    iris = load_dataset("iris")
    model = Model(KNN()).fit(iris.features, iris.labels)
    view = search_view.SearchView(model, iris.features, iris)
    matches = np.setdiff1d(range(150), view.rows)[[40, 3]].tolist()
    query = pd.DataFrame(iris.features.iloc[[matches[0]], :1])
    figure = view.figure(query, matches)
    drawn, (ringed,) = spots(figure), figure.select_traces({"name": "matches"})
    assert len(drawn) == 23
    assert list(zip(ringed.x, ringed.y, strict=True)) == [drawn[case] for case in matches]
    np.testing.assert_allclose(drawn[search_view.QUERY_ID], drawn[matches[0]])


def test_a_click_counts_once_and_only_on_the_view_that_it_was_made_on():
    clicks = [{"number": 1, "inspect": 4, "view": "a"}, {"number": 2, "inspect": 9, "view": "a"}]
    message, applied = {"client": "tab", "edits": clicks}, {}
    assert chosen_case(message, "a", applied) == 9
    assert chosen_case(message, "a", applied) is None
    assert chosen_case(message, "b", {}) is None
