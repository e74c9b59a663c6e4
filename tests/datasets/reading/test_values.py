"""Numbers, labels, roles and the warnings about them."""

from itertools import cycle, islice

import numpy as np
import pytest

from simlab.datasets.reading import TableError, read_table

NOISE = [f"{i * 37 % 23}.5" for i in range(60)]


def file(rows=30, separator=";", **columns):
    """A file whose columns repeat the given cells."""
    cells = zip(*(islice(cycle(values), rows) for values in columns.values()), strict=True)
    return "\n".join(separator.join(map(str, row)) for row in [columns, *cells]).encode()


def warned(table, words):
    return any(words in warning and warning in table.notes for warning in table.warnings)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\u202f234,5", "1 000"], [1234.5, 1000]),
        (["1'234.5", "1,23,456"], [1234.5, 123456]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["+.5", "1E3"], [0.5, 1000]),
        (["−2,5", "１２"], [-2.5, 12]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["1.5 kg", "12kg"], [1.5, 12]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["1.5", "?", "NA", "n/a", "-", "None", "#DIV/0!", ""], [1.5] + [np.nan] * 7),
        (["1.5", "inf", "1e999"], [1.5, np.nan, np.nan]),
    ],
)
def test_numbers_as_written(cells, values):
    table = read_table(file(x=cells, kind="ab"))

    np.testing.assert_array_equal(table.features["x"][: len(values)], values)


@pytest.mark.parametrize(("mark", "thousands"), [",.", ".,"])
def test_ambiguous_mark_must_be_chosen(mark, thousands):
    data = file(x=[f"1{mark}234", "12"], kind="ab")

    with pytest.raises(TableError, match=r'"x", line 2.*decimal mark') as caught:
        read_table(data)
    assert (caught.value.option, caught.value.reading.separator) == ("decimal", ";")
    assert read_table(data, decimal=mark).features["x"][0] == 1.234
    assert read_table(data, decimal=thousands).features["x"][0] == 1234


def test_three_decimals_in_an_ordinary_csv_are_not_ambiguous():
    assert read_table(file(separator=",", x=["1.234"], kind="ab")).features["x"][0] == 1.234


def test_other_columns_settle_the_mark_visibly():
    table = read_table(file(x=["1.234"], w=["0,5"], kind="ab"))

    assert table.features["x"][0] == 1234
    assert warned(table, "was read as 1234")


def test_stray_text_among_numbers():
    table = read_table(file(x=[*NOISE[:9], "about 3", *NOISE], kind="ab"))

    assert np.flatnonzero(table.features["x"].isna()).tolist() == [9]
    assert warned(table, '"about 3" on line 11')


def test_codes_beside_a_word_are_categories():
    table = read_table(file(doors=["2", "3", "4", "5more"], kind="abc"))

    assert table.features["doors"].dtype == "str"
    assert warned(table, "read as categories")


def test_categories_are_tidied_and_look_alikes_flagged():
    table = read_table(file(c=["cafe\u0301", "a\u00a0 b", "none", "NA", "Café"], kind="ab"))

    assert table.features["c"][:5].fillna("gap").tolist() == ["café", "a b", "none", "gap", "Café"]
    assert warned(table, "look alike")


def test_code_for_missing_is_flagged():
    assert warned(read_table(file(x=["-999", *NOISE], kind="ab")), "-999")


def test_integer_labels_with_unlabelled_rows():
    labels = read_table(file(x=NOISE, label=["+1", "-1", "1.0", "", "?", "NA"])).labels

    assert labels.dtype == "Int64"
    assert labels[:6].fillna(9).tolist() == [1, -1, 1, 9, 9, 9]


def test_mostly_unlabelled_column_is_still_the_class():
    table = read_table(
        file(x=NOISE, w=NOISE[5:], kind=["a", "b", "", "", "", ""]).split(b"\n", 1)[1]
    )

    assert (len(table), table.labels.name, table.labels.count()) == (30, "column 3", 10)


@pytest.mark.parametrize("name", ["NA", "None"])
def test_class_named_like_a_missing_value_is_kept(name):
    table = read_table(file(x=NOISE, kind=["EU", name]))

    assert table.classes == ["EU", name]
    assert warned(table, "kept as a class")


def test_na_is_unlabelled_where_the_file_uses_it_for_gaps():
    table = read_table(file(x=["NA", *NOISE], kind=["a", "b", "NA"]))

    assert table.classes == ["a", "b"]
    assert warned(table, "read as unlabelled")


def test_spellings_of_a_class_are_merged():
    table = read_table(file(x=NOISE, kind=["Very Low", "Very Low", "very_low", "High", "HIGH "]))

    assert table.classes == ["High", "Very Low"]
    assert warned(table, "merged")


def test_short_codes_keep_their_case():
    table = read_table(file(x=NOISE, kind=["AA", "Aa", "aa"]))

    assert table.classes == ["AA", "Aa", "aa"]
    assert warned(table, "kept apart")


def test_tiny_continuous_and_single_classes():
    assert warned(read_table(file(x=NOISE, kind=["rare", *"ab" * 20])), '"rare" (1)')
    assert warned(read_table(file(x=NOISE, w=NOISE[3:]), "w", outcome="class"), "looks continuous")
    assert warned(read_table(file(x=NOISE, kind="a"), "kind"), "only one class")


@pytest.mark.parametrize("leak", [["p", "q", "r"], [7, 1, 4], [1.5, 2.5, 3.5, 1.6, 2.6, 3.6]])
def test_column_that_gives_the_class_away(leak):
    table = read_table(file(x=NOISE, leak=leak, label="abc"))

    assert warned(table, 'given away by "leak":')


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("PatientId", [i * 7 % 10 for i in range(30)], "id"),
        ("tube", [f"{i * 7:04}" for i in range(30)], "id"),
        ("counter", range(1, 31), "id"),
        ("who", [f"P{i}" for i in range(30)], "id"),
        ("area", [80_000 + i * 77 % 100 for i in range(30)], "feature"),
        ("acid", NOISE, "feature"),
        ("number", [1, 2, 3], "feature"),
        ("seen", [f"2024-01-{i + 1:02}" for i in range(30)], "ignored"),
        ("Comments", ["", "", "check again"], "ignored"),
    ],
)
def test_role_of_a_first_column(name, cells, role):
    table = read_table(file(**{name: cells}, x=NOISE, label="ab"))

    assert table.reading.roles[name] == role
    assert (name in table.features, name in table.ids) == (role == "feature", role == "id")


def test_roles_overrule_only_their_columns():
    data = file(id=[f"{i:03}" for i in range(30)], x=NOISE, site="pq", label="abc")
    table = read_table(data, roles={"site": "class", 1: "ignored"})

    assert table.reading.roles == {"id": "id", "x": "ignored", "site": "class", "label": "feature"}
    assert table.ids["id"][1] == "001"
    assert read_table(data, roles={"id": "feature"}).features["id"][1] == 1
    assert read_table(data, "SITE", roles={"label": "class"}).labels.name == "site"


def test_error_carries_the_roles_found():
    with pytest.raises(TableError, match='no column "knd"') as caught:
        read_table(file(x=NOISE, kind="ab"), "knd")
    assert caught.value.reading.roles == {"x": "feature", "kind": "class"}


def test_empty_class_column():
    with pytest.raises(TableError, match='"kind" is empty'):
        read_table(file(x=NOISE, w=NOISE, kind=[""]), "kind")
