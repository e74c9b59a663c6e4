"""AutoMetric's runs are shown and exported by what each fold chose."""

from html import escape

import pytest
from numpy.testing import assert_allclose

from simlab import Study
from simlab.learners.automatic import choice
from simlab.learners.automatic.candidates import CANDIDATES, candidate
from simlab.reports.choice_panels import choice_panels, folds_by_choice
from simlab.reports.exports import export_bytes, exports_of
from simlab.reports.html_report import report
from simlab.reports.run_convergence import Convergence, agreement_panel
from tests.helpers import wait_until
from tests.study.test_bent_results import repeated, sheet, shown
from tests.ui.visiting import go, labelled, said, visit

pytestmark = pytest.mark.slow

FIRST = next(iter(CANDIDATES))
NETWORK = next(t for t in CANDIDATES if candidate(t).get_params()["embedding"] == "network")


@pytest.fixture(autouse=True)
def short_trials(monkeypatch):
    for title, (learner, settings) in list(CANDIDATES.items()):
        monkeypatch.setitem(CANDIDATES, title, (learner, settings | {"epochs": 5}))


@pytest.fixture
def divided(orchard, monkeypatch):
    """A study whose first fold chose a matrix, and whose other two chose a network."""
    seen = []

    def choose(tried, criterion, regresses):
        seen.append(tried[FIRST])
        wanted = FIRST if tried[FIRST] is seen[0] or NETWORK not in tried else NETWORK
        return wanted, "The test chose it."

    monkeypatch.setattr(choice, "choose", choose)
    study = Study(orchard)
    assert folds_by_choice(study.train("auto", folds=3).wait()) == {NETWORK: [1, 2], FIRST: [0]}
    return study


def test_each_fold_is_shown_and_exported_as_what_it_chose(divided):
    run = divided.runs[0]
    assert ["matrix-M" in shown(run, fold=fold) for fold in range(3)] == [True, False, False]
    assert ["M" in exports_of(run, fold) for fold in range(3)] == [True, False, False]
    for fold in (0, 1):
        assert all(export_bytes(run, name, fold) for name in exports_of(run, fold))
    with pytest.raises(ValueError, match="no 'M' to export"):
        export_bytes(run, "M", 1)
    assert sheet(run, "candidates", 1).query("chosen == 1")["candidate"].tolist() == [NETWORK]

    (tried,), convergence = choice_panels(run), Convergence.of(run, 2, 5)
    assert tried.content.set_index("candidate")["chosen"][FIRST] == "★"
    assert f"folds 2 and 3 chose “{NETWORK}”; fold 1 chose “{FIRST}”" in tried.about
    assert "these are of folds 2 and 3" in convergence.about
    steps = (run.histories[1].steps + run.histories[2].steps) / 2
    assert_allclose(convergence.figure.data[1].y, steps)
    page = report(Study.load(divided.to_bytes())).decode()
    for words in (tried.about, convergence.about, agreement_panel(run).about):
        assert escape(words) in page


@pytest.mark.app
def test_the_pages_follow_the_fold(divided):
    app = visit("results", divided)
    assert "M = LLᵀ" in said(app.subheader)
    labelled(app.selectbox, "Fold").set_value(2).run()
    assert "Each column's effect" in said(app.subheader)
    assert "M = LLᵀ" not in said(app.subheader)
    assert "mean correlation" in said(go(app, "convergence").caption)
    assert "each pair of values" in said(go(app, "export").caption)


@pytest.mark.parametrize(
    ("settings", "written_out"),
    [
        ({}, False),
        ({"folds": 2}, False),
        ({"time_budget": 1e-6}, True),
        ({"time_budget": 1e-6, "folds": 2}, True),
        ({"time_budget": 1e-6, "folds": 2, "labels_per_class": 8, "early_stopping": True}, True),
    ],
)
def test_the_notebook_repeats_the_run_on_any_machine(orchard, settings, written_out):
    run = Study(orchard, seed=2).train("auto", **settings).wait()
    fold, X = len(run.models) - 1, orchard.features
    names = repeated(run, fold)
    assert names["accuracy"] == run.evaluation.accuracy
    assert_allclose(names["model"].transform(X), run.models[fold].transform(X), atol=1e-9)
    assert names["model"].spec.chooses != written_out
    assert names["learner"].get_params().get("time_budget") is None
    assert ("not tried" in next(choice_panels(run, fold)).content.to_numpy()) == written_out


def test_a_run_halted_before_it_chose_says_so(orchard):
    study = Study(orchard)
    run = study.train("auto", pace=60)
    wait_until(lambda: run.models)
    run.stop()
    assert run.wait().choosing
    assert "best candidate so far" in next(choice_panels(run)).about
    assert b"best candidate so far" in report(study)
    assert b"will differ" in export_bytes(run, "notebook", 0)
    assert not repeated(run)["model"].learner_.choosing_
    assert all(export_bytes(run, name, 0) for name in exports_of(run))
