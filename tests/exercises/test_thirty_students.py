"""A whole class hands in to a real server, which is then killed while the hand-ins train.

The students speak Streamlit's websocket protocol, since thirty browsers would swamp the machine.
"""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.sockets import redraw, socket_to
from simlab.exercises.classroom import Classroom
from simlab.study.store import Store
from tests.browser.driving import Server
from tests.exercises.telltale import telltale_study
from tests.helpers import pick_per_class, wait_until

STUDENTS = 30


def pressing(elements, label, **typed):
    """The state of a browser in which some boxes were filled in, and a button was then pressed."""
    button = next(each.button.id for each in elements if each.button.label == label)
    boxes = {each.text_input.label: each.text_input.id for each in elements}
    filled = [{"id": boxes[name], "string_value": text} for name, text in typed.items()]
    return {"widgets": [*filled, {"id": button, "trigger_value": True}]}


@pytest.fixture
def server(tmp_path):
    running = Server(tmp_path)
    running.start()
    yield running
    running.kill()
    assert "Traceback" not in running.log.read_text()


@pytest.mark.slow
def test_thirty_students_hand_in_and_a_kill_loses_nothing(server):
    store, teacher = Store(server.folder), telltale_study()
    teacher.set_training(epochs=300)
    exercise = Classroom(store).create(teacher, "Trees")
    together = threading.Barrier(STUDENTS, timeout=600)

    def take_part(number):
        with socket_to(server.url) as socket:
            link = f"join={exercise.key}"
            elements, _ = redraw(socket, "exercise", link)
            start = pressing(elements, "Start a new copy")
            elements, _ = redraw(socket, "exercise", link, widget_states=start)
            key = re.search(r"study=(\w+)", " ".join(e.code.code_text for e in elements))[1]
            pick_per_class(store.get(key).study, 1 + number % 4)
            press = pressing(elements, "Hand in", **{"Your name": f"Name {number}"})
            together.wait()
            elements, _ = redraw(socket, "exercise", f"study={key}", widget_states=press)
            assert any("Handed in" in each.alert.body for each in elements)

    with ThreadPoolExecutor(STUDENTS) as pool:
        list(pool.map(take_part, range(STUDENTS)))
    server.kill()
    server.start()

    def all_scored():
        with socket_to(server.url) as socket:
            elements, _ = redraw(socket, "classroom", f"teacher={exercise.brief.teacher_key}")
        assert f"{STUDENTS} of {STUDENTS} handed in" in [each.heading.body for each in elements]
        records = (exercise.folder / "students").glob("*.json")
        return not any('"scores": null' in path.read_text() for path in records)

    wait_until(all_scored, 600)
    table = exercise.table()
    assert set(table["status"]) == {"scored"}
    assert dict(zip(table["name"], table["reference set"], strict=True)) == {
        f"Name {n}": f"{3 * (1 + n % 4)} picked rows" for n in range(STUDENTS)
    }
    # Equal work has equal scores, whether or not the kill cut its run short.
    assert (table.groupby("reference set")["test"].nunique() == 1).all()
