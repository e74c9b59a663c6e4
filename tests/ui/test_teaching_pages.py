"""The Playground and the lessons without a browser."""

import subprocess
import sys

import pytest
from streamlit.testing.v1 import AppTest

from simlab.teaching import LESSON_TITLES
from simlab.teaching.lessons import LESSONS
from tests.helpers import ROOT
from tests.ui.test_pages import labelled, said


def visit(page, **query):
    app = AppTest.from_string("from simlab.ui.shell import main; main()", default_timeout=120).run()
    app.switch_page(str(ROOT / "pages" / f"{page}.py"))
    app.query_params = query
    assert not app.run().exception
    assert not app.error
    return app


def query_of(app):
    return {k: v[0] if isinstance(v, list) else v for k, v in app.query_params.items()}


def test_the_controls_and_the_url_follow_each_other():
    app = visit("playground", data="moons", level="2", frame="9")
    assert labelled(app.selectbox, "Data").value == "moons"
    labelled(app.slider, "Spread").set_value(4).run()
    labelled(app.button, "Redraw").click().run()
    app.pills[0].set_value(["held", "regions"]).run()
    wanted = {"data": "moons", "level": "4", "seed": "1", "show": "regions.held"}
    assert query_of(app) == wanted | {"frame": "9"}
    labelled(app.segmented_control, "Learner").set_value("jsl").run()
    labelled(app.slider, "Labels hidden").set_value(90).run()
    assert query_of(app) == wanted | {"learner": "jsl", "hidden": "90"}


def test_the_playground_keeps_a_studys_key_out_of_its_link():
    assert query_of(visit("playground", study="0" * 32)) == {}


def test_a_bad_link_to_the_playground_says_so():
    app = visit("playground", data="**rings**", points="?", learner="ccosil")
    assert "not '**rings**'" in said(app.warning)
    assert "'points'" in said(app.warning)
    assert query_of(app) == {"learner": "ccosil"}


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_its_own_url_and_follows_its_slider(name):
    app, lesson = visit("lessons", lesson=name), LESSONS[name]
    assert app.title[0].value == LESSON_TITLES[name]
    before, value = said(app.info), lesson.values[-2]
    app.slider[0].set_value(value).run()
    assert query_of(app) == {"lesson": name, "value": str(value)}
    assert said(app.info) == lesson.run(value).finding != before


def test_a_bad_link_to_a_lesson_says_so():
    app = visit("lessons", lesson="5", value="1e9")
    assert len(app.warning) == 2
    assert app.title[0].value == LESSON_TITLES["distance"]
    assert app.slider[0].value == LESSONS["distance"].default


def test_the_first_pages_links_load_no_learner():
    code = (
        "import sys, simlab.ui.steps; before = set(sys.modules); import simlab.ui.teaching.links;"
        "print(sorted(set(sys.modules) - before))"
    )
    added = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert (
        added.stdout.strip()
        == "['simlab.teaching', 'simlab.ui.teaching', 'simlab.ui.teaching.links']"
    )


def test_the_embedding_is_in_the_link_and_keeps_the_epoch():
    app = visit("playground", data="rings", frame="60")
    assert "boundary is always straight" in said(app.caption)
    assert labelled(app.segmented_control, "View").options == ["Original", "Learned"]
    labelled(app.segmented_control, "Embedding").set_value("spline").run()
    assert "boundary is always straight" not in said(app.caption)
    assert "Kind of matrix" not in [each.label for each in app.segmented_control]
    labelled(app.segmented_control, "View").set_value("curves").run()
    wanted = {"data": "rings", "frame": "60", "space": "curves", "embedding": "spline"}
    assert query_of(app) == wanted
    labelled(app.segmented_control, "Embedding").set_value("network").run()
    assert labelled(app.segmented_control, "View").value == "original"
    assert "Equal distance" in app.pills[0].options


def test_the_playground_opens_without_torch():
    code = (
        "import sys; from tests.ui.test_teaching_pages import visit;"
        "print(len(visit('playground', data='rings').segmented_control), 'torch' in sys.modules)"
    )
    opened = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert opened.stdout.split()[-2:] == ["4", "False"], opened.stderr
