"""Estimates with their intervals and cases, decision rules, and the flag, as a user gets them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.svm import SVR
from typer.testing import CliRunner

from simlab import (
    KNN,
    CCoAT,
    CCoATRegressor,
    KNNRegressor,
    LinearSVM,
    Logistic,
    Model,
    Ridge,
    SoftNN,
    SoftNNRegressor,
    XCoSiL,
    XCoSiLRegressor,
    explain,
)
from simlab.cli import app
from simlab.model import HeldOutScore
from simlab.model.number_answers import estimate_case
from simlab.model.predictions import chance_sentence, prediction_table, table_notes
from simlab.objectives.neighbour_vote import NEAR

pytestmark = pytest.mark.slow

NEW, VALIDATION, TRAIN = slice(0, 20), slice(20, 80), slice(80, None)
FLAG = "unlike anything seen"


@pytest.fixture
def cars():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "miles": rng.integers(5, 120, 200) * 1000.0,
            "body": rng.choice(["estate", "saloon", "coupé"], 200),
            "noise": rng.normal(size=200).round(2),
        }
    ).rename(index="car {}".format)
    price = 24_000 - X["miles"] / 8 + 3000 * (X["body"] == "coupé") + rng.normal(0, 700, 200)
    return X, price.round(-1)


@pytest.fixture
def screening():
    rng = np.random.default_rng(0)
    ill = np.arange(500) % 7 == 0
    X = pd.DataFrame({"marker": rng.normal(1.5 * ill), "age": rng.normal(50, 9, 500)})
    return X, pd.Series(np.where(ill, "ill", "well"))


def fitted(learner, X, y, classifier=None, validation=VALIDATION, **aims):
    model = Model(learner, classifier, random_state=0, **aims)
    train = slice(validation.stop, None)
    model.fit(X[train], y[train], X_val=X[validation], y_val=y[validation])
    return model


def distances_from(model, case, rows):
    return pd.Series(cdist(model.transform(case), model.transform(rows))[0], rows.index)


def test_the_named_cases_hold_their_true_share_of_a_weighted_mean(cars):
    X, y = cars
    model = Model.load(fitted(SoftNNRegressor(epochs=2), X, y).to_bytes())
    results, _ = prediction_table(model, X[NEW], level=0.8)
    assert_allclose(results[["interval low", "interval high"]], model.predict_interval(X[NEW], 0.8))
    assert set(results["interval level"]) == {0.8}
    for row, line in results.head(3).iterrows():
        distances = distances_from(model, X.iloc[[row]], X[TRAIN])
        weights = np.exp(-distances) / (distances + NEAR)
        weights /= weights.sum()
        assert line["predicted"] == pytest.approx(weights @ y[TRAIN])
        heaviest = weights.nlargest(5)
        for rank, (name, weight) in enumerate(heaviest.items(), 1):
            cells = line[
                [f"nearest {rank}{end}" for end in ("", " outcome", " distance", " weight")]
            ]
            assert cells.tolist() == pytest.approx([name, y[name], distances[name], weight])
        assert line["weight of the nearest"] == pytest.approx(heaviest.sum())
        why = explain(model, X.iloc[row], level=0.8)
        assert why.cases["case"].tolist() == heaviest.index.tolist()
        assert why.cases["miles"].tolist() == pytest.approx(X["miles"][heaviest.index].tolist())
        assert why.interval == pytest.approx(tuple(line[["interval low", "interval high"]]))
        said = re.match(r"About (\d+) \(80% interval: (\d+) to (\d+)\)", str(why).replace(",", ""))
        assert_allclose(np.array(said.groups(), float), [why.winner, *why.interval], atol=50)
        assert f"{heaviest.sum():.0%} comes from these 5 cases: {heaviest.index[0]} (" in str(why)
        near = np.average(distances[heaviest.index], weights=heaviest)
        assert why.columns()["contribution"].sum() == pytest.approx(near)
        assert why.gap["contribution"].sum() == pytest.approx(distances.mean() - near)
    assert "looks better here" not in str(why)
    assert "looks better here" in str(explain(model, X.iloc[-1]))


@pytest.mark.parametrize("k", [3, 10])
def test_the_cases_of_k_nn_are_those_that_it_averages_even_among_ties(cars, k):
    X, y = cars[0][["body"]], cars[1]
    model = fitted(KNNRegressor(k), X, y)
    why = explain(model, X.iloc[0], k=20)
    assert why.cases["weight"].tolist() == [1 / k] * k
    assert why.cases["outcome"].mean() == pytest.approx(why.winner)
    assert f"from these {k} cases" in str(why)
    shown = prediction_table(model, X[NEW])[0]["weight of the nearest"]
    assert shown.tolist() == pytest.approx([min(5 / k, 1)] * 20)


@pytest.mark.parametrize("reference", ["medoids", "kmeans"])
def test_an_energy_names_real_cases_and_gives_them_no_weight(cars, reference):
    X, y = cars
    model = fitted(XCoSiLRegressor(reference, epochs=2), X, y)
    why, (results, _) = explain(model, X.iloc[0]), prediction_table(model, X[NEW])
    assert results.filter(like="weight").empty
    searched = X[TRAIN] if reference == "kmeans" else X.loc[model.reference_names_]
    nearest = distances_from(model, X[:1], searched).nsmallest(5)
    assert why.cases["case"].tolist() == nearest.index.tolist()
    assert why.energies["weight"] @ why.energies["outcome"] == pytest.approx(why.winner)
    assert_allclose(why.energies["energy"], model.energy(X[:1])[0])
    assert f"the {model.case_base.size} reference cases" in str(why)
    assert ("5 nearest reference cases are" in str(why)) == (reference == "medoids")
    points = why.references["case"].str.startswith("generated, like car")
    assert points.all() == ("Generated points" in str(why)) == (reference == "kmeans")
    assert "looks better here" not in str(why)
    itself = explain(model, X.loc[nearest.index[0]])
    assert ("looks better here" in str(itself)) == (reference == "medoids")


def test_the_paper_s_rule_puts_all_the_weight_on_the_lowest_energy(cars):
    why = explain(fitted(CCoATRegressor(temperature=0), *cars), cars[0].iloc[0])
    best = why.energies.loc[why.energies["energy"].idxmin()]
    assert (best["outcome"], best["weight"]) == (why.winner, 1)


def test_no_cases_are_claimed_where_none_decide(cars):
    X, y = cars
    ridge = fitted(Ridge(), X, y)
    assert prediction_table(ridge, X[NEW])[0].filter(like="nearest").empty
    assert "no cases stand behind" in table_notes(ridge)[0]
    with pytest.raises(ValueError, match="without a distance"):
        explain(ridge, X.iloc[0])
    why = explain(fitted(PCA(2), X, y, SVR()), X.iloc[0])
    assert "weight" not in why.cases
    assert "only the most similar" in str(why)
    with pytest.raises(ValueError, match="cannot be split exactly"):
        why.columns()


def test_the_cases_behind_an_estimate_show_their_gaps(cars):
    X, y = cars
    X.loc["car 150", "miles"] = np.nan
    why = explain(fitted(KNNRegressor(), X, y), X.loc["car 150"], among=(X, y))
    assert why.cases.iloc[0][["case", "distance"]].tolist() == ["car 150", 0]
    assert why.cases["miles"].isna().tolist() == [True, False, False, False, False]


def test_grades_keep_their_names(cars):
    X, price = cars
    y = pd.qcut(price, 4, labels=["poor", "fair", "good", "best"])
    model = fitted(SoftNNRegressor(epochs=2), X, y)
    results, _ = prediction_table(model, X[NEW])
    assert results["predicted"].tolist() == model.predict(X[NEW]).tolist()
    assert_allclose(results["expected rank"], model.estimate(X[NEW]))
    assert results["nearest 1 outcome"].tolist() == y[results["nearest 1"]].tolist()
    why = explain(model, X.iloc[0], among=(X, y))
    assert why.interval == tuple(model.predict_interval(X[:1])[0])
    assert str(why).startswith(f"Grade '{why.winner}' (90% interval: '{why.interval[0]}' ")
    assert "from 0 for 'poor' to 3 for 'best'" in table_notes(model)[-1]


def test_a_year_keeps_its_last_digit(cars):
    X, _ = cars
    year = (2020 - X["miles"] / 3000 + 20 * X["noise"]).round()
    model = fitted(Ridge(), X, year)
    for row in range(5):
        answer = estimate_case(model, model.preprocessor_.encoded(X.iloc[[row]]))
        assert float(answer.text(answer.predicted).replace(",", "")) == pytest.approx(
            answer.predicted, abs=0.5
        )


def test_an_interval_claims_no_more_than_its_rows_can_vouch_for(cars):
    X, y = cars
    few = fitted(Ridge(), X, y, validation=slice(20, 29))
    results, warnings = prediction_table(few, X[NEW], level=0.99)
    assert set(results["interval level"]) == {0.9}
    assert "needs 99 held-out rows" in warnings[-1]
    none = Model(KNNRegressor()).fit(X[TRAIN], y[TRAIN], calibrate=False)
    results, warnings = prediction_table(none, X[NEW])
    assert results.filter(like="interval").empty
    assert "has no intervals" in warnings[-1]
    assert "interval" not in str(explain(none, X.iloc[0]))
    with pytest.raises(ValueError, match=r"such as 0\.9; got 90"):
        prediction_table(few, X[NEW], level=90)


@pytest.mark.parametrize("aims", [{"costs": {"ill": {"well": 12}}}, {"threshold": 0.1}], ids=str)
@pytest.mark.parametrize(
    "learner",
    [XCoSiL(epochs=2), SoftNN(epochs=2), KNN(9), CCoAT(), LinearSVM()],
    ids=lambda learner: type(learner).__name__,
)
def test_tables_and_explanations_follow_the_decision_rule(screening, learner, aims):
    X, y = screening
    model, new = fitted(learner, X, y, validation=slice(60, 260), **aims), X[:60]
    results, _ = prediction_table(model, new)
    assert results["predicted"].tolist() == model.predict(new).tolist()
    overruled = (results["predicted"] == "ill") & (results["probability: ill"] < 0.5)
    assert results["decided by the rule"].tolist() == overruled.tolist()
    assert model.decision_.sentence in table_notes(model)
    row = overruled.tolist().index(True)
    chance = f"{results['probability: ill'][row]:.1%}"
    assert chance in chance_sentence(model, results[row:])
    if model.spec.has_metric:
        why = explain(model, new.iloc[row])
        assert why.winner == "ill"
        assert getattr(why, "runner_up", "well") == "well"
        assert why.sentences[0].startswith(
            f"The decision rule chose 'ill', at a probability of {chance}"
        )
        assert why.sentences[1] == model.decision_.sentence
        clear = explain(model, new.loc[results["probability: ill"].idxmin()])
        assert clear.sentences[0] == "This case is predicted to be 'well'."


def test_a_vote_under_class_weights_adds_up_and_is_not_called_a_chance(screening):
    X, y = screening
    model = fitted(SoftNN(epochs=2), X, y, class_weight="balanced")
    results, _ = prediction_table(model, X[NEW])
    assert results["predicted"].tolist() == model.predict(X[NEW]).tolist()
    distances = distances_from(model, X[:1], X[TRAIN])
    weights = np.exp(-distances) / (distances + NEAR) / y[TRAIN].map(y[TRAIN].value_counts())
    weights /= weights.sum()
    why = explain(model, X.iloc[0])
    for label, vote in weights.groupby(y).sum().items():
        assert results[f"vote: {label}"][0] == pytest.approx(vote, rel=1e-6)
        assert why.voters(label)["weight"].sum() == pytest.approx(vote, rel=1e-6)
    assert results["nearest 1 weight"][0] == pytest.approx(weights[distances.idxmin()], rel=1e-6)
    assert "The vote uses class weights" in str(why)


@pytest.mark.parametrize("learner", [Logistic(), KNN(9)], ids=lambda each: type(each).__name__)
def test_a_weighted_probability_is_not_the_chance_of_being_right(screening, learner):
    X, y = screening
    model = fitted(learner, X, y, validation=slice(20, 220), class_weight="balanced")
    results, _ = prediction_table(model, X[NEW])
    assert results["predicted"].tolist() == model.predict(X[NEW]).tolist()
    assert "not the chance of being right" in chance_sentence(model, results)
    assert "not the chance of being right" in table_notes(model)[-1]


def test_the_flag_follows_the_released_columns(screening):
    X, y = screening
    results, _ = prediction_table(fitted(XCoSiL(epochs=1), X, y), X[NEW].assign(id=1))
    nearest = [f"nearest {k}{end}" for k in (1, 2, 3) for end in ("", " class", " distance")]
    assert results.columns.tolist() == [
        *("id", "predicted", "energy: ill", "energy: well", *nearest),
        *("probability: ill", "probability: well", FLAG, "most unusual in", "marker", "age"),
    ]


def test_a_strange_case_is_flagged_with_the_columns_to_blame(cars):
    X, y = cars
    model, new = fitted(KNNRegressor(), X, y), X[:4].copy()
    new.iloc[2] = 200_000, "estate", 4.5
    results, warnings = prediction_table(model, new)
    assert results[FLAG].tolist() == [False, False, True, False]
    assert "1 of 4 rows is unlike anything seen in training" in warnings[-1]
    assert "row 3." in warnings[-1]
    why = explain(model, new.iloc[2])
    twin = X.loc[distances_from(model, new[2:3], X[TRAIN]).idxmin()]
    assert set(why.unusual.columns.index) == {"miles", "noise"}
    assert results["most unusual in"].tolist() == ["", "", why.unusual.columns.index[0], ""]
    assert f"miles (200,000, against {twin['miles']:,.0f})" in str(why)
    assert prediction_table(model, new[2:3])[1][-1] == why.unusual.sentence
    assert explain(model, new.iloc[0]).unusual is None


def test_a_strange_case_shows_an_unknown_category_as_it_was_given(cars):
    X, y = cars
    model = fitted(KNNRegressor(), X[["body", "miles"]], y)
    why = explain(model, {"body": "tractor", "miles": 150_000})
    assert why.unusual.columns["value"].to_dict() == {"body": "tractor", "miles": "150,000"}
    assert "differs most in body (tractor, against " in str(why)


def test_no_chance_is_vouched_for_in_a_strange_case(screening):
    model = fitted(XCoSiL(epochs=1), *screening)
    results, _ = prediction_table(model, pd.DataFrame({"marker": [9.0, 0.0], "age": 50}))
    assert "does not hold" in chance_sentence(model, results)
    assert "does not hold" not in chance_sentence(model, results[1:])


def test_the_command_line_gives_intervals_the_flag_and_the_held_out_score(
    cars, screening, tmp_path
):
    X, y = cars
    record = HeldOutScore("r2", 0.9, 0.8, 0.95, 50, 0.0, "It is that of run 1.")
    model, new = fitted(KNNRegressor(), X, y).with_held_out_score(record), X[:3].copy()
    new.iloc[1, 2] = 6.0
    new.to_csv(tmp_path / "new.csv", index=False)

    def predicted(saved, *flags):
        saved.save(tmp_path / "a.model")
        arguments = ["predict", str(tmp_path / "a.model"), str(tmp_path / "new.csv"), "--json"]
        result = CliRunner().invoke(app, [*arguments, *flags], catch_exceptions=False)
        return json.loads(result.stdout)

    said = predicted(model, "--level", "0.5")
    table = pd.DataFrame(said["predictions"])
    assert_allclose(table[["interval low", "interval high"]], model.predict_interval(new, 0.5))
    assert table[FLAG].tolist() == [False, True, False]
    assert "1 of 3 rows is unlike" in said["warnings"][-1]
    assert said["notes"][0] == record.sentence
    assert said["held_out_score"] == record._asdict()
    assert predicted(model)["predictions"][0]["interval level"] == 0.9
    assert "such as 0.9" in predicted(model, "--level", "90")["error"]
    assert "model of classes" in predicted(fitted(KNN(), *screening), "--level", "0.9")["error"]


def test_the_sentence_on_differences_names_the_column_that_leads_their_chart(cars):
    X, price = cars
    X = X[["miles"]]
    model = Model(KNNRegressor()).fit(X[TRAIN], price[TRAIN])
    why = explain(model, X[:1].assign(miles=50_500.0))
    assert why.columns().index[0] == why.gap.index[0] == "miles"
    assert "Where this case differs from them most: miles (50500)." in why.sentences
