import re

import pytest
from playwright.sync_api import expect

from simlab import Study, load_dataset

RANGES = "[plot.layout.xaxis.range, plot.layout.yaxis.range]"


def inside(visitor, left, top, right, bottom):
    cases = [case for trace in range(3) for case in visitor.cases(trace)]
    return {case: (x, y) for case, x, y in cases if left < x < right and top < y < bottom}


def test_no_quick_click_is_lost_and_a_second_one_unpicks(visitor):
    visitor.open("references")
    picks = visitor.pick(per_class=10)
    assert visitor.saved().references.ids == picks
    case, x, y = visitor.cases(0)[0]
    visitor.page.mouse.click(x, y, click_count=3)
    visitor.counts(29)
    assert case not in visitor.saved().references.rows
    visitor.press("Undo")
    visitor.counts(30)
    visitor.press("Clear")
    visitor.until("reference-set", "plot.data.at(-2).x.length === 0")


def test_the_plot_stays_put_while_the_widgets_above_it_load(visitor):
    page, held = visitor.page, []
    page.route("**/static/js/ButtonGroup*", lambda route: held.append(route))
    visitor.open("references")
    before = visitor.cases(0)
    expect(page.get_by_role("radio", name="PCA")).to_have_count(0)
    for route in held:
        route.continue_()
    expect(page.get_by_role("radio", name="PCA")).to_be_visible()
    assert visitor.cases(0) == before


def test_hover_shows_the_case(visitor, wine):
    visitor.open("references")
    case, x, y = visitor.cases(1)[4]
    visitor.page.mouse.move(x, y, steps=3)
    expect(visitor.page.locator(".hovertext")).to_contain_text(
        f"row {case + 1} · cultivar_2alcohol: {wine.features['alcohol'][case]:g}"
    )


def test_zoom_survives_picks_and_edits(visitor):
    visitor.open("references")
    whole = visitor.chart("reference-set", RANGES)
    visitor.press("Zoom")
    visitor.drag((500, 380), (850, 600))
    visitor.until("reference-set", f"plot.layout.xaxis.range[0] > {whole[0][0] + 0.5}")
    zoomed = visitor.chart("reference-set", RANGES)
    case, spot = inside(visitor, 200, 330, 900, 620).popitem()
    visitor.page.mouse.click(*spot)
    visitor.counts(1)
    visitor.sees("no reference case for")
    assert visitor.saved().references.ids == [case]
    assert visitor.chart("reference-set", RANGES) == zoomed
    visitor.press("Generate")
    visitor.counts(78)
    assert visitor.chart("reference-set", RANGES) == zoomed
    visitor.press("Reset view")
    visitor.until("reference-set", f"plot.layout.xaxis.range[0] < {whole[0][0] + 0.5}")


def test_box_picks_and_lasso_with_alt_unpicks(visitor):
    visitor.open("references")
    boxed, lassoed = inside(visitor, 200, 320, 800, 600), inside(visitor, 150, 310, 500, 620)
    visitor.press("Box")
    visitor.drag((200, 320), (800, 600))
    visitor.counts(len(boxed))
    visitor.until(
        "reference-set", "[...plot.querySelectorAll('.point')].every((p) => p.style.opacity > 0.7)"
    )
    visitor.press("Lasso")
    visitor.page.keyboard.down("Alt")
    visitor.drag((150, 310), (500, 310), (500, 620), (150, 620), (150, 312))
    visitor.page.keyboard.up("Alt")
    rest = set(boxed) - set(lassoed)
    assert 0 < len(rest) < len(boxed)
    visitor.counts(len(rest))
    assert visitor.saved().references.rows == rest
    visitor.page.mouse.click(*boxed[min(rest)])
    visitor.counts(len(rest) - 1)


def test_closing_a_lasso_beside_a_case_is_not_a_click(visitor):
    visitor.open("references")
    case, x, y = max(visitor.cases(0), key=lambda case: case[1])
    visitor.press("Lasso")
    visitor.drag((x + 8, y), (x + 30, y - 20), (x + 30, y + 20), (x + 8, y + 1))
    other, *spot = visitor.cases(2)[0]
    visitor.page.mouse.click(*spot)
    visitor.counts(1)
    assert visitor.saved().references.ids == [other] != [case]


def test_the_generator_stays_put_when_the_first_score_comes(visitor, wine):
    study = Study(wine)
    study.pick(study.split.train[:1])
    visitor.open("references", study)
    view = visitor.page.locator(".st-key-learned")
    visitor.sees("Once there is a score")
    before = view.bounding_box()["height"]
    visitor.press("Clear")
    visitor.until("learned-space", "true")
    assert view.bounding_box()["height"] == pytest.approx(before, abs=1)


def test_a_generated_set_is_drawn_as_stars_and_can_be_edited(visitor):
    visitor.open("references")
    visitor.choose("Or generate a set", "k-means prototypes")
    visitor.sees("Cases per class")
    visitor.press("Generate")
    visitor.counts(9)
    assert visitor.chart("reference-set", "plot.data[3].marker.symbol") == "star"
    point, x, y = visitor.cases(3)[0]
    visitor.page.mouse.click(x, y)
    visitor.counts(8)
    assert point not in visitor.saved().references.ids
    visitor.page.get_by_role("radio", name="t-SNE").click()
    visitor.sees("five nearest rows")
    visitor.until("reference-set", "plot.layout.xaxis.title.text === 't-SNE 1'")


def test_the_table_is_linked_to_the_plot(visitor):
    visitor.open("references")
    picks = visitor.pick(per_class=1)
    table = visitor.page.get_by_test_id("stDataFrame").first
    table.scroll_into_view_if_needed()
    table.click(position={"x": 16, "y": 52})
    visitor.until("reference-set", "plot.data.at(-1).x.length === 1")
    visitor.press("Remove selected")
    visitor.counts(2)
    assert visitor.saved().references.ids == picks[1:]


def test_thousands_of_rows_can_be_picked_by_touch(new_visitor):
    visitor = new_visitor(has_touch=True)
    visitor.open("references", Study(load_dataset("waveform")))
    assert visitor.chart("reference-set", "plot.data[0].type") == "scattergl"
    case, x, y = min(visitor.cases(1), key=lambda case: case[2])
    visitor.page.touchscreen.tap(x, y)
    visitor.counts(1)
    assert visitor.saved().references.ids == [case]


def test_the_jupyter_widget_draws_and_sends_clicks(visitor, wine):
    """The widget's module, mounted as anywidget mounts it, with the test as the kernel."""
    study = Study(wine)
    widget, page = study.picker(), visitor.page
    page.expose_function(
        "relay", lambda message: widget._handle_custom_msg(message, []) or widget.data
    )
    page.evaluate(
        """async ([source, data]) => {
          const script = new Blob([source], { type: "text/javascript" });
          const module = await import(URL.createObjectURL(script));
          let changed;
          const send = async (message) => {
            data = await relay(message);
            changed();
            document.title = data.picked;
          };
          const model = { get: () => data, on: (_, listener) => (changed = listener), send };
          module.default.render({ el: document.body, model });
        }""",
        [widget._esm, widget.data],
    )
    case, x, y = visitor.cases(2)[0]
    page.mouse.click(x, y)
    expect(page).to_have_title(re.compile(f"^{case}$"))
    assert study.references.ids == [case]
