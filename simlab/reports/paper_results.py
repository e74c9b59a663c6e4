"""A reproduction's tables and figures as the papers lay them out, and what they leave out."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from simlab.datasets.catalogue import catalogue
from simlab.experiments.papers import Reproduction, jsl, xcosil
from simlab.experiments.papers.titles import (
    LANDMARKS,
    SETS,
    SIMILARITIES,
    dataset_title,
    method_title,
)
from simlab.phrases import count, listing
from simlab.references import Recipe
from simlab.reports.panel import Panel
from simlab.reports.plots import papers

BESIDE = "The figure measured here comes first, and the published one is in brackets."
BAND = (
    "Each line is the mean over the folds, and its band reaches one standard deviation of the "
    "folds' values above and below it."
)
MOST_NAMED = 11  # all the datasets of both papers
#: What is shown for the keys in each column of a reproduction's tables.
TITLES: dict[str, Callable[[Any], str]] = {
    "dataset": lambda name: "Mean" if name == "mean" else dataset_title(name),
    "learner": method_title,
    "method": method_title,
    "classifier": method_title,
    "case_base": SETS.__getitem__,
    "learned_on": SETS.__getitem__,
    "similarity": SIMILARITIES.__getitem__,
    "landmarks": lambda landmarks: LANDMARKS[str(landmarks)],
    "labels_per_class": "{} labels".format,
}
HEADINGS = {
    "case_base": "case base",
    "learned_on": "learned on",
    "family": "best family",
    "r2": "R²",
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "early_family": "best early family",
    "early_r2": "early R²",
    "published": "published slope",
    "measured": "measured slope",
    "from_points": "fewest points",
    "to_points": "most points",
}


def paper_cautions(result: Reproduction) -> list[str]:
    """What was not measured, or not as the paper did it."""
    causes: dict[str, list[str]] = {}
    for name, cause in result.missing.items():
        causes.setdefault(cause, []).append(name)
    said = [
        f"Missing, and so not measured: {_datasets(names)}. {cause}"
        for cause, names in causes.items()
    ]
    if result.quick:
        said.append(
            "A quick run gives a first look, and cannot confirm or refute the paper. "
            + result.protocol.MODES[True]
        )
    done, total = result.progress
    if 0 < done < total:
        said.append("A figure is shown only once all its folds or runs are done.")
    if catalogue()["waveform"].source_note in result.sources.get("waveform", ""):
        said.append("Waveform is a new draw from its generator, not the rows that the paper used.")
    return said


def paper_panels(result: Reproduction) -> Iterator[Panel]:
    beside = BESIDE
    if result.quick:
        beside += " A quick run measures less than the paper did, so expect them to differ."
    tables = result.tables()
    yield from (_xcosil if result.paper == "xcosil" else _jsl)(tables, beside)
    if result.sources:
        sources = pd.DataFrame(result.sources.items(), columns=["dataset", "source"])
        left = [name for name in result.protocol.DATASETS if name not in result.datasets]
        about = "This is where each dataset came from."
        if left:
            about += f" Not chosen, and so not measured: {_datasets(left)}."
        yield Panel("sources", "The datasets", about, _titled(sources))


def _xcosil(tables: dict[str, pd.DataFrame], beside: str) -> Iterator[Panel]:
    yield _accuracies(tables["Table 3"], tables["Table 3 means"], beside)
    for name, title, key in (
        ("Table 2", "the cosine of L between folds", "learner"),
        ("Table 4", "the cosine of XCoSiL's L to CCoSiL's", "learned_on"),
    ):
        about = f"L is the learned matrix. At a cosine of 1, two differ only in scale. {beside}"
        table = _wide(_titled(tables[name]), [key], "dataset", ".3f")
        yield Panel(name, f"{name}: {title}", about, table)
    if len(curves := tables["Fig. 1"]):
        about = f"The loss and the accuracies after each epoch, as measured here. {BAND}"
        yield Panel("fig-1", "Fig. 1: learning", about, papers.epochs_figure(curves), wide=True)
        about = (
            "A step is how far L moves in one epoch. The grey line is the mean step over the "
            "folds, and its band reaches one standard deviation of the folds' steps above and "
            "below it. As in the paper, the fit starts at epoch 2, so it includes the warm-up."
        )
        yield Panel("fig-2", "Fig. 2: convergence", about, papers.steps_figure(curves), wide=True)
        about = (
            "The family of curves that fits the measured steps best, with its parameters α, β and "
            "γ. R² is the share of the steps' variation that it explains. Where learning ends "
            f"early, the paper fits only up to epoch {xcosil.EARLY_EPOCH}: that is the early fit."
        )
        fits = _titled(tables["Fig. 2"].round(3)).rename(columns=HEADINGS)
        yield Panel("fits", "Fig. 2's best fits", about, fits)
    about = (
        "This is an illustration on two made-up classes. Each ellipse holds a tenth of its class's "
        "Gaussian distribution. The stars are the reference cases: the points at which the ellipse "
        "reaches farthest along each feature."
    )
    figure = papers.gaussian_set_figure(Recipe.alpha)
    yield Panel("fig-3", "Fig. 3: the Gaussian set", about, figure)
    if len(times := tables["Fig. 4"]):
        about = (
            f"The measured time of {count(xcosil.TIMED_EPOCHS, 'epoch')} on one CPU core, with "
            "five Gaussian classes and ten features."
        )
        yield Panel("fig-4", "Fig. 4: training time", about, papers.times_figure(times), wide=True)
    about = (
        "The slopes are on logarithmic axes: 1 means that twice the points take twice the time, "
        f"and 2 that they take four times. The published slopes go up to {xcosil.MOST_POINTS:,} "
        "points, and are left out beside a measurement that stops short of that."
    )
    slopes = _titled(tables["Fig. 4 slopes"].round(2)).rename(columns=HEADINGS)
    yield Panel("slopes", "Fig. 4's slopes", about, slopes)


def _accuracies(third: pd.DataFrame, means: pd.DataFrame, beside: str) -> Panel:
    """XCoSiL's Table 3."""
    keys = ["classifier", "case_base", "learner", "learned_on"]
    about = f"{beside} ⁺ marks a metric that was learned on the {SETS['gaussian+train']} together."
    if len(means):
        about += f" Both means are over {_datasets(xcosil.complete_datasets(third))}."
    else:
        means = third.groupby(keys, as_index=False)["published"].mean()
    lines = pd.concat([third, means.assign(dataset="mean")], ignore_index=True)
    table = _titled(lines.drop(columns="learned_on"))
    table.loc[lines["learned_on"] == "gaussian+train", "learner"] += "⁺"
    return Panel("Table 3", "Table 3: accuracy, %", about, _wide(table, keys[:3], "dataset", ".1f"))


def _jsl(tables: dict[str, pd.DataFrame], beside: str) -> Iterator[Panel]:
    third, title = _titled(tables["Table 3"]), "Table 3: accuracy by labels per class, %"
    names = _datasets(tables["Table 3 by dataset"]["dataset"].unique())
    layout = ["method"], "labels_per_class"
    intervals = (
        "± is the 95% confidence interval of the mean over the runs, and is given only for "
        f"{jsl.LEAST_RUNS} runs or more."
    )
    if third["published"].notna().all():
        about = f"Each figure is a mean over all seven datasets. {beside} {intervals}"
    else:
        about = (
            f"Each figure is measured here, as a mean over {names}. The paper has no figure for "
            f"this choice of datasets. {intervals}"
        )
    yield Panel("Table 3", title, about, _wide(third, *layout, ".1f"))
    if len(gaps := _titled(tables["JSL less each method"])):
        about = (
            f"JSL's accuracy minus the other method's, on the same splits and labels, over "
            f"{names}. Above 0, JSL is better. {intervals}"
        )
        title = "JSL's lead over each method, in percentage points"
        yield Panel("gaps", title, about, _wide(gaps, *layout, "+z.1f"))
    yield Panel(
        "Table 2",
        "Table 2: JSL's accuracy with 5 labels per class, %",
        f"{beside} {intervals}",
        _wide(_titled(tables["Table 2"]), ["landmarks", "similarity"], "dataset", ".1f"),
    )
    if len(means := tables["Fig. 1"]):
        title = "Fig. 1: accuracy against the labelled rows"
        about = (
            "Each point is the mean accuracy over the runs measured here. The paper draws it only "
            f"for {_datasets(jsl.FIGURE_DATASETS)}."
        )
        yield Panel("fig-1", title, about, papers.labels_figure(means), wide=True)


def _datasets(names: Iterable[str]) -> str:
    return listing(map(dataset_title, names), MOST_NAMED)


def _titled(table: pd.DataFrame) -> pd.DataFrame:
    """A table with titles in place of the keys in its cells."""
    keyed = [column for column in table if column in TITLES]
    return table.assign(**{column: table[column].map(TITLES[column]) for column in keyed})


def _wide(table: pd.DataFrame, keys: list[str], across: str, style: str) -> pd.DataFrame:
    """A table with a line for each figure, laid out as the paper has it."""
    table = table.assign(cell=[_cell(line, style) for line in table.to_dict("records")])
    wide = table.pivot_table("cell", keys, across, "first", "–", sort=False)
    return wide.rename_axis(columns=None).reset_index().rename(columns=HEADINGS)


def _cell(line: dict[Any, Any], style: str) -> str:
    cell = "–" if pd.isna(line["measured"]) else format(line["measured"], style)
    if pd.notna(line.get("ci95")):
        cell += f" ± {line['ci95']:.1f}"
    if pd.notna(line.get("published")):
        cell += f" ({line['published']:{style}})"
    return cell
