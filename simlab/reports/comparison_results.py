"""What a comparison or a reproduction found, for the pages, the report and the command line."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from simlab.datasets.scores import Score
from simlab.experiments.kinds import COUNTED_PER
from simlab.experiments.papers import Reproduction
from simlab.experiments.papers.titles import cell_title
from simlab.experiments.standings import Comparison
from simlab.phrases import count, listing
from simlab.reports.charted_methods import main_methods, on_reference_sets, ranked_methods
from simlab.reports.panel import Panel
from simlab.reports.paper_results import paper_cautions, paper_panels
from simlab.reports.plots.comparisons import accuracy_curves_figure, ranking_figure
from simlab.reports.plots.matrices import cosine_figure
from simlab.reports.plots.method_looks import KEY, method_looks
from simlab.reports.run_summaries import OPTIMISTIC

LEVEL = 0.05
CURVES = {"labels": "labels", "references": "reference cases"}
BANDS = (
    "The outcome's range is cut into up to eight bands. A set of medoids also gets the rows with "
    "the lowest and the highest outcome."
)
BARS = (
    "Each bar is a 95% confidence interval for the score over all the test rows. It shows how "
    "much the score could change with other test rows, but not with other training rows."
)
OWN_SETS = {"kmeans": "k-means prototypes", "random": "a random draw", "learned": "learned points"}


def result_panels(result: Comparison | Reproduction) -> Iterator[Panel]:
    if isinstance(result, Comparison):
        return comparison_panels(result)
    return paper_panels(result)


def cautions(result: Comparison | Reproduction) -> list[str]:
    """What a reader of the figures has to know: failed cells, missing data, optimism."""
    causes: dict[str, list[str]] = {}
    for cell, cause in result.failures.items():
        name = cell_title(cell) if isinstance(result, Reproduction) else cell
        causes.setdefault(cause, []).append(name)
    said = []
    for cause, cells in causes.items():
        named = f"{cells[0]}, …" if len(cells) > 1 else cells[0]
        said.append(f"{count(len(cells), 'part')} failed ({named}): {cause}")
    if isinstance(result, Reproduction):
        return said + paper_cautions(result)
    if left_out := result.left_out:
        said.append(f"Not ranked, because a fold has no result: {listing(left_out, 20)}.")
    if result.headline.needs_probabilities:
        values = result.summary()[result.headline.name]
        if len(unscored := values.index[values.isna()]):
            said.append(
                f"Not ranked by {result.headline.title}, which needs probabilities and test rows "
                f"from two classes: {listing(unscored, 20)}."
            )
    if result.optimistic:
        said.append(OPTIMISTIC)
    return said + result.notices


def unfinished(result: Comparison | Reproduction) -> str | None:
    """A sentence on how much is done, unless all is."""
    done, total = result.progress
    return f"Only {done:,} of its {total:,} parts are done." if done < total else None


def verdict(comparison: Comparison, baseline: str | None = None) -> str:
    """Who leads, and whether the folds can tell it from the baseline."""
    comparison = comparison.snapshot()
    shared, planned = len(comparison.shared_folds), len(comparison.plan.splits)
    if not shared:
        return "There is no fold that every method has finished, so none is ranked."
    if shared < planned:
        return (
            f"These figures are from the {shared} of {planned} folds that every method has "
            "finished, and settle nothing until the rest are in."
        )
    summary, baseline = comparison.summary(baseline), baseline or comparison.baseline
    score = comparison.headline
    values = summary[score.name].dropna()
    if values.empty:
        return f"No method has a {score.title} on these folds, so none is ranked."
    best, value = values.index[values == values.iloc[0]].tolist(), _valued(score, values.iloc[0])
    if len(values) == 1:
        return f"{best[0]} gets {value}."
    if len(best) == 1:
        leads, whose = f"{best[0]} leads, with {value}.", "Its gap"
    else:
        leads, whose = f"{listing(best)} tie for the lead, with {value}.", "The first one's gap"
    if baseline in best:
        return f"{leads} No method beats the baseline."
    p = summary.loc[best[0], "p"]
    if pd.isna(p):
        return f"{leads} The folds are too few, or too unlike, to test its gap to {baseline}."
    clear = "more than" if p < LEVEL else "no more than"
    said = f"{leads} {whose} to {baseline} is {clear} chance would explain (p = {p:.2g})."
    folds = comparison.fold_scores() * (1 if score.higher_is_better else -1)
    if p >= LEVEL and (folds.loc[best[0]] > folds.loc[baseline]).all():
        said += f" Yet it is ahead in all {planned} folds, which may be too few to tell."
    return said


def headline(comparison: Comparison, baseline: str | None = None) -> str:
    """The `verdict` of a comparison that ranks something, beside the trivial answer."""
    score, trivial = comparison.headline, comparison.trivial_score()
    said = f"{verdict(comparison, baseline)} {comparison.trivial_title} gets {score.text(trivial)}."
    best = comparison.summary(baseline).iloc[0]
    if best["low"] <= trivial if score.higher_is_better else best["high"] >= trivial:
        said += " No method clearly beats that."
    return said


def aims_notice(comparison: Comparison) -> str:
    """How the rows were split and weighed, and what the ranking follows."""
    plan, score = comparison.plan, comparison.headline
    said = [f"Methods are ranked by {score.title}."]
    if plan.groups is not None:
        said.append("Each fold tests whole groups, and trains only on the other groups.")
    if plan.times is not None:
        said.append("Each fold tests a period, and trains on the rows before it.")
    if plan.class_weight is not None:
        said.append("The learners, and k-NN on the training set, have the class weights.")
    return " ".join(said)


def summary_table(comparison: Comparison, baseline: str | None = None) -> pd.DataFrame:
    """`Comparison.summary`, as text."""
    score = comparison.headline
    return pd.DataFrame(
        {
            "method": method,
            score.title: score.text(line[score.name]),
            "95% interval": _interval(score, line["low"], line["high"]),
            "rows": f"{line['rows']:,.0f}",
            "against the baseline": _gap(score, line["difference"], line["±"]),
            "p": "" if pd.isna(line["p"]) else f"{line['p']:.2g}",
            "seconds per fit": format(line["seconds"], ".2g" if line["seconds"] < 10 else ",.0f"),
            "device": line["device"],
        }
        for method, line in comparison.summary(baseline).iterrows()
    )


def score_table(comparison: Comparison) -> pd.DataFrame:
    """`Comparison.score_table`, as text, less the scores that no method has."""
    table = comparison.score_table()
    shown = [each for each in comparison.suited_scores if table[each.name][:-1].notna().any()]
    texts = {score.title: table[score.name].map(score.text) for score in shown}
    return pd.DataFrame(texts, table.index).reset_index()


def curve_table(comparison: Comparison, against: str) -> tuple[str, pd.DataFrame]:
    """A curve's title, and its points as text, with a row for each method."""
    score = comparison.headline
    points = comparison.curve(against).pivot(index="method", columns=against, values=score.name)
    return f"{_measure(score)}, by {against} per {_unit(comparison, against)}", _cells(
        score, points
    )


def comparison_panels(
    comparison: Comparison, baseline: str | None = None, charted: Collection[str] | None = None
) -> Iterator[Panel]:
    """Tables of every method, and charts of the ``charted`` ones: by default, `main_methods`."""
    comparison = comparison.snapshot()
    folds, score = comparison.fold_scores(), comparison.headline
    if folds.empty:
        return
    about = f"{_measure(score)}."
    if score.name != "accuracy":
        about += " An empty cell is a fold that has not run, or whose rows cannot have this score."
    if comparison.shared_folds:
        baseline = baseline or comparison.baseline or ""
        yield from chart_panels(comparison, baseline, charted)
        yield from _score_tables(comparison, baseline)
    else:
        about += f" {verdict(comparison)}"
    if len(choices := comparison.choices()):
        chose = (
            f"Each fold chooses on its own training rows, so choosing does not flatter the "
            f"{score.title}."
        )
        yield Panel("choices", "What was chosen", chose, choices)
    if len(cosines := comparison.cosines()) > 1:
        yield Panel(
            "cosines",
            "Do they learn the same metric?",
            "Each square is the cosine between two learners' matrices M, averaged over the folds. "
            "A cosine of 1 means that the metrics are the same but for their scale.",
            cosine_figure(cosines.to_numpy(), cosines.index.tolist()),
            wide=True,
        )
    by_fold = _cells(score, folds).rename(columns="fold {}".format).reset_index()
    yield Panel("folds", "Each fold", about, by_fold.rename_axis(columns=None))


def chart_panels(
    comparison: Comparison, baseline: str | None = None, charted: Collection[str] | None = None
) -> Iterator[Panel]:
    """The ranking and the curves among the `comparison_panels`."""
    baseline = baseline or comparison.baseline or ""
    charted = main_methods(comparison, baseline) if charted is None else charted
    yield from _ranking(comparison, baseline, charted)
    yield from _curves(comparison, charted)


def _ranking(comparison: Comparison, baseline: str, charted: Collection[str]) -> Iterator[Panel]:
    score, summary = comparison.headline, comparison.summary(baseline)
    ranked = ranked_methods(comparison)
    if not (drawn := [method for method in ranked if method in charted]):
        return
    sentences = [headline(comparison, baseline)]
    if not score.higher_is_better:
        sentences.append("Lower is better.")
    sentences += [BARS, "The small dots are the scores of single folds."]
    if len(drawn) < len(ranked):
        sentences.append(
            f"The charts draw {len(drawn)} of the {len(ranked)} methods, and the tables list all."
        )
    figure = ranking_figure(
        summary.loc[drawn],
        comparison.fold_scores()[comparison.shared_folds],
        method_looks(comparison.plan),
        summary[score.name][baseline],
        score,
        comparison.trivial_score(),
    )
    yield Panel("ranking", score.heading, " ".join(sentences), figure, wide=True)


def _score_tables(comparison: Comparison, baseline: str) -> Iterator[Panel]:
    score, folds = comparison.headline, count(len(comparison.shared_folds), "fold")
    points = ", in percentage points" if score.is_share else ""
    yield Panel(
        "summary",
        "Paired differences",
        f"Each method is set against {baseline} on the same {folds}{points}. Use this table, and "
        "not the overlap of two bars, to tell whether a method differs from the baseline. ± is "
        f"the 95% interval of the difference, and a p below {LEVEL} means that chance is unlikely "
        "to explain it (corrected resampled t-test). Only p allows for the number of methods, so "
        "the two can disagree. ± is left out if the folds are too few or too alike to give it.",
        summary_table(comparison, baseline),
    )
    table = score_table(comparison)
    about = (
        f"Each score is over all the test rows together. What {score.title} means: {score.about}"
    )
    if (table == "n/a").any(axis=None):
        about += " A score is n/a where it needs probabilities that a method does not give."
    yield Panel("scores", "Every score", about, table)


def _curves(comparison: Comparison, charted: Collection[str]) -> Iterator[Panel]:
    plan, score = comparison.plan, comparison.headline
    sets = "Each reference set holds medoids, which are typical rows chosen in each fold"
    for title in plan.entrants:
        if own := OWN_SETS.get(plan.sized_by(title)):
            sets += f"; {title} has {own}"
    lone = "With one case per class, k-NN has k = 1."
    abouts = {
        "labels": "Every learner gets the same labels. The other training rows stay, unlabelled, "
        "for the learners that can use them.",
        "references": f"{sets}. {lone if comparison.kind == 'class' else BANDS}",
    }
    drawn = {"labels": charted, "references": on_reference_sets(plan, charted)}
    for against, counted in CURVES.items():
        curve = comparison.curve(against).dropna(subset=score.name)
        if len(curve := curve[curve["method"].isin(drawn[against])]):
            title = f"{counted} per {_unit(comparison, against)}"
            figure = accuracy_curves_figure(curve, method_looks(plan), against, title, score)
            about = f"{abouts[against]} {BARS} The lines are moved apart sideways to show the bars."
            if plan.classifiers != ("knn",) or len(plan.case_bases) > 1:
                about += f" {KEY}"
            yield Panel(against, f"{score.heading} against {title}", about, figure, wide=True)


def _unit(comparison: Comparison, against: str) -> str:
    return COUNTED_PER[comparison.kind][against]


def _valued(score: Score, value: float) -> str:
    """A value, with the name of any score but accuracy."""
    return score.text(value) if score.name == "accuracy" else f"{score.title} {score.text(value)}"


def _measure(score: Score) -> str:
    """What `_cells` holds."""
    return f"{score.heading} in %" if score.is_share else score.heading


def _cells(score: Score, values: pd.DataFrame) -> pd.DataFrame:
    """A table of one score: percentages to one decimal, and any other as pages write it."""
    if score.is_share:
        return (100 * values).round(1)
    return values.map(lambda value: "" if pd.isna(value) else score.text(value))


def _interval(score: Score, low: float, high: float) -> str:
    return "" if pd.isna(low) else f"{score.text(low)} to {score.text(high)}"


def _gap(score: Score, difference: float, half_width: float) -> str:
    """A difference, in points for a share, with its interval if that says anything.

    Folds that all agree give no estimate of the spread, and no gap is over 100 points.
    """
    if pd.isna(difference):
        return ""
    if score.is_share:
        gap = f"{100 * difference:+z.1f}"
        return f"{gap} ± {100 * half_width:.1f}" if 0 < half_width < 1 else gap
    if not 0 < half_width < np.inf:
        return f"{'+' if difference >= 0 else ''}{score.text(difference)}"
    decimals = 1 - int(np.floor(np.log10(half_width)))  # two digits of the half-width
    difference, half_width = round(difference, decimals), round(half_width, decimals)
    decimals = max(decimals, 0)
    return f"{difference:+z,.{decimals}f} ± {half_width:,.{decimals}f}"
