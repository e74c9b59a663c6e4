"""How judgements and weights reach runs and comparisons, and never a score on their own rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simlab import Study, Table
from simlab.advice.notes import aims_note
from simlab.reports.exports import export_bytes
from tests.helpers import wait_until
from tests.study.outcome_tables import prices, visits

pytestmark = pytest.mark.slow


def judge_at_random(study, rows, count=12, seed=0):
    random = np.random.default_rng(seed)
    lines = ["case,judgement,other,than"]
    for _ in range(count):
        a, b, c = random.choice(rows, 3, replace=False) + 1
        lines.append(f"row {a},more like,row {b},row {c}")
    study.import_answers("\n".join(lines).encode())


def finished(work):
    assert work.wait().status == "finished", work.message
    return work


def points(run, fold=0):
    return run.models[fold].transform(run.inputs.data.table.features)


@pytest.fixture
def study(wine):
    study = Study(wine)
    study.set_training(epochs=3, early_stopping=False)
    return study


def test_a_run_learns_from_judgements_on_training_rows_and_no_others(study):
    split = study.split
    plain = finished(study.train())
    study.judge(*split.train[:2], split.test[0])
    study.judge_pair(split.validation[0], split.train[0], similar=True)
    assert_array_equal(points(finished(study.train())), points(plain))

    judge_at_random(study, split.train)
    run = finished(study.train())
    assert not np.allclose(points(run), points(plain))
    assert any("used 12 of the study's 14 judgements. It left out 2" in n for n in run.notices)
    assert "used all of the study's judgements (14)" in finished(study.refit(run)).notices[0]


@pytest.mark.parametrize(
    ("table", "setup"),
    [(prices(60), {}), (prices(60), {"time": "sold"}), (visits(32), {"group": "patient"})],
)
def test_a_fold_is_unmoved_by_judgements_on_its_test_rows(table, setup):
    study = Study(table, **setup)
    judge_at_random(study, np.arange(len(table)), 30)
    run = finished(study.train("triplets", folds=3))
    used = [run.inputs.judgements_used(split) for split in run.splits]
    assert used == [len(model.learner_.leave_one_out()) for model in run.models]
    assert any(f"Each fold used {min(used)}" in notice for notice in run.notices)

    train = set(run.splits[-1].train)
    study.remove_answers([each for each in study.judging.answers if not train >= set(each.rows)])
    assert 0 < len(study.judging.answers) < 30
    assert_array_equal(points(finished(study.train()), -1), points(run, -1))


def test_a_refit_uses_every_judgement(study):
    judge_at_random(study, np.arange(len(study.table)))
    run = finished(study.train("triplets"))
    refit = finished(study.refit(run))
    assert len(run.models[0].learner_.leave_one_out()) < 12
    assert len(refit.models[0].learner_.leave_one_out()) == 12


def test_triplet_metric_with_nothing_taught_says_so(study):
    for each in (study, Study(prices(40))):
        assert "plain Euclidean" in finished(each.train("triplets")).notices[0]


def test_a_learner_that_takes_none_says_so_and_stays_up_to_date(study):
    study.judge(*study.split.train[:3])
    study.set_weights({"hue": 3})
    run = finished(study.train("knn"))
    assert "did not use the study's 1 judgement and 1 column weight" in run.notices[0]
    study.clear_weights()
    assert study.inputs.changes_since(run.inputs) == []


def test_a_run_is_out_of_date_when_what_it_learned_from_changes(study):
    study.judge(0, 1, 2)
    then = study.inputs
    study.cannot_tell(*study.question())
    assert study.inputs.changes_since(then) == []
    study.set_judgement_weight(2)
    assert study.inputs.changes_since(then) == ["the weight of the judgements"]
    study.reverse_answer(0)
    study.set_weights({"hue": 1}, fixed=True)
    assert study.inputs.changes_since(then) == ["the judgements", "the column weights"]


def test_a_paused_run_resumes_with_its_own_judgements_and_weights(study):
    judge_at_random(study, study.split.train)
    study.set_weights({"hue": 0, "ash": 3}, fixed=["hue"])
    study.set_judgement_weight(2)
    whole = finished(study.train(epochs=6))
    run = study.train(pace=0.2)
    wait_until(lambda: run.epoch >= 1)
    run.pause()
    assert run.wait().epoch < 6
    study.clear_weights()
    study.remove_answers(range(12))
    resumed = finished(Study.load(study.to_bytes()).runs[-1].resume())
    assert_allclose(points(resumed), points(whole), atol=1e-9)
    assert resumed.models[0].fixed_weights == {"hue": 0}


def test_a_comparison_takes_them_and_keeps_them_when_saved(study):
    def compared():
        settings = {"folds": 2, "classifiers": ["knn"], "case_bases": ["training"]}
        return finished(study.compare(["euclidean", "triplets"], **settings))

    untaught = compared()
    assert untaught.result.summary()["accuracy"].nunique() == 1
    study.set_weights(dict.fromkeys(study.table.features.columns[1:], 0), fixed=True)
    study.judge(0, 1, 2)
    accuracy = compared().result.summary()["accuracy"]
    assert accuracy.max() == untaught.result.summary()["accuracy"].max() > accuracy.min()
    assert "the judgements" in study.inputs.changes_since(untaught.inputs, compared=True)
    assert len(Study.load(study.to_bytes()).jobs[1].inputs.judging.answers) == 1


def test_advice_on_the_reference_set_leaves_them_out_and_says_so(study):
    before = study.advice.score().loss
    study.set_weights({"hue": 0}, fixed=True)
    assert study.advice.score().loss == before
    assert study.advice.explain(0) is not None
    assert "leave out your 1 column weight" in aims_note(study.inputs)


def test_a_table_with_no_outcome_is_taught_and_saved_but_not_trained(wine):
    study = Study(Table(wine.features))
    study.suggest_learners()
    study.set_training(learner="softnn", epochs=2)
    study.judge(*study.question())
    opened = Study.load(study.to_bytes())
    assert not opened.table.has_outcome
    assert opened.taught.learner_.weights_.equals(study.taught.learner_.weights_)
    assert "no outcome" in study.inputs.obstacle()
    for start in (
        study.train,
        study.estimate_seconds,
        study.compare,
        lambda: study.compare(["euclidean"]),
    ):
        with pytest.raises(ValueError, match="no outcome"):
            start()


def test_labels_give_a_table_its_outcome_and_take_it_away_again(wine):
    study = Study(Table(wine.features))
    study.judge(*study.question())
    rows = [*range(4), *range(170, 174)]
    study.relabel(dict(zip(rows, "aaaabbbb", strict=True)))
    run = finished(study.train(epochs=2, class_weight={"b": 2}))
    assert run.evaluation is None
    assert run.models[0].predict(wine.features.iloc[[5, 175]]).tolist() == ["a", "b"]
    assert export_bytes(run, "predictions", 0).count(b"\n") == len(wine) + 1
    study.generate("medoids", per_class=1)
    study.relabel(dict.fromkeys(rows[4:]))
    assert not Study.load(study.to_bytes()).table.has_outcome

    study.relabel({174: "c"})
    assert study.inputs.training.class_weight is None
    assert "class weights" in study.carryover.left_behind[-1]
    study.undo()
    study.undo()
    assert (study.table.classes, study.inputs.training.class_weight) == (["a", "b"], {"b": 2})

    study.relabel(dict.fromkeys(rows))
    study.relabel({row: float(row) for row in rows})
    assert (study.table.outcome, study.inputs.training.learner) == ("number", "xcosil-regressor")
    assert Study.load(study.to_bytes()).corrections == study.corrections
    assert len(study.judging.answers) == 1
