"""The report's first page is true of the study, whatever the study holds."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from simlab import Study, Table, read_table
from simlab.learners.registry import LEARNERS, REGRESSORS
from simlab.reports.html_report import report
from simlab.reports.overview import overview_html
from simlab.reports.overview.columns import main_columns
from simlab.reports.overview.subject import Subject
from tests.helpers import pick_per_class
from tests.study import teaching
from tests.study.outcome_tables import grades, prices, visits

HEADINGS = ["The question", "The data", "How well it works", "What matters most", "The limits"]
JARGON = re.compile(
    r"\b(metric|fold|epoch|loss|baseline|Euclidean|accuracy|feature|label|MAE|R²|nan|n/a)s?\b|"
    + "|".join(re.escape(spec.title) for spec in [*LEARNERS.values(), *REGRESSORS.values()])
)


def overview(study):
    """The page's text. Every study's has the five parts, and no jargon."""
    page = overview_html(study)
    assert re.findall("<h2>(.*?)</h2>", page) == HEADINGS
    assert "nan" not in " ".join(re.findall('style="(.*?)"', page))
    text = " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())
    assert not JARGON.search(text)
    return text


def trained(table, learner, **settings):
    study = Study(table)
    return study, study.train(learner, **settings).wait()


def signal(rows=200, noise=0.0):
    """Only the column "cause" tells the class."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, 3)), columns=["other", "cause", "more"])
    y = np.where(X["cause"] + random.normal(0, noise, rows) > 0, "yes", "no")
    return Table(X, pd.Series(y.tolist(), name="answer"))


def test_the_report_opens_with_it_and_its_figures_are_the_runs(wine):
    study, run = trained(wine, "xcosil", epochs=5)
    page, text, found = report(study).decode(), overview(study), run.evaluation.estimate()
    assert page.split("<body>")[1].startswith(overview_html(study) + '<h1 class="details">')
    right = (run.evaluation.predictions().eval("actual == predicted")).sum()
    assert (
        f"tested on 36 cases that it had not learned from. It gave the right answer for {right} "
        in text
    )
    assert f"between {found.low:.1%} and {found.high:.1%}" in text
    assert f"Always answering “cultivar_2” {14 / 36:.1%}" in text
    assert "clearly better than always giving the same answer" in text
    assert "A small test" in text
    assert "not what causes" in text
    assert overview(Study.load(study.to_bytes())) == text


def test_a_model_that_learned_nothing_is_not_praised():
    study, _ = trained(signal(noise=1000), "logistic")
    text = overview(study)
    assert "no better than always giving the same answer" in text
    assert "do not rely on this order" in text
    assert "verdict doubt" in overview_html(study)


def test_a_model_that_beats_the_trivial_answer_but_is_mostly_wrong_is_said_to_be():
    X = signal(1000).features
    y = pd.qcut(X["cause"] + X["more"], 10, labels=list("abcdefghij")).astype(str)
    study, _ = trained(Table(X.drop(columns="more"), y), "logistic")
    assert "same answer. Even so, it is wrong more often than it is right" in overview(study)
    assert "verdict doubt" in overview_html(study)


def test_a_look_up_that_wins_is_said_to():
    X = signal(600).features[["other", "cause"]]
    y = np.where((X["cause"] > 0) ^ (X["other"] > 0.8), "yes", "no")
    study, _ = trained(Table(X, pd.Series(y.tolist())), "logistic")
    assert "look-up of similar cases does clearly better than the model" in overview(study)
    assert "verdict doubt" in overview_html(study)


@pytest.mark.parametrize("learner", ["xcosil", "softnn", "knn", "logistic", "forest", "bbs"])
def test_the_column_that_decides_comes_first(learner):
    study, _ = trained(signal(), learner)
    assert main_columns(Subject(study)).shares[0] == ("cause", 1)
    assert "What matters most cause " in overview(study)


def test_a_model_that_is_too_slow_to_ask_is_read_from_its_metric(monkeypatch):
    monkeypatch.setattr("simlab.reports.overview.columns.MOST_PAIRS", 0)
    text = overview(trained(signal(), "softnn")[0])
    assert "What matters most cause " in text
    assert "judges whether two cases are alike" in text
    assert "does not learn which ones matter" in overview(trained(signal(), "knn")[0])


def test_rare_classes_and_leaks():
    study, run = trained(visits(), "logistic")
    text = overview(study)
    assert f"right {run.evaluation.score('balanced_accuracy'):.1%} of the time" in text
    assert "the test may flatter it" in text
    assert "the same “patient”" in text
    assert "fewer than 10 cases of “ill”" in text
    study.configure(group="patient")
    study.train().wait()
    assert "may be too good" not in overview(study)
    assert "48 cases, from 16 groups" in overview(study)


def test_a_column_that_gives_the_answer_away_and_missing_values(tmp_path):
    table = signal()
    frame = table.features.assign(answer=table.labels)
    frame.loc[:9, "more"] = np.nan
    frame.to_csv(tmp_path / "told.csv", index=False)
    text = overview(trained(read_table(tmp_path / "told.csv", label="answer"), "logistic")[0])
    assert "The answer can be read from “cause”" in text
    assert "missing in 10 cases (5%), most often “more”" in text


@pytest.mark.parametrize(("learner", "stays"), [("knn", True), ("ridge", False)])
def test_a_number_is_judged_in_its_own_units(learner, stays):
    study, run = trained(prices(), learner)
    answers, text = run.evaluation.predictions(), overview(study)
    error = (answers["actual"] - answers["predicted"]).abs().mean()
    assert f"On average it was off by {error:.0f}." in text
    assert ("Estimates stay between" in text) == stays
    assert f"{study.table.labels[run.splits[0].train].max():,.1f}" in text.split("The limits")[1]


@pytest.mark.parametrize("learner", ["ridge", "logistic"])
def test_grades_keep_their_order(learner):
    study, run = trained(grades(), learner)
    text = overview(study)
    assert "4 grades, from “poor” to “fine”" in text
    assert f"exactly the right grade for {run.evaluation.accuracy:.1%}" in text


def test_of_several_runs_it_describes_the_latest_and_not_the_best():
    study, best = trained(signal(), "logistic")
    latest = study.train("knn", labels_per_class=2).wait()
    low, high = latest.evaluation.accuracy, best.evaluation.accuracy
    assert low < high
    text = overview(study)
    assert "“run 2”. Of the 2 built from this table it is the latest" in text
    assert f"This model {low:.1%}" in text
    assert f"2 models were tested on this table, with results from {low:.1%} to {high:.1%}" in text
    assert "hidden on purpose" in text


def test_folds_are_pooled_and_picks_make_them_doubtful(wine):
    study = Study(wine)
    pick_per_class(study)
    run = study.train(folds=3, epochs=2).wait()
    text = overview(study)
    assert "tested in 3 rounds" in text
    assert f"{run.evaluation.estimate().rows} in all" in text
    assert "while the test cases were in view" in text


def test_a_refit_has_the_results_of_its_source_even_once_that_is_deleted(wine):
    study, run = trained(wine, "logistic")
    study.refit(run).wait()
    for deleted in (False, True):
        if deleted:
            study.delete_run(run)
        text = overview(study)
        assert "call this model “run 2”" in text
        assert "earlier version, run 1" in text
        assert f"({run.evaluation.accuracy:.1%})" in text
        assert "The final model is untested" in text
        assert "A small test" in text
        assert "Several tries" not in text


def test_a_run_on_another_table_is_left_out(wine):
    study, _ = trained(wine, "logistic")
    study.set_table(prices())
    text = overview(study)
    assert "No model has been built from this table yet" in text
    assert "leaves out 1 run on another table" in text
    assert "cultivar" not in text


def test_a_run_with_no_test_rows_claims_nothing():
    table = signal()
    study = Study(Table(table.features))
    study.relabel(table.labels.head(20).to_dict())
    study.train("logistic").wait()
    text = overview(study)
    assert "has not been tested" in text
    assert "known for 20 of the cases" in text
    assert "This model" not in text


def test_with_no_outcome_it_is_about_likeness():
    study = Study(Table(teaching.houses().drop(columns=["ID", "kind"])))
    assert "There is no result to measure" in overview(study)
    teaching.answer(study, 12)
    text = overview(study)
    assert "A person was asked 12 times" in text
    assert "What matters most area " in text


def test_users_text_stays_text(marked_up):
    study, _ = trained(marked_up, "logistic")
    assert not re.search("<img|</script>|<i>odd|<b>a</b>", overview_html(study))
    assert "<i>odd</i> *table*.csv" in overview(study)
