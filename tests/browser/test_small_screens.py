"""Every page, with real content, on a projector and on upright tablets."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from simlab import Study, Table, load_dataset
from simlab.ui.navigation import PAGES, TEACHING
from tests.browser import overflow
from tests.helpers import pick_per_class


def wordy_wine():
    """The wines, with long names for columns and classes, a category, and unlabelled rows."""
    wine = load_dataset("wine")
    features = wine.features.iloc[:, -8:].rename(
        columns=lambda name: f"laboratory measurement of {name} (per litre)"
    )
    cellars = np.array(["the old cellar under the house", "the new cellar by the road"])
    features["where the bottle was kept"] = pd.Series(cellars[np.arange(178) % 2], dtype="str")
    labels = ("grown on the southern slopes as " + wine.labels).rename("the grower's own name")
    return Table(features, labels.mask(np.arange(178) % 10 == 9), name="wines of three growers")


@pytest.fixture(scope="module")
def study():
    study = Study(wordy_wine())
    pick_per_class(study, 3)
    for _ in range(4):
        study.judge(*study.question())
    study.compare(["euclidean", "xcosil", "logistic"], folds=3).wait()
    study.train(epochs=20, folds=3).wait()
    return study


@pytest.fixture(scope="module")
def numeric_study():
    table = wordy_wine()
    features = table.features.copy()
    prices = 1000 * features.pop("laboratory measurement of proline (per litre)")
    prices.name = "the price of a whole barrel at the auction"
    study = Study(Table(features, prices, outcome="number"))
    study.generate("medoids", per_class=1)
    study.train(epochs=20, scoring="mae").wait()  # its numbers are the longest
    return study


def assert_reads_well(visitor):
    visitor.settle()
    for card in visitor.page.locator(".simlab-score").all():
        expect(card).to_contain_text("Random draw")  # its lines are worked out in the background
    assert overflow.faults_at_every_size(visitor.page) == []
    expect(visitor.page.get_by_test_id("stAlertContentError")).to_have_count(0)


@pytest.mark.parametrize("name", PAGES)
def test_no_page_overflows(visitor, study, name):
    visitor.open("" if name == "data" else name, None if name in TEACHING else study)
    assert_reads_well(visitor)


@pytest.mark.parametrize("name", ["references", "train", "results", "predict"])
def test_no_page_overflows_with_a_number_as_the_outcome(visitor, numeric_study, name):
    visitor.open(name, numeric_study)
    assert_reads_well(visitor)


@pytest.mark.parametrize(
    ("learner", "options", "chart"),
    [("softnn", {"embedding": "spline", "epochs": 3}, "column-curves"), ("jsl", {}, "margins")],
)
def test_the_results_of_other_learners_do_not_overflow(visitor, learner, options, chart):
    study = Study(wordy_wine())
    study.train(learner, **options).wait()
    visitor.open("results", study)
    visitor.until(chart, "true")
    assert_reads_well(visitor)


def test_the_pickers_longest_hints_and_its_dialog_do_not_overflow(visitor, study):
    visitor.open("references", study)
    for tool in ("Place", "Explain"):
        visitor.press(tool)
        assert_reads_well(visitor)
    overflow.wait_until_drawn(visitor.page)
    _, x, y = visitor.cases(0)[0]
    visitor.page.mouse.click(x, y)
    expect(visitor.page.get_by_role("dialog").locator(".nsewdrag").first).to_be_visible()
    assert_reads_well(visitor)


def test_the_report_does_not_overflow(visitor, study, tmp_path):
    study.report(tmp_path / "report.html")
    visitor.page.goto((tmp_path / "report.html").as_uri())
    expect(visitor.page.locator(".simlab-plot .hm").first).to_be_attached()
    assert overflow.faults_at_every_size(visitor.page) == []


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("references", ["[data-name=reference-set]", ".simlab-score", "text=Train with these"]),
        ("train", ["[data-name=curves]", "button:has-text('Start training')"]),
    ],
)
def test_the_main_picture_and_action_need_no_scrolling(visitor, wine, name, parts):
    page, study = visitor.page, Study(wine)
    pick_per_class(study)
    study.train(epochs=5).wait()
    page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open(name, study)
    overflow.wait_until_drawn(page)
    for part in parts:
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)


def test_a_plane_that_glides_is_drawn_again_when_the_tablet_turns(visitor, study):
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open("judge", study)
    overflow.wait_until_drawn(visitor.page)
    visitor.page.set_viewport_size({"width": 820, "height": 1180})
    overflow.wait_until_drawn(visitor.page)
    area = visitor.page.locator("[data-name=taught-plane] .nsewdrag").bounding_box()
    width = visitor.chart("taught-plane", "plot._fullLayout.xaxis._length")
    assert (area["width"], area["height"]) == pytest.approx((width, width), abs=1)


# A style that spoils a page, with the fault that must then be found.
SPOILERS = {
    "h1 { width: 150vw; }": "the page scrolls sideways",
    "[data-testid=stMetricLabel] p { white-space: nowrap !important; }": "sticks out of its box",
    "[data-testid=stMetricLabel] { width: 3rem; height: 1rem; overflow: hidden; }": "is cut off",
    "[data-name=matrix-L] { width: 240px !important; }": "a plot is only",
    ".simlab-downloads { position: absolute; right: 40%; bottom: 10px; }": "button covers",
}


def test_each_kind_of_fault_is_found(visitor, study):
    page = visitor.page
    page.set_viewport_size({"width": 768, "height": 1024})
    visitor.open("results", study)
    for css, fault in SPOILERS.items():
        style = page.add_style_tag(content=css)
        assert fault in " ".join(overflow.faults(page))
        style.evaluate("style => style.remove()")
