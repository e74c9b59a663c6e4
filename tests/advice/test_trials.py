import numpy as np
import pandas as pd
import pytest

from simlab import KNN, Bench, CCoAT, Model, XCoSiL
from simlab.advice.influence import measure_influence
from simlab.advice.mislabels import find_mislabelled
from simlab.advice.selection import prune, suggest
from simlab.advice.trials import run_trial, score_baselines


def test_a_trial_is_the_model_that_training_would_give(mixed):
    X, y = mixed
    train, validation = X.index[15:], X.index[:15]
    ideal = pd.DataFrame({"weight": [700], "colour": ["blue"], "noise": [0.0]}), ["plum"]
    rows, held_out = (X.loc[train], y[train]), (X.loc[validation], y[validation])
    bench = Bench(*rows, *held_out, scaling="minmax", seed=3, settings={"epochs": 20})
    trial = run_trial(bench, bench.picks([15, 16, 18], ideal))

    model = Model(XCoSiL(ideal, epochs=20, random_state=3), scaling="minmax")
    model.fit(*rows, reference_mask=train.isin([15, 16, 18]))
    np.testing.assert_allclose(trial.L, model.matrix(), atol=1e-8)
    assert (trial.accuracy, trial.rows) == (model.score(*held_out), 15)
    untrained = CCoAT().fit(*model.case_base[:2])
    scaled = model.preprocessor_.transform(held_out[0])
    assert trial.euclidean_accuracy == untrained.score(scaled, held_out[1])


def test_the_order_of_the_picks_has_no_effect(split):
    X, y, *held_out = split()
    bench, rng = Bench(X, y, *held_out), np.random.default_rng(0)
    trials = []
    for _ in range(3):
        rows, given = rng.permutation(12), 12 + rng.permutation(5)
        trials.append(run_trial(bench, bench.picks(rows, (X[given], y[given]))))
    assert len({(trial.L.tobytes(), trial.loss) for trial in trials}) == 1


def test_picks_are_known_by_their_ids(mixed):
    X, y = mixed
    bench = Bench(X[10:], y[10:])
    assert set(bench.picks([12, 11, 12], (X[:2], y[:2])).ids) == {11, 12, -1, -2}
    assert set(bench.picks(np.arange(50) == 1, (X[:1].set_axis([-7]), y[:1])).ids) == {11, -7}
    assert not len(bench.picks([], (pd.DataFrame(), [])).ids)


def test_large_data_is_sampled_with_its_rare_classes_and_says_so():
    rng = np.random.default_rng(0)
    y = np.where(np.arange(20_000) < 6, 2, np.arange(20_000) % 2)
    X = rng.normal(size=(20_000, 3)) + 4 * y[:, None]
    bench = Bench(X[:15_000], y[:15_000], X[15_000:], y[15_000:], settings={"epochs": 2})
    assert bench.sampled
    assert bench.note == (
        "Fitted on a sample of 1,506 of 15,000 training rows, and scored on a sample of 2,000 of "
        "5,000 validation rows."
    )
    assert np.bincount(bench.sample.codes)[2] == 6
    outside = bench.rows.ids.difference(bench.sample.ids)
    picks = bench.picks([0, *(outside[y[outside] == label][0] for label in (0, 1))])
    assert run_trial(bench, picks).accuracy > 0.9


def test_a_class_that_training_lacks_is_a_mistake_and_an_unlabelled_row_is_skipped():
    X, y = np.array([[0.0], [1], [10], [11]]), ["a", "a", "b", "b"]
    bench = Bench(X, y, X, ["a", None, "b", "c"], settings={"early_stopping": True})
    trial = run_trial(bench, bench.picks([0, 2]))
    assert (trial.accuracy, trial.rows) == (2 / 3, 3)
    assert 0 < trial.loss < 0.3
    assert "the same rows" in Bench(X, y, X[:0], []).note


def test_the_baselines_match_the_sizes_of_the_picks(split):
    X, y, *held_out = split()
    scores = score_baselines(Bench(X, y, *held_out), [1, 2, 4])
    assert scores["references"].tolist() == [78, 7, 7, len(X)]
    for title, learner in {"Gaussian set": XCoSiL(random_state=0), "Euclidean 3-NN": KNN()}.items():
        assert scores.loc[title, "accuracy"] == Model(learner).fit(X, y).score(*held_out)


@pytest.mark.parametrize(
    "work",
    [
        run_trial,
        measure_influence,
        suggest,
        prune,
        lambda bench, _, heartbeat: score_baselines(bench, heartbeat=heartbeat),
        lambda bench, _, heartbeat: find_mislabelled(bench, heartbeat=heartbeat),
    ],
)
def test_a_heartbeat_abandons_the_work(work, bench):
    beats = iter(range(4))
    with pytest.raises(IndexError):
        work(bench, bench.picks(range(12)), heartbeat=lambda: [0, 0, 0][next(beats)])


def test_bad_input_is_named(mixed):
    X, y = mixed
    bench = Bench(X, y)
    for message, call in {
        "no reference case for 'plum'": lambda: run_trial(bench, bench.picks([0, 1])),
        "No training row has the id '60'": lambda: bench.picks([60]),
        "rows '59' have none": lambda: bench.picks([59]),
        "a list of ids": lambda: bench.picks(3),
        "mask of 2 values": lambda: bench.picks([True, False]),
        "must be a pair": lambda: bench.picks([], X),
        "include 'fig'": lambda: bench.picks([], (X[:1], ["fig"])),
        "case needs a label": lambda: bench.picks([], (X[:1], [None])),
        "given together": lambda: Bench(X, y, X),
        "must not repeat": lambda: Bench(X.set_axis([0] * 60), y),
        "only one class": lambda: Bench(X, ["a"] * 60),
        "one number or 3": lambda: score_baselines(bench, [1, 2]),
        "per_class must be a whole": lambda: score_baselines(bench, 0),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
