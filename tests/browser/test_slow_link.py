"""Widgets and charts whose scripts arrive late, as on a slow link with an empty cache."""

import re

import pytest
from playwright.sync_api import expect

from simlab import Study, load_dataset
from simlab.exercises.classroom import Classroom
from simlab.study.store import Store
from simlab.ui.navigation import PAGES, TEACHING
from tests.helpers import ROOT, pick_per_class

WIDGET_SCRIPTS = re.compile(
    r"/(ButtonGroup|NumberInput|Selectbox|Checkbox|Slider|Multiselect|TextInput|TextArea)\.[\w-]+\.js"
)
PLOTLY_SCRIPT = re.compile("simlab-plotly")
WIDGETS = (
    "[data-testid=stSelectbox], [data-testid=stNumberInput], [data-testid=stButtonGroup], "
    "[data-testid=stSlider], [data-testid=stCheckbox]"
)
# What each widget shows, by its label.
SHOWN = """(widgets) => widgets.map((widget) => [
  widget.textContent,
  ...[...widget.querySelectorAll("input")].map((input) => [input.value, input.checked]),
  ...[...widget.querySelectorAll("button")].map((b) => b.ariaChecked ?? b.ariaPressed),
])"""
WATCH_FOR_A_RUN = """() => {
  const app = document.querySelector("[data-testid=stApp]");
  window.hasRun = false;
  new MutationObserver(() => (window.hasRun ||= app.dataset.testScriptState === "notRunning"))
    .observe(app, { attributeFilter: ["data-test-script-state"] });
}"""
# Streamlit's shortcut, sent past the page's body, where Label rows would take it for typing.
PRESS_RERUN = """() => {
  for (const type of ["keydown", "keyup"]) {
    const event = new KeyboardEvent(type, { key: "r", code: "KeyR", keyCode: 82, bubbles: true });
    document.documentElement.dispatchEvent(event);
  }
}"""


@pytest.fixture(scope="module")
def study():
    """No setting is at its widget's own default."""
    study = Study(load_dataset("wine"), scaling="robust", seed=7, test=0.25)
    study.open_file(ROOT / "data" / "examples" / "orchard.csv", roles={"firmness": "ignored"})
    pick_per_class(study)
    study.train(epochs=6, folds=3, learning_rate=0.02, diagonal=True).wait()
    study.compare(["euclidean", "logistic"], folds=3).wait()
    return study


def hold_widget_scripts(visitor):
    """Returns the function that lets them through."""
    held = []
    visitor.page.route(WIDGET_SCRIPTS, lambda route: held.append(route))

    def release():
        assert held
        for route in held:
            route.continue_()
        visitor.page.unroute(WIDGET_SCRIPTS)
        expect(visitor.page.get_by_test_id("stSkeleton").filter(visible=True)).to_have_count(0)

    return release


def shown_by_widgets(visitor):
    # The last comes first, since opening one renumbers those after it.
    for closed in reversed(visitor.page.locator("details:not([open]) > summary").all()):
        closed.click()
    for box in visitor.page.locator("[data-testid=stSelectbox] input").all():
        expect(box).not_to_have_value("")
    return visitor.page.locator(WIDGETS).evaluate_all(SHOWN)


def rerun(visitor):
    """Have the server run the page again, as any click does, and wait until it has."""
    visitor.page.evaluate(WATCH_FOR_A_RUN)
    visitor.page.evaluate(PRESS_RERUN)
    visitor.page.wait_for_function("window.hasRun")


# Outside an exercise, the students' page has no widget. The next test opens it inside one.
@pytest.mark.parametrize("name", [name for name in PAGES if name != "exercise"])
def test_widgets_that_load_late_change_nothing(new_visitor, study, name):
    path, own = "" if name == "data" else name, None if name in TEACHING else study
    visitor = new_visitor()
    release = hold_widget_scripts(visitor)
    visitor.open(path, own)
    url = visitor.page.url
    rerun(visitor)
    release()
    rerun(visitor)
    expect(visitor.page.get_by_test_id("stAlertContentError")).to_have_count(0)
    assert visitor.page.url == url
    if own:
        saved = visitor.saved()
        assert saved.inputs.changes_since(study.inputs) == []
        assert saved.read_options == study.read_options
    shown = shown_by_widgets(visitor)
    visitor.page.reload()
    expect(visitor.page.locator(WIDGETS)).to_have_count(len(shown))
    visitor.settle()
    assert shown_by_widgets(visitor) == shown


@pytest.mark.parametrize("role", ["student", "teacher"])
def test_widgets_that_load_late_change_no_exercise(visitor, server, study, role):
    classroom = Classroom(Store(server.folder))
    exercise = classroom.create(study, "Fruit", "Pick six.")
    kept = classroom.join(exercise)
    exercise.rename(kept.key, "Zoë")
    exercise.hide_names(True)
    before = exercise.brief, exercise.students()
    paths = {
        "student": f"exercise?study={kept.key}",
        "teacher": f"classroom?teacher={exercise.brief.teacher_key}",
    }
    release = hold_widget_scripts(visitor)
    visitor.open(paths[role])
    rerun(visitor)
    release()
    rerun(visitor)
    assert (exercise.brief, exercise.students()) == before
    if role == "student":
        expect(visitor.page.get_by_role("textbox", name="Your name")).to_have_value("Zoë")
    else:
        visitor.sees("not handed in: Student 1")


def test_training_that_starts_before_the_form_has_loaded_keeps_its_settings(visitor, study):
    release = hold_widget_scripts(visitor)
    visitor.open("train", study)
    visitor.press("Start training")
    visitor.sees("of computing")
    release()
    visitor.press("Reset to defaults")
    expect(visitor.page.get_by_role("spinbutton", name="Epochs", exact=True)).to_have_value("50")
    saved = visitor.saved()
    assert saved.runs[-1].inputs.training == study.inputs.training
    assert saved.inputs.training == Study(study.table).inputs.training


def test_the_picker_has_its_room_before_it_is_drawn(visitor):
    """If the page moved, a click could miss its button, and an open list would close."""
    page, held = visitor.page, []
    page.route(PLOTLY_SCRIPT, lambda route: held.append(route))
    with page.expect_request(PLOTLY_SCRIPT):
        visitor.open("references")
    expect(page.get_by_role("radio", name="t-SNE")).to_be_visible()
    expect(page.locator(".st-key-picker")).to_be_attached()
    page.evaluate("document.fonts.ready")
    below = page.get_by_role("tab", name="Reference cases")
    before = below.bounding_box()["y"]
    held[0].continue_()
    visitor.until("reference-set", "true")
    assert below.bounding_box()["y"] == pytest.approx(before, abs=0.5)
