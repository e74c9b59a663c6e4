"""The live score of the reference set, its flags, and the view of the space that it leads to."""

from collections.abc import Sequence
from html import escape
from math import isnan, nan
from typing import NamedTuple

import numpy as np
import streamlit as st

from simlab.advice.assessment import Assessment
from simlab.advice.notes import looks_like
from simlab.datasets.number_labels import outcome_text
from simlab.datasets.scores import Score
from simlab.experiments.evaluation import TRIVIAL_ANSWERS
from simlab.inputs.reference_files import names_of
from simlab.reports.projection_views import preview_figure
from simlab.ui import session
from simlab.ui.common.charts import DOWNLOADS_HEIGHT, chart
from simlab.ui.text import plain, warn

PATIENCE = 0.15  # seconds that a redraw waits for the score, before it shows the last one dimmed
MOST_FLAGS = 3
VIEW_HEIGHT = 230
ABOUT_ERRORS = {
    "expected error": "The mean probability that the model gives to the wrong classes.",
    "relative error": "The error of the estimates, divided by the error of the trivial answer.",
}


class _Line(NamedTuple):
    """One line of the card."""

    name: str
    value: float
    loss: float
    style: str = ""
    about: str = ""


def _latest(kind: str) -> Assessment | None:
    """The preview's latest "scored" or "compared" assessment, if it still compares."""
    study = session.study()
    latest = getattr(study.preview, kind)
    return latest if latest and latest.conditions == study.advice.assessment.conditions else None


def error_name() -> str:
    """What this page calls the advice's ``loss``, which is not the loss that training lowers."""
    return "expected error" if session.study().table.outcome == "class" else "relative error"


def waiting() -> str:
    """The advice's place in the server's queue, in words; empty if it is not waiting."""
    place = session.study().preview.place
    return f"You are number {place} in the queue" if place else ""


def score() -> None:
    """The set's headline score on validation rows, over bars for answers that need no expert."""
    study = session.study()
    missing = study.inputs.missing_references()
    study.preview.refresh().wait(0 if missing else PATIENCE, score_only=True)
    scored, compared = _latest("scored"), _latest("compared")
    headline, kind = study.advice.assessment.headline, study.table.outcome
    fresh, lines = scored is study.advice.assessment, []
    if missing:
        needed = "a case of every class" if kind == "class" else "a low and a high case"
        head = f"<b>–</b><span>Pick {needed} to see a score.</span>"
    elif scored is None:
        head = f"<b>–</b><span>{_instead_of_score('Fitting…')}</span>"
    else:
        trial, size = scored.found["trial"], len(scored.inputs.references)
        about, style = (_rows(scored), "") if fresh else (_instead_of_score("Updating…"), "old")
        head = f"<b class='{style}'>{headline.text(trial.value)}</b><span>{about}</span>"
        if size:
            lines.append(_Line(f"Your set ({size:,})", trial.value, trial.loss, "own"))
    if compared:
        for name, line in compared.found["baselines"].iterrows():
            short = name.removesuffix(" prototypes")  # a longer name would shift its bar
            title = name if "NN" in name else f"{short} ({line['references']:,.0f})"
            lines.append(_Line(title, line[headline.name], line["loss"]))
    if known := compared or scored:
        always = f"Always answering {TRIVIAL_ANSWERS[kind]}"
        lines.append(_Line("Trivial answer", known.trivial, nan, about=always))
    cases = len(scored.inputs.references) if scored and fresh else ""
    card = f"<header>{head}</header>{_bars(lines, headline) if lines else ''}"
    st.html(f'<div class="simlab-score" data-cases="{cases}">{card}</div>')


def _rows(scored: Assessment) -> str:
    """What the large figure is, and which rows it comes from."""
    trial, headline = scored.found["trial"], scored.headline
    rows = f"{trial.rows:,} {'validation' if scored.bench.validated else 'training'} rows"
    if headline.name == "accuracy":
        return f"{trial.accuracy * trial.rows:,.0f} of {rows}"
    return f"{headline.title} on {rows}{'' if headline.higher_is_better else '; lower is better'}"


def _instead_of_score(working: str) -> str:
    if session.study().preview.obstacle:
        return "No score for this set."
    return waiting() or working


def _bars(lines: list[_Line], headline: Score) -> str:
    """A bar's full length is a perfect score or, for an error, the largest among the lines."""
    title = "correct" if headline.name == "accuracy" else "score"
    error = error_name()
    html = (
        f'<p class="heads"><span></span><span></span><span title="{escape(headline.about)}">{title}'
        f'</span><span title="{ABOUT_ERRORS[error]} Lower is better.">{error}</span></p>'
    )
    values = np.nan_to_num([line.value for line in lines]).clip(0)
    full = 1.0 if headline.higher_is_better else values.max() or 1.0
    for line, length in zip(lines, values / full, strict=True):
        html += (
            f'<p class="{line.style}"><span title="{line.about}">{escape(line.name)}</span>'
            f'<i style="width:{length:.1%}"></i><span>{headline.text(line.value)}</span>'
            f"<span>{'' if isnan(line.loss) else f'{line.loss:.3f}'}</span></p>"
        )
    return html


def learned_view(highlighted: Sequence[int]) -> None:
    """The same cases under the metric that the set leads to."""
    study = session.study()
    if scored := _latest("scored"):
        marked = study.advice.marks | {"selected": list(highlighted)}
        figure = preview_figure(scored, study.references, marked, VIEW_HEIGHT)
        chart("learned-space", figure, id(scored))
    else:  # it holds the chart's place, so that the controls below do not jump
        waiting = "Once there is a score, the cases are drawn here under the learned metric."
        height = VIEW_HEIGHT + DOWNLOADS_HEIGHT
        st.html(f'<div class="simlab-place" style="height:{height}px">{waiting}</div>')
    st.caption(f"The same cases under the learned metric. {scored.bench.note}" if scored else "")


def flags() -> None:
    """Why there is no advice, or which reference cases hurt or look mislabelled."""
    study = session.study()
    warn([study.preview.problem])
    if study.preview.refused and study.preview.obstacle:
        st.button("Try again", icon=":material/refresh:")  # any rerun asks for the score
    if not (influence := study.advice.assessment.found.get("influence")):
        return
    flagged = influence.flagged
    names = names_of(study.inputs.data, study.references, flagged.index)
    for name, line in zip(names[:MOST_FLAGS], flagged.to_dict("records"), strict=False):
        faults = []
        if line["mislabelled"]:
            own = outcome_text(line[flagged.columns[0]])
            faults.append(f"{looks_like(line['looks_like'], study.table.outcome)}, not {own}")
        if line["hurts"]:
            faults.append("makes the score worse")
        st.warning(f"**{plain(name)}** {plain(', and '.join(faults))}.", icon=":material/flag:")
    if len(flagged) > MOST_FLAGS:
        st.caption(f"{len(flagged) - MOST_FLAGS:,} more are flagged in the table.")
