"""The flag for a case that is unlike anything seen."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from simlab import KNN, Logistic, Model, XCoSiL, archive
from simlab.embeddings import Linear
from simlab.model import familiarity, saving
from tests.helpers import ROOT


def rows(size, seed=0, columns=4):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(size, columns))).add_prefix("c")
    return X, np.where(X["c0"] > 0, "high", "low")


def with_matrix(diagonal, **held_out):
    model = Model(XCoSiL("medoids", epochs=0), random_state=0).fit(*rows(300), **held_out)
    return model.with_embedding(Linear(np.diag(diagonal)))


def test_the_figures_are_distances_to_the_nearest_row_over_a_rank_of_the_validation_rows():
    (X_val, y_val), (new, _) = rows(400, 1), rows(20, 2)
    model = with_matrix([3.0, 1.0, 0.1, 0.0], X_val=X_val, y_val=y_val)
    found = model.unfamiliarity(new.set_axis(range(50, 70)))
    assert found.index[0] == 50
    for space, place in (("plain", model.preprocessor_.transform), ("learned", model.transform)):
        ordinary, own = (cdist(place(X), place(rows(300)[0])).min(axis=1) for X in (X_val, new))
        # Of 400 rows, six or more lie in the farthest 2% with a chance of just over 80%.
        assert_allclose(found[space], own / np.sort(ordinary)[-6], rtol=1e-5)


def test_each_space_catches_what_the_other_is_blind_to():
    model = with_matrix([1.0, 0.0, 0.0, 0.0])
    new = pd.DataFrame([[0.1, 0, 0, 0], [0.1, 0, 9, 0], [3.9, 0, 0, 0]]).add_prefix("c")
    found = model.unfamiliarity(model.preprocessor_.encoded(new))
    assert (found[["plain", "learned"]] > 1).to_numpy().tolist() == [[0, 0], [1, 0], [0, 1]]
    assert found["unfamiliar"].tolist() == [False, True, True]
    assert found["column"].tolist()[1:] == ["c2", "c0"]


def test_an_odd_combination_of_usual_values_is_flagged_even_without_a_metric():
    X, y = rows(300)
    X["c1"] = X["c0"] + X["c1"] / 10
    model = Model(Logistic()).fit(X, y)
    new = pd.DataFrame([[2, 2, 0, 0], [2, -2, 0, 0]]).add_prefix("c")
    assert model.is_unfamiliar(new).tolist() == [False, True]
    assert model.unfamiliarity(new)["learned"].isna().all()
    assert not model.is_unfamiliar(X).any()


def visits(size, seed, repeats, noise):
    X, y = rows(size // repeats, seed, columns=8)
    patients = np.repeat(X.index, repeats)
    jitter = noise * np.random.default_rng(seed + 9).normal(size=(len(patients), 8))
    return X.iloc[patients] + jitter, y[patients]


def sparse(size, seed):
    X, y = rows(size, seed, columns=30)
    return np.exp(X) * (np.random.default_rng(seed + 9).random(X.shape) < 0.1), y


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
@pytest.mark.parametrize(
    ("table", "size"),
    [
        (rows, 15),
        (rows, 300),
        (lambda size, seed: rows(size, seed, columns=60), 40),
        (lambda size, seed: visits(size, seed, 3, 0.3), 150),
        (lambda size, seed: visits(size, seed, 8, 0.0), 240),
        (lambda size, seed: (rows(size, seed)[0].round().astype(str), rows(size, seed)[1]), 300),
        (sparse, 80),
    ],
    ids=["tiny", "plain", "wide", "visits", "copies", "categories", "sparse"],
)
def test_few_ordinary_rows_are_flagged(table, size):
    shares = [
        Model(XCoSiL(epochs=10, curves=False), random_state=0)
        .fit(*table(size, seed))
        .is_unfamiliar(table(600, 100)[0])
        .mean()
        for seed in range(3)
    ]
    assert np.mean(shares) <= 0.05


def test_groups_keep_a_patients_many_visits_from_setting_the_limit():
    X, y = visits(1600, 0, 40, 0.1)
    new, _ = visits(500, 1, 1, 0.1)
    assert Model(KNN()).fit(X, y).is_unfamiliar(new).mean() > 0.5
    assert Model(KNN()).fit(X, y, groups=X.index).is_unfamiliar(new).mean() <= 0.05


def test_a_fit_measures_nothing_and_a_large_table_is_sampled(monkeypatch):
    monkeypatch.setattr(familiarity, "_distances_apart", None)
    model = Model(Logistic()).fit(*rows(8000))
    assert model.has_flag
    assert len(model.known_cases_.points) == 5000


@pytest.mark.parametrize("learner", [XCoSiL(epochs=1), Logistic(), KNN()], ids=repr)
def test_the_flag_is_saved_and_a_copy_to_share_keeps_it_only_with_its_references(learner):
    (X_val, y_val), (new, _) = rows(150, 1), rows(30, 2)
    model = Model(learner).fit(*rows(100), X_val=X_val, y_val=y_val)
    pd.testing.assert_frame_equal(
        Model.load(model.to_bytes()).unfamiliarity(new), model.unfamiliarity(new)
    )
    bare = Model.load(model.without_kept_rows().to_bytes())
    assert bare.has_flag == isinstance(learner, KNN)
    assert bare.to_tree()["calibration"]["known_rows"] is None


def test_a_refit_takes_over_limits_whatever_the_scale_of_its_metric():
    X_val, y_val = rows(400, 1)
    run = with_matrix([1.0, 1.0, 1.0, 0.0], X_val=X_val, y_val=y_val)
    refit = with_matrix([50.0, 50.0, 50.0, 0.0]).calibrated_like([run])
    pd.testing.assert_frame_equal(refit.unfamiliarity(X_val), run.unfamiliarity(X_val))


def test_an_earlier_file_has_the_flag_if_it_holds_rows():
    X, y = rows(100)
    for learner, holds_rows in ((XCoSiL(epochs=1), True), (Logistic(), False)):
        model = Model(learner).fit(X, y)
        tree = model.to_tree()
        for key in ("aims", "decision", "calibration", "held_out_score"):
            del tree[key]
        assert Model.from_tree(tree).has_flag == holds_rows
    earliest = Model.load(ROOT / "tests" / "fixtures" / "format1.model")
    assert (earliest.decision_, earliest.held_out_score_, earliest.has_intervals) == (None, None, 0)
    with pytest.raises(ValueError, match="earlier version"):
        Model.from_tree(tree).unfamiliarity(X)


def test_known_rows_of_the_wrong_shape_are_refused():
    tree = Model(Logistic()).fit(*rows(40)).to_tree()
    tree["calibration"]["known_rows"] = np.zeros((40, 3))
    with pytest.raises(archive.SavedFileError, match="different columns"):
        Model.load(saving.tree_to_bytes(tree))
