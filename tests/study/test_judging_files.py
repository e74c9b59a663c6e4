"""Answers exported as CSV, and imported from files as people write them."""

import io

import pandas as pd
import pytest

from simlab import Study, Table, read_table
from simlab.inputs.judging_files import UnknownCases
from tests.study.teaching import csv, houses, said

HEADER = "case,judgement,other,than\n"


def study_of(frame, **options):
    options = options or {"label": "kind"}
    return Study(read_table(csv(frame), name="houses.csv", **options))


def judged(study):
    study.judge(3, 1, 2)
    study.cannot_tell(4, 5, 6)
    study.judge_pair(7, 8, similar=True)
    study.judge_pair(9, 3, similar=False)
    return study


def with_ids(*ids):
    features = houses(len(ids))[["area", "age"]]
    return Study(Table(features, ids=pd.DataFrame({"name": ids}, dtype="str")))


@pytest.mark.parametrize("dropped", [[], ["ID"]])
def test_answers_find_their_rows_in_a_sorted_table_and_never_double(dropped, tmp_path):
    frame = houses().drop(columns=dropped)
    study, other = judged(study_of(frame)), study_of(frame.sort_values("age"))
    study.export_answers(tmp_path / "answers.csv")
    notes = other.import_answers(tmp_path / "answers.csv")
    assert said(other) == said(study)
    assert ("by matching values" in notes[-1]) == bool(dropped)
    assert "Skipped 4" in other.import_answers(tmp_path / "answers.csv")[0]
    assert (len(other.judging.answers), other.running_score().count) == (4, 0)


def test_the_file_reads_as_sentences():
    lines = pd.read_csv(io.BytesIO(judged(study_of(houses())).export_answers()))
    ids = houses()["ID"]
    assert lines.iloc[0].tolist() == [ids[3], "more like", ids[1], ids[2]]
    assert lines["judgement"].tolist()[1:] == ["can't tell", "similar", "not similar"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"outcome": "none"}, {"label": "kind"}),
        ({"label": "kind"}, {"outcome": "none"}),
        ({"label": "kind"}, {"label": "garden"}),
    ],
)
def test_rows_without_ids_are_found_under_another_outcome(before, after):
    frame = houses().drop(columns="ID")
    study, other = judged(study_of(frame, **before)), study_of(frame[::-1], **after)
    other.import_answers(study.export_answers())
    assert said(other) == said(study)


def test_equal_rows_stay_apart_and_swapped_values_are_not_equal():
    frame = pd.DataFrame({"area": [1.0, 1, 2, 5, 9, 7], "age": [2.0, 2, 1, 4, 3, 8]})
    study, other = Study(Table(frame)), Study(Table(frame[::-1]))
    study.judge(0, 1, 2)
    other.import_answers(study.export_answers())
    assert other.judging.answers[0].rows == (4, 5, 3)


def test_a_row_whose_values_have_changed_is_not_guessed():
    frame = houses().drop(columns="ID")
    exported = judged(study_of(frame)).export_answers()
    frame.loc[7, "age"] += 1
    with pytest.raises(UnknownCases, match="line 4, no row has the values that 'row 8 #"):
        study_of(frame).import_answers(exported)


def test_odd_ids_come_back_and_none_becomes_a_formula():
    ids = ["=1+1", "'=1+1", "NA", "007", "7", "twin", "twin", None, " ", "row 1", 'a,"b"', "é"]
    study, other = with_ids(*ids), with_ids(*ids)
    for first in range(0, len(ids), 3):
        study.judge(first + 2, first + 1, first)
    exported = study.export_answers()
    assert b'"=' not in exported
    other.import_answers(exported)
    assert said(other) == said(study)


def test_no_line_is_taken_for_units_or_a_total():
    ids = ["kg", "%", "Total", *map(str, range(1, 6))]
    study, other = with_ids(*ids), with_ids(*ids)
    study.judge_pair(0, 1, similar=True)
    for first in range(3, 6):
        study.judge(first, first + 1, first + 2)
    study.judge_pair(2, 3, similar=False)
    assert other.import_answers(study.export_answers()) == ["Imported 5 judgements."]


def test_a_file_typed_in_a_spreadsheet():
    study = with_ids("Anna", "Bo", "Céline", "0042")
    typed = (
        "My answers;;;;\n\nCase;Judgment;Other;Than;Why\n"
        "anna ;Is more like;Bo;céline;same street\n"
        "Bo;less like;42;Anna;\n"
        ";;;;\n"
        "row 3;can’t tell;Anna;Bo;\n"
        "Anna;not similar to;42;;\n"
        "Checked on Monday;;;;\n"
        "case;judgement;other;than;\n"
    )
    notes = study.import_answers(typed.encode("utf-16"))
    assert [(each.kind, *each.rows) for each in study.judging.answers] == [
        ("triplet", 0, 1, 2),
        ("triplet", 1, 0, 3),
        ("unsure", 2, 0, 1),
        ("dissimilar", 0, 3),
    ]
    assert notes[1] == "Left out line 9, with no judgement."
    assert "1 case by row number alone" in notes[-1]


def test_triplets_need_no_column_of_judgements():
    study = Study(Table(houses()[["area", "age"]]))
    study.import_answers(b"anchor,nearer,farther\n1,2,3\n6,5,4\n")
    assert study.judging.judgements.triplets.tolist() == [[0, 1, 2], [5, 4, 3]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a,similar,zed,", "line 3, no case has the id 'zed'"),
        ("a,similar,2,", "no case has the id '2'"),
        ("a,similar,twin,", "'twin' is the id of rows 3 and 4"),
        ("a,similar,row 9,", "not among the rows 1 to 4"),
    ],
)
def test_an_unknown_or_ambiguous_case_is_named_and_can_be_skipped(line, cause):
    study, content = with_ids("a", "b", "twin", "twin"), f"{HEADER}a,similar,b,\n{line}\n".encode()
    with pytest.raises(UnknownCases, match=cause):
        study.import_answers(content)
    assert study.judging.is_blank
    assert cause in study.import_answers(content, skip_unknown=True)[1]
    assert len(study.judging.answers) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{HEADER}a,bigger,b,c\n", "line 2, the judgement is 'bigger'"),
        (f"{HEADER}a,more like,b,\n", "needs three cases"),
        (f"{HEADER}a,similar,b,c\n", "needs two cases"),
        (f"{HEADER}a,more like,b,A\n", "names one twice"),
        ("area,age\n1,2\n3,4\n", "lacks 'case'"),
        (HEADER, "no row of data"),
    ],
)
def test_a_bad_file_gets_a_clear_error(content, cause):
    with pytest.raises(ValueError, match=cause):
        with_ids("a", "b", "c").import_answers(content.encode())
