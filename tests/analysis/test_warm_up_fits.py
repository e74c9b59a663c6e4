"""A convergence fit keeps to one loss by default: in Python, on the page and in the report."""

from html import escape

import pytest

from simlab import KNN, Model, Study, XCoSiL, fit_convergence
from simlab.analysis.convergence import default_epochs
from simlab.reports.html_report import report
from simlab.reports.run_convergence import Convergence
from tests.ui.visiting import labelled, said, visit


@pytest.mark.parametrize(
    ("warm_up", "last", "expected"),
    [
        (5, 50, (6, 50)),
        (5, 8, (6, 8)),
        (0, 50, (2, 50)),
        (1, 50, (2, 50)),
        (5, 7, (2, 5)),
        (5, 5, (2, 5)),
        (20, 9, (2, 9)),
        (3, 5, (2, 5)),
    ],
)
def test_the_default_epochs(warm_up, last, expected):
    assert default_epochs(warm_up, last) == expected


def test_a_model_is_fitted_from_its_first_step_under_the_final_loss(wine):
    model = Model(XCoSiL(epochs=15, warmup_epochs=7, random_state=0))
    steps = model.fit(wine.features, wine.labels).history_["step"]
    assert fit_convergence(model) == fit_convergence(steps[8:], 8)
    assert fit_convergence(model.learner_) == fit_convergence(model)
    assert fit_convergence(model, 2) == fit_convergence(model.history_.steps)
    # Epoch 8 is the first that differs from those of a longer warm-up.
    longer = Model(XCoSiL(epochs=15, warmup_epochs=9, random_state=0))
    others = longer.fit(wine.features, wine.labels).history_["step"]
    assert (steps[1:9] == others[1:9]).tolist() == [True] * 7 + [False]


def test_a_model_with_no_epochs_is_refused(wine):
    with pytest.raises(ValueError, match="does not train in epochs"):
        fit_convergence(Model(KNN()).fit(wine.features, wine.labels))


@pytest.mark.parametrize(
    ("settings", "words", "crosses"),
    [
        ({"epochs": 12}, "epochs 6 to 12. It starts after the warm-up", False),
        ({"epochs": 12, "folds": 3}, "epochs 6 to 12. It starts after the warm-up", False),
        ({"epochs": 8, "warmup_epochs": 0}, "epochs 2 to 8. It leaves out only the first", False),
        ({"epochs": 4}, "epochs 2 to 4. Training ended before it left the warm-up", False),
        ({"epochs": 7}, "epochs 2 to 5. Training ended 2 epochs after the warm-up", False),
        ({"epochs": 4, "warmup_epochs": 3}, "describes both parts together", True),
    ],
)
def test_the_report_says_where_the_fit_starts_and_why(wine, settings, words, crosses):
    study = Study(wine)
    found = Convergence.of(study.train(**settings).wait())
    assert words in found.span
    assert ("crosses the end of the warm-up" in " ".join(found.cautions)) == crosses
    assert ("one standard deviation" in found.about) == ("folds" in settings)
    page = report(study).decode()
    assert escape(found.span) in page
    assert escape(found.verdict) in page


@pytest.mark.app
def test_the_page_starts_after_the_warm_up_and_the_start_can_be_moved(wine):
    study = Study(wine)
    run = study.train(epochs=12).wait()
    app = visit("convergence", study)
    assert labelled(app.slider, "Epochs to fit").value == (6, 12)
    assert f"R² = {fit_convergence(run.models[0])[0].r2:.3f}" in said(app.subheader)
    labelled(app.slider, "Epochs to fit").set_value((2, 12)).run()
    assert f"R² = {fit_convergence(run.models[0], 2)[0].r2:.3f}" in said(app.subheader)
    assert "crosses the end of the warm-up" in said(app.warning)
    assert "By default it covers epochs 6 to 12." in said(app.caption)
