"""Compare opens with a few methods, each method has one look, and no page shows a raw key."""

import json
import re

import pandas as pd
import plotly.graph_objects as go
import pytest

from simlab import Study, load_dataset
from simlab.background.jobs import ReproductionJob
from simlab.datasets.catalogue import catalogue
from simlab.experiments.entrants import DEFAULT_LEARNERS, named_learners
from simlab.experiments.papers import PAPERS, Reproduction, jsl, reproduce
from simlab.experiments.papers.titles import cell_title, method_title
from simlab.inputs.settings import ComparisonSettings
from simlab.learners.registry import LEARNERS
from simlab.reports.charted_methods import main_methods, ranked_methods
from simlab.reports.comparison_results import BARS, cautions, comparison_panels, result_panels
from simlab.reports.html_report import job_report
from simlab.reports.plots import papers
from simlab.reports.plots.method_looks import learner_looks
from tests.study.outcome_tables import grades, prices
from tests.ui.visiting import labelled, said, study_of, visit

SNAKE_CASE = re.compile(r"\b[a-z][a-z0-9]*_[a-z0-9_]+\b")
KEYS = {*LEARNERS, *catalogue(), "euclidean", "lmnn-diagonal", "train", "gaussian", "r2", "alpha"}
KEYS |= {"gaussian+train", "bilinear", "mahalanobis"}


@pytest.fixture(scope="module")
def compared():
    """A study with Python's default of 13 methods, and both curves."""
    study = Study(load_dataset("iris"))
    study.set_training(epochs=3)
    study.compare(folds=3, label_counts=[2, 5], reference_sizes=[1, 2]).wait()
    return study


@pytest.fixture(scope="module")
def reproduced():
    return {paper: reproduce(paper, quick=True, datasets=["iris"]) for paper in PAPERS}


def texts(panels):
    """Every title, caption, heading, cell, legend entry, axis label and hover."""
    for panel in panels:
        yield from (panel.title, panel.about)
        if isinstance(panel.content, pd.DataFrame):
            yield from map(str, [*panel.content.columns, *panel.content.to_numpy().ravel()])
        else:
            yield from _written(json.loads(panel.content.to_json()))


def _written(part, shown=False):
    if isinstance(part, dict):
        for key, value in part.items():
            yield from _written(
                value, key in ("name", "text", "ticktext", "hovertext", "hovertemplate")
            )
    elif isinstance(part, list):
        for value in part:
            yield from _written(value, shown)
    elif shown and isinstance(part, str):
        yield part


def raw_names(shown):
    return {
        text
        for text in shown
        if SNAKE_CASE.search(text) or KEYS.intersection(re.split(", | and |<br>", text))
    }


def page_texts(app):
    for kind in (app.caption, app.markdown, app.subheader, app.warning, app.info):
        yield said(kind)
    for widget in (*app.selectbox, *app.get("button_group")):
        yield from (widget.label, *widget.options)


def looks(figure):
    return {
        trace.name: (trace.marker.color or trace.line.color, trace.marker.symbol)
        for trace in figure.data
        if trace.marker.symbol
    }


def charts(result, charted=None):
    panels = comparison_panels(result, charted=charted)
    return {p.name: p for p in panels if isinstance(p.content, go.Figure) and p.name != "cosines"}


@pytest.mark.app
def test_the_form_opens_with_four_methods_and_pythons_default_is_unchanged(wine):
    app = visit("compare", Study(wine))
    labelled(app.number_input, "Folds").set_value(2).run()
    labelled(app.button, "Compare").click().run()
    assert study_of(app).jobs[0].wait().result.methods == [
        "Euclidean + k-NN (training set)",
        "XCoSiL + k-NN (training set)",
        "LMNN + k-NN (training set)",
        "Logistic regression",
    ]
    assert len(Study(wine).inputs.comparison(ComparisonSettings()).methods) == 13


def test_of_many_methods_the_charts_draw_the_baseline_the_leader_and_each_learner(compared):
    result = compared.jobs[0].result
    ranked, drawn = ranked_methods(result), charts(result)
    expected = {
        result.baseline,
        ranked[0],
        "XCoSiL + CCoAT (reference set)",
        "LMNN + k-NN (training set)",
        "Logistic regression",
    }
    assert set(looks(drawn["ranking"].content)) == set(looks(drawn["labels"].content)) == expected
    assert 3 <= len(drawn["references"].content.data) <= 4
    assert all(BARS in panel.about for panel in drawn.values())
    assert f"{len(expected)} of the 13 methods" in drawn["ranking"].about
    assert b"Charts of all 13 methods" in job_report(compared, compared.jobs[0])


def test_the_bars_are_the_intervals_that_the_caption_says(compared):
    result = compared.jobs[0].result
    summary = result.summary()
    for trace in charts(result)["ranking"].content.select_traces(lambda t: t.name in summary.index):
        ends = trace.x[0] - trace.error_x.arrayminus[0], trace.x[0] + trace.error_x.array[0]
        assert ends == pytest.approx(summary.loc[trace.name, ["low", "high"]].tolist())


@pytest.mark.app
def test_the_other_methods_are_one_click_away(compared):
    app = visit("compare", compared)
    few = f"The charts draw {len(main_methods(compared.jobs[0].result))} of the 13"
    assert few in said(app.caption)
    assert not raw_names(page_texts(app))
    labelled(app.get("button_group"), "Methods in the charts").set_value("all").run()
    assert "The charts draw" not in said(app.caption)
    labelled(app.get("button_group"), "Methods in the charts").set_value("own").run()
    labelled(app.get("button_group"), "Methods to draw").set_value(["Logistic regression"]).run()
    assert "The charts draw 1 of the 13" in said(app.caption)
    labelled(app.get("button_group"), "Methods to draw").set_value([]).run()
    assert not app.exception
    assert "leads" in said(app.caption) or "tie for the lead" in said(app.caption)


def test_a_method_looks_the_same_in_every_chart_and_unlike_any_other(compared, reproduced):
    result = compared.jobs[0].result
    everything = charts(result, result.methods)
    known = looks(everything["ranking"].content)
    other = Study(load_dataset("iris")).compare(["logistic", "lmnn"], folds=2).wait().result
    for panel in (*everything.values(), *charts(result).values(), *charts(other).values()):
        assert looks(panel.content).items() <= known.items()
    lines = everything["labels"].content.data
    assert len({(t.line.color, t.line.dash, t.marker.symbol) for t in lines}) == len(lines) == 13
    times = looks(papers.times_figure(reproduced["xcosil"].tables()["Fig. 4"]))
    assert times["XCoSiL"] == known["XCoSiL + k-NN (training set)"]
    figure = pd.DataFrame({"method": list(jsl.TABLE_3_METHODS), "dataset": "pima"})
    drawn = looks(papers.labels_figure(figure.assign(share=1.0, measured=70.0)))
    assert drawn["LMNN"] == known["LMNN + k-NN (training set)"]
    assert set(drawn) == set(map(method_title, jsl.TABLE_3_METHODS))
    assert len(set(drawn.values())) == len(drawn)


@pytest.mark.parametrize("kind", DEFAULT_LEARNERS)
def test_every_learner_has_a_look_of_its_own(kind):
    named = named_learners(kind)
    titles = [each.title for each in named.values()] + [f"mine {n}" for n in range(20)]
    together = learner_looks(titles)
    assert len(set(together.values())) == len(titles)
    assert all(learner_looks([title])[title].colour == together[title].colour for title in titles)
    usual = [named[name].title for name in (*DEFAULT_LEARNERS[kind], "softnn", "auto")]
    assert len({together[title].colour for title in usual}) == len(set(usual))


def test_no_key_reaches_a_comparisons_panels(compared):
    results = [compared.jobs[0].result]
    for table in (prices(), grades()):
        job = Study(table).compare(["euclidean", "ridge"], folds=2, reference_sizes=[1])
        results.append(job.wait().result)
    for result in results:
        assert not raw_names(texts(comparison_panels(result, charted=result.methods)))


@pytest.mark.parametrize("paper", PAPERS)
def test_no_key_reaches_a_papers_panels_and_python_keeps_its_keys(reproduced, paper):
    result = reproduced[paper]
    for each in (result, Reproduction(paper)):
        assert not raw_names([*texts(result_panels(each)), *cautions(each)])
    assert not raw_names(map(cell_title, result.grid.cells))
    name, column = {"xcosil": ("Fig. 2", "early_r2"), "jsl": ("Table 3", "labels_per_class")}[paper]
    assert column in result.tables()[name]


@pytest.mark.app
@pytest.mark.parametrize("paper", PAPERS)
def test_no_key_reaches_the_papers_page(reproduced, wine, paper):
    study = Study(wine)
    study.add_job(ReproductionJob(1, reproduced[paper]))
    app = visit("papers", study)
    labelled(app.get("button_group"), "Paper").set_value(paper).run()
    assert labelled(app.selectbox, "Results")
    tables = [str(cell) for table in app.dataframe for cell in (*table.value, *table.value.stack())]
    assert not raw_names([*page_texts(app), *tables])
