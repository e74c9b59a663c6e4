"""What the column weights and the answers cost or gain."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import sem
from sklearn.neighbors import KNeighborsClassifier

from simlab import Model, Study, Table, TripletMetric
from simlab.advice import weights_effect
from simlab.advice.effect_preview import EffectPreview
from simlab.advice.weights_effect import measure_effect, standard_error
from simlab.background.queue import the_queue

NOISE = [f"noise {i}" for i in range(8)]


def study_of(outcome="class", rows=300, **setup):
    """Only the column "signal" bears on the outcome."""
    features = pd.DataFrame(
        np.random.default_rng(0).normal(size=(rows, 9)), columns=["signal", *NOISE]
    )
    signal = features["signal"]
    labels = {
        "class": (signal > 0).map({True: "high", False: "low"}),
        "ordered": pd.cut(signal, [-9, -0.5, 0.5, 9], labels=["low", "middle", "high"]),
        "number": signal,
        "none": None,
    }[outcome]
    return Study(Table(features, labels, outcome=outcome), **setup)


def answer_by_signal(study, number):
    """A simulated judge, on random training rows."""
    signal, random = study.table.features["signal"], np.random.default_rng(1)
    for _ in range(number):
        a, *others = random.choice(study.split.train, 3, replace=False)
        study.judge(a, *sorted(others, key=lambda row: abs(signal[row] - signal[a])))


def test_the_stand_in_is_a_paired_difference_of_plain_knn_on_the_validation_rows():
    study = study_of(validation=0.3)
    study.set_weights(dict.fromkeys(NOISE, 0), fixed=True)
    train, validation = study.split.train, study.split.validation
    X, y = study.table.features, study.table.labels.to_numpy()
    X = ((X - X.iloc[train].mean()) / X.iloc[train].std()).to_numpy()
    ours, theirs = (
        KNeighborsClassifier(3).fit(Z[train], y[train]).predict(Z[validation]) == y[validation]
        for Z in (X[:, :1], X)
    )
    effect = study.weights_effect(stand_in=True)
    assert (effect.value, effect.value_without) == pytest.approx((ours.mean(), theirs.mean()))
    assert effect.standard_error == pytest.approx(sem(1.0 * ours - theirs))
    assert (effect.rows, effect.verdict) == (len(validation), "helps")
    assert "stand-in" in effect.sentence
    assert f"on {len(validation)} validation rows" in effect.sentence


@pytest.mark.parametrize("outcome", ["class", "ordered", "number"])
def test_silencing_the_signal_hurts_whichever_way_the_score_runs(outcome):
    study = study_of(outcome, validation=0.3)
    study.set_weights({"signal": 0}, fixed=True)
    effect = study.weights_effect(stand_in=True)
    assert effect.score.name == study.inputs.headline.name
    assert (effect.verdict, effect.gain < 0) == ("hurts", True)
    assert "a cost of" in effect.figures


@pytest.mark.slow
def test_the_learner_itself_is_fitted_as_a_run_would_fit_it():
    study = study_of()
    study.set_training(epochs=5)
    study.set_weights({"signal": 0}, fixed=True)
    effect, rows = study.weights_effect(), study.split.validation
    model = study.train().wait().models[0]
    score = model.score(study.table.features.iloc[rows], study.table.labels.iloc[rows])
    assert (effect.stand_in, effect.learner) == ("", "XCoSiL")
    assert effect.value == pytest.approx(score)
    assert effect.value_without > 0.8 > effect.value


def test_the_test_rows_are_never_read():
    study = study_of()
    study.set_weights({"signal": 4})
    inputs, test = study.inputs, study.split.test
    features, labels = study.table.features.copy(), study.table.labels.copy()
    features.iloc[test] = 1e6
    labels.iloc[test] = "low"
    table = replace(study.table, features=features, labels=labels)
    spoiled = replace(inputs, data=replace(inputs.data, table=table, source=table))
    assert measure_effect(spoiled, "weights", stand_in=True) == study.weights_effect(stand_in=True)


def test_answers_on_validation_rows_do_not_inform_the_score_on_them():
    study = study_of()
    answer_by_signal(study, 12)
    before, validation = study.answers_effect(stand_in=True), study.split.validation
    for start in range(0, 30, 3):
        study.judge(*validation[start : start + 3])
    assert study.answers_effect(stand_in=True) == before
    assert before.value != before.value_without


def test_the_stand_in_is_named_with_its_reason(monkeypatch):
    study = study_of()
    study.set_weights({"signal": 4})
    monkeypatch.setattr(weights_effect, "MOST_SECONDS", 0)
    assert "stand-in, k-NN under the taught weights, since XCoSiL would take" in (
        study.weights_effect().note
    )
    study.pick(study.split.train[:1])
    assert "cannot train on the reference set" in study.weights_effect().stand_in
    study.set_training(learner="lmnn")
    assert study.weights_effect().stand_in == "LMNN takes no judgements or column weights"
    with pytest.raises(ValueError, match="only the stand-in"):
        study.weights_effect(stand_in=False)


def test_with_no_outcome_the_weights_are_judged_by_left_out_answers():
    study = study_of("none")
    study.set_weights({"signal": 0}, fixed=True)
    with pytest.raises(ValueError, match="checked against judgements"):
        study.weights_effect()
    answer_by_signal(study, 40)
    free = Model(TripletMetric(), random_state=study.inputs.data.setup.seed)
    free.fit(study.table.features, triplets=study.judging.judgements.triplets)
    effect = study.weights_effect()
    assert effect.value_without == pytest.approx(np.mean(free.learner_.leave_one_out() > 0.5))
    assert (effect.verdict, effect.rows) == ("hurts", 40)
    assert "on 40 judgements" in effect.sentence
    study.clear_weights()
    assert study.answers_effect().verdict == "helps"


def test_nothing_to_measure_is_refused_with_its_cause():
    study = study_of(validation=0)
    with pytest.raises(ValueError, match="No column has been given a weight"):
        study.weights_effect()
    with pytest.raises(ValueError, match="no judgement on the training rows"):
        study.answers_effect()
    study.set_weights({"signal": 4})
    with pytest.raises(ValueError, match="no labelled validation rows"):
        study.weights_effect()
    with pytest.raises(ValueError, match="not 'picks'"):
        measure_effect(study.inputs, "picks")


def test_copies_of_a_row_in_one_group_add_no_certainty():
    gains = np.random.default_rng(0).normal(size=20)
    copies, groups = np.repeat(gains, 5), np.repeat(range(20), 5)
    assert standard_error(copies, groups) == pytest.approx(sem(gains))
    assert np.isnan(standard_error(gains, np.zeros(20)))


def test_the_preview_gives_the_same_effect_and_knows_when_it_is_out_of_date():
    study = study_of()
    study.set_training(learner="lmnn")
    study.set_weights({"signal": 4})
    preview = EffectPreview(study.inputs, "weights").wait()
    assert (preview.effect, preview.busy) == (study.weights_effect(), False)
    study.cannot_tell(*study.question())
    assert preview.is_for(study.inputs)
    study.set_weights({"signal": 2})
    assert not preview.is_for(study.inputs)
    assert "no judgement" in EffectPreview(study.inputs, "answers").wait().problem


@pytest.mark.slow
def test_a_cancelled_preview_leaves_the_queue():
    study = study_of()
    study.set_training(epochs=10_000)
    study.set_weights({"signal": 4})
    preview = EffectPreview(study.inputs, "weights", stand_in=False)
    preview.cancel()
    assert (preview.wait().effect, preview.problem) == (None, "The measurement was cancelled.")
    assert not the_queue().computing(preview._turn)
