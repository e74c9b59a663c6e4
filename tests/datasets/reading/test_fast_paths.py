"""Each shortcut in the reader gives what the general way gives."""

import random
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from simlab.datasets.reading import TableError, cell_bytes, limits, marks, raw, read_table, reader
from simlab.datasets.reading.columns import giveaways, numerals
from simlab.datasets.reading.columns.values import Values
from simlab.datasets.reading.formats import delimited, lines, splitting
from simlab.datasets.reading.formats.recognition import read_columns
from simlab.datasets.reading.layout import header
from simlab.datasets.reading.layout.statistics import statistics_of
from simlab.datasets.reading.overrides import Options, Report

ODD_CELLS = [
    *("", "NA", "?", "-", ".", "nan", "NAN", "inf", "-Infinity", "1e999", "+5", "5.", ".5", "-0"),
    *("007", "0x1F", "1,5", "1,234", "1.234", "1.2.3", "1-2", "--1", "1e5", "1e", "e5", "<0.5"),
    *("12*", "ca. 3", "c.4", "$5", "5%", "12a", "A12", "oak", "cat", "１２", "②", "∞", " 4", "4 "),
]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """Small files then cross the ends of batches, as large ones do."""
    monkeypatch.setattr(raw, "_BATCH_CELLS", 50)
    monkeypatch.setattr(lines, "_BATCH_BYTES", 40)


def numeric_file(rng, separator):
    """Columns of one style each, a few of them with an odd cell."""
    styles = ["{:.0f}", "{:.1f}", "{:.3f}", "{!r}", "{:.2e}"]
    styles = rng.choices(rng.sample(styles, 2), k=4)
    rows = [[style.format(rng.uniform(1, 90)) for style in styles] for _ in range(40)]
    for cell in rng.sample(ODD_CELLS, rng.randrange(4)):
        rng.choice(rows)[rng.randrange(4)] = f'"{cell}"' if separator in cell else cell
    rows = [["a", "b", "c", "d", "kind"], *([*row, rng.choice(["oak", "elm"])] for row in rows)]
    return "\n".join(map(separator.join, rows)).encode()


def split_rows(text, separator):
    grid = splitting.split(text, separator)
    rows = [grid.row(row) for row in range(len(grid))]
    return rows, [part.tolist() for part in (grid.widths, grid.filled, grid.extents, grid.lines)]


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_cutting_bytes_equals_the_csv_module(separator, monkeypatch):
    rng = random.Random(0)
    usual = ["1.5", "oak", "", "é", '"a"', '""', f'"a{separator}b"', " 7 "]
    unusual = ['"a""b"', '"a\nb"', '"', 'a"b', ' "a"', '"a" ', '"a"b']
    texts = []
    for _ in range(100):
        cells = rng.choices(usual[: rng.choice([4, 8])], k=25) + rng.sample(unusual, 1)
        cells = rng.sample(cells, rng.randrange(1, 26))
        ends = rng.choices([separator, "\n", "\n\n"], [6, 2, 1], k=len(cells))
        texts.append("".join(map(str.__add__, cells, ends))[: rng.choice([-1, None])].encode())
    fast = [split_rows(text, separator) for text in texts]
    monkeypatch.setattr(splitting, "_split_bytes", lambda *arguments: None)
    monkeypatch.setattr(raw, "may_need_trimming", lambda cells: True)

    assert fast == [split_rows(text, separator) for text in texts]


def test_simple_quotes_need_no_csv_module(monkeypatch):
    monkeypatch.delattr(splitting, "_split_quoted")
    assert split_rows(b'"x","a, b"\n1,""\n', ",")[0] == [["x", "a, b"], ["1"]]


def test_very_long_cell_among_quotes_is_refused():
    with pytest.raises(TableError, match="very long cell"):
        splitting.split(b'"x",y\n1,' + b"a" * 200_000, ",")


def test_line_breaks_equal_plain_replacing():
    rng = random.Random(0)
    for _ in range(300):
        text = b"".join(rng.choices([b"abc", b"\r\n", b"\n", b"\r"], [20, 10, 2, 1], k=30))
        assert lines.with_plain_breaks(text) == text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def test_range_of_whole_numbers_never_hides_distinct_values():
    for distinct in range(15, 21):
        x = np.append(np.arange(20.0) % distinct, np.nan)
        assert Values(raw.Column("x", pa.array(x)), x).has_distinct(0.9) == (distinct >= 18)


def test_bare_numerals_equal_their_pattern():
    rng = random.Random(0)
    words = ["".join(rng.choices("012-.,e/:é", k=rng.randrange(4))) for _ in range(2000)]
    for cells in (pa.array(words), pa.array(words)[7:90], pa.array(["", ""]), pa.array(["-", ""])):
        expected = raw.matches(cells, r"-?\d[\d.,]*")
        assert cell_bytes.are_bare_numerals(cells).tolist() == expected.tolist()


@pytest.mark.parametrize("cell", ODD_CELLS)
def test_one_odd_cell_is_read_the_same(cell, monkeypatch):
    data = ("x\ty\n" + "1.5\t2\n" * 60 + f"{cell}\t3\n" + "2.5\t4\n" * 3).encode()

    def read():
        report = Report()
        table = read_columns(data, Options(separator="\t", header=1, every_row=True), report)
        try:
            found = numerals.read_numbers(table, table.columns, None, report)["x"]
        except TableError as error:
            return str(error)
        arrays = [part.tobytes() for part in (found.values, found.stray, found.marks)]
        return arrays, found.unit, found.infinite, report

    fast = read()
    monkeypatch.setattr(numerals, "read_plain", lambda columns, matrix: None)
    assert fast == read()


def test_plain_columns_are_read_together():
    data = b"a,b,c,d\n" + b"1.5,-2,oak,1e-3\n" * 60 + b"NA,,elm,<1\n2,3,ash,4\n"
    table = read_columns(data, Options(), Report())
    numerals.read_numbers(table, table.columns, None, Report())
    assert [column.plain for column in table.columns] == [True, True, False, False]


def outcome_of(data, **options):
    try:
        table = read_table(data, **options)
    except TableError as error:
        return str(error), error.reading
    numbers = table.features.select_dtypes("float64").to_numpy().tobytes()
    return table.fingerprint, numbers, table.notes, table.warnings, table.reading


@pytest.mark.slow
@pytest.mark.parametrize("separator", [",", ";"])
def test_whole_reading_is_the_same_without_shortcuts(separator, monkeypatch):
    rng = random.Random(0)
    options = [{}, {}, {"label": "d"}, {"decimal": ","}, {"roles": {"a": "ignored"}}]
    reads = [
        partial(outcome_of, numeric_file(rng, separator), **rng.choice(options)) for _ in range(20)
    ]
    fast = [read() for read in reads]
    monkeypatch.setattr(splitting, "_split_bytes", lambda *arguments: None)
    monkeypatch.setattr(numerals, "read_plain", lambda columns, matrix: None)
    monkeypatch.setattr(reader, "feature_frame", lambda features, matrix: pd.DataFrame(features))
    monkeypatch.setattr(raw.RawRows, "_is_one_run", lambda rows, positions: False)
    for module in (header, delimited):
        monkeypatch.setattr(module, "are_bare_numerals", lambda cells: np.zeros(len(cells), bool))
    for module in (header, marks):
        monkeypatch.setattr(module, "may_hold_numbers", lambda words: True)

    assert fast == [read() for read in reads]


def test_words_that_are_passed_over_are_not_numbers(monkeypatch):
    words = [word for word in ODD_CELLS if not marks.may_hold_numbers(pa.array([word]))]
    monkeypatch.setattr(marks, "may_hold_numbers", lambda words: True)
    assert {"oak", "A12"} <= set(words)
    for word in words:
        scan = numerals._scan_written(raw.Column("x", pa.array([word])))
        assert np.isnan(list(scan.by_mark.values())).all()


def test_no_giveaway_is_cleared():
    rng = np.random.default_rng(0)
    rows, telling = np.arange(80), 0
    for _ in range(40):
        classes = pd.factorize(rng.integers(0, rng.integers(2, 6), 80))[0]
        noise, gaps = rng.random(80), np.where(rng.random(80) < 0.2, np.nan, 0)
        interleaved = classes + 10.0 * rng.integers(0, 4, 80)
        columns = [noise, classes + noise, classes + noise + gaps, interleaved, interleaved + gaps]
        features = [Values(raw.Column("x", pa.array(x)), x) for x in columns]
        cleared = giveaways._cleared(features, rows, classes)
        parting = np.array([giveaways._parts_classes(x, classes) for x in columns])
        telling += parting.sum()
        assert not (cleared & parting).any()
    assert telling > 80


@pytest.mark.parametrize("size", [2, 3, 4, 5, 1001])
def test_statistics_equal_numpys(size):
    x = np.random.default_rng(size).normal(50, 20, size)
    assert list(statistics_of(x).values()) == [
        *(x.sum(), x.mean(), x.min(), x.max(), np.median(x)),
        *(x.std(ddof=1), x.std(), x.var(ddof=1), x.var(), x.std(ddof=1) / np.sqrt(size)),
        *(np.quantile(x, 0.25), np.quantile(x, 0.75), np.ptp(x), size),
    ]


def test_cell_limit_counts_only_the_table_and_comes_before_the_numbers(monkeypatch):
    data = b"A title\n\na,b,c\n" + b"1,2,3\n4,5,6\n" * 10 + b"\nSource: a survey\n"
    monkeypatch.setattr(limits, "MAX_CELLS", 60)
    assert len(read_table(data)) == 20
    monkeypatch.setattr(limits, "MAX_CELLS", 59)
    monkeypatch.delattr(numerals, "read_plain")
    with pytest.raises(TableError, match="more than 59 cells"):
        read_table(data)


def test_features_can_be_changed_without_changing_the_outcome():
    table = read_table(b"price,x,site,z\n1.5,2,a,7\n2.5,3,b,8\n", "price", outcome="number")
    table.features.loc[0, "x"] = 9.0
    assert table.features.to_dict("list") == {"x": [9, 3], "site": ["a", "b"], "z": [7, 8]}
    assert table.labels.tolist() == [1.5, 2.5]
