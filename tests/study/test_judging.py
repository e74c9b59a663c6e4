"""Questions, answers, the running score and column weights."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simlab import Model, Study, Table, TripletMetric, read_table
from simlab.inputs import judging_metric
from simlab.inputs.judging import Answer, question_of
from simlab.inputs.judging_review import find_circles
from tests.study.teaching import answer, csv, houses, ordered


@pytest.fixture(scope="module")
def table():
    return read_table(csv(houses()), name="houses.csv", label="kind")


@pytest.fixture
def study(table):
    return Study(table)


def reopened(study):
    return Study.load(study.to_bytes())


@pytest.mark.slow
def test_answers_teach_the_metric_what_the_judge_looks_at(study):
    answers = answer(study, 15)
    assert study.taught.learner_.weights_.idxmax() == "area"
    assert np.isin([each.rows for each in answers], study.split.train).all()
    score = study.running_score()
    assert score.count == 15
    assert score.right > score.euclidean_right
    assert score.interval[0] < score.accuracy < score.interval[1]
    assert score.to_frame()["accuracy"].iloc[-1] == score.accuracy
    assert f"{score.right:g} of your 15 judgements" in score.sentence
    assert "least sure" in score.sentence


def test_an_answer_records_what_each_metric_said_before_it(study):
    answer(study, 3)
    train, features = study.split.train, study.table.features
    before = study.judging.judgements.within(train).triplets
    (last,) = answer(study, 1)
    asked = [np.searchsorted(train, last.rows)]
    for triplets, recorded in ((before, last.probability), (None, last.euclidean)):
        model = Model(TripletMetric()).fit(features.iloc[train], triplets=triplets)
        assert_allclose(model.judgement_probabilities(features.iloc[train], asked), recorded)


def test_a_question_stays_until_it_is_answered(study):
    answer(study, 1)
    question = study.question()
    assert reopened(study).question() == question
    study.set_weights({"age": 20})
    study.judge_pair(0, 1, similar=True)
    study.configure(scaling="robust")
    assert study.question() == reopened(study).question() == question
    assert study.judge(*question).source == "question"
    assert study.question() != question


def test_a_question_whose_rows_are_now_held_out_gives_way(study):
    question = study.question()
    study.set_weights({"age": 2})
    study.configure(seed=3, test=0.6)
    assert not np.isin(question, study.split.train).all()
    assert np.isin(study.question(), study.split.train).all()


def test_no_question_is_asked_twice_even_if_its_answer_is_removed():
    study = Study(Table(houses(4)[["area", "age"]]))
    shown = set()
    for turn in range(12):
        shown.add(question_of(question := study.question()))
        (study.judge if turn % 2 else study.cannot_tell)(*question)
        if turn % 3 == 0:
            study.remove_answers([0])
    assert len(shown) == 12
    with pytest.raises(ValueError, match="0 new questions"):
        study.question()


def test_the_order_of_the_candidates_is_independent_of_the_guess():
    triplets = list(itertools.combinations(range(12), 3))
    orders = [judging_metric.in_neutral_order(rows, 0) for rows in triplets]
    assert orders == [judging_metric.in_neutral_order((a, c, b), 0) for a, b, c in triplets]
    assert 0.4 < np.mean([b < c for _, b, c in orders]) < 0.6


def test_a_large_table_is_asked_about_through_samples(study, monkeypatch):
    monkeypatch.setattr(judging_metric, "SAMPLE_ROWS", 5)
    rows = np.array([each.rows for each in answer(study, 5)])
    assert len(np.unique(rows)) > 5
    assert np.isin(rows, study.split.train).all()


def test_nothing_but_a_first_answer_moves_the_running_score(study):
    answer(study, 4)
    study.cannot_tell(*study.question())
    question = study.question()
    first = study.judge(*question)
    score = study.running_score()
    assert (score.count, score.unsure) == (5, 1)

    assert study.undo_answer() == first
    assert reopened(study).question() == study.question() == question
    study.judge(*first.reversed().rows)
    study.reverse_answer(0)
    exported = study.export_answers()
    study.remove_answers(study.judging.answers)
    study.import_answers(exported)
    study.judge(*ordered(study, 0, 1, 2))
    study.judge(*study.question(), source="match")
    assert reopened(study).running_score().to_frame().equals(score.to_frame())


def test_the_same_answer_twice_counts_once(study):
    question = study.question()
    for _ in range(2):
        study.judge(*question)
    study.judge_pair(1, 2, similar=True)
    study.judge_pair(2, 1, similar=True)
    assert (len(study.judging.answers), study.running_score().count) == (2, 1)


def test_undoing_a_pick_or_splitting_again_keeps_the_answers(study):
    study.pick(study.split.train[:2])
    answers = answer(study, 3)
    study.set_weights({"age": 0.5})
    study.undo()
    assert not len(study.references)
    study.configure(seed=5)
    assert (list(study.judging.answers), study.judging.weights) == (answers, {"age": 0.5})


def test_an_answer_on_a_held_out_row_is_marked_and_teaches_nothing(study):
    a, b = study.split.train[:2]
    study.judge(a, b, study.split.test[0], source="match")
    study.judge_pair(a, study.split.validation[0], similar=False)
    assert_allclose(study.taught.learner_.weights_, 1)
    review = study.answer_table()
    assert review["held_out"].all()
    assert review["support"].isna().all()


@pytest.mark.parametrize(
    ("answers", "flagged"),
    [
        ([("triplet", 0, 1, 2), ("triplet", 0, 2, 1), ("triplet", 0, 1, 3)], {0, 1}),
        ([("triplet", 0, 1, 2), ("triplet", 0, 2, 3), ("triplet", 0, 3, 1)], {0, 1, 2}),
        ([("triplet", 0, 1, 2), ("triplet", 1, 2, 0), ("triplet", 2, 0, 1)], {0, 1, 2}),
        ([("similar", 0, 1), ("dissimilar", 1, 0), ("similar", 0, 2)], {0, 1}),
        ([("similar", 0, 1), ("dissimilar", 0, 2), ("triplet", 0, 2, 1)], {0, 1, 2}),
        ([("similar", 0, 1), ("dissimilar", 0, 2), ("triplet", 0, 1, 2)], set()),
        ([("triplet", 0, 1, 2), ("unsure", 0, 2, 1)], set()),
    ],
)
def test_answers_that_no_distance_could_satisfy_are_found(answers, flagged):
    circles = find_circles([Answer(kind, tuple(rows)) for kind, *rows in answers])
    assert {place: {place, *others} for place, others in circles.items()} == dict.fromkeys(
        flagged, flagged
    )


@pytest.mark.slow
def test_the_review_flags_direct_and_unlikely_contradictions(study):
    first, *_ = answer(study, 15)
    by_area = study.table.features["area"].iloc[study.split.train].sort_values().index
    study.judge_pair(*by_area[:2], similar=True)
    study.judge(by_area[0], by_area[-1], by_area[2])
    flags = study.answer_table()["contradiction"]
    assert "unlikely" in flags[16]
    assert (flags[:16] == "").all()
    study.reverse_answer(16)
    study.judge(*first.reversed().rows)
    review = study.answer_table()
    assert review["answer"][0] in review["contradiction"][17]
    study.remove_answers([17])
    assert (study.answer_table()["contradiction"] == "").all()


def test_a_first_answer_or_feedback_on_a_match_does_not_contradict_the_rest(study):
    by_area = study.table.features["area"].iloc[study.split.train].sort_values().index
    row = by_area[5]
    rows = study.table.features.iloc[study.split.train]
    nearest = study.taught.nearest(rows.loc[[row]], rows, k=1, include_self=False)["case"][0]
    study.judge_pair(row, nearest, similar=False)
    assert study.answer_table()["contradiction"].tolist() == [""]
    study.undo_answer()
    answer(study, 15)
    study.judge(by_area[0], by_area[-1], by_area[2], source="match")
    last = study.answer_table().iloc[-1]
    assert (last["support"] < 0.2, last["contradiction"]) == (True, "")


def test_weights_change_only_the_columns_that_are_named(study):
    study.set_weights({"area": 4, "walls": 0, "age": 2}, fixed=["walls"])
    study.set_weights({"age": None, "garden": 1})
    judging = reopened(study).judging
    assert (judging.column_weights, judging.fixed_weights) == ({"area": 4}, {"walls": 0})
    weights = study.taught.learner_.weights_
    assert (weights["walls"], weights.idxmax()) == (0, "area")
    study.clear_weights()
    assert study.judging.is_blank


def test_a_weight_waits_while_its_column_is_the_group():
    study = Study(Table(houses()[["area", "age"]].assign(street=np.arange(60.0) // 3)))
    study.set_weights({"street": 3, "age": 2})
    study.configure(group="street")
    study = reopened(study)
    assert study.judging.weights == {"age": 2}
    study.configure(group=None)
    assert study.judging.weights == {"street": 3, "age": 2}

    study.set_weights({"area": 0, "age": 0}, fixed=True)
    study.configure(group="street")
    assert_allclose(study.taught.learner_.weights_, 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda study: study.judge(0, 1, 1), "different rows"),
        (lambda study: study.judge(0, 1, 60), "from 0 to 59"),
        (lambda study: study.judge(0, -1, 2), "from 0 to 59"),
        (lambda study: study.judge_pair("H-001", 2, similar=True), "positions"),
        (lambda study: study.judge(0, 1, 2, source="guess"), "source"),
        (lambda study: study.remove_answers([0, 1]), "no judgement at position 1"),
        (lambda study: study.reverse_answer(0), "no opposite"),
        (lambda study: study.set_weights({"area": 2, "roof": 1}), "no feature 'roof'"),
        (lambda study: study.set_weights({"area": -1}), "weight of 'area'"),
        (lambda study: study.set_weights({"area": np.nan}), "weight of 'area'"),
        (lambda study: study.set_weights({"area": 2}, fixed=["age"]), "'age'"),
        (lambda study: study.set_weights(dict.fromkeys(study.table.features, 0)), "every column"),
        (lambda study: study.set_judgement_weight("much"), "weight of the judgements"),
    ],
)
def test_a_bad_change_is_refused_and_changes_nothing(study, change, cause):
    study.cannot_tell(0, 1, 2)
    before = study.inputs
    with pytest.raises(ValueError, match=cause):
        change(study)
    assert study.inputs is before
