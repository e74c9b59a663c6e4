"""Proposing and labelling a study's rows, and keeping the labels."""

import io

import numpy as np
import pandas as pd
import pytest

from simlab import Study, Table, propose_rows, read_table
from simlab.datasets.spreadsheets import to_csv
from simlab.inputs.judging import Judging
from simlab.study.saving.judging import merge_judging


def trees(order=range(12)):
    lines = [f"T{i},{10 + i * i},{'rough' if i % 3 else 'smooth'},{i / 4}" for i in order]
    return "\n".join(["id,height,bark,girth", *lines]).encode()


def opened(wine):
    study = Study(wine)
    study.open_file(trees(), "trees.csv", outcome="none")
    return study


def by_name(study):
    return [(study.table.case_names[row], label) for row, label in study.given_labels.items()]


def test_only_unlabelled_training_rows_are_proposed_and_held_out_rows_play_no_part(wine):
    labels = wine.labels.where(np.arange(178) % 4 == 0)
    study = Study(Table(wine.features, labels))
    assert sorted(study.propose(178)) == labels.index[labels.isna()].tolist()
    changed = wine.features.copy()
    changed.iloc[[*study.split.validation, *study.split.test]] *= 50
    assert Study(Table(changed, labels)).propose(8).tolist() == study.propose(8).tolist()
    first, second = study.propose(2)
    assert study.propose(skip=[first]).tolist() == [second]
    assert Study(wine).propose().tolist() == []


def test_proposals_follow_the_column_weights(wine):
    study, (kept, *others) = Study(Table(wine.features)), wine.features.columns
    study.set_weights(dict.fromkeys(others, 0), fixed=True)
    alone = wine.features[kept]
    assert alone[study.propose(4)].tolist() == alone[propose_rows(alone.to_frame(), n=4)].tolist()


@pytest.mark.parametrize("labels", [["pine", "oak", "pine"], [7.5, 2.0, 3.25], ["pine"], [4.0]])
def test_labels_are_saved_in_order_and_follow_a_corrected_file(wine, labels):
    study = opened(wine)
    for row, label in zip([9, 2, 5], labels, strict=False):
        study.relabel({row: label})
    given = by_name(study)
    assert given == list(zip(["T9", "T2", "T5"], labels, strict=False))
    study = Study.load(study.to_bytes())
    assert by_name(study) == given
    assert study.open_file(trees(range(13, 0, -1)), "trees.csv") == []
    assert by_name(study) == given
    assert f"Kept {len(labels)} given label" in study.carryover.followed[-1]
    assert not set(study.propose(13)) & set(study.given_labels)


def test_skipped_rows_are_saved_follow_a_corrected_file_and_can_be_brought_back(wine):
    study = opened(wine)
    for row in (7, 0, 3, 7):
        study.skip_rows([row])
    study = Study.load(study.to_bytes())
    assert study.skipped_rows == [7, 0, 3]
    study.open_file(trees(range(13, 0, -1)), "trees.csv")
    assert study.table.case_names[study.skipped_rows].tolist() == ["T7", "T3"]
    first, second = study.skipped_rows
    assert set(study.propose(13)) == set(range(13)) - {first, second}
    study.unskip_rows([second])
    assert study.skipped_rows == [first]
    study.unskip_rows()
    assert len(study.propose(13)) == 13
    with pytest.raises(ValueError, match="rows"):
        study.skip_rows([13])


def test_two_versions_of_the_skips_are_joined():
    base, ours, theirs = (Judging(skipped=rows) for rows in [(1, 2), (2, 3), (1, 2, 4, 3)])
    assert merge_judging(base, ours, theirs)[0].skipped == (2, 4, 3)


@pytest.mark.parametrize(
    "table", [trees(), b"a,b\n" + b"".join(b"%d.5,%d\n" % (i * i, i % 3) for i in range(12))]
)
@pytest.mark.parametrize("labels", [["=oak", None, "pine"], [7.0, None, 2.5]])
def test_a_list_comes_back_with_its_labels_in_another_order(wine, table, labels):
    study = Study(wine)
    study.open_file(table, "trees.csv", outcome="none")
    for _ in range(2):  # the second time, the table has an outcome
        rows, frame = study.propose(3), pd.read_csv(io.BytesIO(study.export_proposals(3)))
        frame[frame.columns[1]] = labels
        content = frame[::-1].to_csv(sep=";", decimal=",", index=False).encode()
        notes = study.import_labels(content, numbers=isinstance(labels[0], float))
        assert notes == ["Imported 2 labels."]
        assert [study.given_labels.get(row) for row in rows] == labels


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("case,outcome\nT1,oak\nT99,elm", "no case has the id 'T99'"),
        ("case,outcome\nT1,oak\nT1,elm", "'T1' has two different ones"),
        ("case,outcome,height\nT1,,3\nT2,,4", "holds no label yet"),
        ("tree,kind\nT1,oak\nT2,elm", "needs the columns 'case' and 'outcome'"),
    ],
)
def test_a_faulty_list_gives_no_label(wine, lines, cause):
    study = opened(wine)
    with pytest.raises(ValueError, match=cause):
        study.import_labels(lines.encode())
    assert study.given_labels == {}


def test_the_labelled_table_has_the_files_columns_and_reads_back(wine):
    study = opened(wine)
    study.relabel({1: "=oak", 4: "pine"})
    content = to_csv(study.labelled_table())
    assert content.decode("utf-8-sig").splitlines()[:3:2] == [
        '"id","height","bark","girth","label"',
        '"T1",11,"rough",0.25,"\'=oak"',
    ]
    study.relabel({1: "oak"})
    again = read_table(to_csv(study.labelled_table()), name="trees.csv")
    assert again.labels.dropna().to_dict() == {1: "oak", 4: "pine"}
    pd.testing.assert_frame_equal(again.features, study.table.features)


def test_a_corrected_label_is_not_a_given_one(orchard):
    study = Study(orchard)
    (row,) = study.propose()
    pear = next(row for row in study.split.train if orchard.labels[row] == "pear")
    study.relabel({pear: "apple", row: "fig"})
    assert study.given_labels == {row: "fig"}
    assert study.labelled_table()["fruit"][[pear, row]].tolist() == ["apple", "fig"]


def test_a_file_with_one_number_so_far_can_be_given_more():
    study = Study(
        read_table(b"a,b,price\n1,4,3.5\n2,9,\n3,1,\n4,4,\n", name="x.csv", label="price")
    )
    study.relabel({2: 7.0})
    assert study.table.outcome == "number"
    assert Study.load(study.to_bytes()).table.labels.dropna().to_dict() == {0: 3.5, 2: 7.0}
