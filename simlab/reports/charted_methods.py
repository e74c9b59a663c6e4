"""Which of a comparison's methods its charts draw. Its tables always hold them all."""

from collections.abc import Collection

from simlab.experiments.plan import CASE_BASES, ComparisonPlan
from simlab.experiments.standings import Comparison

MOST_METHODS = 6


def ranked_methods(comparison: Comparison) -> list[str]:
    """The methods that have the headline score, best first."""
    return comparison.summary()[comparison.headline.name].dropna().index.tolist()


def main_methods(comparison: Comparison, baseline: str | None = None) -> list[str]:
    """The few methods that the charts draw at first, best first.

    Of many, they are the baseline, the leader, and each learner as it usually predicts. If even
    those are too many, the learners that rank lowest are left out.
    """
    ranked, plan = ranked_methods(comparison), comparison.plan
    if len(ranked) <= MOST_METHODS:
        return ranked
    usual = {_usual_method(plan, title) for title in plan.entrants}
    wanted = [baseline or comparison.baseline, ranked[0], *(m for m in ranked if m in usual)]
    kept = list(dict.fromkeys(wanted))[:MOST_METHODS]
    return [method for method in ranked if method in kept]


def on_reference_sets(plan: ComparisonPlan, methods: Collection[str]) -> set[str]:
    """The same learners and classifiers as in some methods, with the reference set as case base."""
    return {
        plan.method_name(title, classifier, "references")
        for title in plan.entrants
        for classifier in plan.classifiers
        if any(plan.method_name(title, classifier, base) in methods for base in CASE_BASES)
    }


def _usual_method(plan: ComparisonPlan, title: str) -> str:
    """A learner as it predicts in a run of its own, if the comparison has that method."""
    spec, methods = plan.entrants[title].learner.spec, plan.methods(title)
    ways = [("knn", "training")]
    if spec.takes_references:
        ways.insert(0, ("ccoat", "references"))
    elif spec.objective is plan.maker.spec.objective:  # CCoSiL, whose references are all its rows
        ways.insert(0, ("ccoat", "training"))
    names = (plan.method_name(title, classifier, base) for classifier, base in ways)
    return next((name for name in names if name in methods), methods[0])
