"""A student's study has no trace of the test rows, and their hand-in is the model that they saw."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from simlab import Study, Table
from simlab.datasets.spreadsheets import to_csv
from simlab.exercises.hiding import as_set, with_test_rows, without_test_rows
from simlab.reports.exports import export_bytes, exports_of
from simlab.reports.html_report import report
from simlab.reports.notebook import study_notebook
from tests.exercises.telltale import cells_of, found_in, telltale_study
from tests.helpers import pick_per_class


def student_of(teacher):
    return Study.of(without_test_rows(as_set(teacher.inputs, with_references=True)))


def downloads(study):
    run = study.runs[-1]
    return {
        "study": study.to_bytes(),
        "report": report(study),
        "taught notebook": study_notebook(study.inputs),
        "taught model": study.inputs.taught_for_search.to_bytes(),
        "judgements": study.export_answers(),
        "references": to_csv(study.reference_table()),
        **{name: export_bytes(run, name, 0) for name in exports_of(run, 0)},
    }


@pytest.mark.parametrize(
    ("outcome", "settings"),
    [("class", {}), ("class", {"folds": 2}), ("ordered", {}), ("number", {"learner": "knn"})],
)
def test_no_download_holds_a_test_row(outcome, settings):
    teacher = telltale_study(outcome)
    teacher.generate("medoids", per_class=2)
    train, test = teacher.split.train, teacher.split.test
    teacher.judge(*train[:3])
    teacher.judge(train[0], test[0], test[1])
    teacher.set_training(epochs=2)
    teacher.train().wait()
    student = student_of(teacher)
    assert student.train(**settings).wait().status == "finished"
    hidden, shown = cells_of(teacher.table, test), cells_of(teacher.table, train)
    files = downloads(student)
    assert {name: found for name in files if (found := found_in(files[name], hidden))} == {}
    # The search does find what is there.
    assert found_in(files["study"], shown) == shown
    assert found_in(files["taught notebook"], shown)
    assert found_in(teacher.to_bytes(), hidden) == hidden
    assert len(student.judging.answers) == 1


def test_values_and_notes_that_only_test_rows_have_are_gone():
    frame = pd.DataFrame({"x": np.arange(40.0), "town": pd.Categorical(["Ayr", "Rye"] * 20)})
    labels = pd.Series(["a", "b"] * 20)
    row = Study(Table(frame, labels)).split.test[0]
    frame["town"] = frame["town"].cat.add_categories("Secretown")
    frame.loc[row, "town"] = "Secretown"
    remarks = pd.DataFrame({"remark": ["Secretown is odd"] * 40})
    teacher = Study(Table(frame, labels, notes=["One row is from Secretown."], ignored=remarks))
    assert row in teacher.split.test
    student = student_of(teacher)
    assert "Secretown" not in repr(student.table.features["town"].dtype)
    assert not found_in(student.to_bytes(), {"Secretown"})


@pytest.mark.parametrize("table", ["wine", "orchard", "marked_up"])
def test_students_have_the_teachers_rows_under_the_same_names(request, table):
    teacher = Study(request.getfixturevalue(table))
    pick_per_class(teacher, 2)
    student = student_of(teacher)
    assert len(student.table) == len(teacher.table) - len(teacher.split.test)
    for side in ("train", "validation"):
        ours, theirs = getattr(student.split, side), getattr(teacher.split, side)
        assert student.table.case_names[ours].equals(teacher.table.case_names[theirs])
        pd.testing.assert_frame_equal(
            student.table.features.iloc[ours].set_axis(theirs), teacher.table.features.iloc[theirs]
        )
    assert student.reference_table().to_csv(index=False) == teacher.reference_table().to_csv(
        index=False
    )


def test_a_label_that_the_teacher_changed_cannot_be_told_from_the_others(wine):
    teacher = Study(wine)
    row = int(teacher.split.train[0])
    teacher.relabel({row: wine.classes[2]})
    student = student_of(teacher)
    assert student.corrections == {}
    assert student.inputs.data.source.labels[student.split.train[0]] == wine.classes[2]


@pytest.mark.parametrize("setup", [{}, {"group": "soil plot"}, {"time": "girth"}])
def test_the_hand_in_is_the_model_that_the_student_trained(setup):
    table = telltale_study().table
    plots = pd.Series([f"plot {i // 3}" for i in range(len(table))])
    teacher = Study(replace(table, ignored=pd.DataFrame({"soil plot": plots})), **setup)
    student = student_of(teacher)
    pick_per_class(student, 2)
    train = student.split.train
    student.add_case({"height": 11.0}, "elm")
    student.relabel({int(train[-1]): "oak", int(train[-2]): "elm"})
    student.judge(*train[:3])
    student.set_weights({"height": 4})
    student.configure(scaling="minmax")
    own = student.train(epochs=4).wait().models[0]

    handed_in = Study.of(with_test_rows(student.inputs, teacher.inputs.data))
    run = handed_in.train().wait()
    np.testing.assert_array_equal(run.splits[0].test, teacher.split.test)
    np.testing.assert_allclose(run.models[0].matrix(), own.matrix())
    test = table.features.iloc[teacher.split.test]
    hits = own.predict(test) == table.labels.iloc[teacher.split.test]
    assert run.evaluation.accuracy == pytest.approx(hits.mean())


def test_splitting_again_moves_no_test_row():
    teacher = telltale_study()
    student = student_of(teacher)
    student.configure(seed=5)
    assert len(student.split.test) == 0
    student.configure(test=0.2)
    split = with_test_rows(student.inputs, teacher.inputs.data).data.split
    np.testing.assert_array_equal(split.test, teacher.split.test)
    everything = np.concatenate([split.train, split.validation, split.test])
    assert sorted(everything) == list(range(len(teacher.table)))


def test_a_students_report_gives_the_validation_result_as_such():
    student = student_of(telltale_study())
    model, rows = student.train(epochs=3).wait().models[0], student.split.validation
    right = (model.predict(student.table.features.iloc[rows]) == student.table.labels[rows]).sum()
    page = report(student).decode()
    assert "has not had its final test" in page
    assert f"tried on the {len(rows)} cases" in page
    assert f"the right answer for {right} of them" in page
