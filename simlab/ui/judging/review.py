"""Looking through the answers, correcting them, and moving them in and out as a file."""

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from simlab.datasets.reading.limits import MAX_BYTES
from simlab.inputs.judging import Answer
from simlab.inputs.judging_files import UnknownCases
from simlab.phrases import count
from simlab.reports.exports import file_stem
from simlab.ui import session
from simlab.ui.common import deleting, widgets
from simlab.ui.judging.question import case_table
from simlab.ui.text import plain, warn

SOURCES = {"question": "Question", "match": "Similar cases", "import": "File", "given": "Python"}
HELD_OUT = (
    "This judgement names a held-out row, so only the search for similar cases learns from it."
)


def answers(outcomes: bool) -> None:
    """The answers, latest first. One that is selected opens."""
    study = session.study()
    given, table = study.judging.answers, study.answer_table().iloc[::-1]
    if not given:
        st.caption("Your judgements will be listed here, where you can reverse or remove them.")
        return
    flagged = table["contradiction"] != ""
    only_flagged = widgets.toggle(
        f"Only those that contradict the rest ({flagged.sum():,})",
        widgets.remembered("only-flagged", False),
    )
    table = table[flagged] if only_flagged else table
    # A selection is a list of positions, so it is dropped whenever the lines change.
    version = hash(tuple(given[place].key for place in table.index))
    places = table.index[_select(table, f"answers-{version}")]
    chosen = [given[place] for place in places]
    _corrections(chosen, version)
    if len(chosen) == 1:
        line = table.loc[places[0]]
        st.markdown(f"**{plain(line['answer'])}.**")
        warn([line["contradiction"], HELD_OUT if line["held_out"] else None])
        cases = case_table().html(chosen[0].rows, outcomes=outcomes)
        st.html(f'<div class="simlab-sheet">{cases}</div>')


def _select(table: pd.DataFrame, key: str) -> list[int]:
    notes = table["held_out"].map({True: "held out", False: ""})
    lines = pd.DataFrame(
        {
            "No.": table.index + 1,
            "Judgement": table["answer"],
            "Flag": notes.mask(table["contradiction"] != "", "⚑ contradicts"),
            "Predicted": 100 * table["probability"].astype(float),
            "Euclidean": 100 * table["euclidean"].astype(float),
            "By the others": 100 * table["support"].astype(float),
            "From": table["source"].map(SOURCES),
        }
    )
    shares = {
        "Predicted": (
            "The probability that the taught metric gave this judgement before you made it."
        ),
        "Euclidean": "The probability that Euclidean distance gave this judgement.",
        "By the others": (
            "The probability of this judgement under a metric taught by all the others."
        ),
    }
    columns = {
        name: st.column_config.NumberColumn(help=about, format="%.0f%%")
        for name, about in shares.items()
    }
    event = st.dataframe(
        lines,
        hide_index=True,
        height=280,
        column_config=columns,
        placeholder="",
        key=key,
        on_select="rerun",
    )
    return event.selection.rows


def _corrections(chosen: list[Answer], version: int) -> None:
    study = session.study()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Reverse",
            on_click=lambda: session.attempt(study.reverse_answer, chosen[0]),
            disabled=len(chosen) != 1 or chosen[0].kind == "unsure",
            icon=":material/swap_horiz:",
            key=f"reverse-{version}",
        )
        if len(chosen) > 1:
            about = (
                f"{count(len(chosen), 'judgement')} will be removed. Export them first to keep a "
                "copy."
            )
            deleting.confirm("Remove", study.judging, lambda _: study.remove_answers(chosen), about)
        else:
            st.button(
                "Remove",
                on_click=session.attempt,
                args=(study.remove_answers, chosen),
                disabled=not chosen,
                icon=":material/delete:",
                key=f"remove-{version}",
            )
        st.caption("Tick a judgement to see its cases.")


def files() -> None:
    """Export the answers, or add those of a file."""
    study = session.study()
    st.download_button(
        "Export the judgements",
        study.export_answers,
        f"{file_stem(study.table.name)}-answers.csv",
        "text/csv",
        on_click="ignore",
        disabled=not study.judging.answers,
        icon=":material/download:",
    )
    file = st.file_uploader(
        "Import judgements",
        help="Give a CSV file with the same columns as the export. Its judgements are added to "
        "yours.",
        max_upload_size=MAX_BYTES // 10**6,
    )
    session.on_upload(file, _import)
    about, result = st.session_state.get("imported-answers", (None, []))
    if file is None or about != file.file_id:
        return
    if isinstance(result, ValueError):
        st.error(plain(result))
        if isinstance(result, UnknownCases):
            st.button("Import the rest", on_click=_import, args=(file, True))
    else:
        st.info("\n\n".join(map(plain, result)))


def _import(file: UploadedFile, skip_unknown: bool = False) -> None:
    """What came of it is shown beside the file, since the top of the page is out of view."""
    result: list[str] | ValueError
    try:
        study = session.study()
        result = study.import_answers(file.getvalue(), file.name, skip_unknown=skip_unknown)
    except ValueError as error:
        result = error
    st.session_state["imported-answers"] = file.file_id, result
