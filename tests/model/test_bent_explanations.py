"""Explanations of soft nearest neighbours, and of the energy under a spline or a network."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from simlab import KNN, AutoMetric, Model, SoftNN, XCoSiL, explain
from simlab.embeddings import Linear
from simlab.model.explanation import EnergyExplanation, VoteExplanation
from simlab.model.explanation.base import percent
from simlab.model.predictions import chance_sentence, prediction_table
from simlab.objectives.neighbour_vote import NEAR

pytestmark = pytest.mark.slow


@pytest.fixture
def named(mixed):
    return tuple(part.rename(index="fruit {}".format) for part in mixed)


def plain_weights(model, X, y, case):
    """Each labelled row's weight, from the formula."""
    labels = y.dropna()
    distances = cdist(model.transform(case), model.transform(X.loc[labels.index]))[0]
    weights = np.exp(-distances) / (distances + NEAR)
    return labels.to_frame("class").assign(distance=distances, weight=weights / weights.sum())


@pytest.mark.parametrize("embedding", ["linear", "spline", "network"])
def test_the_voters_add_up_to_each_vote(named, embedding):
    X, y = named
    fitted = Model(SoftNN(embedding=embedding, epochs=2, random_state=0)).fit(X[1:], y[1:])
    model, expected = Model.load(fitted.to_bytes()), plain_weights(fitted, X[1:], y[1:], X[:1])
    why = explain(model, X.iloc[0])
    assert why.winner == why.votes.index[0] == model.predict(X[:1])[0]
    assert_allclose(why.votes["vote"][model.classes_], model.predict_proba(X[:1])[0], atol=1e-6)
    for label, own in expected.groupby("class"):
        voters, heaviest = why.voters(label, top=3), own["weight"].nlargest(3)
        assert voters["case"].tolist() == [*heaviest.index, "all other cases"]
        assert_allclose(voters["weight"][:3], heaviest, rtol=1e-6)
        assert voters["weight"].sum() == pytest.approx(why.votes.loc[label, "vote"])
        assert voters["cases"].sum() == len(own)
        assert len(why.voters(label, top=100)) == len(own)
    assert f"give '{why.winner}' {percent(why.votes['vote'].iloc[0])} of their vote" in str(why)
    assert "itself" not in str(why)
    assert why.by_column == ("What counts most" in str(why)) == (embedding != "network")


@pytest.mark.parametrize("embedding", ["linear", "spline"])
def test_the_columns_add_up_to_the_voters_mean_distance(named, embedding):
    X, y = named
    model = Model(SoftNN(embedding=embedding, epochs=2, random_state=0)).fit(X, y)
    why = explain(model, X.iloc[0])  # a training row, at a distance of 0 from itself
    for label, own in plain_weights(model, X, y, X[:1]).groupby("class"):
        mean = np.average(own["distance"], weights=own["weight"])
        assert why.columns(label)["contribution"].sum() == pytest.approx(mean, rel=1e-4)
    first, second = why.votes["mean distance"].iloc[:2]
    assert why.gap["contribution"].sum() == pytest.approx(second - first)
    assert why.voters(y.iloc[0])["case"][0] == "fruit 0"
    assert "This case is itself a training row" in str(why)


def test_a_class_too_far_off_to_have_any_weight_still_has_a_distance(named):
    X, y = named
    fitted = Model(SoftNN(embedding="linear", epochs=0)).fit(X[1:], y[1:])
    why = explain(fitted.with_embedding(Linear(1e5 * fitted.matrix())), X.iloc[0])
    label = why.ranking[-1]
    nearest = why.voters(label)["distance"][0]
    assert why.votes.loc[label, ["vote", "mean distance"]].tolist() == [0, nearest]
    assert why.columns(label)["contribution"].sum() == pytest.approx(nearest)


def test_a_predictions_file_has_the_weights_and_the_rest_of_each_vote(named):
    X, y = named
    learner = SoftNN(epochs=2, random_state=0)
    model = Model(learner).fit(X[12:], y[12:], X_val=X[6:12], y_val=y[6:12])
    results, _ = prediction_table(model, X[:6])
    assert results["predicted"].tolist() == model.predict(X[:6]).tolist()
    assert "calibrated on validation rows" in chance_sentence(model, results)
    for row, line in results.iterrows():
        expected = plain_weights(model, X[12:], y[12:], X.iloc[[row]])
        votes = {label: line[f"rest of vote: {label}"] for label in model.classes_}
        for rank, (name, weight) in enumerate(expected["weight"].nlargest(3).items(), 1):
            assert line[f"nearest {rank}"] == name
            assert line[f"nearest {rank} weight"] == pytest.approx(weight, rel=1e-6)
            votes[line[f"nearest {rank} class"]] += line[f"nearest {rank} weight"]
        assert votes == pytest.approx({label: line[f"vote: {label}"] for label in votes})
        assert votes == pytest.approx(expected.groupby("class")["weight"].sum().to_dict(), rel=1e-6)


@pytest.mark.parametrize("embedding", ["spline", "network"])
def test_a_bent_energy_splits_by_pair(named, embedding):
    X, y = named
    model = Model(XCoSiL("medoids", embedding=embedding, epochs=2, random_state=0)).fit(X, y)
    case, labels = X.iloc[[4]], model.case_base.targets
    squares = cdist(model.transform(case), model.transform(X.loc[model.reference_names_]))[0] ** 2
    why = explain(model, case)
    for label, energy in zip(model.classes_, model.energy(case)[0], strict=True):
        pairs = list(itertools.product(squares[labels == label], squares[labels != label]))
        parts = sorted((own - other) / len(pairs) for own, other in pairs if own > other)[::-1]
        assert why.pairs(label, top=99)["energy"].tolist() == pytest.approx(parts)
        assert why.pairs(label, top=2)["energy"].sum() == pytest.approx(energy)
        if embedding == "spline":
            assert why.columns(label)["contribution"].sum() == pytest.approx(energy)
    assert why.by_column == ("What counts most" in str(why)) == (embedding == "spline")


@pytest.mark.parametrize("learner", [SoftNN, XCoSiL])
def test_a_network_makes_no_claim_by_column(named, learner):
    model = Model(learner(embedding="network", epochs=1, random_state=0)).fit(*named)
    why = explain(model, named[0].iloc[0])
    assert why.contributions is None
    for ask in (lambda: why.columns("pear"), lambda: why.gap):
        with pytest.raises(ValueError, match="cannot be split exactly by column"):
            ask()


def test_a_classifier_after_softnn_does_not_show_its_vote(named):
    model = Model(SoftNN(epochs=1, random_state=0), KNN()).fit(*named)
    assert not isinstance(explain(model, named[0].iloc[0]), VoteExplanation)
    assert "nearest 1 weight" not in prediction_table(model, named[0][:2])[0]


def test_autometric_is_explained_as_the_learner_that_it_chose(named):
    X, y = named
    fitted = Model(AutoMetric(random_state=0)).fit(X[1:], y[1:])
    model = Model.load(fitted.to_bytes())
    why, (results, _) = explain(model, X.iloc[0]), prediction_table(model, X[:1])
    votes = isinstance(model.learner_.best_, SoftNN)
    assert isinstance(why, VoteExplanation if votes else EnergyExplanation)
    assert why.winner == why.ranking[0] == results["predicted"][0]
    assert {*why.nearest_after["case"], results["nearest 1"][0]} <= set(X.index[1:])
    assert ("nearest 1 weight" in results) == votes


def test_a_share_is_all_or_none_only_if_it_is():
    shares = [0, 1e-9, 0.5, 0.9999, 1, 1 + 1e-12]
    words = ["0%", "under 1%", "50%", "over 99%", "100%", "100%"]
    assert [percent(share) for share in shares] == words
