"""`Model.nearest` is exact, and the columns that a query lacks have no effect."""

import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer

from simlab import NCA, CCoAT, Model, SimlabWarning, Table, TripletMetric
from simlab.model.search import index as index_module
from simlab.model.search.sieve import sieve
from tests.model.searching import FEATURES, KINDS, cars, model_with, plain_distances

CARS = cars()
QUERIES = [
    {"miles": 30_000, "age": 4.0, "body": "van", "state": "fair", "sold": "2024-05-01"},
    {"miles": 30_000, "body": "van"},
    {"miles": 70_000, "body": "coupe", "age": None},
    {"age": 1.5},
    {"sold": "2024-02-03", "state": "good", "miles": np.nan},
]


@pytest.fixture
def model():
    return model_with("linear")


@pytest.mark.parametrize("kind", KINDS)
def test_whole_and_partial_queries_find_what_a_plain_search_does(kind):
    model = model_with(kind)
    found = model.nearest(QUERIES, among=CARS, k=4)
    assert list(found) == ["query", "rank", "case", "distance"]
    assert found["rank"].tolist() == [1, 2, 3, 4] * len(QUERIES)
    for number, matches in found.groupby("query"):
        distances = plain_distances(model, QUERIES[number], CARS)
        np.testing.assert_allclose(matches["distance"], distances.nsmallest(4), atol=1e-9)
        np.testing.assert_allclose(matches["distance"], distances[matches["case"]], atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("columns", [FEATURES, ["miles", "body"]], ids=["whole", "partial"])
def test_many_queries_find_what_a_few_do_among_cases_with_gaps(kind, columns):
    cases = CARS.assign(miles=CARS["miles"].where(CARS["age"] > 2))
    index, queries = model_with(kind).index(cases), cars(20, seed=1)[columns]
    halves = pd.concat(
        [index.nearest(queries[:10]), index.nearest(queries[10:])], ignore_index=True
    )
    pd.testing.assert_frame_equal(index.nearest(queries), halves)


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_is_at_no_distance_from_itself(kind):
    for query in (CARS.loc["car 7"], CARS.loc["car 7", ["miles", "age"]]):
        found = model_with(kind).nearest(query, among=CARS, k=1)
        assert found.to_numpy().tolist() == [["car 7", 1, "car 7", 0.0]]


def hard_points(kind, random, n):
    plain = random.normal(size=(n, 4))
    return {
        "ties": lambda: random.integers(3, size=(n, 6)).astype(float),
        "copies": lambda: plain[random.integers(20, size=n)],
        "sorted": lambda: np.sort(plain[:, :1], axis=0),
        "far clusters": lambda: plain * 1e-2 + 1e5 * random.integers(2, size=(n, 1)),
        "huge": lambda: plain * 1e40,
        "tiny": lambda: plain * 1e-40,
    }[kind]()


@pytest.mark.parametrize("kind", ["ties", "copies", "sorted", "far clusters", "huge", "tiny"])
def test_the_sieve_is_exact_and_takes_the_first_of_equals(kind):
    random = np.random.default_rng(0)
    points = hard_points(kind, random, 13_000)
    queries, points = points[::650], points[1:]
    extra = random.integers(2, size=len(points)) * float(kind == "ties")
    squares = cdist(queries, points, "sqeuclidean") + extra
    expected = np.argsort(squares, axis=1, kind="stable")[:, :7]
    found = sieve(points, extra, queries, 7)
    np.testing.assert_array_equal(found.positions, expected)
    np.testing.assert_allclose(found.squares, np.take_along_axis(squares, expected, 1), rtol=1e-11)


def test_rounding_error_does_not_decide_a_tie():
    table = pd.DataFrame({"a": [7.0, 3, 7, 3, 9, 0, 1], "b": np.arange(7.0)})
    model = Model(CCoAT()).fit(table, list("xyxyxyx"))
    for rows in (table, table.iloc[[1, 0, 3, 2, 4]]):
        assert model.nearest({"a": 5}, rows, k=4)["case"].tolist() == rows.index[:4].tolist()


def test_queries_in_several_batches_keep_their_order(model, monkeypatch):
    queries = CARS.iloc[[5, 3, 5, 9, 1, 3, 8]]
    expected = model.nearest(queries, CARS)
    monkeypatch.setattr(index_module, "QUERIES", 2)
    pd.testing.assert_frame_equal(model.nearest(queries, CARS), expected)
    assert expected["query"].tolist() == queries.index.repeat(5).tolist()


def test_every_form_of_a_query_gives_the_same_matches(model):
    row = CARS[FEATURES].iloc[3]
    expected = model.nearest(row.to_frame().T, CARS)["case"].tolist()
    forms = [
        row,
        [row],
        row.to_dict(),
        (row.to_dict(),),
        row.tolist(),
        row.to_numpy(),
        [row.tolist()],
    ]
    for query in [*forms, CARS.iloc[[3], ::-1], pl.from_pandas(CARS.iloc[[3]])]:
        assert model.nearest(query, CARS)["case"].tolist() == expected
    for cases in (pl.from_pandas(CARS), CARS[FEATURES].to_numpy()):
        assert CARS.index[model.nearest(row, cases)["case"]].tolist() == expected


def test_a_model_of_an_array_takes_gaps_by_position():
    X = np.random.default_rng(0).normal(size=(30, 3))
    model = Model(CCoAT(), scaling="none").fit(X, np.arange(30) % 2)
    expected = np.argsort(abs(X[:, 1] - 0.5))[:5].tolist()
    for query in ([np.nan, 0.5, np.nan], {"x1": 0.5}, pd.DataFrame([[None, 0.5, None]])):
        assert model.nearest(query, X)["case"].tolist() == expected


@pytest.mark.parametrize("gap", [{"age": "?"}, {"body": " "}, {"sold": pd.NaT}, {"state": None}])
def test_every_kind_of_empty_cell_has_no_effect(model, gap):
    expected = model.nearest({"miles": 5000}, CARS)
    pd.testing.assert_frame_equal(model.nearest({"miles": 5000, **gap}, CARS), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_a_gap_in_a_case_is_no_perfect_match(kind):
    model = model_with(kind)
    typical = model.preprocessor_.fills
    cases = pd.DataFrame([typical | {"miles": None}, typical | {"body": None}, typical])
    for query in (typical, {name: typical[name] for name in ("miles", "body")}):
        found = model.nearest(query, cases)
        assert found["case"][0] == 2
        assert (found["distance"] > 0).tolist() == [False, True, True]
        pairs = model.pair_distance(query, cases.loc[found["case"]])
        np.testing.assert_allclose(found["distance"], pairs)
    assert not model.nearest({"age": typical["age"]}, cases)["distance"].any()


def test_a_gap_adds_a_quarter_of_the_range():
    model = Model(CCoAT(), scaling="none").fit(pd.DataFrame({"a": [0.0, 5, 12]}), list("xyx"))
    found = model.nearest({"a": 9}, pd.DataFrame({"a": [np.nan]}))
    assert found["distance"][0] == pytest.approx(np.hypot(9 - 5, 12 / 4))


@pytest.mark.parametrize("kind", ["linear", "network", "foreign"])
def test_required_columns_filter_before_the_nearest_are_taken(kind):
    model, queries = model_with(kind), CARS[["miles", "body", "price"]].iloc[:4]
    found = model.nearest(queries, CARS, k=3, must_match=["body", "price"])
    for label, query in queries.iterrows():
        same = CARS[(CARS["body"] == query["body"]) & (CARS["price"] == query["price"])]
        expected = plain_distances(model, query[["miles", "body"]], same).nsmallest(3)
        assert found.loc[found["query"] == label, "case"].tolist() == expected.index.tolist()


@pytest.mark.parametrize(
    ("column", "value"),
    [("plate", "P3"), ("sold", str(CARS["sold"].iloc[3].date())), ("miles", CARS["miles"].iloc[3])],
)
def test_too_few_matches_are_all_given_with_a_warning(model, column, value):
    with pytest.warns(SimlabWarning, match=f"Only . cases? ha(s|ve) the same '{column}'"):
        found = model.nearest({"age": 3, column: value}, CARS, must_match=column)
    assert set(found["case"]) == set(CARS.index[CARS[column] == CARS[column].iloc[3]])


def test_neither_a_gap_nor_another_unknown_value_satisfies_a_requirement(model):
    common = model.preprocessor_.fills["body"]
    cases = CARS.head(4).assign(body=[None, common, "bus", "tram"])
    assert model.nearest({"body": common}, cases, 1, "body")["case"].tolist() == ["car 1"]
    with pytest.warns(SimlabWarning, match="'tram', which training never saw"):
        assert model.nearest({"body": "tram"}, cases, 1, "body")["case"].tolist() == ["car 3"]
    found = model.index(cases).search({"body": "Van", "age": 1}, must_match="body")
    assert found.frame.empty
    assert list(found.table())[:4] == ["query", "rank", "case", "distance"]
    assert found.warnings[0].endswith("Did you mean 'van'?")
    assert found.warnings[1] == "No case has the same 'body' as the query."


def test_a_query_that_cannot_be_answered_costs_the_others_nothing(model):
    queries = [{"age": 1, "body": "van"}, {"age": 2}, {}]
    found = model.index(CARS).search(queries, must_match=["body"])
    assert set(found.frame["query"]) == {0}
    assert [sentence.rpartition(": ")[2] for sentence in found.warnings] == ["row 3.", "row 2."]


def test_a_grade_that_the_order_lacks_counts_as_empty(model):
    with pytest.warns(SimlabWarning, match="'mint', which is not among its ordered values"):
        found = model.nearest({"age": 3, "state": "mint"}, CARS)
    pd.testing.assert_frame_equal(found, model.nearest({"age": 3}, CARS))


def test_columns_that_the_search_cannot_use_are_pointed_out(model):
    with pytest.warns(SimlabWarning, match="not measured in 'price'"):
        model.nearest({"age": 3, "price": "dear"}, CARS)
    with pytest.warns(SimlabWarning, match="does not know 'remark'"):
        model.nearest(pd.DataFrame({"age": [3], "remark": ["urgent"]}), CARS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"queries": {"Miles": 1}}, "no column 'Miles'. Did you mean 'miles'"),
        ({"queries": pd.DataFrame({"mles": [1], "age": [2]})}, "Did you mean 'miles'"),
        ({"queries": {"colour": "red"}}, "The columns are 'miles'"),
        ({"queries": {}}, "gives no value in any column"),
        ({"queries": {"age": None}}, "gives no value in any column"),
        ({"queries": "car 3"}, "not 'car 3'"),
        ({"among": (CARS, CARS["price"])}, "the rows alone"),
        ({"queries": []}, "no queries"),
        ({"queries": CARS.head(0)}, "no queries"),
        ({"queries": {"age": "old"}}, "'age' must hold finite numbers"),
        ({"queries": [1.0, 2.0]}, "2 columns, but 5 are expected"),
        ({"must_match": ["bodi"]}, "Did you mean 'body'"),
        ({"must_match": ["body"]}, "must give a value for 'body'"),
        ({"queries": {"age": 1, "body": ""}, "must_match": "body"}, "no value for 'body'"),
        ({"among": None}, "Give the cases to search"),
        ({"among": CARS.head(0)}, "no cases"),
        ({"among": CARS.rename(columns={"age": "Age"})}, "lack 'age'.*Did you mean 'Age'"),
        ({"k": 0}, "k must be a whole number"),
    ],
)
def test_bad_input_is_named(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.nearest(**{"queries": {"age": 1}, "among": CARS} | arguments)


def test_a_model_with_no_outcome_searches_by_its_weights():
    weights = dict.fromkeys(FEATURES, 0) | {"age": 1}
    model = Model(TripletMetric(), fixed_weights=weights).fit(CARS[FEATURES])
    found = model.index(CARS).search(QUERIES[0])
    assert found.frame["case"].tolist() == (CARS["age"] - 4).abs().nsmallest(5).index.tolist()
    assert found.why(0).loc["age", "share"] == pytest.approx(1)
    with pytest.warns(SimlabWarning, match="no difference between the training rows in 'body'"):
        model.nearest([{"body": "van"}, {"age": 2, "miles": 9000}], CARS)


def test_a_model_needs_a_fit_and_a_metric():
    with pytest.raises(NotFittedError):
        Model().nearest({"age": 1}, CARS)
    model = Model(LogisticRegression()).fit(CARS[FEATURES], CARS["price"])
    with pytest.raises(ValueError, match="without a distance between cases"):
        model.nearest({"age": 1}, CARS)


def test_a_query_can_pass_over_its_own_row_but_not_its_twin(model):
    cases = CARS.iloc[[0, 1, 2, 0]].set_axis(["a", "a", "b", "twin"])
    found = model.index(cases).search(cases.iloc[[0, 1]], k=9, include_self=False)
    assert [set(each) for each in found.positions.reshape(2, 3)] == [{1, 2, 3}, {0, 2, 3}]
    assert found.frame.loc[0].tolist() == ["a", 1, "twin", 0.0]
    stranger = CARS.iloc[[5]].set_axis(["a"])
    assert len(model.nearest(stranger, cases, k=9, include_self=False)) == 4
    assert model.index(cases).search(cases.iloc[[3]], 1, exclude=[0]).positions.tolist() == [3]
    with pytest.raises(ValueError, match="exclude must give"):
        model.index(cases).search(cases.iloc[[3]], exclude=[4])


def test_a_query_with_no_label_is_known_by_its_values(model):
    expected = model.nearest(CARS.iloc[[3]], CARS, k=6)["case"].tolist()[1:]
    for query in (CARS[FEATURES].to_numpy()[3], CARS.iloc[3].to_dict()):
        assert model.nearest(query, CARS, include_self=False)["case"].tolist() == expected
    part = {"miles": CARS["miles"].iloc[0]}
    assert model.nearest(part, CARS, include_self=False)["case"][0] == "car 0"
    twins = CARS[FEATURES].to_numpy()[[0, 0]]
    assert model.nearest(twins, twins, include_self=False)["case"].tolist() == [1, 0]


def test_a_query_is_known_among_cases_that_are_labelled_in_another_way(model):
    rows = CARS[FEATURES].iloc[[0, 1, 2, 3, 0]].reset_index(drop=True)
    for among in (Table(rows), rows.to_numpy(), rows.set_axis(list("abcde"))):
        found = model.index(among).search(rows.iloc[[4, 2]], k=9, include_self=False)
        assert [set(each) for each in found.positions.reshape(2, 4)] == [{0, 1, 2, 3}, {0, 1, 3, 4}]
    unnamed = pd.Series(rows.iloc[2].to_dict())
    assert 2 not in model.nearest(unnamed, rows, include_self=False)["case"].tolist()


def test_must_match_refuses_values_and_a_table_is_no_query(model):
    with pytest.raises(ValueError, match="Give their values in the query"):
        model.nearest(CARS.iloc[[0]], CARS, must_match={"age": 3})
    with pytest.raises(ValueError, match=r"got Table\..*table\.features"):
        model.nearest(Table(CARS), CARS)


def test_a_tie_for_the_last_place_is_noted(model):
    index = model.index(CARS.iloc[[0, 1, 1, 1, 2]])
    found = [index.search(CARS.iloc[[1]], k) for k in (2, 3, 5)]
    assert [each.is_tied for each in found] == [True, False, False]
    assert "as near as the last match" in found[0].notes[0]
    assert not index.search(CARS.iloc[[1]], 2, exclude=[1]).is_tied


def test_cases_are_embedded_once_over_many_calls():
    sizes = []
    counting = FunctionTransformer(lambda X: sizes.append(len(X)) or X, check_inverse=False)
    model = Model(counting).fit(CARS[FEATURES], CARS["price"])
    sizes.clear()
    for start in range(3):
        model.nearest(CARS.iloc[start : start + 4], CARS.copy())
    assert len(CARS) < sum(sizes) < 1.5 * len(CARS)


def test_no_result_is_stale_after_the_table_or_the_model_changes():
    X, y = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 2
    model, query = Model(NCA(max_iter=2)).fit(X, y), np.array([[0.3, 0.2]])

    def check():
        expected = cdist(model.transform(query), model.transform(X)).min()
        assert model.nearest(query, X, k=1)["distance"][0] == pytest.approx(expected)

    before = model.index(X)
    X[4] = 0.29, 0.2
    check()
    assert before.rows.iloc[4, 0] != 0.29
    model.fit(X * [1, 5], y)
    check()
    model.learner_.components_ = np.array([[9.0, 0.0]])
    check()
    frame = pd.DataFrame(X, columns=["x0", "x1"])
    assert model.nearest(query, frame.set_axis(frame.index + 100), k=1)["case"][0] >= 100


def test_the_remembered_index_neither_travels_with_the_model_nor_keeps_it_alive():
    model = Model(CCoAT()).fit(CARS[FEATURES], CARS["price"])
    index = weakref.ref(model.index(CARS.assign(plate="a private note")))
    assert b"a private note" not in pickle.dumps(model)
    del model
    gc.collect()
    assert index() is None
