"""Feedback on matches, which the study keeps as judgements."""

from dataclasses import dataclass

import streamlit as st

from simlab.inputs.judging import Answer, Kind
from simlab.study.similar import feedback_effect, held_out_notice, judgements_on, ranks_of
from simlab.ui import session, steps
from simlab.ui.similar import state
from simlab.ui.similar.files import Cases
from simlab.ui.similar.queries import Query
from simlab.ui.similar.sources import TAUGHT, Metric
from simlab.ui.text import plain

PAIRS: dict[Kind, tuple[str, str]] = {
    "similar": ("Similar", "thumb_up"),
    "dissimilar": ("Not similar", "thumb_down"),
}
MOST_LISTED = 8
MOST_ABOVE = 20  # the matches that another can be ranked above: the nearest before it


def obstacle(query: Query, searched: Cases) -> str:
    """Why these matches can take no feedback; empty if they can."""
    name = session.study().table.name
    if searched.table is None:
        reason = "these matches are from another table"
    elif query.cases is None:
        reason = "this case was typed"
    elif query.cases is not searched:
        reason = "this query is from a file"
    else:
        return ""
    return f"You can only judge matches between rows of {name}, and {reason}."


@dataclass(frozen=True, eq=False)
class Feedback:
    """The controls for the matches of one row of the study's table."""

    metric: Metric
    searched: Cases
    row: int
    must_match: list[str]

    def buttons(self, case: int, above: list[int]) -> None:
        """For one match, which is ranked after those ``above``."""
        study, key = session.study(), f"{self.row}-{case}"
        pairs = [
            answer
            for answer in judgements_on(study.inputs, self.row)
            if answer.kind != "triplet" and case in answer.rows
        ]
        if pairs:
            st.badge(f"You said: {PAIRS[pairs[0].kind][0].lower()}", color="violet")
            _undo_button(pairs[0], f"unsay-{key}")
        else:
            for kind, (label, icon) in PAIRS.items():
                st.button(
                    label,
                    f"{kind}-{key}",
                    on_click=self._give,
                    args=(Answer(kind, (self.row, case), "match"),),
                    icon=f":material/{icon}:",
                    size="small",
                )
        if above:
            titles = {
                other: f"{rank}\\. {plain(self.searched.rows.index[other])}"
                for rank, other in enumerate(above, 1)
            }
            st.menu_button(
                "Should rank above",
                above[-MOST_ABOVE:],
                key=f"above-{key}",
                on_click=lambda: self._give(
                    Answer("triplet", (self.row, case, st.session_state[f"above-{key}"]), "match")
                ),
                format_func=titles.__getitem__,
                icon=":material/arrow_upward:",
                size="small",
            )

    def review(self) -> None:
        """What has been said about this row, each with a way to take it back."""
        study, names = session.study(), self.searched.rows.index
        answers = judgements_on(study.inputs, self.row)
        if not answers:
            return
        st.subheader("Your judgements on this case", anchor=False)
        judging, effect = st.session_state.get("feedback-effect", (None, ""))
        for answer in answers[:MOST_LISTED]:
            remark = "" if self.metric.is_taught else held_out_notice(study.inputs, answer.rows)
            is_latest = judging is study.judging and answer is judging.answers[-1]
            if is_latest and self.metric.is_taught:
                remark = effect
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                with st.container(gap=None):
                    st.markdown(f"{plain(answer.sentence(names))}.")
                    if remark:
                        st.caption(plain(remark))
                _undo_button(answer, f"undo-{answer.key}")
        if not self.metric.is_taught:
            st.info(plain(self._how_it_counts()), icon=":material/info:")
            st.button(
                "Search by the taught metric",
                on_click=state.change,
                args=("metric", TAUGHT),
                icon=":material/school:",
            )
        steps.link("judge", "Review all your judgements")

    def _give(self, answer: Answer) -> None:
        study = session.study()
        if study.inputs.data.source.fingerprint != self.searched.key:
            session.tell("The table was changed in another tab, so that judgement was not kept.")
            return
        if self.metric.is_taught:
            before = self._taught_ranks(answer)
            self._record(answer)
            notice = feedback_effect(
                answer, self.searched.rows.index, before, self._taught_ranks(answer)
            )
            st.session_state["feedback-effect"] = study.judging, notice
        else:
            self._record(answer)
            notice = held_out_notice(study.inputs, answer.rows) or self._how_it_counts()
        st.toast(f"**Noted.**  \n{plain(notice)}", duration="long")

    def _record(self, answer: Answer) -> None:
        study = session.study()
        if answer.kind != "triplet":
            study.judge_pair(*answer.rows, similar=answer.kind == "similar", source="match")
            return
        # A change of mind replaces the earlier feedback, and does not contradict it.
        opposite = answer.reversed().key
        if earlier := [each for each in study.judging.answers if each.key == opposite]:
            study.remove_answers(earlier)
        study.judge(*answer.rows, source="match")

    def _taught_ranks(self, answer: Answer) -> list[int]:
        index = session.study().taught_for_search.index(self.searched.rows)
        return ranks_of(index, self.row, answer.rows[1:], self.must_match)

    def _how_it_counts(self) -> str:
        training = session.study().inputs.training
        what = "This run" if self.metric.run else "A saved model"
        if not session.study().table.has_outcome:
            return f"{what} stays as it is. Your judgements change the taught metric at once."
        again = "To use your judgements, train again"
        if not training.spec.takes_judgements:
            again += (
                f" with a learner that takes them, such as XCoSiL. {training.spec.title} does not"
            )
        return f"{what} stays as it is. {again}. The taught metric follows them at once."


def _undo_button(answer: Answer, key: str) -> None:
    st.button(
        "Undo",
        key,
        on_click=session.attempt,
        args=(session.study().remove_answers, [answer]),
        type="tertiary",
        icon=":material/undo:",
        size="small",
    )
