"""Train, Results, Convergence and Export, for numbers, grades, rare classes and refits."""

import pytest

from simlab import Study
from tests.helpers import wait_until
from tests.study.outcome_tables import grades, prices, visits
from tests.ui.visiting import go, labelled, said, study_of, visit


def click_and_wait(app, label):
    labelled(app.button, label).click().run()
    run = study_of(app).runs[-1]
    wait_until(lambda: run.status != "running")
    assert (run.status, bool(app.run().exception)) == ("finished", False)
    return run


@pytest.mark.parametrize(
    ("table", "trivial"), [(prices, "Always the mean"), (grades, "Always the median grade")]
)
def test_a_regressor_is_scored_and_its_refit_carries_that_score(table, trivial):
    study = Study(table())
    run = study.train(epochs=5).wait()
    app = visit("results", study)
    headline = run.evaluation.headline.text(run.evaluation.score())
    assert (app.metric[0].value, app.metric[-1].label) == (headline, trivial)
    refit = click_and_wait(app, "Refit on all rows")
    assert (refit.refit_of, len(app.metric)) == (run.number, 0)
    for page in ("results", "train", "convergence", "export"):
        carried = said(go(app, page).info)
        assert (headline in carried, carried.count("score of run 1")) == (True, 1)


def test_the_suggested_steps_split_by_patient_and_weigh_the_classes():
    study = Study(visits())
    study.train("logistic", folds=2, C=1e-3).wait()
    app = visit("results", study)
    assert "This model misses 30 of the 30 test rows of 'ill'" in said(app.warning)
    assert (
        click_and_wait(app, "Split by group and train again").inputs.data.setup.group == "patient"
    )
    assert click_and_wait(app, "Weigh the classes equally").evaluation.score() > 0.7
    assert "misses" not in said(app.warning)
