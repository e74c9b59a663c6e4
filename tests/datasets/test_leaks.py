"""Warnings about what a split's test rows share with its training rows."""

import numpy as np
import pandas as pd
import pytest

from simlab import load_dataset, read_table
from simlab.datasets.leaks import find_leaks, leak_notices
from simlab.datasets.splits import fold_rows, split_rows

PATIENT = np.repeat(np.arange(60), 3)
Y = PATIENT % 2
SPLIT = split_rows(Y, random_state=0)


def measured(rows=180):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2)), columns=["a", "b"])


def test_a_repeated_id_is_named_with_its_counts_and_the_remedy():
    ids = pd.DataFrame({"visit": range(180), "patient": PATIENT})
    shared = [row for row in SPLIT.test if PATIENT[row] in PATIENT[SPLIT.train]]
    (leak,) = find_leaks(measured(), ids, SPLIT)
    assert leak.group == "patient"
    assert f"for {len(shared)} of the {len(SPLIT.test)} test rows" in leak.sentence
    assert f"({len(set(PATIENT[shared]))} values in all)" in leak.sentence
    assert "Split by group" in leak.sentence
    assert not find_leaks(measured(), ids, fold_rows(Y, 4, groups=PATIENT), groups=PATIENT)


@pytest.mark.parametrize(
    ("name", "cells", "place"),
    [
        ("who", [f"P{number:03}" for number in PATIENT], "features"),
        ("Patient No", PATIENT + 1000, "features"),
        ("speaker", [f"{chr(97 + number % 20)}nna" for number in PATIENT], "features"),
        ("PatientID", PATIENT, "ids"),
        ("who", [f"P{number * 2 // 3:03}" for number in range(180)], "ignored"),
    ],
)
def test_an_id_is_noticed_whatever_the_reader_took_it_for(name, cells, place):
    table = read_table(measured().assign(**{name: cells, "class": Y}).to_csv(index=False).encode())
    assert name in getattr(table, place)
    leaks = find_leaks(table.features, table.ids, SPLIT, ignored=table.ignored)
    assert [leak.group for leak in leaks] == [name]
    assert table.with_id(name).features.columns.tolist() == ["a", "b"]
    assert table.with_id(name).column(name).tolist() == [str(cell) for cell in cells]


@pytest.mark.parametrize("name", ["wine", "iris", "breast", "balance", "diabetes"])
def test_ordinary_tables_get_no_notice(name):
    table = load_dataset(name)
    folds = fold_rows(np.arange(len(table)) % 2, 10)
    assert leak_notices(table.features, table.ids, folds) == []


def test_categories_that_agree_by_chance_get_no_notice():
    random = np.random.default_rng(0)
    features = pd.DataFrame(
        {
            "student": random.choice(["yes", "no"], 180),
            "ward": random.choice(["A1", "A2", "B1"], 180),
            "patients": random.integers(0, 9, 180),
        }
    )
    ids = pd.DataFrame({"sheet": ["north", "south"] * 90, "day": ["2024-01-01", "2024-01-02"] * 90})
    assert features.duplicated().mean() > 0.5
    assert leak_notices(features, ids, SPLIT) == []


def test_copied_rows_are_counted_unless_the_copy_is_unlabelled():
    features, y = measured(), Y.astype(float)
    features.iloc[SPLIT.test[:5]] = features.iloc[SPLIT.train[:5]].to_numpy()
    (leak,) = find_leaks(features, None, SPLIT, labels=y)
    assert f"duplicated across the split: for 5 of the {len(SPLIT.test)} test" in leak.sentence
    assert leak.group is None
    y[SPLIT.train[:5]] = np.nan
    assert find_leaks(features, None, SPLIT, labels=y) == []


def test_exceptions_to_a_split_by_group_are_stated():
    groups = np.where(PATIENT < 2, np.nan, PATIENT)
    missing, broken = leak_notices(measured(), None, SPLIT, groups=groups)
    assert "missing in 6 rows" in missing
    assert "does not keep the groups whole" in broken
    y = np.where(np.arange(180) % 3, Y, np.nan)
    split = split_rows(y, groups=PATIENT, random_state=0)
    (apart,) = leak_notices(measured(), None, split, labels=y, groups=PATIENT)
    assert "Unlabelled rows are always training rows" in apart


def test_exceptions_to_a_split_by_time_are_stated():
    times = np.arange(180.0)
    assert leak_notices(measured(), None, split_rows(Y, times=times), times=times) == []
    times[0] = np.nan
    split = split_rows(Y, times=times, pinned=[178, 179])
    missing, late = leak_notices(measured(), None, split, times=times)
    assert "missing in 1 row" in missing
    assert "2 rows from the tested period" in late
