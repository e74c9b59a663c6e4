"""A teacher and two students take an exercise from start to end, behind a proxy's sub-path."""

import io
import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.proxy import Proxy
from tests.exercises.telltale import cells_of, found_in, telltale_study

MARKED_UP = "<b>Ada</b> **L** :smile:"


@pytest.fixture(scope="module")
def server(tmp_path_factory, browser):
    with Proxy(tmp_path_factory.mktemp("proxy")) as proxy:
        yield proxy
    proxy.check_logs()


def type_into(visitor, label, text):
    visitor.page.get_by_role("textbox", name=label).fill(text)


def hand_ins(teacher):
    return pd.read_csv(io.BytesIO(teacher.download("Download as CSV").read_bytes()))


def arrive(student, link):
    """Open the exercise link, and return all that the server sends this tab from then on."""
    frames = []
    student.page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    student.page.goto(link)
    student.sees("Pick <i>two</i> *trees* of each kind.")
    student.settle()
    return frames


def pick_and_hand_in(student, name, per_class):
    student.go("Reference set")
    student.pick(per_class)
    student.page.get_by_role("link", name="Instructions and hand-in").click()
    student.sees(f"{3 * per_class} picked rows")
    type_into(student, "Your name", name)
    student.press("Hand in")
    student.sees("Handed in")


def test_an_exercise_from_setting_it_to_the_reveal(new_visitor, server):
    study = telltale_study()
    teacher, ada, bo = (new_visitor(ignore_https_errors=True) for _ in range(3))
    hidden = cells_of(study.table, study.split.test)
    teacher.open("", study)
    teacher.go("Run an exercise")
    type_into(teacher, "Instructions", "Pick <i>two</i> *trees* of each kind.\nThen hand in.")
    teacher.press("Create the exercise")
    teacher.sees("Nobody has handed in yet")
    link = teacher.page.locator("code", has_text="?join=").inner_text()
    teacher_key = teacher.page.url.partition("?teacher=")[2]
    assert len(teacher_key) == 32
    assert link.startswith(f"{server.url}/exercise?join=")

    arrive(ada, link)
    pick_and_hand_in(ada, MARKED_UP, 2)
    frames = arrive(bo, link)
    assert "join" not in bo.page.url
    assert ada.key != bo.key
    teacher.sees("1 of 2 handed in")
    pick_and_hand_in(bo, "Bo", 1)
    bo.go("Train")
    bo.press("Start training")
    bo.sees("of computing")
    for title in ("Data", "Results", "Predict", "Similar cases", "Save and export"):
        bo.go(title)
    assert not found_in(bo.download("Download the study").read_bytes(), hidden)
    sent = b"".join(frames)
    assert found_in(sent, cells_of(study.table, study.split.train))
    assert not found_in(sent, {*hidden, teacher_key, ada.key, "Ada"})

    server.kill()
    server.start()
    teacher.page.reload()
    teacher.sees("2 of 2 handed in")
    table = hand_ins(teacher)
    assert table["name"].tolist() == [MARKED_UP, "Bo"]
    assert table["reference set"].tolist() == ["6 picked rows", "3 picked rows"]
    teacher.page.get_by_role("tab", name="What the class picked").click()
    assert teacher.chart("class-picks", "plot.data.at(-1).text.filter(Boolean).length") == 3
    teacher.page.get_by_role("tab", name="Test scores").click()
    teacher.until("class-scores", "plot.data.at(-1).x.length === 2")

    teacher.page.get_by_text("Hide names").click()
    teacher.until("class-scores", "plot.layout.yaxis.ticktext.includes('Student 1')")
    teacher.page.reload()
    teacher.choose("Open a hand-in", "1. Student 1")
    teacher.sees("Nothing here can change it")
    teacher.sees(f"{table['test'][0]:.1%}")
    teacher.press("Back to the class")
    teacher.page.get_by_role("tab", name="What the class picked").click()
    assert "Ada" not in json.dumps(teacher.chart("class-picks", "plot.data"))
    assert "Ada" not in teacher.page.content()

    bo.page.goto(link)
    bo.page.get_by_role("link", name="trees.csv, as Bo").click()
    expect(bo.page.get_by_role("textbox", name="Your name")).to_have_value("Bo")
    teacher.sees("2 of 2 handed in")
    teacher.press("Reveal the test rows")
    teacher.press("Reveal them now")
    bo.sees("this hand-in is final")
    bo.sees(f"{table['test'][1]:.1%}")
    bo.press("Go on in a copy with the test rows")
    bo.sees("This copy has the test rows")
    assert len(bo.saved().table) == len(study.table)
