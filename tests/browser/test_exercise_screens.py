"""The pages of an exercise in full swing, and a returning user's first page, on small screens."""

import pytest
from playwright.sync_api import expect

from simlab import Study
from simlab.exercises.classroom import Classroom
from simlab.study.store import Store
from tests.browser import overflow
from tests.exercises.telltale import scored
from tests.helpers import pick_per_class

STUDENTS = 12


@pytest.fixture
def exercise(server, orchard):
    classroom, study = Classroom(Store(server.folder)), Study(orchard)
    study.set_training(epochs=5)
    title = "Which fruits are typical? A first exercise in choosing reference cases, for week 3"
    exercise = classroom.create(study, title, "Pick typical fruits, then train. " * 12)
    for number in range(STUDENTS):
        kept = classroom.join(exercise)
        pick_per_class(kept.study, 1)
        rows = kept.study.split.train[3 * number :][: number % 5]
        kept.study.pick(rows[kept.study.pickable(rows)])
        if number % 4 == 0:
            kept.study.add_case({"weight (g)": 150 + 5 * number}, "pear")
        exercise.rename(kept.key, f"A student with quite a long name, number {number}")
        exercise.hand_in(kept)
    scored(exercise, STUDENTS)
    return exercise


def assert_reads_well(visitor):
    visitor.settle()
    assert overflow.faults_at_every_size(visitor.page) == []


def test_no_page_of_an_exercise_overflows(visitor, exercise):
    page, teacher = visitor.page, f"classroom?teacher={exercise.brief.teacher_key}"
    visitor.open(teacher)
    visitor.sees(f"{STUDENTS} of {STUDENTS} handed in")
    assert_reads_well(visitor)
    for tab, chart in (("What the class picked", "class-picks"), ("Test scores", "class-scores")):
        page.get_by_role("tab", name=tab).click()
        visitor.until(chart, "true")
        assert_reads_well(visitor)
    visitor.open(f"{teacher}&student=5")
    visitor.until("matrix-M", "true")
    assert_reads_well(visitor)

    key = exercise.students()[0].study
    visitor.open(f"exercise?study={key}")
    assert_reads_well(visitor)
    visitor.open(f"results?study={key}")
    visitor.press("Train now")
    visitor.sees("on the validation rows")
    assert_reads_well(visitor)
    visitor.open(f"references?study={key}")
    assert_reads_well(visitor)


def test_a_returning_user_sees_their_earlier_work_without_scrolling(visitor, orchard, tmp_path):
    page, study = visitor.page, Study(orchard)
    pick_per_class(study)
    study.save(tmp_path / "mine.simlab")
    page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open()
    expect(page.locator(".simlab-recent")).to_have_count(0)
    visitor.upload(tmp_path / "mine.simlab")
    visitor.sees("under a new link")
    visitor.settle()
    key = visitor.key

    visitor.open()
    link = page.get_by_role("link", name="orchard.csv (6 reference cases")
    expect(link).to_be_in_viewport(ratio=1)
    assert link.bounding_box()["y"] < page.get_by_text("Choose a dataset").bounding_box()["y"]
    assert_reads_well(visitor)
    link.click()
    visitor.sees("120 rows")
    assert visitor.key == key
