"""A card on what the weights or the judgements cost or gain. It never holds up the page."""

from html import escape

import streamlit as st

from simlab.advice.effect_preview import EffectPreview
from simlab.advice.weights_effect import (
    SUBJECTS,
    Taught,
    effect_obstacle,
    effect_seconds,
    learner_obstacle,
)
from simlab.phrases import duration
from simlab.ui import session
from simlab.ui.text import plain

POLL_SECONDS = 0.5


def current(of: Taught) -> EffectPreview | None:
    """The session's measurement, if it is of the study as it is now. Any other is abandoned."""
    preview: EffectPreview | None = st.session_state.get(f"effect-of-{of}")
    if preview and not preview.is_for(session.study().inputs):
        preview.cancel()
        del st.session_state[f"effect-of-{of}"]
        return None
    return preview


def start(of: Taught, stand_in: bool | None = None) -> None:
    if earlier := current(of):
        earlier.cancel()
    st.session_state[f"effect-of-{of}"] = EffectPreview(session.study().inputs, of, stand_in)


def show(of: Taught, *, on_request: bool = False) -> None:
    """The card. Unless it waits for a request, it measures whenever the study has changed."""
    obstacle = effect_obstacle(session.study().inputs, of)
    if not (current(of) or obstacle or on_request):
        start(of)
    if preview := current(of):
        _follow(preview)
    elif on_request:
        label = f"Measure what the {SUBJECTS[of]} gain"
        st.button(label, on_click=start, args=(of,), disabled=bool(obstacle), help=obstacle or None)
    else:
        _card("none", "Nothing to measure yet.", obstacle)


def _follow(preview: EffectPreview) -> None:
    busy = preview.busy

    @st.fragment(run_every=POLL_SECONDS if busy else None)
    def live() -> None:
        if preview.busy != busy:
            st.rerun()
        if busy:
            waiting = (
                f"The server is busy. You are number {preview.place} in the queue."
                if preview.place
                else ""
            )
            _card(
                "busy",
                "Measuring…",
                waiting or f"Training once with the {SUBJECTS[preview.of]}, and once without.",
            )
        elif effect := preview.effect:
            _card(effect.verdict, effect.conclusion, effect.figures, effect.note)
        else:
            _card("none", "This could not be measured.", preview.problem)

    with st.container(key="live"):
        live()
    inputs = preview.inputs
    if busy:
        if preview.stand_in is False:
            st.button("Cancel", on_click=start, args=(preview.of,), icon=":material/stop:")
    elif preview.effect is None:
        st.button("Try again", on_click=start, args=(preview.of,), icon=":material/refresh:")
    elif preview.effect.stand_in and not learner_obstacle(inputs):
        st.button(
            f"Measure with {plain(inputs.training.title)} ({duration(effect_seconds(inputs))})",
            on_click=start,
            args=(preview.of, False),
        )


def _card(state: str, heading: str, body: str, note: str = "") -> None:
    st.html(
        f'<div class="simlab-effect" data-state="{state}" role="status"><b>{escape(heading)}</b>'
        f"<p>{escape(body)}</p><small>{escape(note)}</small></div>"
    )
