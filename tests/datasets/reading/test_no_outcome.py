"""Tables and files that have no outcome, or none yet."""

import pandas as pd
import pytest

from simlab import KNN, Table, compare, cross_validate, load_dataset, read_table
from simlab.advice.bench import Bench
from simlab.datasets.reading import MAX_CLASSES, TableError

SIZES = {"height": [i * 7 % 13 + 0.5 for i in range(12)], "girth": [i / 4 for i in range(12)]}
WOODS = ["oak", "elm"] * 6


def file(**columns):
    return pd.DataFrame(SIZES | columns).to_csv(index=False).encode()


def test_a_table_needs_no_labels():
    features = pd.DataFrame(SIZES)
    for table in (Table(features), Table(features, None), Table(features, [None] * 12)):
        assert (table.outcome, table.has_outcome, table.classes) == ("none", False, [])
        assert len(table.labels) == 12
        assert table.labels.isna().all()
    started = Table(features, ["oak", *[None] * 11])
    assert (started.outcome, started.classes) == ("none", ["oak"])
    with pytest.raises(ValueError, match="cannot be 'none'"):
        Table(features, WOODS, outcome="none")


def test_an_outcome_that_is_given_up_becomes_a_feature():
    table = read_table(file(wood=WOODS)).with_outcome("none")
    asked = read_table(file(wood=WOODS), outcome="none")
    assert table.fingerprint == asked.fingerprint
    assert table.reading == asked.reading
    assert asked.features["wood"].tolist() == WOODS
    assert (asked.reading.outcome, asked.labels.name) == ("none", None)
    with pytest.raises(ValueError, match="No row has a label"):
        table.with_outcome("number")


@pytest.mark.parametrize("cell", ["", "?", "NA"])
def test_an_empty_outcome_column_keeps_its_name(cell):
    for options in ({}, {"outcome": "none"}, {"label": "Species", "outcome": "none"}):
        table = read_table(file(Species=cell), **options)
        assert (table.outcome, table.labels.name) == ("none", "Species")
        assert list(table.features) == list(SIZES)
        assert '"Species" holds no labels' in " ".join(table.notes)
        assert not table.warnings


def test_a_declared_class_may_have_no_labels():
    arff = b"@relation r\n@attribute a real\n@attribute class {x,y}\n@data\n1.5,?\n2.5,?\n"
    table = read_table(arff)
    assert (table.outcome, table.labels.name, list(table.features)) == ("none", "class", ["a"])


def test_a_likely_outcome_is_still_guessed_beside_an_empty_one():
    table = read_table(file(wood=WOODS, label=""))
    assert table.labels.name == "wood"
    assert '"label" is empty. If labels are to go there' in " ".join(table.notes)
    assert read_table(file(wood=WOODS, label=""), outcome="none").labels.name == "label"


@pytest.mark.parametrize("label", [None, "label"])
def test_one_class_with_gaps_is_no_outcome_yet(label):
    assert read_table(file(label="oak"), label).outcome == "class"
    table = read_table(file(label=["oak", "Oak", *[""] * 10]), label)
    assert (table.outcome, table.reading.outcome, table.classes) == ("none", "none", ["oak"])
    assert "With one class" in " ".join(table.notes)


def test_a_file_opens_if_no_column_could_be_the_outcome():
    names = [f"t{i}" for i in range(MAX_CLASSES + 1)] * 3
    towns = pd.DataFrame({"x": [i / 7 for i in range(len(names))], "town": names})
    for content in (file(site="north"), towns.to_csv(index=False).encode()):
        table = read_table(content)
        assert not table.has_outcome
        assert set(table.reading.roles.values()) == {"feature"}
        assert "No column could be the outcome" in " ".join(table.notes)


def test_a_named_column_that_cannot_serve_is_refused():
    with pytest.raises(TableError, match='"label" is empty'):
        read_table(file(label=""), "label")
    with pytest.raises(TableError, match="Choose one or the other"):
        read_table(file(wood=WOODS), "wood", outcome="none")
    with pytest.raises(TableError, match="Only one column"):
        read_table(b"height\n1.5\n2.5\n")
    assert len(read_table(b"height\n1.5\n2.5\n", outcome="none")) == 2


@pytest.mark.parametrize("kind", [{}, {"outcome": "none"}])
def test_scoring_needs_an_outcome(kind):
    table = load_dataset("wine").with_outcome("none")
    X, y = table.features, table.labels
    for call in (
        lambda: cross_validate(KNN(), X, y),
        lambda: compare(["euclidean"], X, y, **kind),
        lambda: Bench(X, y, **kind),
    ):
        with pytest.raises(ValueError, match=r"No row has a label|no outcome"):
            call()
