"""Answers, weights and given labels follow a corrected file, and survive two processes."""

import pandas as pd
import pytest

from simlab import Study, archive
from simlab.study.store import Store
from tests.study.teaching import answer, csv, houses, said, study_of
from tests.study.test_shared_store import saved, unaware

pytestmark = pytest.mark.slow


@pytest.fixture
def study(wine):
    study = study_of(houses(), wine, label="kind")
    answer(study, 4)
    study.judge_pair(10, 11, similar=False)
    study.set_weights({"age": 3, "walls": 0}, fixed=["walls"])
    study.set_judgement_weight(2)
    return study


def reopened(study):
    return Study.load(study.to_bytes())


def test_they_follow_sorted_rows_and_renamed_columns(study):
    before, score = said(study), study.running_score().to_frame()
    frame = houses().rename(columns={"age": "years old"})
    frame.loc[10, "garden"] = 1.5
    assert study.open_file(csv(frame.sort_values("area")), "sorted.csv") == []
    assert said(study) == before
    assert study.running_score().to_frame().equals(score)
    assert study.judging.weight_arguments() == {
        "column_weights": {"years old": 3},
        "fixed_weights": {"walls": 0},
        "judgement_weight": 2,
    }
    assert "Kept 5 judgements and 2 column weights from houses.csv." in study.carryover.followed


@pytest.mark.parametrize("rows", [slice(None, None, -1), slice(1, None)])
@pytest.mark.parametrize("label", ["kind", "age"])
def test_answers_that_were_learned_from_still_are_in_a_corrected_file(wine, rows, label):
    study = study_of(houses(), wine, label=label)
    answer(study, 25)
    held_out = len(study.split.test)
    study.open_file(csv(houses()[rows]), "corrected.csv")
    assert len(study.judging.answers) > 20
    assert not study.answer_table()["held_out"].any()
    assert len(study.split.test) >= held_out - 1


def test_answers_on_nearly_every_row_leave_a_new_outcome_its_test_rows(wine):
    study = study_of(houses().drop(columns="kind"), wine, outcome="none")
    for row in range(0, 60, 3):
        study.judge(row, row + 1, row + 2)
    notes = study.open_file(csv(houses()), "labelled.csv", label="kind", outcome="class")
    unused = study.answer_table()["held_out"].sum()
    assert len(study.split.test) == 12
    assert f"Training will leave out {unused} judgements on rows" in notes[-1]


def test_what_does_not_fit_is_set_aside_and_returns(study):
    before = said(study)
    notes = study.open_file(csv(houses().drop(index=11, columns="walls")), "short.csv")
    assert f"Set aside 1 judgement on {houses()['ID'][11]}" in notes[0]
    assert "1 column weight ('walls')" in notes[1]
    assert (said(study), study.judging.weights) == (before[:4], {"age": 3})
    study.remove_answers([0])
    study = reopened(study)
    study.open_file(csv(houses()[::-1]), "whole.csv")
    assert sorted(said(study)) == sorted(before[1:])
    assert study.judging.fixed_weights == {"walls": 0}


def test_they_wait_while_another_table_is_in_use(study, wine):
    before = said(study)
    assert "Set aside 5 judgements and 2 column weights" in study.set_table(wine)[0]
    assert study.judging.is_blank
    study = reopened(study)
    study.go_back()
    assert (said(study), study.running_score().count) == (before, 4)
    assert (study.judging.weights, study.judging.judgement_weight) == ({"age": 3, "walls": 0}, 2)


def test_they_follow_when_the_outcome_is_changed_or_dropped(study):
    before = said(study)
    study.generate("medoids", per_class=1)
    notes = study.open_file(csv(houses().drop(columns="kind")), "bare.csv", outcome="none")
    assert "Set aside the reference set: this table has no outcome." in notes
    assert (said(study), len(study.judging.weights)) == (before, 2)
    study.open_file(csv(houses()), "houses.csv", label="age", outcome="number")
    assert (said(study), study.judging.weights) == (before, {"walls": 0})
    study.open_file(csv(houses()), "houses.csv", label="kind", outcome="class")
    assert (said(study), study.judging.weights) == (before, {"age": 3, "walls": 0})
    assert study.references.recipe.method == "medoids"


@pytest.mark.parametrize("labels", [["oak", "elm"], [2.5, 1.0]])
def test_labels_given_to_a_table_with_no_outcome_follow_it(wine, labels):
    frame = houses().drop(columns="kind")
    study = study_of(frame, wine, outcome="none")
    study.relabel(dict(zip([5, 2], labels, strict=True)))
    study = reopened(study)
    study.open_file(csv(frame[::-1]), "reversed.csv")
    assert list(study.corrections.items()) == list(zip([54, 57], labels, strict=True))
    assert study.table.has_outcome


def test_given_labels_fill_the_gaps_of_a_new_outcome_column(wine):
    frame = houses().drop(columns="kind")
    study = study_of(frame, wine, outcome="none")
    study.relabel({0: "oak", 1: "elm", 2: "ash"})
    labelled = frame.assign(label=pd.Series({0: "Oak", 7: "Oak", 8: "Elm", 9: "Elm"}))
    study.open_file(csv(labelled), "labelled.csv", label="label", outcome="class")
    assert study.corrections == {1: "Elm", 2: "ash"}


def test_a_study_opens_without_answers_that_are_damaged(study):
    members = archive.from_zip(study.to_bytes())
    members[archive.unpack(members)["inputs"]["judging"]] = b"spoilt"
    opened, losses = Study.load_with_losses(archive.to_zip(members))
    assert [loss.split(" could not")[0] for loss in losses] == ["The judgements and column weights"]
    assert opened.table.fingerprint == study.table.fingerprint
    assert opened.judging.is_blank


@pytest.fixture
def pair(study):
    first = Store().add(study)
    study.on_change()
    return first, Store().get(first.key)


def test_simultaneous_answers_and_weights_are_all_kept(pair):
    first, second = pair
    before = said(first.study)
    with unaware(second) as late:
        question = late.question()
        first.study.judge(*first.study.question())
        first.study.remove_answers([0])
        first.study.set_weights({"area": 2})
        late.judge(question[0], question[2], question[1])
        late.set_weights({"age": None})
    study = saved(first)
    assert said(study)[:4] == before[1:]
    assert [each.question for each in study.judging.answers[4:]] == [
        study.judging.first_answers[-1].question
    ] * 2
    assert (study.running_score().count, study.judging.first_answers[-1].rows) == (5, question)
    assert (study.judging.weights, second.copies) == ({"area": 2, "walls": 0}, [])


@pytest.mark.parametrize("picking", [False, True])
def test_answers_survive_a_split_made_elsewhere_at_the_same_moment(pair, picking):
    first, second = pair
    with unaware(second) as late:
        first.study.configure(seed=4)
        first.study.judge(0, 1, 2)
        late.judge(3, 4, 5)
        if picking:
            late.pick(late.split.train[:1])
    study = saved(first)
    assert [each.rows for each in study.judging.answers[5:]] == [(0, 1, 2), (3, 4, 5)]
    assert (study.inputs.data.setup.seed, len(second.copies)) == ((0, 1) if picking else (4, 0))


def test_a_weight_that_gives_way_is_kept_in_a_copy(pair):
    first, second = pair
    with unaware(second) as late:
        first.study.set_weights({"age": 5})
        late.set_weights({"age": 7})
    assert saved(first).judging.weights["age"] == 7
    assert Store().get(second.copies[0]).study.judging.weights["age"] == 5
