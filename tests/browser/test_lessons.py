"""A lesson's conclusion stays in view, and the Playground keeps a visitor's drawing."""

import pytest
from playwright.sync_api import expect

from simlab.teaching import LESSON_TITLES
from tests.browser import overflow
from tests.browser.test_teaching import click_at, in_url, reaches

PROJECTOR = {"width": 1280, "height": 720}
SCROLLED = "document.querySelector('[data-testid=stMain]').scrollTop"
WATCH_THE_CONCLUSION = """() => {
  window.vanished = false;
  (function look() {
    const alert = document.querySelector(".st-key-conclusion [data-testid=stAlert]");
    window.vanished ||= !alert?.checkVisibility({ opacityProperty: true }) || !alert.innerText;
    requestAnimationFrame(look);
  })();
}"""


def conclusion(visitor):
    return visitor.page.locator(".st-key-conclusion").get_by_test_id("stAlert")


def open_lesson(visitor, name, size):
    visitor.page.set_viewport_size(size)
    visitor.open(f"lessons?lesson={name}")
    visitor.until("lesson-left", "plot.data.length > 3")


@pytest.mark.parametrize("name", LESSON_TITLES)
def test_the_conclusion_stays_on_a_projectors_screen(visitor, name):
    open_lesson(visitor, name, PROJECTOR)
    page, said = visitor.page, conclusion(visitor)
    plane = page.locator("[data-name=lesson-left] .nsewdrag")
    for part in (said, plane, page.locator(".simlab-readouts b").first):
        expect(part).to_be_in_viewport(ratio=1)
    before = said.inner_text()
    page.evaluate(WATCH_THE_CONCLUSION)
    slider = page.get_by_role("slider")
    slider.press("End" if name in ("triplet", "unlabelled") else "Home")
    expect(said).not_to_have_text(before)
    visitor.settle()
    assert not page.evaluate("window.vanished")
    page.get_by_role("link", name="Open this in the Playground").scroll_into_view_if_needed()
    assert said.bounding_box()["y"] >= page.get_by_test_id("stHeader").bounding_box()["height"] - 1
    expect(said).to_be_in_viewport(ratio=1)


def test_next_returns_to_the_top_and_the_slider_does_not(visitor):
    open_lesson(visitor, "distance", {"width": 768, "height": 600})
    page = visitor.page
    for title in list(LESSON_TITLES.values())[1:]:
        following = page.get_by_role("link", name=f"Next: {title}")
        following.scroll_into_view_if_needed()
        assert page.evaluate(SCROLLED) > 100
        following.click()
        expect(page.locator("h1")).to_have_text(title)
        visitor.settle()
        page.wait_for_function(f"{SCROLLED} === 0")
    page.evaluate(f"{SCROLLED} = 150")
    page.get_by_role("slider").press("Home")
    visitor.sees("At epoch 0")
    assert page.evaluate(SCROLLED) == 150


@pytest.mark.parametrize("width", [768, 820])
def test_on_a_tablet_the_pictures_are_side_by_side_with_their_whole_legends(visitor, width):
    open_lesson(visitor, "unlabelled", {"width": width, "height": 1024})
    visitor.until("lesson-right", "true")
    expect(conclusion(visitor)).to_be_in_viewport(ratio=1)
    tops = []
    for side in ("left", "right"):
        chart = visitor.page.locator(f"[data-name=lesson-{side}]")
        whole, area, legend = (
            chart.locator(part).first.bounding_box()
            for part in (".simlab-plot", ".nsewdrag", ".legend .scrollbox")
        )
        assert area["width"] > 0.95 * whole["width"] > 300
        assert 0 <= legend["y"] - (area["y"] + area["height"]) < 20
        assert legend["y"] + legend["height"] <= whole["y"] + whole["height"]
        tops.append(area["y"])
    assert tops[0] == pytest.approx(tops[1], abs=1)

    visitor.open("playground")
    for part in (".simlab-player .nsewdrag", ".simlab-readouts"):
        expect(visitor.page.locator(part)).to_be_in_viewport(ratio=1)
    expect(visitor.page.get_by_role("combobox", name="Data")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    "path",
    [
        *(f"lessons?lesson={name}" for name in LESSON_TITLES),
        *(f"playground?{query}" for query in ("data=own", "data=slope", "learner=jsl&data=blobs")),
    ],
)
def test_nothing_overflows_a_small_screen(visitor, path):
    visitor.open(path)
    expect(visitor.page.locator(".nsewdrag").first).to_be_visible()
    assert overflow.faults_at_every_size(visitor.page) == []


def test_clicked_points_outlast_other_pages(visitor):
    page = visitor.page
    visitor.open("playground?data=own&points=none")
    click_at(visitor, (-2, 1), (-1, 1), (0, 1))
    visitor.press("Add B")
    click_at(visitor, (-2, -1), (-1, -1))
    reaches(visitor, r"points=[\w-]{15}$")
    drawing = in_url(visitor).points

    def is_back():
        reaches(visitor, rf"playground\?data=own&points={drawing}")
        visitor.sees("of 1 held-out case")
        visitor.until(
            "playground", "plot.data.find(({ name }) => name === 'class B').x.length === 2"
        )

    visitor.go("Train")
    visitor.go("Playground")
    is_back()

    visitor.go("Lessons", "Why Euclidean distance fails")
    visitor.until("lesson-left", "true")
    page.go_back()
    is_back()

    page.reload()
    is_back()

    visitor.go("Train")
    page.reload()
    expect(page.locator("h1")).to_have_text("Train")
    visitor.settle()
    visitor.go("Playground")
    is_back()

    visitor.open("lessons")
    page.get_by_role("link", name="Open this in the Playground").click()
    visitor.sees("of 200 held-out cases")
    visitor.settle()
    assert "points" not in page.url
    visitor.choose("Data", "Your own points")
    reaches(visitor, f"points={drawing}")
