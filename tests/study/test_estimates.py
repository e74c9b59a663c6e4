"""Long work is announced before it starts. How near the figure comes is a benchmark."""

import numpy as np
import pandas as pd
import pytest

from simlab import Learner, Study, Table
from simlab.background.estimates import comparison_notice, training_bytes, training_notice
from simlab.experiments.entrants import named_learners
from simlab.inputs.settings import ComparisonSettings
from simlab.learners.registry import LEARNERS
from simlab.learners.sizes import Size
from tests.ui.visiting import go, labelled, said, visit


@pytest.fixture(scope="module")
def large():
    X = np.random.default_rng(0).normal(size=(200_000, 4))
    return Table(pd.DataFrame(X).add_prefix("x"), pd.Series(X[:, :3].argmax(axis=1)))


@pytest.mark.parametrize("name", LEARNERS)
def test_nothing_is_announced_on_a_small_table(wine, name):
    study = Study(wine)
    study.set_training(learner=name, folds=10)
    assert training_notice(study.inputs) is None


@pytest.mark.parametrize("spec", LEARNERS.values(), ids=lambda spec: spec.name)
def test_every_learner_estimates_its_own_time(spec):
    size, learner, default = Size(10_000, 10_000, 20, 5, 15), spec.estimator(), Learner()
    own = learner.fit_seconds(size) + learner.predict_seconds(size, 2000)
    assert own > 2 * (default.fit_seconds(size) + default.predict_seconds(size, 2000))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ccosil", "lmnn", "lrml", "coat", "ccoat"])
def test_a_learner_that_compares_every_pair_is_announced(large, name):
    study = Study(large)
    assert training_notice(study.inputs) is None
    study.set_training(learner=name)
    assert "roughly" in training_notice(study.inputs)


def test_the_estimate_follows_the_settings(large):
    study = Study(large)
    study.set_training(learner="ccosil", epochs=100)
    whole = study.estimate_seconds()
    study.set_training(epochs=200)
    assert study.estimate_seconds() == pytest.approx(2 * whole, rel=0.02)
    study.set_training(labels_per_class=10)
    assert study.estimate_seconds() < whole / 1000


def test_a_comparison_names_its_largest_part(large, wine):
    assert comparison_notice(Study(wine).inputs, ComparisonSettings()) is None
    inputs = Study(large).inputs
    assert comparison_notice(
        inputs, ComparisonSettings(list(named_learners()), tune=True)
    ).endswith("CCoSiL.")
    plain = ComparisonSettings(["euclidean"], ["knn", "coat"])
    assert comparison_notice(inputs, plain).endswith("predicting with CoAT.")


def test_a_quick_run_that_needs_much_memory_is_announced():
    X = np.random.default_rng(0).normal(size=(40, 2000))
    study = Study(Table(pd.DataFrame(X).add_prefix("x"), pd.Series([0, 1] * 20)))
    study.set_training(epochs=1)
    one_fold = training_bytes(study.inputs)
    study.set_training(folds=10)
    assert (
        one_fold < 10 * 3 * X.shape[1] ** 2 * 8 < training_bytes(study.inputs)
    )  # L and its moments
    assert "GB of memory" in training_notice(study.inputs)
    assert "MB of memory" in comparison_notice(study.inputs, ComparisonSettings(["xcosil"]))


@pytest.mark.slow
def test_the_pages_give_the_estimate_before_the_start(large):
    app = visit("train", Study(large))
    assert not app.warning
    labelled(app.selectbox, "Learner").set_value("ccosil").run()
    for page in ("train", "results"):
        assert "h on one CPU core" in said(go(app, page).warning)
    assert "min on one CPU core" in said(go(app, "compare").warning)
    labelled(app.pills, "Classifiers").set_value(["knn", "ccoat"]).run()
    assert "h on one CPU core" in said(app.warning)
