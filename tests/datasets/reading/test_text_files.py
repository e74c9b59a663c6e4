"""Delimited and aligned text, as people save it."""

import unicodedata

import pandas as pd
import pytest

from simlab.datasets.reading import TableError, read_table

HEADER = "length,width,kind"
ROWS = [f"{1.5 + i * 7 % 11},{0.25 * (i * 5 % 13)},{'oak' if i % 2 else 'elm'}" for i in range(12)]
BODY = "\n".join(ROWS) + "\n"
PLAIN = f"{HEADER}\n{BODY}"


def read(text, *args, **options):
    return read_table(text.encode(), *args, **options)


def inserted(line, at=5):
    return "\n".join([HEADER, *ROWS[:at], line, *ROWS[at:]])


def aligned(text):
    return "\n".join("".join(f"{c:>9}" for c in row.split(",")) for row in text.splitlines())


def test_plain_file():
    table = read(PLAIN)

    assert table.features.iloc[1].to_dict() == {"length": 8.5, "width": 1.25}
    assert table.features.dtypes.tolist() == ["float64", "float64"]
    assert table.features.index.equals(pd.RangeIndex(12))
    assert (table.labels.name, table.labels.dtype, table.classes) == ("kind", "str", ["elm", "oak"])
    assert table.reading.roles == {"length": "feature", "width": "feature", "kind": "class"}
    assert (table.reading.header, table.reading.separator, table.reading.decimal) == (1, ",", ".")
    assert table.warnings == []
    assert any("guessed" in note for note in table.notes)


SAME = {
    "semicolons": PLAIN.replace(",", ";"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": PLAIN.replace(",", "\t").replace(".", ","),
    "blanks and decimal commas": PLAIN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{cell.replace(".", ",")}"' for cell in row.split(","))
        for row in [HEADER, *ROWS]
    ),
    "bars": PLAIN.replace(",", "|"),
    "markdown": "|length|width|kind|\n|---|---|---|\n"
    + "".join(f"|{row.replace(',', '|')}|\n" for row in ROWS),
    "aligned": aligned(PLAIN),
    "aligned under a title": "Trees of the north wood, 2024\n\n" + aligned(PLAIN),
    "numpy comment header": "# " + PLAIN.replace(",", " "),
    "doubled tab": PLAIN.replace(",", "\t").replace("\t1.25", "\t\t1.25"),
    "padded": PLAIN.replace(",", " ,  "),
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "sep line": "sep=:\n" + PLAIN.replace(",", ":"),
    "title": "Trees,,\n,,\n" + PLAIN,
    "prose": "Measured in May, June, and July.\nAsk Kim, or Lee, or Sam, or me.\n\n" + PLAIN,
    "export details": "Exported by,Kim\nRows,12\n\n" + PLAIN,
    "comments": "# one\n# two, three\n" + inserted("# second visit"),
    "group names": "size,,tree\n" + PLAIN,
    "units": f"{HEADER}\ncm,mm,\n{BODY}",
    "dashes for units": f"{HEADER}\n-,-,\n{BODY}",
    "one unit": f"{HEADER}\n(cm),,\n{BODY}",
    "empty rows": inserted(",,\n\n  "),
    "heading among rows": inserted("Second visit,,"),
    "repeated header": inserted(HEADER),
    "note below": PLAIN + "\nSource: our survey,,\nSee the report\n",
    "totals": PLAIN + "Total,17.5,\nMean,1.5,\n",
    "empty columns": "".join(f",{row},,\n" for row in [HEADER, *ROWS]),
    "comma after the header": f"{HEADER},\n{BODY}",
    "comma after each row": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "note beside": PLAIN.replace("oak\n", "oak,,checked twice\n", 1),
    "stray cell below and beside": PLAIN + "\n,,,,7\n",
    "code fence": f"```csv\n{PLAIN}```\n",
}


@pytest.mark.slow
@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_other_layouts_give_the_same_table_and_a_reading_that_repeats_it(text):
    table = read(text)
    reading = table.reading
    again = read(
        text,
        header=reading.header,
        separator=reading.separator,
        decimal=reading.decimal,
        encoding=reading.encoding,
        roles=reading.roles,
    )

    assert table.fingerprint == read(PLAIN).fingerprint
    assert (again.fingerprint, again.reading) == (table.fingerprint, reading)


@pytest.mark.parametrize("above", ["", "Trees\n\n", "Trees,,\n", "Seen in May, and June.\n"])
@pytest.mark.parametrize("header", [None, 0, False])
def test_no_header(above, header):
    table = read(above + BODY, header=header)

    assert (len(table), table.reading.header) == (12, 0)
    assert list(table.reading.roles) == ["column 1", "column 2", "column 3"]


def test_header_of_numbers():
    table = read("400,410,kind\n" + BODY)

    assert list(table.features) == ["400", "410"]
    assert "header" in table.warnings[0]
    assert len(read("400,410,kind\n" + BODY, header=0)) == 13


def test_stray_word_in_the_first_row_is_no_header():
    assert (
        len(read("3.5,2.5,tall,oak\n" + BODY.replace(",oak", ",1,oak").replace(",elm", ",2,elm")))
        == 13
    )


def test_prose_above_aligned_rows_is_no_header():
    assert read("North wood\nMay visit\n\n" + aligned(BODY)).fingerprint == read(BODY).fingerprint


def test_small_table_beside_the_data_is_ignored():
    rows = [f"{HEADER},,site,n", f"{ROWS[0]},,north,6", *(f"{row},,," for row in ROWS[1:])]

    assert read("\n".join(rows)).fingerprint == read(PLAIN).fingerprint


def test_row_of_bare_totals_is_flagged():
    length, width = read(PLAIN).features.sum()

    assert "sum of the rows" in read(f"{PLAIN}{length},{width},").warnings[0]


def test_header_true_insists_on_one():
    assert read("Trees\n" + BODY, header=True).reading.header == 2


def test_table_of_words_with_and_without_header():
    rows = "red,big,yes\nred,small,no\nblue,big,no\nblue,small,yes\n"

    assert list(read("colour,size,good\n" + rows).features) == ["colour", "size"]
    assert len(read(rows)) == 4


def test_repeated_and_padded_names():
    table = read("x, x ,x (2),kind\n1.5,2,3,a\n2.5,1,7,b\n")

    assert list(table.features) == ["x", "x (3)", "x (2)"]


@pytest.mark.parametrize("start", [",", ""], ids=["pandas", "R"])
def test_row_names(start):
    table = read(f"{start}{HEADER}\n" + "".join(f"r{i},{row}\n" for i, row in enumerate(ROWS)))

    assert list(table.features) == ["length", "width"]
    assert table.ids.iloc[0].tolist() == ["r0"]


def test_aligned_values_with_blanks_and_gaps():
    table = read(
        "leaf length   width   kind\n"
        "1.5           2.5     red oak\n"
        "2.5                   elm\n"
        "3.5           1.5     elm\n"
    )

    assert table.features["leaf length"].tolist() == [1.5, 2.5, 3.5]
    assert table.features["width"].isna().tolist() == [False, True, False]
    assert table.labels.tolist() == ["red oak", "elm", "elm"]


def test_empty_cell_between_tabs_is_missing():
    table = read(inserted("1.5,,oak").replace(",", "\t"))

    assert table.features["width"].isna().sum() == 1


def test_quoted_separators_and_line_breaks():
    table = read(inserted('1.5,2.5,"oak, ""red""\nor white"'))

    assert table.labels[5] == 'oak, "red" or white'
    assert len(table) == 13


@pytest.mark.parametrize("last", [",,oak", "NA,NA,oak", "1.5,,", "?,?,?"])
def test_last_row_with_gaps_is_data(last):
    assert len(read(PLAIN + last)) == 13


def test_last_row_named_like_a_statistic_is_data():
    assert len(read("name,x,kind\nAnn,1.5,a\nBob,2.5,b\nMax,3.5,a\n")) == 3


def test_short_line_is_kept_with_a_warning():
    table = read(inserted("1.5,2.5"))

    assert table.labels.isna().sum() == 1
    assert "1 line (7)" in table.warnings[0]


@pytest.mark.parametrize(
    ("text", "message", "option"),
    [
        (inserted("1,5,2.5,oak"), "Line 7 has 4 values where 3", "separator"),
        (inserted("1.5,oak").replace(",", " "), "Line 7 has 2 values", "separator"),
        (inserted('1.5,2.5,"oak'), "Line 7 opens a quotation mark", None),
        (PLAIN.replace(".", ","), "3 names, but the rows below have 5", "header"),
        ("leaf " + PLAIN.replace(",", " "), "4 names, but the rows below have 3", "header"),
        (HEADER, "no row of data", "header"),
        ("kind\noak\nelm\noak\n", "Only one column", "separator"),
        ("", "empty", None),
        (" \n,,\n", "empty", None),
        ('[{"a": 1}]', "JSON", None),
        ("<html><table>", "web page", None),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_refusals_name_the_cause(text, message, option):
    with pytest.raises(TableError, match=message) as caught:
        read(text)
    assert caught.value.option == option


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8-sig", "chêne"),
        ("utf-16", "chêne"),
        ("utf-16-le", "chêne"),
        ("utf-16-be", "chêne"),
        ("utf-32", "chêne"),
        ("cp1252", "chêne pédonculé"),
        ("cp1254", "meşe söğüt ve kayın ağacı"),
        ("cp1251", "дуб черешчатый обыкновенный"),
        ("gb18030", "这是一种中国的橡树"),
    ],
)
def test_encodings(encoding, word):
    table = read_table(PLAIN.replace("oak", word).encode(encoding))

    assert set(table.classes) == {"elm", word}
    assert bool(table.warnings) != encoding.startswith("utf")


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1252", "Größe"), ("cp1252", "5 °C"), ("cp932", "ミズナラの木です")]
)
def test_encoding_with_little_to_go_by_is_shown_and_can_be_chosen(encoding, word):
    data = PLAIN.replace("oak", word).encode(encoding)
    guessed = read_table(data)
    (spelling,) = set(guessed.classes) - {"elm"}

    assert f'"{spelling}" looks wrong' in unicodedata.normalize("NFC", guessed.warnings[0])
    assert set(read_table(data, encoding=encoding).classes) == {"elm", word}


@pytest.mark.parametrize("name", ["BMI", "MZ twin", "ID3 score", "BMI (kg/m²)"])
def test_text_that_begins_as_a_binary_format_does(name):
    assert list(read(PLAIN.replace("length", name)).features) == [name, "width"]


def test_first_accent_far_into_the_file():
    table = read(f"{HEADER}\n{BODY * 2000}1.5,2.5,chêne\n")

    assert (table.labels.iloc[-1], table.reading.encoding) == ("chêne", "utf-8")


def test_first_escape_into_japanese_far_into_the_file():
    data = f"{HEADER}\n{BODY * 2000}1.5,2.5,かしのき\n".encode("iso2022_jp")

    assert data.isascii()
    assert read_table(data).labels.iloc[-1] == "かしのき"


def test_chosen_encoding_is_used_or_refused():
    data = PLAIN.replace("oak", "dąb").encode("cp1250")

    assert "dąb" in read_table(data, encoding="cp1250").classes
    with pytest.raises(TableError, match="Line 3 is not valid utf-8"):
        read_table(data, encoding="utf-8")


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("header", -1),
        ("header", 99),
        ("header", "top"),
        ("separator", ";;"),
        ("decimal", ";"),
        ("encoding", "klingon"),
        ("encoding", "hex"),
        ("label", "height"),
        ("label", 7),
        ("roles", {"height": "id"}),
        ("roles", {"width": "boss"}),
        ("roles", {"width": "class", "kind": "class"}),
        ("roles", {"width": "id", "length": "ignored"}),
    ],
)
def test_bad_option_is_named(option, value):
    with pytest.raises(TableError) as caught:
        read(PLAIN, **{option: value})
    assert caught.value.option == option


def test_many_empty_cells_in_single_quotes():
    gaps = ",''" * 60
    names = "".join(f",note{number}" for number in range(60))
    table = read_table(f"x,kind{names}\n1.5,'oak'{gaps}\n'2.5','elm'{gaps}\n".encode())
    assert table.features["x"].tolist() == [1.5, 2.5]
    assert table.classes == ["elm", "oak"]
