"""Methods meet the same folds, labels and baseline, whatever has finished or failed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from simlab import JSL, LMNN, CoAT, Logistic, Model, XCoSiL, compare, cross_validate
from simlab.experiments.comparison import plan_comparison
from simlab.experiments.plan import cell_name
from simlab.reports.comparison_results import cautions, comparison_panels, summary_table, verdict

pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")
EUCLIDEAN = "Euclidean + k-NN (training set)"


def made_up(wine, rights, failed=(), labels=()):
    """A comparison whose learners got these counts right, of 40, on the first of four folds."""
    learners = {title: Logistic() for title in rights}
    result = plan_comparison(learners, wine.features, wine.labels, 4, label_counts=labels)
    for title, counts in rights.items():
        for fold, right in enumerate(counts, 1):
            for shown in (None, *labels):
                result.grid.results[cell_name(title, fold, shown)] = {
                    **{"learner": title, "fold": fold, "labels": shown, "rows": 40},
                    **{"seconds": 1, "settings": {}, "notices": []},
                    "scores": [["", "", None, right]],
                }
    result.grid.failures = {cell_name(title, fold, None): "No." for title, fold in failed}
    return result


def test_an_unfinished_comparison_uses_the_folds_that_all_have_and_names_no_leader(wine):
    result = made_up(wine, {"a": [30, 20, 40], "b": [31, 22]}, labels=[5])
    assert result.summary()["right"].to_dict() == {"b": 53, "a": 50}
    assert result.curve("labels")["rows"].tolist() == [80, 80]
    assert "2 of 4 folds" in verdict(result)
    assert "lead" not in verdict(result)
    assert result.fold_accuracies().loc["a", 3] == 1


def test_folds_of_unequal_size_do_not_make_a_gain_of_one_row_each_significant(wine):
    result = made_up(wine, {"a": [30, 31, 29, 30], "b": [31, 32, 30, 31]})
    for title in "ab":
        result.grid.results[cell_name(title, 1, None)]["rows"] = 41
    line = result.summary("a").loc["b"]
    assert line["difference"] == pytest.approx((1 / 41 + 3 / 40) / 4)
    assert (line["±"], line["p"]) == (0, 1 / 8)


def test_a_lead_in_every_fold_is_not_passed_off_as_no_difference(wine):
    steady = verdict(made_up(wine, {"a": [20, 30, 30, 30], "b": [39, 31, 32, 31]}), "a")
    mixed = verdict(made_up(wine, {"a": [20, 30, 33, 30], "b": [39, 31, 32, 31]}), "a")
    assert all("no more than chance" in said for said in (steady, mixed))
    assert "ahead in all 4 folds, which may be too few to tell" in steady
    assert "ahead" not in mixed


def test_nothing_is_ranked_before_every_learner_has_a_fold(wine):
    result = made_up(wine, {"a": [30], "b": []}, labels=[5])
    assert result.summary().empty
    assert result.curve("labels").empty
    assert [panel.name for panel in comparison_panels(result)] == ["folds"]
    assert "none is ranked" in verdict(result)


def test_a_point_of_a_curve_that_lacks_a_fold_is_not_drawn(wine):
    result = made_up(wine, {"a": [30] * 4, "b": [20] * 4}, labels=[2, 5])
    del result.grid.results[cell_name("b", 4, 5)]
    points = result.curve("labels")[["method", "labels"]].values.tolist()
    assert points == [["a", 2], ["b", 2], ["a", 5]]


def test_a_learner_that_failed_on_a_fold_is_not_ranked_and_costs_the_others_nothing(wine):
    result = made_up(wine, {"a": [40, 40, 40], "b": [30] * 4, "c": [31] * 4}, failed=[("a", 4)])
    result.baseline = "a"
    assert result.summary()["rows"].to_dict() == {"c": 160, "b": 160}
    assert result.baseline == "b"
    assert verdict(result).startswith("c leads")
    assert "Not ranked, because a fold has no result: a." in cautions(result)


def test_a_fold_on_which_all_fail_is_left_out_for_all(wine):
    result = made_up(wine, {"a": [30] * 3, "b": [20] * 3}, failed=[("a", 4), ("b", 4)])
    assert result.summary()["folds"].tolist() == [3, 3]


def test_a_tie_is_no_lead_and_folds_that_all_agree_give_no_interval(wine):
    result = made_up(wine, {"a": [20] * 4, "b": [30] * 4, "c": [30] * 4})
    assert verdict(result).startswith("b and c tie for the lead, with 75.0%.")
    assert verdict(result, "c").endswith("No method beats the baseline.")
    assert summary_table(result)["against the baseline"].tolist() == ["+25.0", "+25.0", ""]


def test_the_baseline_is_plain_knn_wherever_it_is_listed_until_another_is_chosen(wine):
    settings = {"case_bases": ["references", "training"]}
    result = compare(["logistic", "euclidean"], wine.features, wine.labels, 3, **settings)
    assert result.summary()["p"].isna().idxmax() == result.baseline == EUCLIDEAN
    assert result.trivial_accuracy() == pytest.approx(71 / 178)
    result.baseline = "Logistic regression"
    assert result.summary()["p"].isna().idxmax() == "Logistic regression"
    assert result.methods == result.fold_accuracies().index.tolist()
    with pytest.raises(ValueError, match="no method 'best'"):
        compare(["logistic"], wine.features, wine.labels, baseline="best")


@pytest.mark.slow
def test_the_curve_varies_a_gaussian_or_a_given_set(wine):
    X, y = wine.features, wine.labels
    given = X.iloc[[0, 70, 150]], y.iloc[[0, 70, 150]]
    sets = {"gaussian": "gaussian", "given": given, "medoids": "medoids"}
    learners = {title: XCoSiL(reference, epochs=1) for title, reference in sets.items()}
    result = compare(learners, X, y, 2, classifiers=["ccoat"], reference_sizes=[1, 3, 10])
    right = result.curve("references")["right"].to_numpy().reshape(3, 3)
    assert len(set(right[0])) > 1
    assert (right == right[2]).all()
    assert result.optimistic  # the given points are rows of some fold


@pytest.mark.slow
def test_a_model_scores_what_it_does_in_cross_validation(wine):
    models = {
        "XCoSiL model": Model(XCoSiL(epochs=2)),
        "LMNN + CoAT model": Model(LMNN(max_iter=1), CoAT(), scaling="minmax"),
        "JSL model": Model(JSL(max_iter=1)),
    }
    data, picks = (wine.features, wine.labels, 2), [0, 70, 150]
    folds = compare(models.values(), *data, reference_mask=picks).fold_accuracies()
    for title, model in models.items():
        alone = cross_validate(model, *data, reference_mask=picks)
        assert_allclose(folds.loc[title], alone.fold_accuracies())


def test_a_class_with_fewer_rows_than_a_point_states_is_named(wine):
    result = plan_comparison(["logistic"], wine.features, wine.labels, 2, label_counts=[5, 25])
    assert result.notices == [
        "At 25 per class, the curve uses fewer rows than that for some of 'cultivar_3', because a "
        "training fold has as few as 24 rows of one class."
    ]


def test_folds_without_a_matrix_have_no_consistency(wine):
    with pytest.raises(ValueError, match="Logistic learns no metric"):
        cross_validate(Logistic(), wine.features, wine.labels, 2).consistency()


def test_an_unlabelled_pick_is_refused_as_a_reference_case(wine):
    y = wine.labels.astype(object).where(np.arange(178) > 0, None)
    with pytest.raises(ValueError, match="needs a label"):
        compare(["xcosil"], wine.features, y, reference_mask=[0, 1, 70, 150])
