"""Judgements, column weights and given labels in the report, the notebooks and the exports."""

import json
from html import escape

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simlab import Study, Table
from simlab.reports.exports import export_bytes
from simlab.reports.html_report import report
from simlab.reports.notebook import notebook, study_notebook
from tests.helpers import run_notebook

pytestmark = pytest.mark.slow


def teach(study):
    """Three answers to questions, one reversed as well, pairs, a held-out row, and weights."""
    for _ in range(3):
        a, b, c = study.question()
        study.judge(a, b, c)
    study.judge(a, c, b)
    study.cannot_tell(*study.question())
    train = study.split.train.tolist()
    study.judge_pair(train[0], train[1], similar=True)
    study.judge_pair(train[2], [*study.split.test.tolist(), train[3]][0], similar=False)
    first, second = study.table.features.columns[:2]
    study.set_weights({first: 4, second: 0.25}, fixed=[second])
    study.set_judgement_weight(2)
    return study


def variables(content):
    """Run a notebook's code in this process, which is much quicker than starting a kernel."""
    found = {}
    for cell in json.loads(content)["cells"]:
        if cell["cell_type"] == "code":
            exec(cell["source"], found)
    return found


def assert_repeats(run, found):
    X = run.inputs.data.table.features
    assert_allclose(found["model"].transform(X), run.models[0].transform(X), atol=1e-9)
    assert_allclose(found["taught"].learner_.weights_, run.inputs.taught.learner_.weights_)


def test_a_runs_notebook_repeats_it_with_its_judgements_and_weights(marked_up, tmp_path):
    study = Study(marked_up, seed=2)
    untaught = study.train(epochs=4).wait().models[0].learner_.components_
    run = teach(study).train().wait()
    wanted = "[model.learner_.components_.tolist(), matches['case'].tolist(), len(contradictions)]"
    matrix, cases, contradictions = run_notebook(notebook(run), tmp_path, wanted)
    model, X = run.models[0], marked_up.features
    assert_allclose(matrix, model.learner_.components_, atol=1e-12)
    assert not np.allclose(matrix, untaught)
    assert cases == model.nearest(X.head(3), among=X, k=3, include_self=False)["case"].tolist()
    assert contradictions == (study.answer_table()["contradiction"] != "").sum() >= 2


@pytest.mark.parametrize(
    "settings", [{"epochs": 3, "folds": 2}, {"learner": "triplets"}, {"learner": "knn"}]
)
def test_folds_refits_and_other_learners_are_repeated_too(wine, settings):
    study = teach(Study(wine))
    run = study.train(**settings).wait()
    for each in (run, study.refit(run).wait()):
        assert_repeats(each, variables(notebook(each)))


@pytest.mark.parametrize("labels", [[], ["=a"], ["=a", "b", "b"], [1.5, 4.0, 2.0]])
def test_a_study_with_no_run_has_a_notebook_of_its_own(marked_up, labels):
    study = teach(Study(Table(marked_up.features, ids=marked_up.ids), scaling="minmax"))
    study.relabel(dict(enumerate(labels)))
    found = variables(study_notebook(study.inputs))
    assert_allclose(found["taught"].learner_.weights_, study.taught.learner_.weights_)
    assert found["y"].dropna().tolist() == labels
    assert found["taught_on"][found["proposed"]].tolist() == study.propose(5).tolist()
    assert len(found["matches"]) == 9
    text = [cell["source"] for cell in json.loads(study_notebook(study.inputs))["cells"]]
    assert any(study.running_score().sentence in cell for cell in text)


def test_an_untaught_study_has_a_notebook_and_a_report(wine):
    study = Study(Table(wine.features))
    assert_allclose(variables(study_notebook(study.inputs))["taught"].learner_.weights_, 1)
    page = report(study).decode()
    assert "178 rows, 13 features, and no outcome" in page
    assert "Judgements and column weights" not in page


@pytest.mark.parametrize("has_outcome", [False, True])
def test_the_report_has_what_was_taught_and_labelled(marked_up, has_outcome):
    labels = marked_up.labels.where(np.arange(60) > 5) if has_outcome else None
    study = teach(Study(Table(marked_up.features, labels, marked_up.ids)))
    study.relabel({3: "<b>new</b>"})
    page = report(study).decode().partition("<script>")[0]
    answers = study.answer_table()
    for text in (
        "Of those, 1 was given in simlab",
        "<b>new</b>",
        "The study has 6 judgements and 2 column weights",
        study.running_score().sentence,
        "with the weights and",
        *answers["answer"],
        *answers["contradiction"],
    ):
        assert escape(text) in page or escape(text, quote=False) in page
    assert ("names a held-out row</td>" in page) == has_outcome
    assert "<b>" not in page


def test_a_run_exports_the_per_column_form_of_its_training_rows(wine):
    run = Study(wine).train(epochs=3, folds=2).wait()
    form = run.models[1].per_column(wine.features.iloc[run.splits[1].train])
    assert export_bytes(run, "per-column", 1) == form.to_csv()
    assert export_bytes(run, "per-column-json", 1) == form.to_json()
