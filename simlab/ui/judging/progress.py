"""What moves beside the question: the plane, the weights and the running score."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from simlab.inputs.judging_score import hits
from simlab.phrases import percent
from simlab.reports import judging
from simlab.reports.judging_plane import TaughtPlane
from simlab.reports.plots.judging_figures import weights_figure
from simlab.ui import session
from simlab.ui.common.charts import chart

PLANE_HEIGHT, WEIGHTS_HEIGHT = 320, 490
MOST_WEIGHTS, NAME_LENGTH = 24, 20
LATEST_ANSWERS = 16
GLIDE = {"duration": 350, "easing": "cubic-in-out"}
HARD_QUESTIONS = (
    "The metric asks what it is least sure of, so 50% is usual even when it learns well."
)
MARKS = {1.0: ("right", "✓"), 0.5: ("tie", "="), 0.0: ("wrong", "✗")}


def plane(question: tuple[int, ...], outcomes: bool) -> None:
    study, known = session.study(), st.session_state.get("taught-plane")
    if known is None or known.data is not study.inputs.data:
        known = st.session_state["taught-plane"] = TaughtPlane(study.inputs.data)
    about, total = judging.ABOUT_PLANE, len(study.split.train)
    if len(known.rows) < total:
        about += f" A sample of {len(known.rows):,} of the {total:,} is shown."
    st.markdown("**The taught space**", help=about)
    figure = known.figure(study.taught.embedding_, question, outcomes=outcomes, height=PLANE_HEIGHT)
    _glide("taught-plane", figure)


def weights() -> None:
    table = judging.weight_table(session.study().inputs)
    shown = judging.most_changed(table, MOST_WEIGHTS)
    part = f" ({len(shown):,} of {len(table):,})" if len(shown) < len(table) else ""
    about = f"{judging.ABOUT_WEIGHTS} {judging.shown_sentence(len(shown), len(table))}"
    st.markdown(f"**Column weights**{part}", help=about)
    _glide("taught-weights", weights_figure(shown, WEIGHTS_HEIGHT, NAME_LENGTH))


def running_score() -> None:
    """Each metric's score in sum, over a mark for each of the latest answers."""
    score = session.study().running_score()
    st.markdown("**Predicted before you answered**", help=score.sentence)
    lines = (
        _score_line("Taught metric", score.probabilities, "own"),
        _score_line("Euclidean distance", score.euclidean_probabilities),
    )
    st.html(f'<div class="simlab-running">{"".join(lines)}<small>{HARD_QUESTIONS}</small></div>')


def _score_line(name: str, probabilities: np.ndarray, style: str = "") -> str:
    right, marks, total = hits(probabilities), "", "no judgement yet"
    for number in range(len(right))[-LATEST_ANSWERS:]:
        kind, sign = MARKS[right[number]]
        about = (
            f"Question {number + 1:,}: your judgement was given a probability of "
            f"{percent(probabilities[number])}"
        )
        marks += f'<i class="{kind}" title="{about}">{sign}</i>'
    if len(right):
        total = f"{right.sum():,.10g} of {len(right):,} ({percent(right.mean())})"
    return f'<p class="{style}"><span>{name}</span><span>{total}</span></p><div>{marks}</div>'


def _glide(name: str, figure: go.Figure) -> None:
    """Draw a figure whose marks travel from where they were."""
    chart(name, figure.update_layout(transition=GLIDE))
