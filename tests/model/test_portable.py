"""The per-column form, and its files read with nothing but the rules that they state."""

import bisect
import csv
import io
import json
import math
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.decomposition import KernelPCA

from simlab import JSL, KNN, NCA, Model, SoftNN
from simlab.embeddings import Basis, Linear, Spline
from simlab.model.portable import Fidelity, fitting

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")

SIZES = pd.CategoricalDtype(["small", "medium", "large"], ordered=True)


@pytest.fixture(scope="module")
def cars():
    rng, n = np.random.default_rng(0), 90
    frame = pd.DataFrame(
        {
            "miles": rng.gamma(2, 20_000, n).round(),
            "age": np.r_[-999, rng.uniform(1, 15, n - 1)],  # a wild value, which is capped
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "=colour": rng.choice(["red", "=1+1", "blå, hell"], n),
            "size": pd.Categorical.from_codes(rng.integers(0, 3, n), dtype=SIZES),
            "wheels": 4.0,
            "empty": pd.Series([None] * n, dtype="str"),
        }
    )
    return frame, np.where(frame["miles"] > 35_000, "worn", "fresh")


@pytest.fixture(scope="module")
def strangers(cars):
    """Rows with gaps, unknown values, and values far beyond the training rows'."""
    rows = cars[0].iloc[:12].astype({"size": object}).copy()
    rows["sold"] = rows["sold"].dt.strftime("%Y-%m-%d")
    rows.loc[1, ["miles", "sold", "=colour", "size"]] = None
    rows.loc[2, ["miles", "age", "sold", "wheels"]] = [9e7, 400.0, "1950-06-01 12:30:00", 6.0]
    rows.loc[3, ["miles", "=colour", "size"]] = [-5e4, "green", "huge"]
    rows.loc[4, "=colour"] = "mauve"
    return rows


def with_metric(cars, kind, scaling="standard"):
    model = Model(KNN(), scaling=scaling).fit(*cars)
    rng, d = np.random.default_rng(1), len(model.preprocessor_.names)
    L = rng.normal(size=(d, 3)) if "full" in kind else np.diag(rng.normal(size=d))
    if "spline" in kind:
        owners = np.array([0, 0, 1, 2, 3, 6])
        lows = np.array([-1, 0.2, -0.5, 0, 0, -1])
        basis = Basis(np.zeros(d), np.ones(d), owners, lows, lows + 0.7, np.zeros(d + 6))
        return model.with_embedding(Spline(basis, rng.normal(size=d + 6), L))
    return model if kind == "identity" else model.with_embedding(Linear(L))


def position(column, value):
    values, positions = column["values"], column["positions"]
    if column["kind"] == "ordered":
        return positions[values.index(value if value in values else column["fill"])]
    if column["kind"] == "date":
        start = datetime(1970, 1, 1)
        value, *values = (
            (datetime.fromisoformat(each) - start).total_seconds() for each in [value, *values]
        )
    i = min(max(bisect.bisect(values, value), 1), len(values) - 1)
    slope = (positions[i] - positions[i - 1]) / (values[i] - values[i - 1])
    return positions[i - 1] + slope * (value - values[i - 1])


def difference(column, a, b):
    a, b = (column["fill"] if pd.isna(value) else value for value in (a, b))
    if column["kind"] != "category":
        return position(column, a) - position(column, b)
    known = [column["values"].index(value) for value in (a, b) if value in column["values"]]
    if len(known) == 2:
        return column["distances"][known[0]][known[1]]
    return column["unknown"][known[0]] if known else 0


def plain_distances(columns, rows):
    records = rows.to_dict("records")
    return [
        math.sqrt(
            sum(c["weight"] * difference(c, a[c["column"]], b[c["column"]]) ** 2 for c in columns)
        )
        for i, a in enumerate(records)
        for b in records[i + 1 :]
    ]


def columns_in_csv(content):
    columns = {}
    for line in csv.DictReader(io.StringIO(content.decode("utf-8-sig"))):
        entry, name, kind, value, _, number = (cell.removeprefix("'") for cell in line.values())
        if entry == "note":
            continue
        if kind == "number" and value:
            value = float(value)
        blank = {"values": [], "positions": [], "distances": [[]], "unknown": []}
        column = columns.setdefault(name, {"column": name, "kind": kind, **blank})
        if entry in ("weight", "fill"):
            column[entry] = float(number) if entry == "weight" else value
        elif entry == "distance":
            column["distances"][-1].append(float(number))
        else:
            column["values"].append(value)
            column["positions" if entry == "position" else "unknown"].append(float(number))
            column["distances"].append([])
    return list(columns.values())


@pytest.mark.parametrize(
    ("kind", "scaling", "error"),
    [
        ("identity", "standard", 1e-6),
        ("identity", "none", 1e-6),
        ("diagonal", "minmax", 1e-6),
        ("diagonal spline", "standard", 2e-3),
    ],
)
def test_the_files_alone_give_a_diagonal_metrics_own_distances(
    cars, strangers, kind, scaling, error
):
    model = with_metric(cars, kind, scaling)
    form = model.per_column(cars[0])
    expected = pdist(model.embedding_(model.preprocessor_.transform(strangers)))
    for columns in (json.loads(form.to_json())["columns"], columns_in_csv(form.to_csv())):
        found = plain_distances(columns, strangers)
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=error)
    assert form.fidelity.exact
    assert not form.fidelity.poor
    assert form.fidelity.same_nearest > 0.99


@pytest.mark.parametrize("kind", ["full", "full spline", "other"])
def test_the_files_alone_give_a_fitted_forms_distances(cars, strangers, kind):
    if kind == "other":
        model = Model(KernelPCA(3, kernel="rbf", random_state=0)).fit(*cars)
    else:
        model = with_metric(cars, kind)
    form = model.per_column(cars[0])
    for columns in (json.loads(form.to_json())["columns"], columns_in_csv(form.to_csv())):
        found = plain_distances(columns, strangers)
        np.testing.assert_allclose(found, pdist(form.transform(strangers)), rtol=1e-9, atol=1e-9)
    assert not form.fidelity.exact
    assert form.fidelity.rank_correlation > 0.5
    assert form.fidelity.sentence in form.to_csv().decode()


def test_a_weight_is_the_factor_on_the_euclidean_squared_difference(cars):
    model = Model(KNN()).fit(*cars)
    stretch = np.array([2, 0, 1, 3, 3, 3, 0.5, 1])
    form = model.with_embedding(Linear(np.diag(stretch))).per_column(cars[0])
    expected = {"miles": 4, "age": 0, "sold": 1, "=colour": 9, "size": 0.25, "wheels": 1}
    assert form.weights.to_dict() == pytest.approx(expected)


def test_a_rotation_of_a_diagonal_matrix_is_still_exact(cars):
    model = with_metric(cars, "diagonal")
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8)))[0]
    turned = model.with_embedding(Linear(model.embedding_.matrix @ turn))
    assert turned.per_column(cars[0]).fidelity.exact


def test_fitted_weights_allow_for_columns_that_move_together():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=300)
    X = np.column_stack([shared, shared + 0.01 * rng.normal(size=300), rng.normal(size=300)])
    model = Model(KNN()).fit(X, shared > 0)
    # The first two columns all but cancel, which neither one's own weight shows.
    model = model.with_embedding(Linear(np.array([[3.0, 0], [-3, 0], [0, 1]])))
    form = model.per_column(X)
    assert form.weights.iloc[:2].max() < 0.01
    assert form.fidelity.rank_correlation > 0.99


def test_a_metric_of_combined_columns_is_called_poor():
    X = np.random.default_rng(0).normal(size=(200, 6))
    model = Model(KNN()).fit(X, X.sum(axis=1) > 0).with_embedding(Linear(np.ones((6, 1))))
    fidelity = model.per_column(X).fidelity
    assert fidelity.poor
    assert fidelity.same_nearest < 0.3
    assert "poorly" in fidelity.sentence


def test_the_rows_that_check_the_form_have_no_part_in_it(cars):
    model, X = with_metric(cars, "full spline"), cars[0]
    checked = np.random.default_rng(0).permutation(len(X))[: round(fitting.CHECKED_SHARE * len(X))]
    other = X.copy()
    other.loc[checked, "miles"] *= 3
    first, second = model.per_column(X), model.per_column(other)
    assert first.to_dict()["columns"] == second.to_dict()["columns"]
    assert first.fidelity.queries == len(checked)
    assert first.fidelity != second.fidelity


def test_fidelity_is_as_plainly_counted():
    rng = np.random.default_rng(0)
    full = rng.normal(size=(80, 3))
    form = full * [1, 2, 0.3]
    true, found = (
        [np.delete(line, i) for i, line in enumerate(cdist(points[:20], points))]
        for points in (full, form)
    )
    same = [set(a.argsort()[:10]) & set(b.argsort()[:10]) for a, b in zip(true, found, strict=True)]
    fidelity = Fidelity.measure(full, form, 20, exact=False)
    assert fidelity.same_nearest == pytest.approx(sum(map(len, same)) / 200)
    assert fidelity.rank_correlation == pytest.approx(spearmanr(np.ravel(true), np.ravel(found))[0])


def test_rows_that_are_all_alike_still_give_a_form(cars):
    form = with_metric(cars, "full").per_column(cars[0].iloc[[5] * 8])
    assert np.isfinite(form.transform(cars[0])).all()
    assert form.fidelity.same_nearest == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "exact"),
    [
        (SoftNN(diagonal=True, epochs=3, random_state=0), True),
        (SoftNN(embedding="network", epochs=3, random_state=0), False),
        (NCA(), False),
    ],
)
def test_trained_models_have_a_form(cars, learner, exact):
    model = Model.load(Model(learner).fit(*cars).to_bytes())
    form = model.per_column(cars[0])
    assert form.fidelity.exact == exact
    correlation = spearmanr(pdist(form.transform(cars[0])), pdist(model.transform(cars[0])))[0]
    assert correlation == pytest.approx(form.fidelity.rank_correlation, abs=0.1)


def test_saving_follows_the_name_and_mistakes_are_explained(cars, tmp_path):
    model = with_metric(cars, "identity")
    form = model.per_column(cars[0])
    form.save(tmp_path / "a.JSON")
    form.save(tmp_path / "a.csv")
    assert (tmp_path / "a.JSON").read_bytes() == form.to_json()
    assert b'"\'=1+1"' in (tmp_path / "a.csv").read_bytes()
    with pytest.raises(ValueError, match=r"\.json or \.csv"):
        form.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="needs 6 or more"):
        model.per_column(cars[0].head(5))
    with pytest.raises(ValueError, match="lack the column 'miles'"):
        model.per_column(cars[0].drop(columns="miles"))
    assert not hasattr(Model(JSL()), "per_column")
