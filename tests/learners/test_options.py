"""Learned references, weight decay, diagonal and low-rank metrics, curves and threads."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

from simlab import CCoSiL, Model, SimlabWarning, XCoSiL
from simlab.training import history, trainer
from tests.objectives import all_pairs

PICKS = np.isin(range(178), [3, 80])
VARIANTS = [
    {"reference": "learned"},
    {"reference": "learned", "n_components": 2, "loss": "logistic"},
    {"reference": "medoids", "diagonal": True, "weight_decay": 0.1, "warmup_epochs": 0},
]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
@parametrize_with_checks([XCoSiL("learned", epochs=20, curves=False)])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize("path", ["compiled", "blocks", "torch-cpu"])
@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_training_equals_torch_adam_on_the_all_pairs_loss(scaled, settings, path, monkeypatch):
    if path == "blocks":
        monkeypatch.setattr(trainer, "MOST_COMPILED_CELLS", 0)
    device = path if path == "torch-cpu" else "cpu"
    X, y = scaled
    fitted = XCoSiL(**settings, epochs=2, batch_size=64, device=device, random_state=0)
    fitted.fit(X, y, PICKS)
    learned = settings["reference"] == "learned"
    psi = settings.get("loss", "softmax" if learned else "sigmoid")
    X, y, codes, L, R, moves = map(
        torch.tensor,
        (
            X,
            np.searchsorted(fitted.classes_, y),
            np.searchsorted(fitted.classes_, fitted.reference_labels_),
            fitted.history_.matrices[0],
            fitted.history_.references.get(0, fitted.references_),
            learned & (fitted.reference_rows_[:, None] < 0),
        ),
    )
    decay = {"params": [L.requires_grad_()], "weight_decay": settings.get("weight_decay", 0.01)}
    adam = torch.optim.Adam([decay, {"params": [R.requires_grad_()]}], lr=0.01)
    for epoch in (1, 2):
        for rows in torch.tensor(
            np.random.default_rng([fitted._state.seed, epoch]).permutation(178)
        ).split(64):
            adam.zero_grad()
            all_pairs.loss(X[rows], y[rows], R, codes, L, fitted.temperature_, psi).backward()
            R.grad *= moves
            L.grad *= torch.eye(13) if fitted.diagonal else 1
            adam.step()
    assert_allclose(fitted.components_.T, L.detach(), atol=1e-7)
    assert_allclose(fitted.references_, R.detach(), atol=1e-7)
    loss = all_pairs.loss(X, y, R, codes, L, fitted.temperature_, psi)
    assert fitted.history_["loss"][-1] == pytest.approx(loss.item())


def test_learned_points_move_and_picked_rows_stay(scaled):
    X, y = scaled
    fitted = XCoSiL("learned", per_class=2, epochs=4, random_state=0).fit(X, y, PICKS)
    path = fitted.history_.references
    assert fitted.reference_rows_.tolist() == [3, 80] + [-1] * 6
    assert list(path) == [0, 1, 2, 3, 4]
    assert_array_equal(path[4], fitted.references_)
    assert_array_equal(path[4][:2], X[PICKS])
    assert (np.abs(path[4] - path[0])[2:].max(axis=1) > 0.01).all()
    assert fitted.history_["train_accuracy"][-1] == fitted.score(X, y)
    assert XCoSiL(epochs=1).fit(X, y).history_.references == {}


def test_an_outlier_does_not_become_a_learned_point(scaled):
    X, y = scaled
    X[0] += 20  # not so far that it is capped as wild
    start = XCoSiL("learned", epochs=0, random_state=0).fit(X, y).references_
    assert np.abs(start).max() < 10


def test_learning_the_points_does_not_depend_on_the_unit(scaled):
    X, y = scaled
    one, other = (XCoSiL("learned", epochs=5, random_state=0).fit(X * k, y) for k in (1, 1e6))
    assert_allclose(other.references_ / 1e6, one.references_, atol=1e-6)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_a_saved_fit_resumes_to_the_unbroken_result(wine, early_stopping):
    def model(epochs):
        settings = {"early_stopping": early_stopping, "learning_rate": 0.3, "n_components": 3}
        return Model(XCoSiL("learned", epochs=epochs, warm_start=True, random_state=0, **settings))

    data = wine.features, wine.labels, PICKS
    whole = model(14).fit(*data).learner_
    opened = Model.load(model(12).fit(*data).to_bytes())
    resumed = opened.set_params(learner__epochs=14).fit(*data).learner_
    assert_array_equal(resumed.components_, whole.components_)
    assert_array_equal(resumed.references_, whole.references_)
    assert_array_equal(whole.references_, whole.history_.references[whole.best_epoch_])
    assert_array_equal(*([*fit.history_.references.values()] for fit in (resumed, whole)))
    assert resumed.probability_scale_ == whole.probability_scale_
    assert (whole.best_epoch_ < 12) == early_stopping


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"n_components": 2}, "as they were"),
        ({"diagonal": True}, "as they were"),
        ({"per_class": 2}, "the same number per class"),
        ({"n_components": 14, "warm_start": False}, "only 13 features"),
        ({"n_components": 2, "diagonal": True}, "unset n_components"),
        ({"weight_decay": -1}, "'weight_decay' parameter"),
        ({"n_jobs": 0}, "'n_jobs' parameter"),
    ],
)
def test_settings_that_cannot_work_are_named(scaled, change, cause):
    learner = XCoSiL("learned", epochs=1, warm_start=True).fit(*scaled)
    with pytest.raises(ValueError, match=cause):
        learner.set_params(epochs=2, **change).fit(*scaled)


def test_the_references_share_the_historys_budget(scaled, monkeypatch):
    monkeypatch.setattr(history, "MATRIX_BUDGET", 4 * (13 + 9) * 13 * 8)
    kept = XCoSiL("learned", epochs=21).fit(*scaled).history_
    assert list(kept.references) == list(kept.matrices) == [0, 8, 16, 21]


@pytest.mark.parametrize("learner", [XCoSiL, CCoSiL])
def test_rank_two_is_a_projection_that_separates_wine(scaled, learner):
    fitted = learner(n_components=2, epochs=10, random_state=0).fit(*scaled)
    assert fitted.components_.shape == (2, 13)
    assert fitted.transform(scaled[0]).shape == (178, 2)
    assert fitted.score(*scaled) > 0.97


def test_without_curves_the_result_and_the_steps_are_the_same(scaled):
    full, bare = (XCoSiL(epochs=6, curves=c, random_state=0).fit(*scaled) for c in (True, False))
    assert list(bare.history_.curves) == ["step"]
    assert_array_equal(bare.history_.steps, full.history_.steps)
    assert_array_equal(bare.predict_proba(scaled[0]), full.predict_proba(scaled[0]))
    stops = [
        XCoSiL(early_stopping=True, learning_rate=0.3, curves=c, random_state=0).fit(*scaled)
        for c in (True, False)
    ]
    assert stops[0].best_epoch_ == stops[1].best_epoch_ < 50


def test_a_lost_class_is_noticed_without_curves_and_a_rare_one_is_not_called_lost():
    X, y = make_blobs([3000, 3000, 1], centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    fitted = XCoSiL(epochs=1, random_state=0)
    assert [fitted.notices_ for _ in fitted.iter_fit(X, y)] == [[], []]
    assert 2 not in y[trainer.sample_rows(len(y), fitted._state.seed)]
    with pytest.warns(SimlabWarning, match="'2' is never predicted"):
        XCoSiL(([[0, 0], [9, 0], [0, 0]], [0, 1, 2]), epochs=1, curves=False).fit(X, y)


def test_the_training_curves_of_a_larger_table_score_a_quarter_of_it():
    X, y = make_blobs(1200, cluster_std=5, random_state=0)
    fitted = XCoSiL(epochs=2, random_state=0).fit(X, y)
    rows = trainer.sample_rows(1200, fitted._state.seed)[:300]
    assert fitted.history_["train_accuracy"][-1] == fitted.score(X[rows], y[rows])


def test_threads_give_the_same_result_to_the_last_bit():
    X, y = make_blobs(1500, n_features=4, cluster_std=6, random_state=0)
    one, *others = (
        CCoSiL(epochs=1, batch_size=300, n_jobs=n, random_state=0).fit(X, y) for n in (1, 2, 3)
    )
    for other in others:
        assert_array_equal(other.components_, one.components_)
        assert other.history_.to_frame().equals(one.history_.to_frame())
