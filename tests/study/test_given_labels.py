"""A study of a table with no outcome, and the labels that give it one."""

import numpy as np
import pandas as pd
import pytest

from simlab import Study, Table, load_dataset
from simlab.reports.verdicts import unscored_sentence
from simlab.study.tables.choices import predicting

WINE = load_dataset("wine")


def labelled(step=9):
    """Wine with no outcome, and every so many rows labelled in the study."""
    study = Study(Table(WINE.features))
    study.relabel({row: WINE.labels[row] for row in range(0, len(WINE), step)})
    return study


def trees(**columns):
    sizes = {"height": np.arange(30) * 7 % 31 + 0.5, "girth": np.arange(30) * 11 % 37 + 0.25}
    return pd.DataFrame(sizes | columns).to_csv(index=False).encode()


def test_two_classes_make_an_outcome_and_can_be_taken_back():
    study = Study(Table(WINE.features))
    study.relabel({0: " Red  oak", 1: "red_oak."})
    assert (study.table.outcome, study.table.classes) == ("none", ["Red oak"])
    for refused in (study.train, study.generate):
        with pytest.raises(ValueError, match="no outcome"):
            refused()
    study.relabel({2: "elm"})
    assert (study.table.outcome, study.table.classes) == ("class", ["Red oak", "elm"])
    study.configure(seed=3, time="alcohol")
    assert len(study.split.train) == len(WINE)
    study.generate("medoids", per_class=1)
    study.relabel({2: None})
    assert study.table.outcome == "none"
    assert study.references.recipe is None


def test_labels_keep_the_type_of_the_first():
    study = Study(Table(WINE.features))
    study.relabel({0: 1, 1: "2", 2: "1.0"})
    assert study.corrections == {0: 1, 1: 2, 2: 1}
    with pytest.raises(ValueError, match="like the others"):
        study.relabel({3: "oak"})
    study = Study(Table(WINE.features))
    study.relabel({0: 1.0, 1: 4})
    assert (study.table.outcome, study.table.labels[1]) == ("number", 4.0)
    with pytest.raises(ValueError, match="finite number"):
        study.relabel({3: "oak"})


@pytest.mark.parametrize("label", ["", "  ", "?", "NA", 2.5, float("nan"), ["oak"]])
def test_what_names_no_class_is_refused(label):
    study = Study(Table(WINE.features))
    study.relabel({0: "oak"})
    with pytest.raises(ValueError, match="class"):
        study.relabel({1: label})
    assert study.corrections == {0: "oak"}


def test_only_a_table_with_unlabelled_rows_takes_a_new_class():
    with pytest.raises(ValueError, match="one of the classes"):
        (study := Study(WINE)).relabel({study.split.train[0]: "rosé"})
    for dtype in ("str", "category"):
        labels = WINE.labels.astype(dtype).where(WINE.labels.index > 0)
        study = Study(Table(WINE.features, labels))
        study.relabel({0: "rosé"})
        assert study.table.classes == [*WINE.classes, "rosé"]


@pytest.mark.slow
def test_one_split_gives_a_model_with_no_score_and_folds_give_one_with_a_caveat():
    study = labelled()
    run = study.train("knn").wait()
    assert (run.status, run.evaluation) == ("finished", None)
    assert (run.models[0].predict(WINE.features) == WINE.labels).mean() > 0.8
    assert "trained on 20 labelled rows" in unscored_sentence(run)

    folded = study.train(folds=5).wait()
    assert folded.evaluation.estimate().rows == 20
    assert folded.evaluation.optimistic
    assert not unscored_sentence(folded)
    assert "not a random sample" in " ".join(folded.notices)


@pytest.mark.slow
def test_no_outcome_follows_a_corrected_file_until_it_gains_labels():
    woods = ["oak", "elm", "ash"] * 10
    study = Study(WINE)
    study.open_file(trees(wood=woods), "trees.csv", **predicting({}, None))
    study.relabel({0: "tall", 1: "short"})
    study.open_file(trees(wood=["elm", *woods[1:]]), "trees 2.csv")
    assert list(study.table.features) == ["height", "girth", "wood"]
    assert study.corrections == {0: "tall", 1: "short"}
    assert "there is no outcome" in " ".join(study.carryover.followed)
    study.open_file(trees(wood=woods, label=["tall", "short"] * 15), "trees 3.csv")
    assert (study.inputs.data.source.outcome, study.table.labels.name) == ("class", "label")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"outcome": "none"}])
def test_an_empty_column_is_the_outcome_once_a_corrected_file_fills_it(options):
    study = Study(WINE)
    study.open_file(trees(label=""), "trees.csv", **options)
    study.open_file(trees(label="", note=""), "trees 2.csv")
    assert (study.table.outcome, study.table.labels.name) == ("none", "label")
    study.open_file(trees(label=["oak", *[""] * 29]), "trees 3.csv")
    assert (study.table.outcome, study.table.classes) == ("none", ["oak"])
    study.open_file(trees(label=["oak", "elm", ""] * 10), "trees 4.csv")
    assert study.table.classes == ["elm", "oak"]
