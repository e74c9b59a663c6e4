"""Advice for a number and for grades."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score

from simlab import Bench, Model, Study, Table, suggest_reference
from simlab.advice.influence import measure_influence
from simlab.advice.mislabels import find_mislabelled
from simlab.advice.search import SCALES, RangeSearch
from simlab.advice.selection import prune, suggest
from simlab.advice.trials import run_trial, score_baselines, trivial_score
from simlab.datasets.spreadsheets import to_csv
from simlab.embeddings import Linear
from simlab.heartbeat import carry_on
from simlab.learners.regressors.baselines import KNNRegressor
from simlab.learners.regressors.xcosil import XCoSiLRegressor
from tests.advice.ranges import GRADES, graded_table, priced_table

pytestmark = pytest.mark.slow  # each fit loads torch
TABLES = pytest.mark.parametrize("make", [priced_table, graded_table])
EPOCHS = 8


def halves(table):
    X, y = table.features, table.labels
    return X[::2], y[::2], X[1::2], y[1::2]


def bench_of(table, **options):
    return Bench(*halves(table), outcome=table.outcome, settings={"epochs": EPOCHS}, **options)


def study_of(table):
    study = Study(table)
    study.set_training(epochs=EPOCHS)
    return study


def by_outcome(study):
    """The labelled training rows, from the lowest outcome to the highest."""
    return study.table.labels.iloc[study.split.train].dropna().sort_values().index.tolist()


@TABLES
def test_a_trial_is_the_model_that_training_would_give(make):
    table = make(unlabelled=6)
    X, y, X_val, y_val = halves(table)
    bench, ideal = bench_of(table, scoring="mae"), (X_val[-1:], [y_val.iloc[-1]])
    trial = run_trial(bench, bench.picks(range(10, 30, 2), ideal))

    model = Model(XCoSiLRegressor(ideal, epochs=EPOCHS, random_state=0))
    model.fit(X, y, reference_mask=X.index.isin(range(10, 30)))
    known, encode = y_val.notna(), bench.outcome.encode
    error = mean_absolute_error(encode(y_val[known]), encode(model.predict(X_val[known])))
    assert (trial.scoring, trial.rows) == ("mae", 97)
    assert trial.value == pytest.approx(error)
    assert trial.value < trivial_score(bench)


def test_the_baselines_of_a_number_have_the_size_of_the_set():
    X, y, X_val, y_val = halves(table := priced_table())
    scores = score_baselines(bench := bench_of(table), [5, 0, 0, 0, 0, 0, 0, 0])
    assert scores.columns.tolist() == ["references", "r2", "loss"]
    assert scores.loc[["Medoids", "Random draw"], "references"].tolist() == [5, 5]
    neighbours = Model(KNNRegressor()).fit(X, y).score(X_val, y_val)
    assert scores.loc["Euclidean 10-NN", "r2"] == pytest.approx(neighbours)
    assert trivial_score(bench) == pytest.approx(r2_score(y_val, np.full(100, y.mean())))


def test_the_search_scores_a_subset_as_the_regressor_would():
    bench, members = bench_of(priced_table()), [3, 14, 15, 50, 92]
    (X, prices, _), matrix = bench.sample, np.diag([2.0, 1.0, 0.3, 0.1, 0.1])
    fitted = XCoSiLRegressor((X[members], prices[members]), epochs=0).fitted_copy(X, prices)
    scores = [fitted.with_embedding(Linear(matrix * s**0.5)).score(X, prices) for s in SCALES]
    loss = RangeSearch(bench, bench.sample, Linear(matrix), carry_on).loss(members)
    assert loss == pytest.approx(1 - max(scores))


def test_suggestions_reach_into_a_long_tail_and_beat_random_rows():
    bench = bench_of(priced_table(300))
    proposal = suggest(bench, bench.picks(), per_class=1)
    prices, rng = proposal.table["outcome"], np.random.default_rng(0)
    assert proposal.before is None
    assert len(set(bench.strata(prices.to_numpy()))) == len(prices)
    assert prices.max() > np.quantile(bench.rows.targets, 0.97)
    draws = [bench.picks(rng.choice(bench.rows.ids, len(prices), replace=False)) for _ in range(3)]
    assert proposal.after.value > max(run_trial(bench, picks).value for picks in draws)


def test_suggest_reference_knows_fractions_for_a_number():
    table = priced_table(80)
    picked = suggest_reference(table.features, table.labels / 1000, per_class=1)
    assert 2 <= picked.sum() <= 8


@TABLES
def test_suggestions_widen_a_set_of_low_cases(make):
    study = study_of(make())
    study.pick(by_outcome(study)[:40:13])
    assert study.advice.coverage().falls_short
    proposal = study.advice.suggest(per_class=1)
    study.advice.accept(proposal)
    assert proposal.after.loss < proposal.before.loss / 2
    assert study.advice.score().value == proposal.after.value
    assert study.advice.coverage().above < 15


def test_pruning_keeps_both_ends_of_the_range():
    bench = bench_of(priced_table())
    picks = bench.picks(range(0, 60, 2))
    proposal = prune(bench, picks)
    assert len(proposal.ids) > 10
    assert not {picks.targets.min(), picks.targets.max()} & set(proposal.table["outcome"])
    assert proposal.after.value >= proposal.before.value - 0.005


def test_a_pick_with_a_slipped_price_is_flagged_and_does_most_harm():
    table = priced_table()
    ranked = table.labels[::2].sort_values().index
    slipped = ranked[-3]
    table.labels[slipped] /= 10
    bench = bench_of(table)
    influence = measure_influence(bench, bench.picks([*ranked[::11], slipped]))
    assert influence.flagged.index.tolist() == [slipped] == [influence.table["change"].idxmin()]
    assert influence.flagged[["hurts", "mislabelled"]].all(axis=None)


def test_of_two_cases_neither_can_be_left_out():
    bench = bench_of(priced_table())
    assert measure_influence(bench, bench.picks([0, 2])).table["change"].isna().all()


def test_slipped_digits_are_doubted_and_dear_rows_are_not():
    table = priced_table(400)
    true = table.labels.copy()
    table.labels[[10, 20]] *= [10, 0.1]
    doubts = find_mislabelled(bench_of(table))
    assert doubts.index.tolist() == [10, 20]
    assert doubts["looks_like"].to_numpy() == pytest.approx(true[[10, 20]], rel=0.2)


def test_a_grade_is_doubted_only_for_one_that_is_far_from_it():
    table = graded_table(400)
    poor, fair = (table.labels[::2].eq(grade).idxmax() for grade in GRADES[:2])
    table.labels[[poor, fair]] = ["superb", "good"]
    assert find_mislabelled(bench_of(table))["looks_like"].to_dict() == {poor: "poor"}


@pytest.mark.parametrize("kind", ["class", "number"])
@pytest.mark.parametrize("by", ["groups", "times"])
def test_a_row_is_not_vouched_for_by_its_own_group_or_day(kind, by):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (60, 2))
    y = (np.hypot(*X.T) < 0.7).astype(int) if kind == "class" else 10 * (X**2).sum(axis=1)
    odd = np.hypot(*X.T).argmin()
    y[odd] = 0 if kind == "class" else 40
    patient = np.repeat(np.arange(60), 10)
    rows = X[patient] + rng.normal(0, 0.002, (600, 2)), y[patient]
    own = set(np.flatnonzero(patient == odd))
    assert not own & set(find_mislabelled(Bench(*rows)).index)
    assert own <= set(find_mislabelled(Bench(*rows, **{by: patient})).index)


@pytest.mark.parametrize("kind", ["class", "number"])
def test_rows_of_a_single_group_are_not_judged(kind):
    X, y = priced_table().features, priced_table().labels
    bench = Bench(X, y > 9000 if kind == "class" else y, outcome=kind, groups=["a"] * 200)
    assert find_mislabelled(bench).empty


def test_no_advice_reads_a_test_row():
    study = study_of(priced_table(120))
    study.pick(by_outcome(study)[::8])
    other, data = study_of(study.table), study.inputs.data
    spoiled = Table(data.table.features.copy(), data.table.labels.copy(), outcome="number")
    spoiled.labels[data.split.test] = -1e9
    spoiled.features.loc[data.split.test, "size"] = 1e6
    other.inputs = replace(study.inputs, data=replace(data, table=spoiled, source=spoiled))
    for ask in (
        lambda advice: advice.influence().table,
        lambda advice: advice.suggest(1).table,
        lambda advice: advice.coverage().table.assign(trivial=advice.trivial()),
    ):
        pd.testing.assert_frame_equal(ask(study.advice), ask(other.advice))


def test_the_history_follows_the_headline_and_is_saved():
    study = study_of(priced_table())
    study.generate("random", per_class=1)
    first = study.advice.score()
    study.set_training(scoring="mae")
    second = study.advice.score()
    study.advice.prune()
    opened = Study.load(study.to_bytes())
    history = opened.advice.history()
    assert history["mae"].tolist() == pytest.approx([second.value, np.nan], nan_ok=True)
    assert (history["comparable"].tolist(), "accuracy" in history) == ([True, False], False)
    assert opened.advice.offer.before == [second.value, second.loss]
    opened.set_training(scoring=None)
    assert opened.advice.history()["r2"].iloc[-1] == first.value


def test_the_coverage_counts_the_rows_beyond_the_set():
    study = Study(priced_table(unlabelled=10))
    assert study.advice.coverage().lowest is None
    rows = by_outcome(study)
    study.pick([rows[5], rows[-21]])
    coverage = study.advice.coverage()
    assert (coverage.below, coverage.above, len(coverage.gaps)) == (5, 20, 6)
    assert coverage.table.sum().tolist() == [len(rows), 2]
    assert (
        f"to {study.table.labels[rows[-21]]:,.0f}. That leaves 5 training rows below"
        in coverage.sentence
    )
    study.add_case({}, 1e6)
    assert study.advice.coverage().above == 0


@TABLES
def test_rows_are_found_by_a_range_of_the_outcome(make):
    study = Study(make(unlabelled=10))
    labels = study.table.labels.iloc[study.split.train]
    low, high = labels[by_outcome(study)[30]], labels[by_outcome(study)[80]]
    assert set(study.find(outcome=(low, high))) == set(labels.index[labels.between(low, high)])
    assert set(study.find(outcome=(None, high))) == set(labels.index[labels <= high])


@TABLES
def test_a_reference_file_comes_back_as_it_went(make):
    table = make()
    study = Study(replace(table, labels=table.labels / 7) if make is priced_table else table)
    study.generate("kmeans", per_class=1)
    study.pick(study.split.train[:4])
    before = study.references
    content = to_csv(study.reference_table())
    study.clear()
    study.import_references(content, "set.csv")
    assert study.references.rows == before.rows
    assert study.references.point_labels.tolist() == before.point_labels.tolist()


def test_a_reference_file_may_write_prices_as_people_do():
    study, header = Study(priced_table()), b"size,age,noise,colour,Price\n"
    study.import_references(header + b'0,0,0,red,"$14,200"\n1,0,0,red,$9.50\n', "set.csv")
    assert study.references.point_labels.tolist() == [14200, 9.5]
    for cell, message in ((b"dear", "must hold numbers"), (b"", "empty for 1 case")):
        with pytest.raises(ValueError, match=message):
            study.import_references(header + b"0,0,0,red,5\n1,0,0,red," + cell, "set.csv")
    assert len(study.references) == 2


def test_bad_input_is_named(wine):
    X, y, *_ = halves(priced_table())
    prices, grades = bench_of(priced_table()), bench_of(graded_table())
    for message, call in {
        "two different outcomes": lambda: run_trial(prices, prices.picks([0])),
        "must hold numbers": lambda: prices.picks([], (X[:1], ["dear"])),
        "case needs a label": lambda: prices.picks([], (X[:1], [None])),
        "not among the grades": lambda: grades.picks([], (X[:1], ["awful"])),
        "no score 'accuracy'": lambda: Bench(X, y, outcome="number", scoring="accuracy"),
        "can have class weights": lambda: Bench(X, y, outcome="number", class_weight="balanced"),
        "100 rows but 2 groups": lambda: Bench(X, y, outcome="number", groups=[1, 2]),
        "not by both": lambda: Bench(X, y, outcome="number", groups=y, times=y),
        "finite number": lambda: Study(priced_table()).add_case({}, np.inf),
        "is a pair": lambda: Study(priced_table()).find(outcome=3),
        "have no order": lambda: Study(wine).find(outcome=(1, 2)),
        "no range to cover": lambda: Study(wine).advice.coverage(),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
