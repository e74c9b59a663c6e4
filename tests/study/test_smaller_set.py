"""A smaller reference set is offered where the set's size is the cost, and loses no work."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from simlab import Study, Table
from simlab.background import estimates
from simlab.background.estimates import LONG_SECONDS, NOTICEABLE_SECONDS, training_notice
from simlab.cli import app
from simlab.phrases import duration
from tests.ui.visiting import go, labelled, said, study_of, visit

SWITCH = "Use the smaller set"


def table(rows, features, classes=3):
    X = np.random.default_rng(0).normal(size=(rows, features))
    y = np.arange(rows) % classes
    X[:, 0] += 3 * y
    return Table(pd.DataFrame(X).add_prefix("x"), pd.Series(y).map("class {}".format))


def slow(table, **settings):
    """A study on a small table, with enough epochs for its time to be noticeable."""
    study = Study(table)
    study.set_training(**{"epochs": 1000} | settings)
    return study


@pytest.fixture(scope="module")
def wide():
    return table(600, 120)


@pytest.fixture(scope="module")
def tall():
    return table(3000, 4)


def labels(elements):
    return [element.label for element in elements]


@pytest.mark.parametrize("generated", [False, True])
@pytest.mark.parametrize(("features", "classes"), [(120, 3), (20, 40)])
def test_the_gaussian_set_gives_way_in_the_time_that_was_promised(features, classes, generated):
    study = slow(table(600, features, classes))
    if generated:
        study.generate("gaussian")
    before, offer = study.inputs, study.smaller_set()
    assert offer.seconds == study.estimate_seconds() >= 2 * offer.smaller_seconds
    notice = training_notice(before)
    assert f"{2 * classes * features:,} cases" in notice
    assert duration(offer.seconds) in notice
    assert duration(offer.smaller_seconds) in notice

    study.use_smaller_set()
    assert len(study.references) == 3 * classes
    assert study.references.intact
    assert study.estimate_seconds() == offer.smaller_seconds
    assert study.inputs.training is before.training
    assert study.smaller_set() is None

    study.undo()
    assert study.references is before.references
    assert study.smaller_set() == offer


def test_the_smaller_set_trains_in_folds_and_is_saved(wide):
    study = slow(wide)
    study.use_smaller_set()
    study = Study.load(study.to_bytes())
    run = study.train(epochs=2, folds=3).wait()
    assert [len(model.learner_.references_) for model in run.models] == [9, 9, 9]
    assert not run.inputs.optimistic


def test_picks_and_ideal_cases_stay(wide):
    study = slow(wide)
    study.generate("gaussian")
    picks = study.split.train[:4].tolist()
    study.pick(picks)
    ideal = study.add_case({"x0": 0.5}, "class 0")
    study.change_case(-1, {"x1": 0.25})
    before, offer = study.references, study.smaller_set()
    assert offer.sentence.endswith("keep your 4 picked rows and 2 ideal cases.")

    study.use_smaller_set()
    after = study.references
    assert set(picks) <= set(after.chosen_rows)
    assert len(after) == 9 + 4 + 2
    assert ideal in after.own_points
    assert after.points.loc[after.own_points].equals(before.points.loc[before.own_points])
    assert study.estimate_seconds() == offer.smaller_seconds
    study.undo()
    assert study.references is before


def test_a_pick_that_is_also_a_medoid_stays_a_pick(wide):
    study = slow(wide)
    study.generate("medoids")
    medoid = min(study.references.rows)
    study.generate("gaussian")
    study.pick([medoid])
    study.use_smaller_set()
    assert len(study.references) == 9
    assert Study.load(study.to_bytes()).references.chosen_rows == [medoid]
    study.configure(seed=1)
    assert medoid in study.references.rows


def test_a_set_that_is_large_by_picking_is_left_alone(wide):
    study = slow(wide, folds=5)
    study.pick(study.split.train)
    assert study.estimate_seconds() > NOTICEABLE_SECONDS
    assert study.smaller_set() is None
    before = study.inputs
    with pytest.raises(ValueError, match="would not save much time"):
        study.use_smaller_set()
    assert study.inputs is before


@pytest.mark.parametrize(
    "settings",
    [
        {"epochs": 5},
        {"reference": "learned", "epochs": 100_000},
        {"learner": "softnn", "epochs": 100_000},
        {"learner": "auto"},
    ],
    ids=str,
)
def test_no_offer_for_a_quick_run_or_one_that_does_not_use_the_set(wide, settings):
    study = Study(wide)
    study.set_training(**settings)
    assert study.smaller_set() is None


def test_no_offer_where_the_time_is_not_due_to_the_set():
    # The first has 12 Gaussian points, and the second is past the limit for a Gaussian set.
    for study in slow(table(3000, 2), epochs=100_000), slow(table(300, 900)):
        assert study.estimate_seconds() > LONG_SECONDS
        assert study.smaller_set() is None
        assert "reference" not in training_notice(study.inputs)


def test_no_offer_without_classes_or_while_a_class_lacks_a_case(wide):
    assert Study(Table(wide.features)).smaller_set() is None
    numbers = Table(wide.features, wide.features["x0"].rename("y"))
    assert slow(numbers, epochs=100_000).smaller_set() is None
    study = slow(wide)
    study.generate("gaussian")
    study.unpick(study.references.point_labels.loc[lambda labels: labels == "class 0"].index)
    assert study.inputs.obstacle()
    assert study.smaller_set() is None


def test_ccosil_gives_way_to_xcosil_with_its_options_and_undo_brings_it_back(tall):
    study = slow(tall, learner="ccosil", learning_rate=0.02)
    before, offer = study.inputs, study.smaller_set()
    assert f"all {len(study.split.train):,} labelled training rows" in offer.sentence
    study.use_smaller_set()
    training = study.inputs.training
    assert training.learner == "xcosil"
    assert before.training.options.items() <= training.options.items()
    assert study.estimate_seconds() == offer.smaller_seconds
    study.undo()
    assert study.inputs.training == before.training
    assert not len(study.references)


def test_after_ccosil_a_small_set_is_used_as_it_is_unless_it_lacks_a_class(tall):
    study = slow(tall, learner="ccosil")
    train = study.split.train
    one_of_each = [train[train % 3 == code][0] for code in range(3)]
    study.pick(one_of_each[:2])
    assert study.smaller_set().recipe is not None
    study.pick(one_of_each)
    picked = study.references
    assert "the study's 3 reference cases" in study.smaller_set().sentence
    study.use_smaller_set()
    assert study.references is picked
    study.undo()
    assert study.references is picked
    assert study.inputs.training.learner == "ccosil"


def test_undo_takes_back_later_picks_first_and_keeps_a_learner_chosen_since(tall):
    study = slow(tall, learner="ccosil")
    study.use_smaller_set()
    study.pick(study.split.train[:1])
    assert not study.can_undo_smaller_set
    study.undo()
    assert study.can_undo_smaller_set
    assert study.inputs.training.learner == "xcosil"
    study.set_training(learner="lmnn")
    study.undo()
    assert study.inputs.training.learner == "lmnn"
    assert not len(study.references)


@pytest.mark.app
def test_the_command_names_the_flags_that_take_up_the_offer(monkeypatch, tmp_path):
    monkeypatch.setattr(estimates, "NOTICEABLE_SECONDS", 0)
    data, path = table(90, 40), tmp_path / "wide.csv"
    data.features.assign(kind=data.labels).to_csv(path, index=False)
    command = ["train", str(path), "--label", "kind", "--out", str(tmp_path / "wide.model")]
    flags = "--learner xcosil --references medoids"
    assert flags in CliRunner().invoke(app, command).stderr
    result = CliRunner().invoke(app, [*command, *flags.split()])
    assert (result.exit_code, "medoids" in result.stderr) == (0, False)


def test_the_page_offers_switches_and_undoes(wide):
    app = visit("train", slow(wide))
    study = study_of(app)
    for _ in range(2):
        assert training_notice(study.inputs) == said(app.warning)
        labelled(app.button, SWITCH).click().run()
        assert not app.exception
        assert len(study.references) == 9
        assert SWITCH not in labels(app.button)
        assert "Medoids (9)" in said(app.markdown)
        labelled(app.button, "Undo").click().run()
        assert not app.exception
        assert not len(study.references)
        assert "Undo" not in labels(app.button)
    assert "medoids" in said(go(app, "results").warning)


@pytest.mark.app
def test_the_page_names_the_change_of_learner(tall):
    app = visit("train", slow(tall, learner="ccosil"))
    labelled(app.button, "Use XCoSiL with the smaller set").click().run()
    assert labelled(app.selectbox, "Learner").value == "xcosil"
    labelled(app.button, "Undo").click().run()
    assert labelled(app.selectbox, "Learner").value == "ccosil"


@pytest.mark.app
def test_an_undo_from_an_outdated_page_leaves_later_picks(wide):
    app = visit("train", slow(wide))
    labelled(app.button, SWITCH).click().run()
    study = study_of(app)
    study.pick(study.split.train[:2])
    labelled(app.button, "Undo").click().run()
    assert len(study.references) == 11


@pytest.mark.app
def test_the_page_makes_no_offer_on_a_small_table(wine):
    assert not {SWITCH, "Undo"} & set(labels(visit("train", Study(wine)).button))
