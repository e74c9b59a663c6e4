"""The Playground and the lessons, as a class uses them."""

import re
from urllib.parse import parse_qsl, urlparse

import numpy as np
from playwright.sync_api import expect

from simlab.teaching import LESSON_TITLES
from simlab.teaching.settings import Settings


def in_url(visitor):
    return Settings.from_query(dict(parse_qsl(urlparse(visitor.page.url).query)))[0]


def reaches(visitor, pattern):
    expect(visitor.page).to_have_url(re.compile(pattern))
    visitor.settle()


def click_at(visitor, *places):
    """Click places on the plane, where Plotly has them, as fast as the mouse goes."""
    pixels = visitor.chart(
        "playground",
        """{
          const { xaxis, yaxis } = plot._fullLayout;
          const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
          return argument.map(([x, y]) => [area.left + xaxis.d2p(x), area.top + yaxis.d2p(y)]);
        }""",
        np.array(places, dtype=float).tolist(),
    )
    for x, y in pixels:
        visitor.page.mouse.click(x, y)


def shown(visitor):
    """What is drawn, as text: lines are broken by NaN, which as a number equals nothing."""
    drawn = visitor.chart(
        "playground",
        "JSON.stringify(plot.data.map(({ x, y, z }) => [x, y, z].map((v) => v?.bdata ?? v)))",
    )
    return drawn, visitor.page.locator(".simlab-readouts").inner_text()


def test_play_pause_step_and_reset(visitor):
    visitor.open("playground")
    visitor.sees("Epoch 0 of 60")
    start = shown(visitor)
    visitor.chart("playground", "void (plot.querySelector('.scatterlayer').kept = true)")
    visitor.press("Play")
    visitor.page.wait_for_function("document.querySelector('.simlab-player input').value > 3")
    visitor.press("Pause")
    reaches(visitor, r"frame=\d+$")
    paused = in_url(visitor).frame
    visitor.press("Step")
    reaches(visitor, f"frame={paused + 1}$")
    visitor.sees(f"Epoch {paused + 1} of 60")
    assert shown(visitor) != start
    assert visitor.chart("playground", "plot.querySelector('.scatterlayer').kept")
    visitor.press("Play")
    reaches(visitor, "frame=60$")
    visitor.press("Reset")
    reaches(visitor, "playground$")
    assert shown(visitor) == start


def test_a_link_shows_the_same_to_another_visitor(new_visitor):
    teacher, student = new_visitor(), new_visitor()
    teacher.open("playground?frame=12")
    teacher.choose("Data", "Blobs")
    reaches(teacher, r"\?data=blobs$")
    teacher.sees("Epoch 0 of 60")
    teacher.sees("of 300 held-out cases")
    teacher.press("Step")
    case = Settings(data="blobs").toy.X[:, 0].argmax()
    click_at(teacher, Settings(data="blobs").toy.X[case])
    reaches(teacher, f"case={case + 1}&frame=1$")
    student.open(teacher.page.url.rpartition("/")[2])
    student.sees("Epoch 1 of 60")
    assert shown(student) == shown(teacher)
    assert "study" not in student.page.url


def test_the_back_button_undoes_a_change(visitor):
    visitor.open("playground?data=noise")
    visitor.choose("Data", "Moons")
    visitor.sees("of 200 held-out cases")
    visitor.page.go_back()
    visitor.sees("of 300 held-out cases")


def test_every_quick_click_becomes_one_point(visitor):
    visitor.open("playground?data=own")
    visitor.press("Clear")
    visitor.sees("needs points of at least two classes")
    places = [(x, y) for y in (-1, 1) for x in range(-3, 3)]
    click_at(visitor, *places[:6])
    visitor.press("Add C")
    click_at(visitor, *places[6:])
    reaches(visitor, r"points=[\w-]{36}$")
    np.testing.assert_allclose(in_url(visitor).points.xy, places, atol=0.04)
    assert in_url(visitor).points.codes.tolist() == [0] * 6 + [2] * 6
    visitor.sees("of 4 held-out cases")
    visitor.press("Erase")
    click_at(visitor, places[2])  # a held-out one
    reaches(visitor, r"points=[\w-]{33}$")
    visitor.sees("of 3 held-out cases")
    before = shown(visitor)
    visitor.page.reload()
    visitor.sees("of 3 held-out cases")
    assert shown(visitor) == before


def test_each_lesson_is_one_click_away_and_leads_to_the_playground(visitor):
    visitor.open()
    key = visitor.key
    for name, title in LESSON_TITLES.items():
        visitor.page.get_by_role("link", name=title).click()
        expect(visitor.page.locator("h1")).to_have_text(title)
        reaches(visitor, rf"lessons\?lesson={name}$")
        visitor.until("lesson-left", "plot.data.length > 3")
        figure = visitor.page.locator(".simlab-readouts").last.locator("b").first.inner_text()
        visitor.page.get_by_role("link", name="Open this in the Playground").click()
        expect(visitor.page.locator(".st-key-player .simlab-readouts")).to_contain_text(figure)
        visitor.go("Data")
        assert visitor.key == key


def test_the_five_steps_fit_a_tablet(visitor):
    visitor.page.set_viewport_size({"width": 768, "height": 1024})
    visitor.open()
    for title in ("Reference set", "Train", "Results", "Predict", "Data"):
        visitor.go(title)
    expect(visitor.page.get_by_test_id("stHeader").get_by_text("5 · Use")).to_be_in_viewport()


def test_the_navigation_fits_a_projector(visitor):
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open()
    header = visitor.page.get_by_test_id("stHeader")
    expect(header.get_by_text(re.compile(r"\d+ more")).filter(visible=True)).to_have_count(0)
    visitor.go("Playground")
    expect(visitor.page.locator(".simlab-readouts b").first).to_be_in_viewport(ratio=1)


def test_a_bent_space_solves_the_rings_and_outlives_a_reload(visitor):
    visitor.open("playground?data=rings&space=learned&frame=60")
    accuracy = visitor.page.locator(".simlab-readouts b")
    straight = accuracy.first.inner_text()
    visitor.page.get_by_text("Network", exact=True).click()
    visitor.sees("With a learned matrix")
    reaches(visitor, "frame=60&embedding=network$")
    expect(accuracy.nth(1)).to_have_text(straight)
    assert float(accuracy.first.inner_text()[:-1]) > float(straight[:-1]) + 20
    bent = shown(visitor)
    visitor.page.reload()
    visitor.sees("With a learned matrix")
    assert shown(visitor) == bent
    visitor.press("Reset")
    reaches(visitor, "learned&embedding=network$")
    assert shown(visitor) != bent


def test_the_plane_takes_a_phones_width(visitor):
    visitor.page.set_viewport_size({"width": 400, "height": 800})
    visitor.open("playground")
    visitor.sees("Epoch 0 of 60")
    whole, area, legend = (
        visitor.page.locator(f".simlab-player {part}").first.bounding_box()
        for part in (".simlab-plot", ".nsewdrag", ".legend")
    )
    assert area["width"] > 0.95 * whole["width"] > 300
    assert area["y"] + area["height"] <= legend["y"] + 2
    assert legend["y"] + legend["height"] <= whole["y"] + whole["height"] + 2


def test_a_number_is_shaded_and_offers_only_its_own_learners(visitor):
    visitor.open("playground?learner=jsl")
    visitor.choose("Data", "A number on a slope")
    visitor.sees("R² now")
    expect(visitor.page.get_by_role("radio", name="JSL")).to_have_count(0)
    expect(visitor.page.get_by_role("radio", name="SoftNN")).to_have_count(1)
    start = shown(visitor)
    visitor.press("Step")
    reaches(visitor, "frame=1$")
    assert shown(visitor) != start
    click_at(visitor, Settings(data="slope").toy.X[6])
    reaches(visitor, "case=7")
