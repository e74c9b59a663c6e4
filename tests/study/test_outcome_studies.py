"""Studies of numbers and grades, splits by group and time, and what a run aims at."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from simlab import Study, Table
from simlab.inputs.settings import Setup
from tests.study.outcome_tables import GRADES, grades, prices, visits


def reopened(study):
    opened, losses = Study.load_with_losses(study.to_bytes())
    assert losses == []
    return opened


# Numbers and grades


def test_a_number_is_split_along_its_range_and_banded_by_its_training_rows():
    study = Study(prices(200))
    data, split = study.inputs.data, study.split
    tenths = pd.qcut(study.table.labels, 10, labels=False).to_numpy()
    assert np.bincount(tenths[split.test]).tolist() == [4] * 10
    assert len(data.code_names) == 8
    assert (np.diff(data.codes[np.argsort(data.targets)]) >= 0).all()

    dearer = study.table.labels.copy()
    dearer.iloc[split.test] *= 3
    other = data.of(replace(study.table, labels=dearer), data.setup, [], split)
    assert other.code_names == data.code_names


@pytest.mark.parametrize("table", [prices(), grades()], ids=["number", "grades"])
def test_a_generated_set_spans_the_range_with_real_training_rows(table):
    study = Study(table)
    study.generate()
    rows, targets = sorted(study.references.rows), study.inputs.data.targets
    assert study.references.recipe.method == "medoids"
    assert set(rows) <= set(study.split.train)
    assert np.ptp(targets[rows]) == np.ptp(targets[study.split.train])
    assert study.inputs.reference_counts().min() >= 3
    with pytest.raises(ValueError, match="Gaussian set needs classes"):
        study.generate("gaussian")
    study.generate("kmeans", per_class=2)
    labels = study.references.point_labels
    assert [study.inputs.data.checked_label(label) for label in labels] == labels.tolist()


@pytest.mark.slow
def test_picks_need_two_outcomes_and_not_one_in_each_band():
    study = Study(prices())
    first, second = study.split.train[:2]
    study.pick([first])
    with pytest.raises(ValueError, match="two different outcomes"):
        study.train()
    study.pick([second])
    run = study.train(epochs=1).wait()
    assert run.references().rows == {first, second}


def test_a_number_can_be_corrected_and_an_ideal_case_starts_from_its_band():
    study = Study(prices())
    row = int(study.split.train[0])
    study.relabel({row: 12})
    for bad in ("dear", np.inf, np.nan):
        with pytest.raises(ValueError, match="finite number"):
            study.relabel({row: bad})
    study.add_case({"c": 0}, 15_000)
    study.change_case(study.add_case({"c": 0}, 6_000), {"c": 1}, label=5_000)
    study.configure(seed=3)
    opened = reopened(study)
    assert (opened.corrections, opened.table.labels[row]) == ({row: 12.0}, 12.0)
    dear, cheap = opened.references.points["a"]
    assert dear > 0.5 > -0.5 > cheap
    assert opened.references.point_labels.tolist() == [15_000, 5_000]


def test_a_learners_name_stands_for_its_regressor():
    study = Study(prices())
    assert study.inputs.training.learner == "xcosil-regressor"
    run = study.train("logistic").wait()
    assert (run.inputs.training.learner, run.evaluation.headline.name) == ("ridge", "r2")
    assert run.evaluation.score() > 0.9
    assert study.estimate_seconds() > 0 < study.estimate_bytes()


@pytest.mark.parametrize("names", [GRADES, [30, 10, 20]], ids=["words", "numbers"])
def test_grades_keep_their_order_in_training_and_in_a_file(names):
    table = grades(names=names)
    unused = "perfect" if names is GRADES else 40
    labels = table.labels.cat.add_categories([unused]).mask(table.labels.index < 3)
    study = Study(replace(table, labels=labels))
    run = study.train("knn", labels_per_class=10).wait()
    opened = reopened(study)
    assert opened.table.fingerprint == study.table.fingerprint
    assert opened.runs[0].models[0].classes_.tolist() == [*names, unused]
    assert opened.runs[0].evaluation.score("mae") == run.evaluation.score() < 0.7


def test_an_upload_of_numbers_is_offered_autometrics_twin():
    study = Study(visits())
    study.open_file(prices().features.assign(price=prices().labels).to_csv().encode(), "p.csv")
    study.suggest_learners()
    assert study.inputs.training.learner == "auto-regressor"
    study.generate()
    assert study.inputs.training.learner == "xcosil-regressor"


# Moving between kinds


def test_settings_that_do_not_suit_a_table_are_named_and_return_with_one_that_they_do():
    study = Study(visits(names=(0, 1)))
    settings = {"class_weight": {1: 3.0}, "costs": {1: {0: 9}}, "scoring": "roc_auc"}
    study.set_training(epochs=7, warmup_epochs=2, labels_per_class=5, **settings)
    before = study.inputs.training

    (note,) = study.set_table(prices())
    for lost in ("Warm-up epochs", "class weights", "costs", "headline", "labels per class"):
        assert lost in note
    training = study.inputs.training
    assert (training.learner, training.epochs, training.costs) == ("xcosil-regressor", 7, None)

    study = reopened(study)
    assert study.set_table(grades()) == []
    assert study.inputs.training.labels_per_class == 5
    assert study.set_table(visits(names=(0, 1))) == []
    assert (study.inputs.training, study.inputs.training.set_aside) == (before, {})


def test_a_learner_with_no_twin_waits_unless_another_is_chosen():
    study = Study(visits())
    study.set_training(learner="lmnn", max_iter=9)
    assert "the learner LMNN" in study.set_table(prices())[0]
    study.set_table(visits())
    assert (study.inputs.training.learner, study.inputs.training.epochs) == ("lmnn", 9)
    study.set_table(prices())
    study.set_training(learner="forest")
    study.set_table(visits())
    assert study.inputs.training.learner == "forest"


def test_weights_are_set_aside_for_other_classes(wine):
    study = Study(visits())
    study.set_training(class_weight={"ill": 4}, threshold=0.2)
    assert "the class weights and the threshold" in study.set_table(wine)[0]
    assert study.train("knn").wait().status == "finished"


# Groups and times


@pytest.mark.slow
def test_no_patient_is_on_two_sides_and_the_group_is_not_learned_from():
    study = Study(visits())
    leaky = study.train("knn").wait()
    assert any("'patient' repeats" in notice for notice in leaky.notices)
    picks = [int(study.split.train[0]), int(study.split.train[-1])]
    study.pick(picks)

    study.configure(group="patient")
    assert "the split" in study.inputs.changes_since(leaky.inputs)
    assert set(picks) <= set(study.split.train)
    patient = study.inputs.data.groups.to_numpy()
    for folds in (1, 4):
        run = study.train(folds=folds).wait()
        assert run.notices == []
        assert run.models[0].feature_names_in_.tolist() == ["a", "b", "c"]
        for split in run.splits:
            assert not set(patient[split.test]) & set(patient[[*split.train, *split.validation]])

    assert reopened(study).inputs.changes_since(study.inputs) == []
    study.configure(group=None)
    assert "patient" in study.table.features


def test_every_fold_by_time_is_tested_on_later_rows_and_is_saved():
    study = Study(prices(), time="sold")
    run = study.train("ridge", folds=3).wait()
    opened = reopened(study)
    for split in (opened.split, *opened.runs[0].splits):
        assert split.train.max() < split.test.min()
    assert opened.runs[0].evaluation.estimate() == run.evaluation.estimate()


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        ({"group": "ward"}, "no column 'ward'"),
        ({"time": "state"}, "is the outcome"),
        ({"group": "patient", "time": "a"}, "both"),
    ],
)
def test_a_split_that_cannot_be_made_changes_nothing(setup, cause):
    study = Study(visits())
    before = study.inputs
    with pytest.raises(ValueError, match=cause):
        study.configure(**setup)
    assert study.inputs is before


def test_the_group_follows_a_corrected_table_or_its_loss_is_told():
    table = visits()
    study = Study(table, group="patient")
    shorter = Table(table.features[3:], table.labels[3:])
    assert (study.set_table(shorter), study.inputs.data.setup.group) == ([], "patient")
    without = Table(table.features.drop(columns="patient"), table.labels)
    assert "no longer split by 'patient'" in study.set_table(without)[0]
    assert study.inputs.data.setup.group is None


def test_a_setup_with_no_group_reads_as_saved_advice_knows_it():
    assert repr(Setup()) == "Setup(scaling='standard', seed=0, validation=0.15, test=0.2)"


# What a run aims at


@pytest.mark.parametrize(
    ("table", "settings", "cause"),
    [
        (prices, {"learner": "lmnn"}, "this outcome is a number"),
        (prices, {"labels_per_class": 3}, "labels_per_class needs classes"),
        (prices, {"scoring": "accuracy"}, "no score 'accuracy' for a number"),
        (prices, {"class_weight": "balanced"}, "class_weight needs classes"),
        (grades, {"threshold": 0.5}, "this outcome is a grade"),
        (visits, {"class_weight": {"sick": 2}}, "'sick'"),
        (visits, {"class_weight": {"ill": 0}}, "positive number"),
        (visits, {"costs": {"sick": {"well": 2}}}, "'sick'"),
        (visits, {"costs": [[0, 1], [1, 0]]}, "costs is a DataFrame"),
        (visits, {"threshold": 30}, "above 0 and below 1"),
        (visits, {"threshold": 0.3, "costs": {}}, "one or the other"),
    ],
)
def test_a_setting_that_does_not_suit_the_table_is_refused_at_once(table, settings, cause):
    study = Study(table())
    before = study.inputs
    with pytest.raises(ValueError, match=cause):
        study.set_training(**settings)
    assert study.inputs is before


def test_only_a_headline_out_of_the_ordinary_is_followed(wine):
    assert Study(wine).inputs.model().scoring is None
    assert Study(prices()).inputs.model().scoring is None
    assert Study(visits()).inputs.model().scoring == "balanced_accuracy"
    assert Study(wine).inputs.with_training(scoring="accuracy").model().scoring == "accuracy"
    on_grades = Study(grades()).inputs.with_training(scoring="kappa")
    assert on_grades.model().scoring == "kappa"
    assert on_grades.with_training(learner="lmnn").model().scoring is None


@pytest.mark.slow
def test_costs_find_more_of_a_rare_class_and_are_saved_with_numeric_classes():
    study = Study(visits(160, names=(0, 1)), group="patient")
    plain = study.train("logistic").wait()
    seconds = study.estimate_seconds()
    costly = study.train(costs=pd.DataFrame([[0, 1], [30, 0]])).wait()
    recalls = [run.evaluation.per_class()["recall"][1] for run in (plain, costly)]
    assert recalls[0] < recalls[1]
    assert study.estimate_seconds() > seconds  # the rule takes further fits
    assert study.inputs.changes_since(plain.inputs) == ["the training settings"]
    opened = reopened(study)
    assert opened.inputs.training == study.inputs.training
    rows = study.table.features
    assert_array_equal(opened.runs[1].models[0].predict(rows), costly.models[0].predict(rows))
