"""The papers' protocols, on one small dataset each, and the tables made of their results."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from simlab import KNN, PinnedKFold, load_dataset
from simlab.datasets.cases import Cases
from simlab.datasets.catalogue import catalogue
from simlab.experiments.papers import PAPERS, Reproduction, jsl, reproduce, reproduction, xcosil
from simlab.experiments.tuning import tune
from simlab.model.predictor import Predictor
from simlab.reports.comparison_results import cautions, result_panels
from simlab.reports.html_report import result_report

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def done():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SIMLAB_DATA", raising=False)
        return {paper: reproduce(paper, quick=True, datasets=["wine"]) for paper in PAPERS}


@pytest.mark.parametrize(
    ("paper", "sizes"),
    [
        ("xcosil", {"Table 2": 3, "Table 3": 24, "Table 4": 2}),
        ("jsl", {"Table 2": 6}),
    ],
)
def test_every_published_figure_has_a_line_and_only_the_measured_ones_are_filled(
    done, paper, sizes
):
    assert not done[paper].failures
    for name, size in sizes.items():
        table = done[paper].tables()[name]
        assert len(table) == 7 * size
        assert table["published"].notna().all()
        assert (table["measured"].notna() == (table["dataset"] == "wine")).all()


@pytest.mark.parametrize("paper", PAPERS)
def test_the_tables_have_the_same_columns_however_few_cells_are_done(done, paper):
    results = done[paper].results()
    columns = {name: list(table) for name, table in done[paper].tables().items()}
    for some in ([], results[:1], results[-1:], results[::3]):
        assert {name: list(t) for name, t in PAPERS[paper].tables(some).items()} == columns


def test_the_euclidean_row_equals_scikit_learn_on_the_same_folds(done, wine):
    X, y = wine.features.to_numpy(), wine.labels.to_numpy()
    vote = make_pipeline(StandardScaler(), KNeighborsClassifier(3))
    folds = PinnedKFold(None, 3, random_state=xcosil.SEED).split(X, y)
    expected = 100 * np.mean([vote.fit(X[a], y[a]).score(X[b], y[b]) for a, b in folds])
    means = done["xcosil"].tables()["Table 3 means"]
    line = means.query("classifier == 'knn' and case_base == 'train' and learner == 'euclidean'")
    assert line[["published", "measured", "datasets"]].values.tolist() == [
        [95.56, pytest.approx(expected), 1]
    ]


def test_the_curves_end_at_the_accuracy_in_table_3(done):
    tables = done["xcosil"].tables()
    last = tables["Fig. 1"].query("epoch == 15").groupby("learner")["test_accuracy"].mean()
    third = tables["Table 3"].dropna().query("classifier == 'ccoat' and learned_on == 'train'")
    measured = third.set_index(["learner", "case_base"])["measured"]
    assert 100 * last["xcosil"] == pytest.approx(measured["xcosil", "gaussian"])
    assert 100 * last["ccosil"] == pytest.approx(measured["ccosil", "train"])
    assert tables["Table 2"].dropna()["measured"].min() > 0.7  # a rotated L would have none


def test_slopes_come_from_the_larger_sizes():
    times = [
        {"learner": "ccosil", "points": n, "seconds": max(n, 1000) ** 2} for n in (10, 1000, 3000)
    ]
    slopes = xcosil.tables(times)["Fig. 4 slopes"].set_index("learner")["measured"]
    assert slopes["ccosil"] == pytest.approx(2)
    assert np.isnan(slopes["xcosil"])


@pytest.mark.parametrize(("largest", "beside"), [(2000, False), (18_000, True)])
def test_a_published_slope_stands_only_beside_one_over_the_papers_sizes(largest, beside):
    seconds = {100: 1e6, 200: 200, largest: largest}  # the paper leaves out the first
    times = [{"learner": "xcosil", "points": n, "seconds": s} for n, s in seconds.items()]
    line = xcosil.tables(times)["Fig. 4 slopes"].set_index("learner").loc["xcosil"]
    assert line["measured"] == pytest.approx(1)
    assert (line["published"] == 0.98) == beside


def jsl_with(datasets, runs, quick):
    """A reproduction of JSL's paper with made-up scores for Table 3's first column."""
    result = Reproduction("jsl", quick)
    result.grid.results = {
        f"{name} {run}": {
            **{"part": "Table 3", "dataset": name, "labels": 5, "run": run},
            **{"accuracies": {"jsl": 70 + 20 * (run % 2)}, **dict.fromkeys(jsl.LOSSES, 0)},
        }
        for name in datasets
        for run in range(runs)
    }
    return result


@pytest.mark.parametrize(
    ("datasets", "runs", "quick", "cell"),
    [
        (jsl.DATASETS, 30, False, "80.0 ± 3.8 (78.4)"),
        (jsl.DATASETS, 2, True, "80.0 (78.4)"),
        (jsl.DATASETS[:6], 30, False, "80.0 ± 3.8"),
        (jsl.DATASETS, 29, False, "– (78.4)"),
    ],
)
def test_jsls_published_mean_stands_only_beside_a_whole_mean_over_all_seven(
    datasets, runs, quick, cell
):
    result = jsl_with(datasets, runs, quick)
    assert next(result_panels(result)).content.set_index("method").loc["JSL", "5 labels"] == cell
    assert result.tables()["Table 3"]["published"].notna().any() == (len(datasets) == 7)


def test_a_fit_that_lacks_a_fold_is_not_measured_and_its_dataset_is_in_no_mean(done):
    result = Reproduction("xcosil", True, ["wine"])
    result.grid.results = dict(done["xcosil"].grid.results)
    del result.grid.results["wine, fold 3, xcosil train"]
    tables = result.tables()
    lacking = tables["Table 3"].query("dataset == 'wine' and measured.isna()")
    assert set(zip(lacking["learner"], lacking["learned_on"], strict=True)) == {("xcosil", "train")}
    assert tables["Table 3 means"].empty
    assert tables["Table 2"].dropna()["learner"].tolist() == ["lmnn", "ccosil"]
    assert b"Only 32 of its 33 parts are done" in result_report("", result)


@pytest.mark.parametrize("paper", PAPERS)
def test_cells_are_counted_without_the_data(done, paper):
    assert Reproduction(paper, True, ["wine"]).progress == (0, len(done[paper].grid.cells))


@pytest.mark.parametrize(
    ("paper", "left_out"),
    [("xcosil", ["3 folds", "15 epochs", "600 rows", "2,000"]), ("jsl", ["2 runs", "4 settings"])],
)
def test_a_quick_run_says_what_it_leaves_out_and_gives_no_interval(done, paper, left_out):
    said = " ".join(cautions(done[paper]))
    assert all(words in said for words in left_out)
    tables = [p.content for p in result_panels(done[paper]) if isinstance(p.content, pd.DataFrame)]
    assert not any("±" in table.to_string() for table in tables)


def test_the_datasets_that_a_quick_run_cuts_are_those_that_it_names():
    for name in xcosil.DATASETS:
        entry = catalogue()[name]
        assert (entry.n_rows > xcosil.QUICK_ROWS) == (name.title() in xcosil.MODES[True])


@pytest.mark.parametrize(("part", "labels", "labelled"), [("Table 3", 5, 15), ("Fig. 1", 0.5, 61)])
def test_jsl_methods_share_their_rows_and_tuning_never_sees_the_test_rows(
    monkeypatch, wine, part, labels, labelled
):
    tuned, tested = [], []

    def spy(learner, candidates, train, validation, heartbeat):
        tuned.append((train, validation))
        return tune(learner, candidates, train, validation, heartbeat)

    monkeypatch.setattr(jsl, "tune", spy)
    monkeypatch.setattr(Predictor, "row_scores", lambda _, rows: tested.append(rows) or np.ones(1))
    about = {"part": part, "dataset": "wine", "labels": labels, "run": 0}
    jsl._run(
        about,
        wine,
        {name: jsl.TABLE_3_METHODS[name] for name in ("jsl", "svm")},
        True,
        lambda: None,
    )
    (train, validation), again = tuned
    assert again[0] is train
    assert pd.notna(train.targets).sum() == labelled
    assert (len(train.points), len(validation.points), len(tested[-1].points)) == (124, 27, 27)
    assert (
        len(np.unique(np.vstack([train.points, validation.points, tested[-1].points]), axis=0))
        == 178
    )
    np.testing.assert_allclose(train.points.mean(axis=0), 0, atol=1e-12)


def test_jsl_differences_are_paired_over_the_runs_that_have_every_dataset():
    def result(dataset, run, ours, theirs, losses):
        about = {"part": "Table 3", "dataset": dataset, "labels": 5, "run": run}
        scores = {"jsl": ours, "bbs": theirs}
        return about | {"accuracies": scores, **dict(zip(jsl.LOSSES, losses, strict=True))}

    tables = jsl.tables(
        [
            result("iris", 0, 90, 89, (0.4, 0.1)),
            result("wine", 0, 80, 77, (0.2, 0.2)),
            result("iris", 1, 50, 48, (0, 0)),
            result("wine", 1, 60, 58, (0, 0)),
            result("iris", 2, 0, 100, (0, 0)),
        ]
    )
    assert tables["JSL less each method"].drop(columns="ci95").values.tolist() == [[5, "bbs", 2, 2]]
    assert tables["Table 3"].dropna(subset="measured").set_index("method")[
        "measured"
    ].to_dict() == {
        "bbs": 68,
        "jsl": 70,
    }
    assert tables["JSL's joint step"].iloc[0].tolist() == pytest.approx([5, 5, 2, 1, 0.3, 0.15])


def test_tuning_takes_the_first_of_the_best_on_the_validation_rows():
    train = Cases.of_rows(np.array([[0.0], [1], [2], [3], [1.1]]), np.array([0, 0, 0, 0, 1]))
    validation = Cases.of_rows(np.array([[1.2]]), np.array([0]))
    candidates = [{"n_neighbors": k} for k in (1, 3, 5)]
    assert tune(KNN(), candidates, train, validation, lambda: None).learner.n_neighbors == 3


def test_a_dataset_that_cannot_be_had_is_named_and_the_others_go_on(monkeypatch):
    def offline(name):
        if name == "pima":
            raise ValueError("No connection.")
        return load_dataset(name)

    monkeypatch.setattr(reproduction, "load_dataset", offline)
    planned = Reproduction("jsl", quick=True, datasets=["iris", "pima"])
    planned.prepare()
    assert planned.missing == {"pima": "No connection."}
    assert {key.split(", ")[1] for key in planned.grid.cells} == {"iris"}


def test_bad_names_are_refused():
    with pytest.raises(ValueError, match="Unknown paper 'lmnn'"):
        reproduce("lmnn")
    with pytest.raises(ValueError, match="does not use 'sonar'"):
        reproduce("xcosil", datasets=["sonar"])
