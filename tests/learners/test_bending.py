"""The learners that train in torch: SoftNN, and XCoSiL and CCoSiL with a spline or a network."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_circles, make_classification
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from simlab import CCoSiL, Model, SoftNN, XCoSiL, cross_validate
from simlab.datasets.cases import Cases
from simlab.embeddings import EMBEDDINGS, Linear, Network, Spline
from simlab.embeddings.basis import unflatten
from simlab.experiments.grid import Interrupted
from simlab.objectives import neighbour_vote
from simlab.objectives.kernels.gpu import TorchDevice
from simlab.objectives.operations.votes import VOTE
from simlab.training import voters
from simlab.training.averaging import Shape
from simlab.training.knots import fit_basis
from simlab.training.torch_embeddings import torch_embedding
from tests.learners.test_conformance import awkward_inputs
from tests.objectives import all_pairs
from tests.objectives.test_neighbour_vote import plain_weights

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
BENT = [
    SoftNN("spline"),
    SoftNN("network"),
    XCoSiL("medoids", embedding="spline"),
    XCoSiL("learned", embedding="network"),
    CCoSiL(embedding="network"),
]
EVERY = [SoftNN("linear"), *BENT]


def brief(learner, epochs=3, **settings):
    return clone(learner).set_params(epochs=epochs, random_state=0, **settings)


@pytest.mark.slow
@parametrize_with_checks([brief(each, 8, curves=False) for each in EVERY[:1] + BENT[1:]])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize("learner", EVERY, ids=repr)
@pytest.mark.parametrize("name", awkward_inputs())
def test_awkward_inputs_get_a_right_result(learner, name):
    X, y = awkward_inputs()[name]
    fitted = brief(learner, 20, curves=False).fit(X, y)
    assert np.isfinite(fitted.predict_proba(X)).all()
    assert np.mean(fitted.predict(X) == y) > 0.9


@pytest.mark.parametrize("learner", EVERY, ids=repr)
def test_identical_rows_and_single_rows_can_be_fitted(learner):
    assert len(set(brief(learner).fit(np.ones((6, 2)), [0, 1] * 3).predict(np.ones((4, 2))))) == 1
    assert brief(learner).fit([[0.0], [1.0]], ["a", "b"]).predict([[0.1]]).tolist() == ["a"]


@pytest.mark.slow
@pytest.mark.parametrize("learner", BENT, ids=repr)
def test_a_bent_space_parts_rings_that_a_matrix_cannot(learner):
    X, y = make_circles(400, noise=0.08, factor=0.5, random_state=0)
    X = np.c_[X, np.random.default_rng(0).normal(size=(400, 4))]
    flat = XCoSiL("medoids", random_state=0).fit(X[:300], y[:300])
    bent = clone(learner).set_params(random_state=0).fit(X[:300], y[:300])
    assert bent.score(X[300:], y[300:]) > 0.93
    assert flat.score(X[300:], y[300:]) < 0.7


@pytest.mark.parametrize("kind", EMBEDDINGS)
@pytest.mark.parametrize("n_components", [None, 2])
@pytest.mark.parametrize("device", ["cpu", "torch-cpu"])
def test_torch_and_numpy_compute_the_same_embedding(scaled, kind, n_components, device):
    X = np.c_[scaled[0][:, :4] * 50 + 7, np.arange(178) % 2]
    train = Cases.of_rows(X, np.unique(scaled[1], return_inverse=True)[1])
    basis, shape = fit_basis(train, kind != "linear", 0), Shape(kind, n_components)
    ours = torch_embedding(shape, basis, train, 2.0, 0)
    weights = ours.start + np.random.default_rng(0).normal(0, 0.1, len(ours.start))
    place = TorchDevice(device, torch.float32)
    stack = ours.stacking([ours], place)
    arrays = [place.put(a[None]) for a in stack.arranged(0, unflatten(weights, ours.shapes))]
    heads = stack(arrays, stack.inputs(place.put(basis.z_scores(X)[None])), None)[0].mT.double()
    squares = torch.cdist(heads, heads).square().mean(0)
    embedded = ours.fitted(weights)(X)
    assert embedded.shape[1] == shape.outputs(5)
    assert_allclose(cdist(embedded, embedded, "sqeuclidean"), squares, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("embedding", ["spline", "network"])
def test_the_energy_is_the_papers_over_the_picked_rows(scaled, embedding):
    X, y = scaled
    picked = np.isin(range(178), [0, 1, 60, 61, 140])
    fitted = XCoSiL(embedding=embedding, epochs=2, random_state=0).fit(X, y, picked)
    Z, codes = torch.tensor(fitted.transform(X)), torch.tensor(fitted.outcome_.encode(y))
    given = Z[picked], codes[picked], torch.eye(Z.shape[1], dtype=Z.dtype)
    assert fitted.reference_rows_.tolist() == [0, 1, 60, 61, 140]
    assert_allclose(fitted.energy(X), all_pairs.energies(Z, *given), atol=1e-7)
    loss = all_pairs.loss(Z, codes, *given, fitted.temperature_, "softmax")
    assert fitted.history_["loss"][-1] == pytest.approx(loss.item())


@pytest.mark.parametrize("embedding", ["spline", "network"])
def test_the_order_of_the_references_does_not_change_the_fit(scaled, embedding):
    (X, y), rows = scaled, np.array([140, 0, 61, 1, 60])
    learner = brief(XCoSiL(embedding=embedding))
    picked = clone(learner).fit(X, y, np.isin(range(178), rows))
    given = learner.set_params(reference=(X[rows], y[rows])).fit(X, y)
    assert_array_equal(picked.transform(X), given.transform(X))


@pytest.mark.parametrize("embedding", EMBEDDINGS)
def test_a_prediction_is_a_weighted_vote_of_the_training_rows(scaled, embedding):
    (X, y), new = scaled, scaled[0][:9] + 0.3
    fitted = brief(SoftNN(embedding)).fit(X, y)
    weights = plain_weights(cdist(fitted.transform(new), fitted.transform(X)))
    assert_array_equal(fitted.references_, X)
    assert_allclose(fitted.case_weights(new), weights, atol=1e-9)
    assert_allclose(fitted.predict_proba(new), weights @ (y[:, None] == fitted.classes_), atol=1e-9)


@pytest.mark.parametrize("embedding", EMBEDDINGS)
def test_all_the_rows_vote_in_a_narrower_neighbourhood_than_the_candidates(monkeypatch, embedding):
    X, y = make_classification(3584, 6, n_informative=4, n_clusters_per_class=6, random_state=0)
    learner = brief(SoftNN(embedding), n_candidates=48, batch_size=32, curves=False)
    narrow = clone(learner).fit(X[:3072], y[:3072])
    monkeypatch.setattr(voters, "NARROWING", 0)
    wide = clone(learner).fit(X[:3072], y[:3072])
    assert_allclose(narrow.transform(X), 2 * wide.transform(X), atol=1e-9)  # 3072 / 48 is 2⁶
    losses = [log_loss(y[3072:], each.predict_proba(X[3072:])) for each in (narrow, wide)]
    assert losses[0] < losses[1]


def test_validation_rows_calibrate_the_votes_and_keep_their_order():
    X, y = make_blobs(500, 20, centers=2, center_box=(-0.3, 0.3), random_state=0)
    fitted = brief(SoftNN("network"), 20).fit(X[:150], y[:150], X_val=X[150:], y_val=y[150:])
    votes, chances = fitted.votes(X[150:]), fitted.predict_proba(X[150:])
    assert fitted.calibrated_on_ == "validation rows"
    assert_array_equal(votes.argmax(axis=1), chances.argmax(axis=1))
    assert np.log(chances[range(350), y[150:]]).mean() > np.log(votes[range(350), y[150:]]).mean()


def test_a_splines_curves_each_depend_on_one_feature_and_split_its_distance(scaled):
    X, y = scaled
    spline = brief(SoftNN()).fit(X, y).embedding_
    moved = X + 0.5 * (np.arange(13) == 4)
    assert np.flatnonzero((spline.curves(moved) != spline.curves(X)).any(axis=0)).tolist() == [4]
    squares = cdist(spline(X), spline(X[:1]), "sqeuclidean")[:, 0]
    assert_allclose(spline.distance_terms(X, X[0]).sum(axis=1), squares, atol=1e-9)


def test_a_threshold_that_only_a_rare_class_crosses_gets_a_knot():
    X = np.random.default_rng(0).uniform(size=(1000, 3))
    basis = fit_basis(Cases.of_rows(X, (X[:, 1] > 0.97).astype(int)), True, 0)
    low, high = (ends * basis.scale[1] + basis.centre[1] for ends in (basis.lows, basis.highs))
    assert np.any((basis.owners == 1) & (low > 0.96) & (low < 0.97) & (high < 0.98))


@pytest.mark.parametrize("early_stopping", [False, True])
@pytest.mark.parametrize("learner", EVERY, ids=repr)
def test_a_saved_fit_resumes_to_the_unbroken_result(wine, learner, early_stopping):
    def model(epochs):
        return Model(brief(learner, epochs, warm_start=True, early_stopping=early_stopping))

    X, y = wine.features, wine.labels
    whole, opened = model(4).fit(X, y), Model.load(model(2).fit(X, y).to_bytes())
    resumed = opened.set_params(learner__epochs=4).fit(X, y)
    assert_array_equal(resumed.predict_proba(X), whole.predict_proba(X))
    assert resumed.history_.to_frame().equals(whole.history_.to_frame())
    assert_allclose(
        whole.learner_.embedding_at(1)(np.eye(13)), model(1).fit(X, y).embedding_(np.eye(13))
    )


def test_an_abandoned_epoch_changes_nothing(scaled):
    beats, halted = iter(range(10**6)), brief(SoftNN(), curves=False)

    def halt():
        if next(beats) == 14:
            raise Interrupted

    with pytest.raises(Interrupted):
        list(halted.iter_fit(*scaled, heartbeat=halt))
    assert list(halted.iter_fit(*scaled, resume=True)) == [1, 2, 3]
    assert_array_equal(halted.votes(scaled[0]), clone(halted).fit(*scaled).votes(scaled[0]))


def test_early_stopping_keeps_the_best_epoch():
    X, y = make_blobs(200, 20, centers=2, center_box=(-0.2, 0.2), random_state=0)
    fitted = brief(SoftNN("network"), 60, early_stopping=True, patience=3).fit(X, y)
    assert fitted.best_epoch_ == fitted.history_["validation_loss"].argmin()
    assert fitted.history_.last_epoch == fitted.best_epoch_ + 3
    assert_array_equal(fitted.embedding_.parameters, fitted.history_.matrices[fitted.best_epoch_])


def test_a_seed_repeats_on_any_thread_and_torch_is_left_as_it_was(scaled):
    def fit(seed):
        return SoftNN("network", epochs=2, random_state=seed).fit_transform(*scaled)

    generator, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        first = fit(0)
    assert torch.equal(torch.get_rng_state(), generator)
    assert torch.get_num_threads() == threads
    with ThreadPoolExecutor(2) as pool:
        again, other = pool.map(fit, [0, 1])
    assert_array_equal(again, first)
    assert not np.allclose(other, first)


@pytest.mark.parametrize("learner", EVERY, ids=repr)
def test_the_test_rows_change_nothing(scaled, learner):
    X, y = scaled
    shown = brief(learner).fit(X[::2], y[::2], X_test=X[1::2], y_test=y[1::2])
    assert_array_equal(shown.predict_proba(X), brief(learner).fit(X[::2], y[::2]).predict_proba(X))
    assert shown.history_["test_accuracy"][-1] == shown.score(X[1::2], y[1::2])


@pytest.mark.parametrize("device", ["torch-cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("learner", EVERY, ids=repr)
def test_the_gpu_path_learns_what_the_cpu_does(wine, learner, device):
    def losses(device):  # each device has its own random numbers, so there must be no dropout
        model = brief(learner, weight_decay=0, device=device)
        result = cross_validate(model, wine.features, wine.labels, 2)
        assert result.models[0].learner_.device_ == device
        return [fitted.history_["loss"] for fitted in result.models]

    assert_allclose(losses(device), losses("cpu"), rtol=0.02, atol=1e-3)


def test_the_pairs_in_an_epoch_of_votes_grow_only_with_the_rows(monkeypatch):
    pairs, vote_loss, weigh = [], VOTE.plain, neighbour_vote.vote_weights

    def training(D, *arguments):
        pairs.append(D.numel())
        return vote_loss(D, *arguments)

    def scoring(distances, factors):
        pairs.append(distances.size)
        return weigh(distances, factors)

    monkeypatch.setattr(VOTE, "plain", training)
    monkeypatch.setattr(neighbour_vote, "vote_weights", scoring)
    totals = []
    for rows in (4000, 12_000):
        X, y = make_blobs(rows, 2, random_state=0)
        SoftNN(epochs=1, random_state=0).fit(X, y, X_test=X, y_test=y)
        totals.append(sum(pairs))
        pairs.clear()
    assert totals[1] <= 3 * totals[0]


def test_the_spec_and_the_methods_follow_the_embedding(wine):
    assert [XCoSiL(embedding=kind).spec.embedding for kind in EMBEDDINGS] == [
        Linear,
        Spline,
        Network,
    ]
    assert XCoSiL().spec is XCoSiL.spec
    assert not hasattr(Model(SoftNN()), "matrix")
    assert not hasattr(brief(SoftNN()).fit(wine.features, wine.labels), "components_")
    M = Model(brief(SoftNN("linear", diagonal=True))).fit(wine.features, wine.labels).matrix()
    assert np.count_nonzero(M) == np.count_nonzero(M.diagonal()) == 13


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"embedding": "network"}, "the embedding must be as it was"),
        ({"n_components": 2}, "as they were"),
        ({"embedding": "tree"}, "'embedding' parameter"),
        ({"embedding": "network", "diagonal": True, "warm_start": False}, "unset diagonal"),
        ({"n_components": 14, "warm_start": False}, "only 13 features"),
        ({"learning_rate": 1e30}, "diverged in epoch 2"),
    ],
)
def test_settings_that_cannot_work_are_named(scaled, change, cause):
    learner = SoftNN(epochs=1, warm_start=True).fit(*scaled)
    with pytest.raises(ValueError, match=cause):
        learner.set_params(epochs=2, **change).fit(*scaled)


@pytest.mark.slow
def test_a_saved_network_predicts_without_torch(wine, tmp_path):
    model = Model(brief(SoftNN("network"))).fit(wine.features, wine.labels)
    model.save(tmp_path / "wine.model")
    code = (
        "import simlab, sys; wine = simlab.load_dataset('wine');"
        "print(simlab.Model.load(sys.argv[1]).score(wine.features, wine.labels), "
        "'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "wine.model"])
    assert printed.decode().split() == [str(model.score(wine.features, wine.labels)), "False"]
