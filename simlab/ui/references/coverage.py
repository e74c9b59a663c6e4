"""How the reference set covers the range of a number, or the grades."""

from html import escape

import streamlit as st

from simlab.phrases import count
from simlab.reports.plots.style import class_colours
from simlab.ui import session
from simlab.ui.text import plain


def strip() -> None:
    """A cell for each band or grade with its number of cases, and how far the set reaches."""
    study = session.study()
    coverage = study.advice.coverage()
    colours = class_colours(len(coverage.table), ordered=True)
    cells = "".join(
        f'<p class="{"" if line.cases else "empty"}" style="border-top-color:{colour}" '
        f'title="{count(line.rows, "training row")}">'
        f"<span>{escape(str(line.Index))}</span><b>{count(line.cases, 'case')}</b></p>"
        for line, colour in zip(coverage.table.itertuples(), colours, strict=True)
    )
    st.html(f'<div class="simlab-coverage">{cells}</div>')
    if coverage.falls_short:
        st.warning(plain(coverage.sentence), icon=":material/width:")
    else:
        st.caption(plain(coverage.sentence))
