"""The overview as HTML. Its bars are plain CSS, so it needs no script and prints as it looks."""

import math
from html import escape

from simlab.reports.contents import StudyContents
from simlab.reports.overview.columns import main_columns
from simlab.reports.overview.limits import Limit, limits
from simlab.reports.overview.performance import Bar, Performance, performance
from simlab.reports.overview.subject import Subject, clipped

MOST_LIMITS = 6  # more would not fit on the page, so the others are given only by their titles
LONGEST_TITLE = 60
TAINTED = "But the test may flatter it: see the first of the limits below."
NOT_CAUSES = "This shows what the model relies on, and not what causes the outcome."
NOT_USEFUL = "Nothing shows yet that the model works, so do not rely on this order."


def overview_html(study: StudyContents) -> str:
    """The question, the data, how well the model works, what matters most, and the limits."""
    subject = Subject(study)
    result, found = performance(subject), limits(subject)
    title = clipped(subject.table.name, LONGEST_TITLE)
    parts = [
        f"<h1>{escape(title)}: a simlab study</h1>",
        _paragraph(subject.which_run(), "note"),
        "<h2>The question</h2>",
        _paragraph(subject.question()),
        "<h2>The data</h2>",
        _paragraph(subject.data()),
        "<h2>How well it works</h2>",
        _performance(result, any(limit.taints_test for limit in found)),
        "<h2>What matters most</h2>",
        _columns(subject, result),
        "<h2>The limits</h2>",
        _limits(found),
    ]
    return f'<section class="overview">{"".join(parts)}</section>'


def _performance(result: Performance, tainted: bool) -> str:
    verdict, sound = result.verdict, result.standing == "better" and not result.weak
    if tainted and result.standing == "better":
        verdict, sound = f"{verdict} {TAINTED}", False
    html = _paragraph(verdict, "verdict" if sound else "verdict doubt")
    html += _paragraph(" ".join(result.sentences))
    if result.bars:
        html += _bars(result.bars, result.full, "scores") + _paragraph(result.caption, "note")
    return html


def _columns(subject: Subject, result: Performance) -> str:
    about, shares = main_columns(subject)
    if not shares:
        return _paragraph(about)
    if subject.table.has_outcome:
        about += f" {NOT_CAUSES}"
        if result.standing != "better":
            about += f" {NOT_USEFUL}"
    bars = [Bar(column, share, math.nan, math.nan, "") for column, share in shares]
    return _bars(bars, 1.0, "columns") + _paragraph(about, "note")


def _limits(found: list[Limit]) -> str:
    if not found:
        return _paragraph("Nothing has been tested, so no conclusion can be drawn yet.")
    shown = found[:MOST_LIMITS]
    items = [f"<strong>{escape(each.title)}.</strong> {escape(each.text)}" for each in shown]
    if others := [limit.title.lower() for limit in found[MOST_LIMITS:]]:
        items.append(f"<strong>Also:</strong> {escape('; '.join(others))}.")
    return f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"


def _bars(bars: list[Bar], full: float, style: str) -> str:
    lines = []
    for bar in bars:
        drawn = f'<i style="width: {bar.value / full:.1%}"></i>'
        if bar.low < bar.high:
            width = (bar.high - bar.low) / full
            drawn += f'<u style="left: {bar.low / full:.1%}; width: {width:.1%}"></u>'
        label, value = escape(bar.label), escape(bar.text)
        lines.append(f"<span>{label}</span><div>{drawn}</div><strong>{value}</strong>")
    return f'<div class="bars {style}">{"".join(lines)}</div>'


def _paragraph(text: str, style: str = "") -> str:
    return f'<p class="{style}">{escape(text)}</p>'
