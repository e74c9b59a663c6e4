"""Each column is typed by what it holds, however that is stored."""

import datetime
import io
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.util import hash_pandas_object

import simlab
from simlab import Model, SimlabWarning, Study, Table, XCoSiL
from simlab.datasets.encoders import keep_categories, settle_types
from simlab.datasets.preprocessing import Preprocessor
from simlab.reports.exports import exports_of

SIZES = ["small", "medium", "large", "huge"]


def fit(cells, scaling="none"):
    return Preprocessor.fit(pd.DataFrame({"a": cells}), scaling)


def encode(fitted, cells):
    return fitted.encode(pd.DataFrame({"a": cells})).tolist()


@pytest.fixture(scope="module")
def visits():
    """A column of every type, and classes that the size and the date each tell."""
    rng, codes = np.random.default_rng(0), np.arange(45) % 3
    days = pd.to_timedelta(200 * codes + rng.integers(0, 60, 45), "D")
    X = pd.DataFrame(
        {
            "size": pd.Categorical.from_codes(codes, SIZES, ordered=True),
            "day": pd.Timestamp("2020-01-01") + days,
            "weight": rng.normal(70, 9, 45).round(1).astype(str),
            "ward": pd.Categorical(rng.integers(1, 4, 45)),
            "insured": rng.random(45) < 0.5,
            "remark": pd.Series([None] * 45, dtype="str"),
        }
    )
    return X, pd.Series(np.array(["ash", "elm", "oak"])[codes])


CODES = [
    pd.Categorical([1, 2, None]),
    pd.Categorical([1.0, 2.0, None]),
    pd.Series(["1", "2", None]),
    pd.Series(["1.0", "2.0", None]),
    pd.Series([1, "2", None], dtype=object),
]


@pytest.mark.parametrize("trained", CODES)
def test_one_and_its_spellings_are_one_category(trained):
    fitted = fit(trained)
    for given in [*CODES, [1, 2, np.nan], pd.array([1, 2, None], "Int8")]:
        assert encode(fitted, given) == [[1, 0], [0, 1], [1, 0]]
        assert not fitted.warnings_for({"a": given})


def test_spellings_are_merged_unless_declared_or_different():
    assert fit(pd.Series([1, 1.0, "1", "x"], dtype=object)).names == ["a=1", "a=x"]
    assert fit(["1.1", "1.10", "x"]).names == ["a=1.1", "a=1.10", "a=x"]
    assert encode(fit(pd.Categorical(["1", "1.0"])), ["1.0", "1"]) == [[0, 1], [1, 0]]
    assert encode(fit(["01", "02"]), [2, 1]) == [[0, 1], [1, 0]]


@pytest.mark.parametrize("trained", [[True, False], ["TRUE", "FALSE"], ["True", "False"]])
def test_booleans_match_however_they_are_spelled(trained):
    fitted = fit(trained)
    for given in ([True, False], ["True", "False"], ["TRUE", "false"]):
        assert encode(fitted, given) == encode(fitted, trained)
    with pytest.raises(ValueError, match="must hold finite numbers"):
        encode(fit([20, 30]), ["True"])


@pytest.mark.parametrize("numbers", [np.arange(20, 40), np.array([0.5, -1e-3, 2])])
def test_numbers_held_as_text_are_numbers(numbers):
    for cells in (numbers.astype(str), [Decimal(str(number)) for number in numbers]):
        assert_allclose(encode(fit(cells), cells), numbers[:, None])
    assert fit([*numbers.astype(str), "NA", "", None]).fills == {"a": np.median(numbers)}


def test_codes_stay_categories():
    assert len(fit([f"{code:05}" for code in range(20)]).names) == 20
    assert len(fit(pd.Categorical(range(20))).names) == 20


DAYS = pd.Series(pd.to_datetime(["1970-01-02", "1970-02-01", None, "1970-01-11"]))


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.dt.date,
        DAYS.astype("str"),
        DAYS.astype(object),
        DAYS.dt.to_period("D"),
        DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        DAYS.astype("date32[pyarrow]"),
    ],
)
def test_dates_are_days(dates):
    fitted = fit(dates)
    assert encode(fitted, dates) == encode(fitted, DAYS) == [[1], [31], [10], [10]]
    assert fitted.describe(fitted.encoded({"a": dates}))["a"][1] == "1970-02-01"
    assert encode(fitted, [datetime.datetime(1970, 1, 3, 12)]) == [[2.5]]
    with pytest.raises(ValueError, match="must hold dates such as"):
        encode(fitted, ["03/04/1970"])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([f"{day}/04/2024" for day in range(1, 21)], "year first"),
        ([*map(str, range(20)), "12 kg"], "mostly numbers, but also '12 kg'"),
        ([*(f"2024-01-{day}" for day in range(10, 30)), "soon"], "mostly dates, but also 'soon'"),
        ([f"felt dizzy {n} times" for n in range(20)], "free text"),
        ([f"town {n % 200}" for n in range(600)], "free text or an id"),
    ],
)
def test_text_that_is_not_categories_gets_a_warning(cells, cause):
    X = pd.DataFrame({"a": cells, "b": np.arange(len(cells)) % 2})
    with pytest.warns(SimlabWarning, match=f"'a' .*{cause}"):
        model = Model(simlab.KNN()).fit(X, X["b"])
    assert cause in Model.load(model.to_bytes()).notices_[0]


def test_many_repeated_categories_get_no_warning():
    assert not fit([f"state {n % 60}" for n in range(600)]).notices


def test_an_ordered_category_is_its_rank():
    fitted = fit(pd.Categorical(["large", "small", "large", None], SIZES, ordered=True))
    assert encode(fitted, ["huge", "medium", None, "tiny"]) == [[3], [1], [2], [2]]
    assert "'tiny', which is not among its ordered values" in fitted.warnings_for({"a": "tiny"})[0]
    points = pd.DataFrame({"a (rank)": [1, 2.3]})
    assert fitted.describe(points)["a"].tolist() == ["medium", "about large"]
    assert encode(fit(pd.Categorical([5, 1], [5, 2, 1], ordered=True)), [1, "2"]) == [[2], [1]]


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series(["bruised", *[None] * 29], dtype="str"),
        pd.Series(["bruised", *[None] * 29], dtype=object),
        pd.Series(["none given", *(str(n + 0.5) for n in range(29))]),
        pd.Series(["soon", *(f"2024-01-{day:02}" for day in range(1, 30))]),
        pd.Series(["many", *range(29)], dtype=object),
        pd.Series([str(n) for n in range(30)]),
    ],
)
def test_every_fold_has_the_whole_columns_type(cells):
    X = settle_types(pd.DataFrame({"a": cells, "b": 1.0}))
    whole = type(Preprocessor.fit(X).encoders["a"])
    for rows in (X[1:], X[1:4]):
        fitted = Preprocessor.fit(rows)
        assert type(fitted.encoders["a"]) is whole
        assert np.isfinite(fitted.transform(X)).all()
        assert not any(str(cells[0]) == name.removeprefix("a=") for name in fitted.names)


def test_a_quartile_range_of_rounding_error_is_no_scale():
    for noise in ([0.3, 0.1 + 0.2], [0, 0.1 + 0.2 - 0.3], [0.3, float(np.float32(0.3))]):
        values = [1, 2, 3, *noise * 20]
        assert_allclose(fit(values, "robust").scale, np.std(values))


def test_a_saved_model_keeps_its_encoders(visits):
    X, y = visits
    model = Model(XCoSiL(epochs=2, random_state=0)).fit(X, y)
    loaded = Model.load(model.to_bytes())
    assert loaded.preprocessor_.encoders == model.preprocessor_.encoders
    as_read = pd.read_csv(io.StringIO(X.to_csv(index=False)), dtype="str")
    assert_array_equal(loaded.energy(as_read), model.energy(X))
    values = simlab.explain(loaded, X[:1].assign(size=None)).values
    assert values["size"] == "missing, taken as medium"
    assert values["day"] == str(X["day"][0].date())


@pytest.mark.slow
def test_a_study_works_with_every_type(visits):
    study = Study(Table(*visits))
    study.generate("kmeans", per_class=1)
    point = study.add_case({"size": "huge", "day": "2021-06-01", "ward": 2.0}, "oak")
    features = study.inputs.data.preprocessor
    typed = features.typeable(study.references.points.loc[[point]])
    assert (typed["size"], typed["day"], typed["ward"]) == ("huge", "2021-06-01", "2")
    assert len(study.find("medium")) == len(study.find(classes=["elm"]))
    study.pick(study.split.train[:2])
    run = study.train(epochs=2).wait()
    files = {name: export.make(run, 0) for name, export in exports_of(run).items()}
    assert b"size (rank)" in files["M"]

    notebook = {}
    for cell in json.loads(files["notebook"])["cells"]:
        if cell["cell_type"] == "code":
            exec(cell["source"], notebook)
    assert_allclose(notebook["model"].matrix(), run.models[0].matrix())

    opened = Study.load(study.to_bytes())
    assert opened.inputs.data.preprocessor.encoders == features.encoders
    opened.import_references(io.BytesIO(files["references"]))
    assert opened.references.rows == study.references.rows
    assert_allclose(opened.references.points, study.references.points, atol=1e-12)


def test_an_earlier_studys_text_stays_categories():
    X = pd.DataFrame(
        {
            "size": pd.Categorical(["large", "small"], SIZES, ordered=True),
            "weight": ["1.5", "2.0"],
            "code": ["1", "1.0"],
            "day": [datetime.date(2024, 1, 1), None],
            "remark": pd.Series([None, None], dtype="str"),
        }
    )
    assert Preprocessor.fit(settle_types(keep_categories(X))).names == [
        *("size=large", "size=small", "weight=1.5", "weight=2.0", "code=1", "code=1.0"),
        "day=2024-01-01",
    ]
    assert hash_pandas_object(keep_categories(X)).equals(hash_pandas_object(X))
