"""Files of new rows to predict."""

import pytest

from simlab.datasets.reading import TableError, read_rows, read_table


def test_each_kind_of_column():
    text = "\ufeffTo predict\nid;x;site;gap;other;kind\n007;1,5;01;;NA;\n"
    rows, _ = read_rows(text.encode(), numeric=["x", "gap", "absent"], text=["site"])

    assert rows.dtypes.astype(str).to_dict() == {
        **dict.fromkeys(["id", "site", "other", "kind"], "str"),
        **dict.fromkeys(["x", "gap"], "float64"),
    }
    assert rows.dropna(axis=1).iloc[0].tolist() == ["007", 1.5, "01", "NA"]


@pytest.mark.parametrize(
    ("text", "name"),
    [("x\n1,5\n", "x"), ("X \n1.5", "x"), ("1.5,2.5\n", "column 1"), ("1.5", "column 1")],
)
def test_single_row(text, name):
    assert read_rows(text.encode(), numeric=[name])[0][name].tolist() == [1.5]


def test_header_of_numbers_is_found_by_its_names():
    rows, _ = read_rows(b"410,400\n0.5,0.25\n", numeric=["400", "410"])

    assert rows.to_dict("list") == {"410": [0.5], "400": [0.25]}


def test_single_row_of_words():
    assert read_rows(b"red,big\n", text=["column 1", "column 2"])[0].shape == (1, 2)
    assert read_rows(b"colour,size\nred,big\n", text=["colour", "size"])[0].shape == (1, 2)


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ("tall,2\n", 2),
        ("tall,2\n1,2\n3,4\n", 2),
        ("1,2\n3,4\ntall,2\n", 4),
    ],
)
def test_word_in_a_numeric_column(rows, line):
    with pytest.raises(TableError, match=f'"x" must hold numbers, but line {line} has "tall"'):
        read_rows(f"x,w\n{rows}".encode(), numeric=["x", "w"])


def test_last_row_with_only_an_id_is_kept():
    rows, _ = read_rows(b"id,x,w\nA,1,2\nB,3,4\nC,,\n", numeric=["x", "w"])

    assert rows["id"].tolist() == ["A", "B", "C"]


def test_categories_match_those_of_the_table():
    data = "site,x,kind\ncafe\u0301,1.5,a\nold  town,2.5,b\nNA,3.5,a\nTRUE,1.5,b\n".encode()
    rows, _ = read_rows(data, numeric=["x"], text=["site"])

    assert rows[["site", "x"]].equals(read_table(data, "kind").features)
