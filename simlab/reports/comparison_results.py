"""What a comparison or a reproduction found, for the pages, the report and the command line."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from simlab.datasets.scores import Score
from simlab.experiments.kinds import COUNTED_PER
from simlab.experiments.papers import Reproduction
from simlab.experiments.standings import Comparison
from simlab.phrases import count, listing
from simlab.reports.panel import Panel
from simlab.reports.paper_results import paper_cautions, paper_panels
from simlab.reports.plots.comparisons import accuracy_curves_figure, ranking_figure
from simlab.reports.plots.matrices import cosine_figure
from simlab.reports.run_summaries import OPTIMISTIC

LEVEL = 0.05
CURVES = {"labels": "labels", "references": "reference cases"}
BANDS = "The outcome's range is cut into up to eight bands, and medoids add both extremes."
OWN_SETS = {"kmeans": "k-means prototypes", "random": "a random draw", "learned": "learned points"}


def result_panels(result: Comparison | Reproduction) -> Iterator[Panel]:
    if isinstance(result, Comparison):
        return comparison_panels(result)
    return paper_panels(result)


def cautions(result: Comparison | Reproduction) -> list[str]:
    """What a reader of the figures has to know: failed cells, missing data, optimism."""
    causes: dict[str, list[str]] = {}
    for cell, cause in result.failures.items():
        causes.setdefault(cause, []).append(cell)
    said = []
    for cause, cells in causes.items():
        named = f"{cells[0]}, …" if len(cells) > 1 else cells[0]
        said.append(f"{count(len(cells), 'cell')} failed ({named}): {cause}")
    if isinstance(result, Reproduction):
        return said + paper_cautions(result)
    if left_out := result.left_out:
        said.append(f"Not ranked, for want of a result on every fold: {listing(left_out, 20)}.")
    if result.headline.needs_probabilities:
        values = result.summary()[result.headline.name]
        if len(unscored := values.index[values.isna()]):
            said.append(
                f"Not ranked by {result.headline.title}, for want of probabilities or of test rows "
                f"from two classes: {listing(unscored, 20)}."
            )
    if result.optimistic:
        said.append(OPTIMISTIC)
    return said + result.notices


def unfinished(result: Comparison | Reproduction) -> str | None:
    """A sentence on how much is done, unless all is."""
    done, total = result.progress
    return f"Only {done:,} of its {total:,} cells are done." if done < total else None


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
        said.append("Each fold tests whole groups, of which it trains on no row.")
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
            "fit, s": format(line["seconds"], ".2g" if line["seconds"] < 10 else ",.0f"),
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


def comparison_panels(comparison: Comparison, baseline: str | None = None) -> Iterator[Panel]:
    comparison = comparison.snapshot()
    folds, score = comparison.fold_scores(), comparison.headline
    if folds.empty:
        return
    about = f"{_measure(score)}."
    if score.name != "accuracy":
        about += " A gap is a fold that has not run, or whose rows cannot have this score."
    if comparison.shared_folds:
        yield from _ranking(comparison, baseline or comparison.baseline or "")
        yield from _curves(comparison)
    else:
        about += f" {verdict(comparison)}"
    if len(choices := comparison.choices()):
        chose = (
            f"Each fold chooses on its own training rows, so the {score.title} allows for choosing."
        )
        yield Panel("choices", "What was chosen", chose, choices)
    if len(cosines := comparison.cosines()) > 1:
        yield Panel(
            "cosines",
            "Do they learn the same metric?",
            "The cosine between two learners' M, averaged over the folds. 1 is the same metric, up "
            "to scale.",
            cosine_figure(cosines.to_numpy(), cosines.index.tolist()),
            wide=True,
        )
    by_fold = _cells(score, folds).rename(columns="fold {}".format).reset_index()
    yield Panel("folds", "Each fold", about, by_fold.rename_axis(columns=None))


def _ranking(comparison: Comparison, baseline: str) -> Iterator[Panel]:
    score, summary = comparison.headline, comparison.summary(baseline)
    folds = comparison.fold_scores()[comparison.shared_folds]
    if len(scored := summary.dropna(subset=score.name)):
        marked = baseline if baseline in scored.index else scored.index[0]
        about = f"{headline(comparison, baseline)} The dashed line is the baseline."
        if not score.higher_is_better:
            about += " Lower is better."
        figure = ranking_figure(scored, folds, marked, score, comparison.trivial_score())
        yield Panel("ranking", score.heading, about, figure, wide=True)
    points = ", in points" if score.is_share else ""
    yield Panel(
        "summary",
        "Paired differences",
        f"Against {baseline}{points}, over {count(folds.shape[1], 'fold')}. The interval and p "
        "are those of the corrected resampled t-test. Only p allows for the number of methods, so "
        f"an interval can leave out 0 while p is above {LEVEL}. A difference with no ± had too few "
        "folds, or too little spread, for an interval.",
        summary_table(comparison, baseline),
    )
    table = score_table(comparison)
    about = f"Each is over all the test rows together. What {score.title} means: {score.about}"
    if (table == "n/a").any(axis=None):
        about += " A score is n/a where it needs probabilities that a method does not give."
    yield Panel("scores", "Every score", about, table)


def _curves(comparison: Comparison) -> Iterator[Panel]:
    plan = comparison.plan
    sets = "The sets are medoids, chosen in each fold"
    for title in plan.entrants:
        if own := OWN_SETS.get(plan.sized_by(title)):
            sets += f"; {title} has {own}"
    score, lone = comparison.headline, "With one case per class, k-NN has k = 1."
    abouts = {
        "labels": "Every learner gets the same labels. The other training rows stay, unlabelled, "
        "for the learners that can use them.",
        "references": f"{sets}. {lone if comparison.kind == 'class' else BANDS}",
    }
    for against, counted in CURVES.items():
        if len(curve := comparison.curve(against).dropna(subset=score.name)):
            title = f"{counted} per {_unit(comparison, against)}"
            figure = accuracy_curves_figure(curve, against, title, score)
            heading = f"{score.heading} against {title}"
            yield Panel(against, heading, abouts[against], figure, wide=True)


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
