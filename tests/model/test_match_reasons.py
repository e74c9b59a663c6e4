"""Why a case matches, how close that is, and the table that shows both."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from simlab import CCoAT, Model, Table
from simlab.embeddings import FittedTransformer
from simlab.model.search import closeness, matches, named_rows, searchable
from tests.model.searching import FEATURES, KINDS, cars, model_with

CARS = cars()
QUERY = {"miles": 30_000, "age": 4.0, "body": "van", "state": "poor", "sold": "2024-05-01"}


def test_values_and_differences_are_in_the_columns_units():
    case = {"miles": 30_250.0, "age": np.nan, "body": "van", "state": "good"}
    cases = pd.concat([CARS, pd.DataFrame(case | {"sold": pd.Timestamp("2024-01-02")}, ["new"])])
    why = model_with("identity").index(cases).why(QUERY, "new")
    assert why.drop(columns="share").T.to_dict("list") == {
        "miles": ["30000", "30250", "+250", "alike"],
        "age": ["4", "missing", "", "unknown"],
        "body": ["van", "van", "", "same"],
        "state": ["poor", "good", "+2 steps", "differs"],
        "sold": ["2024-05-01", "2024-01-02", "-120 days", "differs"],
    }
    assert why["share"].is_monotonic_decreasing
    assert why.loc["age", "share"] > why.loc["miles", "share"] > why.loc["body", "share"] == 0


def test_a_filled_gap_and_another_unknown_value_are_never_alike():
    model = model_with("linear")
    typical = model.preprocessor_.fills
    cases = pd.DataFrame([typical | {"miles": None, "body": "bus"}])
    found = model.index(cases).search(typical | {"body": "tram"})
    assert found.why(0).loc[["miles", "body"], "verdict"].tolist() == ["unknown", "differs"]
    assert found.table()["differs"][0] == "miles (missing) and body (bus)"
    assert "miles" not in found.table()["alike"][0]
    assert found.notes == [matches.GAPS]


@pytest.mark.parametrize("kind", KINDS)
def test_shares_cover_the_given_columns_and_add_up(kind):
    found = model_with(kind).index(CARS).search({"miles": 30_000, "age": 4.0, "body": "van"})
    why = found.why(2)
    assert set(why.index) == {"miles", "age", "body"}
    assert why["share"].sum() == pytest.approx(1)
    assert (matches.APPROXIMATE in found.notes) == (kind in ("network", "foreign"))


@pytest.mark.parametrize("kind", ["linear", "spline"])
def test_the_approximate_shares_are_exact_where_exact_ones_exist(kind):
    model = model_with(kind)
    opaque = type("Opaque", (), {"transform": staticmethod(model.embedding_)})
    twin = model.with_embedding(FittedTransformer(opaque))
    exact, walked = (each.index(CARS).why(QUERY, "car 3")["share"] for each in (model, twin))
    pd.testing.assert_series_equal(exact, walked)
    query, case = (model.preprocessor_.transform(each) for each in (QUERY, CARS.iloc[[3]]))
    (terms,) = model.embedding_.distance_terms(case, query[0])
    assert exact["miles"] == pytest.approx(terms[0] / terms.sum())


def test_a_negative_share_is_explained():
    found = model_with("narrow").index(CARS).search(QUERY, k=1)
    assert found.why(0)["share"].min() < 0
    assert found.notes == [matches.NEGATIVE]


def test_the_scale_is_measured_in_the_columns_that_each_query_gives():
    model, cases = model_with("identity"), CARS.head(60)
    index = model.index(cases)
    found = index.search([{"miles": 30_000, "age": 4.0}, QUERY], k=20)
    points = model.transform(cases)
    for number, spread in enumerate((pdist(points[:, :2]), pdist(points))):
        lines = found.query_positions == number
        expected = (spread > found.distances[lines, None]).mean(axis=1)
        np.testing.assert_allclose(found.closer_than[lines], expected)
    assert index.closer_than(found.distances[19], ["miles", "age"]) == found.closer_than[19]
    with pytest.raises(ValueError, match="Did you mean 'age'"):
        index.closer_than(1.0, "Age")


def test_a_sample_of_pairs_stands_for_a_large_table():
    model, cases = model_with("network"), cars(400)
    distances = np.quantile(pdist(model.transform(cases)), [0.01, 0.5])
    np.testing.assert_allclose(model.index(cases).closer_than(distances), [0.99, 0.5], atol=0.015)


def test_one_case_has_no_scale():
    (share,) = model_with("linear").index(CARS.head(1)).search(QUERY).closer_than
    assert closeness(share) == "there are no pairs to compare it with"


def test_the_table_has_every_column_of_the_cases_even_if_names_clash():
    cases = CARS.assign(rank=7, rank_=8).set_axis(["same label"] * len(CARS))
    found = model_with("linear").index(cases).search({"miles": CARS["miles"].iloc[5]}, k=2)
    table = found.table()
    results = ["query", "rank", "case", "distance", "closer than", "alike", "differs"]
    assert list(table) == [*results, *CARS, "rank__", "rank_"]
    assert table.loc[0, ["rank", "rank__", "plate", "differs"]].tolist() == [1, 7, "P5", ""]
    with pytest.raises(ValueError, match="120 cases have the label"):
        model_with("linear").index(cases).why(QUERY, "same label")
    with pytest.raises(ValueError, match="no line 2"):
        found.why(2)


def test_a_summary_of_a_wide_table_names_the_weightiest_columns():
    X = pd.DataFrame(np.arange(3.0)[:, None] * np.arange(1, 9), columns=list("abcdefgh"))
    model = Model(CCoAT(), scaling="none").fit(X, list("xyx"))
    table = model.index(X).search(X.iloc[0], k=2).table()
    assert table["alike"][0] == ", ".join(f"{name} (both 0)" for name in "hgfed") + " and 3 more"
    assert table["differs"][1] == "h (+8), g (+7), f (+6), e (+5), d (+4) and 3 more"


def test_a_table_is_searched_with_its_ids_and_its_outcome():
    table = Table(CARS[FEATURES], CARS["price"].rename("age"), ids=CARS[["plate"]])
    rows = searchable(table)
    assert list(rows) == ["plate", "age_", *FEATURES]
    assert rows.index[:2].tolist() == ["P0", "P1"]
    assert rows["age_"].tolist() == CARS["price"].tolist()
    plain = Table(CARS[FEATURES], ids=CARS[["plate"]])
    assert model_with("linear").nearest(CARS.iloc[3], plain)["case"][0] == "P3"
    assert list(searchable(Table(CARS[FEATURES]))) == FEATURES


def test_a_files_rows_are_named_by_a_first_column_that_is_an_id():
    assert named_rows(CARS.head(2), FEATURES).index.tolist() == ["P0", "P1"]
    for rows in (CARS, CARS[FEATURES]):
        assert named_rows(rows, FEATURES).index[:2].tolist() == ["row 1", "row 2"]
