"""Projections and bars of numbers and grades."""

import numpy as np
import pytest

from simlab import Study
from simlab.reports.picker import picker_data
from simlab.reports.picker_edits import apply_edits
from simlab.reports.plots.scatter import balance_figure
from simlab.reports.plots.style import GREY, NumberScale, class_colours, range_colour
from simlab.reports.projection_views import study_view
from tests.advice.ranges import GRADES, graded_table, priced_table


def lightness(colour):
    return np.array(list(bytes.fromhex(colour[1:]))) ** 2.2 @ [0.2126, 0.7152, 0.0722]


def test_the_scale_gets_lighter_all_the_way():
    assert (np.diff([lightness(colour) for colour in class_colours(30, ordered=True)]) > 0).all()
    assert range_colour(np.nan) == GREY


def test_skewed_prices_use_the_whole_scale():
    prices = np.exp(np.random.default_rng(0).normal(9, 2, 1000))
    counts, _ = np.histogram(NumberScale(prices).places(prices), 5, (0, 1))
    assert counts.min() > 180


@pytest.mark.parametrize("values", [[0] * 97 + [5, 6, 7], [1990, 1991, 1992], [3.0], [np.nan]])
def test_the_marks_of_a_colour_bar_differ_and_rise(values):
    bar = NumberScale(values).colour_bar("<b>")
    assert len(set(bar["ticktext"])) == len(bar["tickvals"])
    assert (np.diff(bar["tickvals"]) > 0).all()
    assert bar["title"]["text"] == "&lt;b&gt;"


@pytest.mark.parametrize("projection", ["pca", "lda", "features"])
def test_a_number_has_a_colour_bar_and_its_unlabelled_rows_are_grey(projection):
    study = Study(priced_table(unlabelled=10))
    known, unknown = study_view(study, projection).figure().data[:2]
    prices = study.table.labels.iloc[list(known.customdata)].to_numpy()
    assert (np.diff(np.array(known.marker.color)[prices.argsort()]) >= 0).all()
    assert known.marker.colorbar.title.text == "price"
    assert f"{prices[0]:,.0f}</b>" in known.hovertext[0]
    assert (unknown.name, unknown.marker.color, len(unknown.x)) == ("unlabelled", GREY, 10)


def test_a_sample_shows_both_extremes(monkeypatch):
    monkeypatch.setattr("simlab.reports.projection_views.MOST_ROWS", 50)
    study = Study(priced_table())
    prices, rows = study.table.labels.iloc[study.split.train], study_view(study).rows
    assert len(rows) == 50
    assert {prices.idxmin(), prices.idxmax()} <= set(rows)


def test_grades_take_steps_of_the_scale_in_their_order():
    traces = study_view(Study(graded_table())).figure().data[: len(GRADES)]
    assert [trace.name for trace in traces] == GRADES
    assert [trace.marker.color for trace in traces] == class_colours(len(GRADES), ordered=True)


def test_the_bars_of_a_number_count_every_labelled_row():
    study = Study(priced_table(unlabelled=10))
    figure = balance_figure(study.table, study.split)
    counts = np.sum([trace.x for trace in figure.data if not trace.name], axis=0)
    limits = [name.replace(",", "").split(" to ") for name in figure.layout.yaxis.ticktext]
    prices = study.table.labels
    assert counts.tolist() == [prices.between(*map(float, pair), "left").sum() for pair in limits]
    assert counts.sum() == prices.count()


def test_a_placed_case_takes_the_typed_number():
    study = Study(priced_table())
    data = picker_data(study, view := study_view(study), {})
    assert data["number"]["value"] in set(study.table.labels)
    edit = {"number": 1, "table": data["table"], "view": view.key, "place": 1234.5, "xy": [1, -1]}
    apply_edits(study, {"client": "a", "edits": [edit]}, {})
    assert study.references.point_labels.tolist() == [1234.5]
    star = view.figure(study.references).data[1]
    assert (*star.x, *star.y) == pytest.approx((1, -1))
    assert not star.marker.showscale
