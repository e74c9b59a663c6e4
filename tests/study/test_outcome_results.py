"""What is said, drawn and exported of runs on numbers, grades and rare classes."""

import io
import json
from dataclasses import replace
from html import escape

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simlab import Study, Table
from simlab.reports import next_steps, verdicts
from simlab.reports.exports import export_bytes, exports_of
from simlab.reports.html_report import report
from simlab.reports.notebook import notebook
from simlab.reports.run_summaries import run_curves, runs_table, score_table, settings_table
from simlab.reports.score_panels import score_panels
from tests.helpers import ROOT
from tests.study.outcome_tables import GRADES, grades, prices, visits


def finished(study, *learner, **settings):
    run = study.train(*learner, **settings).wait()
    assert run.status == "finished", run.message
    return run


def panels_of(run):
    return {panel.name: panel.content for panel in score_panels(run)}


def sheet(run, name, fold=0):
    return pd.read_csv(io.BytesIO(export_bytes(run, name, fold)))


def answering(run, predict):
    """The run, as if its model had given other answers."""
    folds = [
        replace(fold, predicted=fold.predicted | {"learned": predict(fold)})
        for fold in run.evaluation.folds
    ]
    run.evaluation = replace(run.evaluation, folds=folds)
    return run


def test_a_model_that_never_finds_the_rare_class_is_called_out():
    study = Study(visits(), group="patient")
    run = answering(finished(study, "logistic", folds=2), lambda fold: fold.predicted["trivial"])
    assert score_table(run)["test balanced accuracy"]["learned"] == "50.0%"
    assert "Plain accuracy is 87.5%, and always answering 'well' gets 87.5%" in (
        verdicts.headline_sentence(run)
    )
    assert verdicts.verdicts(run) == [
        "This model does no better than always answering 'well': its balanced accuracy is 50.0%, "
        "against 50.0%.",
        "This model misses 30 of the 30 test rows of 'ill'.",
    ]
    assert next_steps.suggestions(run) == [next_steps.WEIGH]
    weighed = finished(study, **next_steps.WEIGH.settings)
    assert weighed.evaluation.per_class()["recall"].min() > 0.7
    assert verdicts.verdicts(weighed) == next_steps.suggestions(run, study.runs) == []


def test_a_repeated_patient_brings_the_offer_to_split_by_group():
    study = Study(visits())
    step = next_steps.suggestions(finished(study, "knn"))[0]
    study.configure(**step.setup)
    run = finished(study)
    assert not [each for each in next_steps.suggestions(run) if each.setup]
    assert (
        "by the groups in 'patient'" in settings_table(run).set_index("setting")["value"]["Split"]
    )


def test_the_dots_on_the_curves_are_the_models_own_answers():
    run = finished(Study(visits(), group="patient"), "logistic", folds=2, threshold=0.2)
    shown, ill = panels_of(run), run.evaluation.per_class()
    roc, precise = shown["roc-curve"].data[1], shown["precision-recall-curve"].data[1]
    assert (*roc.x, *roc.y) == pytest.approx((1 - ill["recall"]["well"], ill["recall"]["ill"]))
    assert (*precise.x, *precise.y) == tuple(ill.loc["ill", ["recall", "precision"]])
    assert run.models[1].decision_.sentence in verdicts.remarks(run, 1)[0]


def test_a_number_gets_its_errors_drawn_and_exported():
    table = prices()
    run = finished(Study(table), "ridge", folds=3)
    shown, tested = panels_of(run), run.evaluation.predictions()
    drawn = {x: y for dots in shown["residuals"].data for x, y in zip(dots.x, dots.y, strict=True)}
    assert_allclose(tested["predicted"].map(drawn), table.labels - tested["predicted"])
    worst = (table.labels - tested["predicted"]).abs().idxmax()
    assert shown["largest-misses"]["case"].iloc[0] == table.case_names[worst]
    scores = sheet(run, "scores").set_index(["method", "score"])["value"]
    assert scores["Always the mean", "mae"] == pytest.approx(run.evaluation.score("mae", "trivial"))
    rows = sheet(run, "test-predictions")
    assert_array_equal(rows["fold"], tested["fold"])
    assert_allclose(rows["predicted"], tested["predicted"], rtol=1e-4)
    assert sheet(run, "weights")["feature"].tolist() == ["a", "b", "c"]


def test_a_loss_on_a_number_is_told_in_its_score():
    run = answering(
        finished(Study(prices()), "ridge", scoring="mae"), lambda fold: fold.actual + 900
    )
    lost = next_steps.setback(run)
    assert "Euclidean 10-NN" in lost.verdict
    assert "and this run's 900." in lost.verdict
    assert (lost.clear, lost.step) == (True, next_steps.SEARCH)


@pytest.mark.parametrize("learner", ["ridge", "logistic"])
def test_grades_are_shown_in_their_order(learner):
    run = finished(Study(grades()), learner)
    shown = panels_of(run)
    assert shown["per-class"]["grade"].tolist() == GRADES
    ticks = shown["confusion-matrix"].layout.xaxis.ticktext
    assert [tick.split()[-1] for tick in ticks] == GRADES
    bars = shown["grade-misses"].data[0]
    assert np.average(np.abs(bars.x), weights=bars.y) == pytest.approx(run.evaluation.score("mae"))


def test_a_fold_by_time_marks_the_later_rows_as_unused():
    run = finished(Study(prices(), time="sold"), "ridge", folds=2)
    sides = sheet(run, "predictions")["split"]
    assert sides.tolist() == ["training"] * 40 + ["test"] * 40 + ["unused"] * 40


@pytest.mark.slow
def test_the_curves_follow_the_headline_and_may_go_below_zero():
    noise = prices()
    noise = Table(noise.features, noise.labels.sample(frac=1, random_state=0))
    run = finished(Study(noise), "softnn", epochs=2, folds=2)
    figure = run_curves(run)
    assert figure.layout.yaxis2.title.text == "R²"
    assert min(figure.data[-2].y) < 0
    assert "better than always answering the mean" in verdicts.verdicts(run)[0]
    run = finished(Study(prices()), "softnn", epochs=2, scoring="mae")
    assert_allclose(run_curves(run).data[-1].y, run.histories[0]["test_mae"])


@pytest.mark.slow
@pytest.mark.parametrize("table", [prices, grades, visits])
def test_the_report_and_every_export_take_a_run_and_its_refit(table):
    study = Study(table())
    run = finished(study, epochs=2)
    refit = study.refit(run).wait()
    html = report(study).decode()
    assert escape(verdicts.headline_sentence(run)) in html
    assert escape(refit.models[0].held_out_score_.sentence) in html
    assert runs_table(study)["on the test rows"][0].endswith("(from run 1)")
    assert set(exports_of(run)) - set(exports_of(refit)) == {"scores", "test-predictions"}
    for each in (run, refit):
        assert all(export_bytes(each, name, 0) for name in exports_of(each))


def test_a_released_study_shows_what_it_can():
    study = Study.load(ROOT / "tests" / "fixtures" / "format3.simlab")
    run = next(run for run in study.runs if run.evaluation)
    assert "trivial" in score_table(run).index
    assert list(panels_of(run)) == ["scores", "per-class", "confusion-matrix"]


def repeated(run):
    """The names that the run's notebook leaves behind."""
    names = {}
    for cell in json.loads(notebook(run))["cells"]:
        if cell["cell_type"] == "code":
            exec(cell["source"], names)
    return names


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
@pytest.mark.parametrize(
    ("table", "setup", "settings"),
    [
        (prices(), {"time": "sold"}, {"epochs": 2, "folds": 2, "scoring": "mae"}),
        (prices(), {}, {"learner": "softnn", "epochs": 3}),
        (grades(names=[3, 1, 2]), {}, {"learner": "knn", "labels_per_class": 9}),
        (grades(), {}, {"learner": "logistic", "folds": 2}),
        (visits(), {"group": "patient"}, {"epochs": 2, "class_weight": {"ill": 4}, "folds": 2}),
        (visits(), {"group": "patient"}, {"learner": "logistic", "threshold": "auto"}),
        (visits(), {}, {"learner": "knn", "costs": {"ill": {"well": 9}}, "scoring": "roc_auc"}),
    ],
)
def test_the_notebook_repeats_a_run_and_its_refit(table, setup, settings):
    study = Study(table, **setup)
    runs = [finished(study, **settings)]
    if not runs[0].refit_obstacle:
        runs.append(study.refit(runs[0]).wait())
    for run in runs:
        names, model = repeated(run), run.models[0]
        assert names["score"] == pytest.approx(runs[0].evaluation.score(), rel=1e-12)
        assert_array_equal(names["model"].predict(names["X"]), model.predict(table.features))
        if model.has_intervals:
            ends = names["model"].predict_interval(names["X"])
            assert_array_equal(ends, model.predict_interval(table.features))


def test_a_score_that_rests_on_a_few_rare_cases_says_so_and_offers_folds():
    study = Study(visits(), group="patient")
    run = finished(study, "logistic")
    assert "rests on only 6 test rows of 'ill', from 2 groups." in verdicts.verdicts(run)[0]
    assert next_steps.TEST_ON_FOLDS in next_steps.suggestions(run)
    folded = finished(study, **next_steps.TEST_ON_FOLDS.settings)
    assert verdicts.scarce_class(folded.evaluation) is None
    assert next_steps.TEST_ON_FOLDS not in next_steps.suggestions(run, study.runs)
    assert verdicts.scarce_class(finished(study, folds=1, scoring="accuracy").evaluation) is None


def test_a_trend_in_time_explains_why_the_mean_scores_far_below_zero():
    table = prices()
    assert verdicts.verdicts(finished(Study(table, time="sold"), "ridge")) == []
    rising = replace(table, labels=table.labels + 50 * np.arange(len(table)))
    run = finished(Study(rising, time="sold"), "ridge")
    assert f"gets an R² of {run.evaluation.score('r2', 'trivial'):.3f}" in verdicts.verdicts(run)[0]


def test_long_names_under_a_confusion_matrix_slant_to_where_there_is_room():
    figure = panels_of(finished(Study(grades()), "ridge"))["confusion-matrix"]
    assert max(figure.layout.xaxis.autotickangles) == 0
