"""Setting an exercise, handing in, and what survives a restart or a fault."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from simlab import Study, Table, load_dataset
from simlab.datasets.spreadsheets import to_csv
from simlab.exercises.classroom import Classroom, cautions
from simlab.study.store import Store
from tests.exercises.telltale import scored, telltale_study
from tests.helpers import pick_per_class


def hand_in(classroom, exercise, name="", per_class=2, **settings):
    kept = classroom.join(exercise)
    pick_per_class(kept.study, per_class)
    kept.study.set_training(**{"epochs": 3} | settings)
    exercise.rename(kept.key, name)
    exercise.hand_in(kept)
    return kept


def test_each_student_gets_a_copy_of_their_own(classroom):
    teacher = telltale_study()
    pick_per_class(teacher, 1)
    teacher.train(epochs=2).wait()
    exercise = classroom.create(teacher, "Trees")
    teacher.clear()
    one, other = classroom.join(exercise), classroom.join(exercise)
    one.study.clear()
    assert one.key != other.key
    assert (len(one.study.references), len(other.study.references)) == (0, 3)
    assert other.study.runs == []
    assert other.study.upload is None
    assert other.study.inputs.training.options["epochs"] == 2
    assert classroom.of_study(one.key) is exercise


def test_the_teachers_picks_can_be_left_out(classroom):
    teacher = telltale_study()
    pick_per_class(teacher, 1)
    teacher.suggest_learners()
    exercise = classroom.create(teacher, "Trees", with_references=False)
    assert len(classroom.join(exercise).study.references) == 0


def test_each_key_opens_one_thing_only(classroom, exercise):
    student = hand_in(classroom, exercise).key
    teacher, other = exercise.brief.teacher_key, classroom.create(telltale_study(), "Other")
    assert classroom.find(exercise.key) is exercise
    assert classroom.of_teacher(teacher) is exercise
    assert classroom.of_teacher(other.brief.teacher_key) is other
    for key in (exercise.key, student, exercise.key.ljust(32, "0"), "", "..", "copies"):
        assert classroom.of_teacher(key) is None
    for key in (teacher, student, "", "..", "copies"):
        assert classroom.find(key) is None
    for key in (teacher, exercise.key):
        assert classroom.store.get(key) is None
        assert classroom.of_study(key) is None


@pytest.mark.parametrize("outcome", ["class", "ordered", "number"])
def test_the_table_has_the_scores_of_the_same_work_on_the_whole_table(classroom, outcome):
    teacher = telltale_study(outcome)
    exercise = classroom.create(teacher, "Trees")
    kept = classroom.join(exercise)
    kept.study.pick(kept.study.split.train[:9])
    kept.study.set_training(epochs=3, folds=4, scoring="mae" if outcome == "number" else None)
    exercise.hand_in(kept)
    line = scored(exercise).iloc[0]

    teacher.pick(teacher.split.train[:9])
    name = teacher.inputs.headline.name
    evaluation = teacher.train(epochs=3).wait().evaluation
    assert line["test"] == pytest.approx(evaluation.score(name))
    assert line["trivial answer"] == pytest.approx(evaluation.score(name, "trivial"))
    assert line["Euclidean k-NN"] == pytest.approx(evaluation.score(name, "knn"))
    assert line["test low"] <= line["test"] <= line["test high"]
    assert line["reference rows"] == ", ".join(teacher.table.case_names[teacher.split.train[:9]])
    assert (line["name"], line["status"]) == ("Student 1", "scored")
    if outcome == "class":
        rows = teacher.split.validation
        predicted = evaluation.models[0].predict(teacher.table.features.iloc[rows])
        assert line["validation"] == pytest.approx((predicted == teacher.table.labels[rows]).mean())


def test_a_hand_in_stays_as_it_was_until_it_is_replaced(classroom, exercise):
    kept = hand_in(classroom, exercise, "Ada")
    first = scored(exercise)
    assert exercise.changes_since_hand_in(kept) == []
    kept.study.clear()
    pick_per_class(kept.study, 3)
    opened = exercise.open_hand_in(exercise.student(kept.key).hand_in)
    opened.clear()
    opened.delete_run(opened.runs[0])
    assert len(exercise.open_hand_in(exercise.student(kept.key).hand_in).runs) == 1
    pd.testing.assert_frame_equal(exercise.table(), first)
    assert exercise.changes_since_hand_in(kept) == ["the reference set"]

    exercise.hand_in(kept)
    assert scored(exercise)["reference set"].tolist() == ["9 picked rows"]
    assert len(classroom.store.listing()) == 3  # the exercise's, the student's, and one hand-in


def test_a_hand_in_outlives_the_students_own_copy(classroom, exercise):
    classroom.store.delete(hand_in(classroom, exercise, "Ada"))
    assert scored(exercise)["name"].tolist() == ["Ada"]


def test_work_that_cannot_train_is_refused_and_the_earlier_hand_in_stays(classroom, exercise):
    kept = hand_in(classroom, exercise)
    kept.study.clear()
    kept.study.pick(kept.study.split.train[:1])
    with pytest.raises(ValueError, match="no reference case for"):
        exercise.hand_in(kept)
    kept.study.set_table(load_dataset("iris"))
    with pytest.raises(ValueError, match="no longer on the exercise's table"):
        exercise.hand_in(kept)
    assert scored(exercise)["reference set"].tolist() == ["6 picked rows"]


def test_revealing_makes_hand_ins_final_and_marks_late_ones(classroom, exercise):
    early = hand_in(classroom, exercise, "Ada")
    with pytest.raises(ValueError, match="not revealed"):
        exercise.revealed_copy(early)
    exercise.reveal()
    assert len(exercise.revealed_copy(early).table) == 90
    with pytest.raises(ValueError, match="no longer be replaced"):
        exercise.hand_in(early)
    with pytest.raises(ValueError, match="name can no longer be changed"):
        exercise.rename(early.key, "Bo")
    hand_in(classroom, exercise, "Bo")
    assert scored(exercise, 2)["status"].tolist() == ["scored", "after the reveal"]
    assert len(classroom.store.listing()) == 5


def test_names_can_be_hidden_and_never_become_formulas(classroom, exercise):
    kept = hand_in(classroom, exercise, "  =SUM(1) \n Zoë ")
    hand_in(classroom, exercise)
    assert scored(exercise, 2)["name"].tolist() == ["=SUM(1) Zoë", "Student 2"]
    assert pd.read_csv(io.BytesIO(to_csv(exercise.table())))["name"][0] == "'=SUM(1) Zoë"
    assert "Zoë" not in exercise.table(names_hidden=True).to_csv()
    with pytest.raises(ValueError, match="at most 60 characters"):
        exercise.rename(kept.key, "x" * 61)


def test_thirty_students_hand_in_at_once_through_two_servers(classroom, exercise):
    servers = [classroom, Classroom(Store())]

    def take_part(number):
        server = servers[number % 2]
        return hand_in(server, server.find(exercise.key), f"Name {number}", 1 + number % 3).key

    with ThreadPoolExecutor(30) as pool:
        keys = list(pool.map(take_part, range(30)))
    scored(exercise, 30)
    restarted = Classroom(Store())
    table = restarted.of_teacher(exercise.brief.teacher_key).table()
    assert table["number"].tolist() == list(range(1, 31))
    assert dict(zip(table["name"], table["reference set"], strict=True)) == {
        f"Name {n}": f"{3 * (1 + n % 3)} picked rows" for n in range(30)
    }
    assert all(restarted.of_study(key).key == exercise.key for key in keys)


def test_a_hand_in_that_a_restart_cut_short_trains_on(classroom, exercise, home, tmp_path):
    kept = hand_in(classroom, exercise, epochs=400)
    run = classroom.store.get(exercise.own_studies()[0]).study.runs[0]
    run.pause()
    assert run.wait().status == "paused"
    shutil.copytree(home, tmp_path / "moved")
    restarted = Classroom(Store(tmp_path / "moved")).of_study(kept.key)
    assert scored(restarted)["status"].tolist() == ["scored"]
    assert restarted.open_hand_in(restarted.student(kept.key).hand_in).runs[0].epoch == 400


def test_a_full_store_refuses_with_its_reason_and_loses_nothing(classroom, exercise):
    kept = hand_in(classroom, exercise, "Ada")
    before, full = scored(exercise), Classroom(Store(limit_mb=0.01))
    with pytest.raises(ValueError, match="used up"):
        full.join(full.find(exercise.key))
    with pytest.raises(ValueError, match="used up"):
        full.find(exercise.key).hand_in(full.store.get(kept.key))
    with pytest.raises(ValueError, match="used up"):
        full.create(telltale_study(), "More")
    pd.testing.assert_frame_equal(exercise.table(), before)
    assert len(exercise.students()) == len(classroom.listing()) == 1


def test_one_damaged_record_does_not_hide_the_others(classroom, exercise):
    damaged = hand_in(classroom, exercise, "Ada")
    hand_in(classroom, exercise, "Bo")
    scored(exercise, 2)
    (exercise.folder / "students" / f"{damaged.key}.json").write_text("{")
    assert exercise.table()["name"].tolist() == ["Bo"]
    assert exercise.unreadable() == 1
    with pytest.raises(ValueError, match="This exercise is damaged"):
        exercise.student(damaged.key)


def test_an_exercise_of_a_later_release_is_refused(classroom, exercise):
    teacher_key, path = exercise.brief.teacher_key, exercise.folder / "exercise.json"
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(ValueError, match="newer simlab"):
        classroom.of_teacher(teacher_key)


def test_deleting_leaves_the_students_their_copies(classroom, exercise):
    kept, other = hand_in(classroom, exercise), hand_in(classroom, exercise)
    exercise.delete_hand_in(other.key)
    assert scored(exercise)["number"].tolist() == [1]
    classroom.delete(exercise)
    assert classroom.find(exercise.key) is None
    assert classroom.of_study(kept.key) is None
    assert {study["key"] for study in classroom.store.listing()} == {kept.key, other.key}
    with pytest.raises(ValueError, match="deleted this exercise"):
        exercise.hand_in(kept)
    assert len(classroom.store.listing()) == 2


def test_a_study_that_cannot_be_scored_cannot_be_set(classroom, wine):
    with pytest.raises(ValueError, match="needs a column to predict"):
        classroom.create(Study(Table(wine.features)), "Wine")
    with pytest.raises(ValueError, match="this study has none"):
        classroom.create(Study(wine, test=0), "Wine")
    with pytest.raises(ValueError, match="needs a title"):
        classroom.create(Study(wine), "  ")
    assert classroom.listing() == classroom.store.listing() == []


def test_the_teacher_is_told_when_students_could_look_the_test_rows_up(wine):
    assert "built-in dataset" in " ".join(cautions(Study(wine)))
    assert cautions(telltale_study()) == []
