"""What the charts say while plotly.js is on its way, and if it never arrives."""

import re

import pytest
from playwright.sync_api import expect

PLOTLY_SCRIPT = re.compile("simlab-plotly")
FAILURES = {
    "blocked": lambda route: route.abort(),
    "not found": lambda route: route.fulfill(status=404, body="Not found"),
    "error page": lambda route: route.fulfill(content_type="text/html", body="<h1>Sign in</h1>"),
    "cut short": lambda route: route.fulfill(content_type="text/javascript", body="if (1) {"),
}


def assert_says_what_to_do(visitor, part):
    notice = visitor.page.locator(f"{part} .simlab-notice")
    expect(notice).to_contain_text("plotly.js did not load")
    expect(notice).to_contain_text("reload the page")
    expect(notice).to_contain_text(f"{visitor.server.url}/simlab-plotly-")


@pytest.mark.parametrize("failure", FAILURES)
def test_every_chart_says_so_and_a_later_attempt_draws_them(visitor, failure):
    page = visitor.page
    page.route(PLOTLY_SCRIPT, FAILURES[failure])
    visitor.open("judge")
    charts = ("taught-plane", "taught-weights")
    for name in charts:
        assert_says_what_to_do(visitor, f".st-key-chart-{name}")
    # The browser itself reports a script that it cannot read.
    visitor.faults[:] = [fault for fault in visitor.faults if not fault.startswith("Unexpected")]

    page.unroute(PLOTLY_SCRIPT)
    visitor.press("Try again")
    for name in charts:
        visitor.until(name, "true")
    expect(page.locator(".simlab-notice")).to_have_count(0)


@pytest.mark.parametrize(("path", "part"), [("references", "picker"), ("playground", "player")])
def test_the_picker_and_the_player_say_so_and_a_reload_draws_them(visitor, path, part):
    page = visitor.page
    page.route(PLOTLY_SCRIPT, FAILURES["not found"])
    visitor.open(path)
    assert_says_what_to_do(visitor, f".st-key-{part}")
    page.unroute(PLOTLY_SCRIPT)
    page.reload()
    expect(page.locator(f".st-key-{part} .nsewdrag")).to_be_visible()


def test_a_download_that_needs_the_script_says_so(visitor):
    visitor.page.route(PLOTLY_SCRIPT, FAILURES["blocked"])
    visitor.open()
    visitor.press("SVG")
    assert_says_what_to_do(visitor, "[data-name=class-balance]")


def test_a_bad_copy_in_a_cache_is_passed_by(visitor):
    visitor.page.route(re.compile(r"simlab-plotly.*\.js$"), FAILURES["not found"])
    visitor.open("references")
    visitor.until("reference-set", "true")


def test_a_chart_says_that_it_is_loading_in_the_room_that_it_will_take(visitor):
    page, held = visitor.page, []
    page.route(PLOTLY_SCRIPT, lambda route: held.append(route))
    with page.expect_request(PLOTLY_SCRIPT):
        visitor.open("train")
    chart = page.locator(".st-key-chart-curves")
    expect(chart).to_have_text("Loading the chart…")
    height = chart.bounding_box()["height"]
    held[0].continue_()
    visitor.until("curves", "true")
    expect(chart).not_to_contain_text("Loading")
    assert chart.bounding_box()["height"] == height
