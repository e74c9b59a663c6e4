"""Detection limits, marked and bracketed numbers, codes with digits, and running numbers."""

from itertools import cycle, islice

import numpy as np
import pytest

from simlab.datasets.encoders import encoder_for
from simlab.datasets.reading import read_rows, read_table

MEASURED = [f"{i * 37 % 53}.25" for i in range(36)]
COUNTS = [str(1000 + i * i * 37 % 991) for i in range(36)]


def file(rows=36, **columns):
    """A file whose columns repeat the given cells, between two measurements and a class."""
    columns = {"girth": MEASURED, "height": MEASURED[::-1], **columns, "label": "abc"}
    cells = zip(*(islice(cycle(values), rows) for values in columns.values()), strict=True)
    return "\n".join("\t".join(map(str, row)) for row in [columns, *cells]).encode()


def among(plain, *odd):
    """Every fourth cell, from the second, is one of the odd ones."""
    return [odd[i // 4 % len(odd)] if i % 4 == 1 else cell for i, cell in enumerate(plain)]


def said(sentences, *words):
    return any(all(word in sentence for word in words) for sentence in sentences)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "value", "note"),
    [
        *((cell, 0.5, "limit") for cell in ["<0.5", "< 0.5", "<=.5", "≤ 0,5", "＜0.5", "<5e-1"]),
        *((cell, 1500, "limit") for cell in [">1500", "≥1,500.0", ">= 1500*", "[>1500]"]),
        ("<-2", -2, "limit"),
        ("65+", 65, "limit"),
        ("<0.5 (LOD)", 0.5, "limit"),
        ("0.5 U", 0.5, "footnote"),
        *((f"12.3{mark}", 12.3, "footnote") for mark in ["*", " **", "†", "‡", "#", "?", "[4]"]),
        *((f"12.3{mark}", 12.3, "footnote") for mark in ["a", " b", "ab", "ᵃ", "¹", "⁴", " (c)"]),
        ("*12.3", 12.3, "footnote"),
        ("−12.3*", -12.3, "footnote"),
        *((cell, 12.3, "brackets") for cell in ["[12.3]", "[ 12.3 ]", "{12.3}", "[12.3]*"]),
        *((cell, 5, "approximate") for cell in ["~5", "≈ 5", "ca. 5", "5 ± 0.2", "5+/-1"]),
    ],
)
def test_marked_number_counts_as_the_number(cell, value, note):
    data = file(x=among(MEASURED, cell))
    table = read_table(data)

    assert table.features["x"].tolist() == among(list(map(float, MEASURED)), value)
    assert said(table.notes, '"x"', "9 cells", "line 3", note)
    assert read_rows(data, numeric=["x"])[0]["x"].equals(table.features["x"])


@pytest.mark.parametrize("mark", ["*", "a", "†"])
def test_marked_counts_are_not_ids(mark):
    cells = [cell + mark if i % 4 == 0 else cell for i, cell in enumerate(COUNTS)]

    assert read_table(file(seeds=cells)).features["seeds"].tolist() == list(map(float, COUNTS))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["<0.01", "<0.01", "<0.01", "0.056"], [0.01, 0.01, 0.01, 0.056]),
        (["<0.01", "<0.02"], [0.01, 0.02]),
        (["<1", "2", "1", "3"], [1, 2, 1, 3]),
        (["<0.5 mg/L", "1.5 mg/L", "<0.2", "2 mg/L*"], [0.5, 1.5, 0.2, 2]),
        (["1.5a", "2.5b", "3.5ab"], [1.5, 2.5, 3.5]),
        (["[1.5]", "[2.5]"], [1.5, 2.5]),
    ],
)
def test_column_of_mostly_marked_numbers(cells, values):
    assert read_table(file(x=cells)).features["x"][: len(values)].tolist() == values


@pytest.mark.parametrize("cell", ["10³", "1.2k", "12.3 S", "<LOD", "3-5", "12 (45%)", "1½"])
def test_other_text_among_numbers_is_a_gap_with_a_warning(cell):
    table = read_table(file(x=among(MEASURED, cell)))

    assert table.features["x"].isna().sum() == 9
    assert said(table.warnings, cell, "read as missing")


def test_letters_beside_other_units_are_not_footnotes():
    table = read_table(file(x=among(MEASURED, "1.2b", "300m")))

    assert table.features["x"].isna().sum() == 9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "cells", "value", "meaning"),
    [
        ("length", ["14.5", "(12.3)"], 12.3, "write a minus sign"),
        ("NetIncome", ["14.5", "(1,012.3)"], -1012.3, "read as negative"),
        ("x", ["$14.5", "($12.3)", "$(3)"], -12.3, "read as negative"),
        ("profit", ["-14.5", "(12.3)"], 12.3, "write a minus sign"),
    ],
)
def test_parentheses_are_negative_only_for_money(name, cells, value, meaning):
    table = read_table(file(**{name: cells}))

    assert table.features[name][1] == value
    assert said(table.warnings, name, meaning)


@pytest.mark.slow
@pytest.mark.parametrize(
    "cells",
    [
        ["<18", "18-65", ">65"],
        ["<0.5", "0.5-1.5", ">1.5"],
        ["<=50K", ">50K"],
        ["<5", ">=5"],
        ["<10,000", "10,000-50,000", ">50,000"],
        [">7", ">8", "Norm"],
        ["0", "1", "2", ">2"],
        ["0", "1", "2", "3+"],
        [*map(str, range(1, 16)), "CTL", "REF"],
        ["(1,2)", "(3,4)"],
        ["[0,5]", "(5,10]"],
        ["2.5mg", "5mg", "placebo"],
        ["1a", "1b", "2a", "2b"],
        ["1.1a", "1.1b", "1.2", "2.1a"],
        ["1", "2", "2a", "3", "3b", "4"],
        [*"A23456B8", *map(str, range(9, 13)), "C", "14", "1"],
        [*map(str, range(1, 17)), "X", "Y"],
        [*map(str, range(1, 15)), "X"],
        [*map(str, range(101, 114)), "A1", "B2"],
        [*map(str, range(10, 130, 10)), "10A", "20B"],
        [*MEASURED[:14], "V57", "E909", "V45.1"],
    ],
    ids=" ".join,
)
def test_bands_and_codes_are_categories(cells):
    table = read_table(file(72, x=cells))

    assert table.features["x"][: len(cells)].tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        among(COUNTS, "x"),
        among(list(map(str, range(36))), "T"),
        among([str(18 + i * 7 % 20) for i in range(36)], "NR", "DK"),
        ["1O5", "l20", *COUNTS[2:]],
    ],
)
def test_letters_for_no_result_leave_a_measurement_numeric(cells):
    table = read_table(file(x=cells), roles={"x": "feature"})

    assert table.features["x"].isna().tolist() == [not cell.isdigit() for cell in cells]


def test_many_codes_in_a_short_table_are_categories():
    cells = [*map(str, range(11, 33)), "12A", "14B", "20C"]

    assert read_table(file(plot=cells)).features["plot"][:25].tolist() == cells


def test_ages_with_footnote_letters_are_numbers():
    ages = [18 + i * 7 % 48 for i in range(200)]
    cells = [f"{age}{'ab'[i % 2]}" if i % 9 == 0 else age for i, age in enumerate(ages)]

    assert read_table(file(200, age=cells)).features["age"].tolist() == ages


def test_measurement_lost_to_text_gets_a_warning():
    table = read_table(file(mass=[f"{c} or so" if i % 3 == 0 else c for i, c in enumerate(COUNTS)]))

    assert "mass" not in table.features
    assert said(table.warnings, '"mass" was not made a feature', "or so")


@pytest.mark.slow
@pytest.mark.parametrize(
    "cells",
    [
        range(4410, 4446),
        range(4446, 4410, -1),
        [n for n in range(700, 760) if n % 5][:36],
        [*range(100, 112), *range(200, 212), *range(300, 312)],
        np.random.default_rng(0).permutation(36) + 500,
        [*range(4410, 4420), "", *range(4421, 4446)],
        [*range(4410, 4420), 4419, *range(4421, 4446)],
    ],
)
def test_running_number_is_an_id_with_a_warning(cells):
    table = read_table(file(tube=cells))

    assert list(table.ids) == ["tube"]
    assert said(table.warnings, '"tube"', "make it a feature")
    assert "tube" in read_table(file(tube=cells), roles={"tube": "feature"}).features


def test_running_number_named_as_one_needs_no_warning():
    table = read_table(file(**{"lab Serial": range(4410, 4446)}))

    assert list(table.ids) == ["lab Serial"]
    assert not said(table.warnings, "Serial")


@pytest.mark.parametrize(("name", "start"), [("harvest", 1980), ("Age", 20), ("depth_cm", 5)])
def test_running_measurement_stays_a_feature_with_a_warning(name, start):
    table = read_table(file(**{name: range(start, start + 36)}))

    assert name in table.features
    assert said(table.warnings, name, "make it an id")


def test_years_in_the_first_column_are_not_lost_silently():
    lines = ["Year,rain,label", *(f"{1980 + i},{MEASURED[i]},{'ab'[i % 2]}" for i in range(36))]

    assert said(read_table("\n".join(lines).encode()).warnings, '"Year"', "make it a feature")


@pytest.mark.parametrize("cells", [range(1000, 6000, 137), sorted(COUNTS), [5, 6, 7, 8]])
def test_other_whole_numbers_stay_features(cells):
    table = read_table(file(x=cells))

    assert "x" in table.features
    assert not said(table.warnings, "running")


@pytest.mark.parametrize("rows", [12, 60])
def test_free_text_made_a_feature_gets_a_warning(rows):
    data = file(
        rows, story=[f"seen near the gate {i}" for i in range(rows)], soil=["wet clay", "sand"]
    )
    warnings = read_table(data, roles={"story": "feature"}).warnings

    assert said(warnings, '"story" looks like free text')
    assert not said(warnings, '"soil" looks like')


def test_dates_made_a_feature_are_called_what_the_model_takes_them_for():
    days = [f"2024-{month:02}-{day:02}" for month in (3, 4, 5) for day in range(1, 21)]
    data = file(60, iso=days, local=[day[8:] + "/" + day[5:7] + "/2024" for day in days])
    table = read_table(data, roles={"iso": "feature", "local": "feature"})

    assert encoder_for(table.features["iso"]).key == "date"
    assert encoder_for(table.features["local"]).key == "category"
    assert said(table.notes, 'Read as dates: "iso".')
    assert said(table.notes, 'Read as categories: "local".')
    assert not said(table.warnings, '"iso"')


def test_a_feature_keeps_the_cells_that_alone_have_a_currency_sign():
    costs = ['"$1,250.50"', *(f"{100 + 17 * i}.25" for i in range(11))]
    lines = [f"{cost},{'ab'[i % 2]}" for i, cost in enumerate(costs)]
    table = read_table("\n".join(["cost,kind", *lines]).encode(), "kind")
    assert table.features["cost"][:2].tolist() == [1250.5, 100.25]
    assert '"cost" has "$" in only 1 cell' in " ".join(table.warnings)
    assert "Missing values" not in " ".join(table.notes)
