"""A study as one HTML file that opens offline."""

import json
from collections.abc import Iterable, Iterator
from html import escape

import pandas as pd
import plotly.graph_objects as go

from simlab import __version__
from simlab.background.jobs import ComparisonJob, Job
from simlab.background.run import Run
from simlab.experiments.papers import Reproduction
from simlab.experiments.standings import Comparison
from simlab.inputs import reference_files
from simlab.inputs.inputs import Inputs
from simlab.inputs.prepared import Prepared
from simlab.reports import (
    comparison_results,
    labelling,
    metric_panels,
    run_convergence,
    run_summaries,
    taught,
    verdicts,
)
from simlab.reports.charted_methods import main_methods, ranked_methods
from simlab.reports.choice_panels import choice_panels
from simlab.reports.contents import StudyContents
from simlab.reports.overview import overview_html
from simlab.reports.panel import Panel
from simlab.reports.plots.scatter import balance_figure
from simlab.reports.plots.scripts import asset, figure_data, plotly_loader
from simlab.reports.run_panels import panels
from simlab.reports.score_panels import score_panels

MOST_LINES = 200
MOST_LOCAL_SIMILARITIES = 6
CURVE_BANDS = (
    "Each line is the mean over the folds, and its band reaches one standard deviation of the "
    "folds' values above and below it."
)
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)

_DRAW = """
for (const source of document.querySelectorAll("figure > script")) {
  createChart(source.parentElement, window.simlabPlotly).update(JSON.parse(source.textContent));
}
"""


def report(study: StudyContents) -> bytes:
    """A one-page overview, then the data, what was taught, the reference set and every result."""
    data, references = study.inputs.data, study.inputs.references
    table = data.table
    outcome, spread = {
        "class": (f"{len(table.classes)} classes", "Rows per class"),
        "ordered": (f"{len(table.classes)} grades", "Rows per grade"),
        "number": ("and a number to estimate", "Rows along the outcome's range"),
        "none": ("and no outcome", ""),
    }[table.outcome]
    body = [
        overview_html(study),
        _text("h1", "The details", "details"),
        _text(
            "p",
            f"{len(table):,} rows, {table.features.shape[1]} features, {outcome}. {table.credit}",
        ),
        *(
            _text("p", note, "warning" if note in table.warnings else "note")
            for note in table.notes
        ),
        _figure(spread, balance_figure(table, data.split)) if table.has_outcome else "",
        *_labels(data),
        *_taught(study.inputs),
        _text("h2", f"Reference set: {references.title}") if len(references) else "",
        _table(reference_files.to_frame(data, references, readable=True)),
        *(part for run in reversed(study.runs) for part in _run(study, run)),
        *(_text("h2", job.title) + _job(study, job) for job in reversed(study.jobs)),
    ]
    return _page(table.name, body)


def result_report(title: str, result: Comparison | Reproduction) -> bytes:
    """One comparison or reproduction, as `report` would show it."""
    return _page(title, [_text("h1", title), _result(result)])


def job_report(study: StudyContents, job: Job) -> bytes:
    """`result_report` for one of a study's jobs, with its options and what has changed since."""
    return _page(job.title, [_text("h1", job.title), _job(study, job)])


def _labels(data: Prepared) -> Iterator[str]:
    if data.corrections:
        yield _text("h2", "Labels given in simlab")
        yield _text("p", labelling.label_sentence(data))
        yield _table(labelling.changed_rows(data))


def _taught(inputs: Inputs) -> Iterator[str]:
    if inputs.judging.answers or inputs.judging.weights:
        yield _text("h2", "Judgements and column weights")
        yield from (_text("p", sentence) for sentence in taught.sentences(inputs))
        yield _panels(taught.panels(inputs))


def _job(study: StudyContents, job: Job) -> str:
    about = _warnings([job.message if job.status == "failed" else None])
    if isinstance(job, ComparisonJob):
        about += _warnings([run_summaries.stale_notice(study, job)])
        about += _text("p", run_summaries.options_notice(job.inputs, job.contenders), "note")
    return about + _result(job.result)


def _result(result: Comparison | Reproduction) -> str:
    warnings = _warnings(
        [comparison_results.unfinished(result), *comparison_results.cautions(result)]
    )
    if isinstance(result, Comparison):
        warnings += _text("p", comparison_results.aims_notice(result), "note")
    html = warnings + _panels(comparison_results.result_panels(result))
    return html + _all_methods(result) if isinstance(result, Comparison) else html


def _all_methods(comparison: Comparison) -> str:
    """The charts again with every method, folded away, if at first they leave some out."""
    comparison = comparison.snapshot()
    ranked = ranked_methods(comparison)
    if len(main_methods(comparison)) == len(ranked):
        return ""
    charts = _panels(comparison_results.chart_panels(comparison, None, ranked))
    return f"<details><summary>Charts of all {len(ranked)} methods</summary>{charts}</details>"


def _page(title: str, body: list[str]) -> bytes:
    body = [*body, _text("p", f"Written by simlab {__version__}.", "note")]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f"{_text('title', title)}<style>{asset('chart.css', 'report.css')}</style></head>"
        f"<body>{''.join(body)}<script>{plotly_loader()}{asset('chart.js')}{_DRAW}</script></body></html>"
    ).encode()


def _run(study: StudyContents, run: Run) -> Iterator[str]:
    evaluation, models = run.evaluation, run.models
    yield _text("h2", run.title)
    yield _text("p", f"{run_summaries.standing(run)}.")
    yield _warnings(
        [
            run.message,
            run_summaries.stale_notice(study, run),
            *run.notices,
            run_summaries.OPTIMISTIC if run.inputs.optimistic and not run.refit else None,
        ]
    )
    yield from _scores(run)
    settings = _table(run_summaries.settings_table(run))
    yield f"<details><summary>Settings</summary>{settings}</details>"
    if not models:
        return
    if run.histories:
        about = CURVE_BANDS if len(models) > 1 else ""
        yield _figure("Learning curves", run_summaries.run_curves(run), about)
    if len(models) > 1:
        yield _text("p", "The figures below show the model of fold 1.", "note")
    yield _panels(_learned(run))
    if run_convergence.last_common_epoch(run):
        convergence = run_convergence.Convergence.of(run)
        yield _figure("Convergence", convergence.figure, f"{convergence.about} {convergence.span}")
        yield (
            _warnings(convergence.cautions)
            + _text("p", convergence.verdict)
            + _table(convergence.table())
        )
    if len(models) > 1 and evaluation and models[0].spec.learns_metric:
        try:
            yield _panels([run_convergence.agreement_panel(run)])
        except ValueError as error:
            yield _text("p", str(error), "note")


def _scores(run: Run) -> Iterator[str]:
    """The Results page's card and its panels of the test rows."""
    if evaluation := run.evaluation:
        yield _text("p", verdicts.headline_sentence(run))
        yield _table(run_summaries.score_table(run))
        if paired := run_summaries.paired_notice(evaluation):
            yield _text("p", paired, "note")
    if carried := verdicts.carried_sentence(run):
        yield _text("p", carried)
    yield from (_text("p", remark, "note") for remark in verdicts.remarks(run))
    yield _warnings(verdicts.verdicts(run))
    if evaluation:
        yield _panels(score_panels(run))
        meanings = (_text("p", f"{s.heading}. {s.about}", "note") for s in evaluation.suited_scores)
        yield f"<details><summary>What the scores mean</summary>{''.join(meanings)}</details>"


def _learned(run: Run) -> Iterator[Panel]:
    """The Results page's panels, for the first fold."""
    yield from choice_panels(run)
    if columns := metric_panels.curved_columns(run):
        yield metric_panels.curves_panel(run)
        for column in columns[:MOST_LOCAL_SIMILARITIES]:
            yield metric_panels.local_panel(run, 0, column)
    yield from panels(run)


def _panels(shown: Iterable[Panel]) -> str:
    """Figures two abreast, and tables across the page."""
    parts = []
    for panel in shown:
        if isinstance(panel.content, go.Figure):
            html = _figure(panel.title, panel.content, panel.about)
        else:
            html = (
                _text("h3", panel.title) + _text("p", panel.about, "note") + _table(panel.content)
            )
        wide = panel.wide or not isinstance(panel.content, go.Figure)
        parts.append(f'<div class="wide">{html}</div>' if wide else html)
    return f'<div class="pairs">{"".join(parts)}</div>'


def _text(tag: str, text: str, style: str = "") -> str:
    return f'<{tag} class="{style}">{escape(text)}</{tag}>'


def _warnings(sentences: Iterable[str | None]) -> str:
    return "".join(_text("p", sentence, "warning") for sentence in sentences if sentence)


def _table(frame: pd.DataFrame) -> str:
    if frame.empty:
        return ""
    cut = ""
    if len(frame) > MOST_LINES:
        cut = _text("p", f"These are the first {MOST_LINES} of {len(frame):,} lines.", "note")
    html = frame.head(MOST_LINES).to_html(
        index=False, border=0, na_rep="", float_format="{:.5g}".format
    )
    return f'<div class="table">{html}</div>{cut}'


def _figure(title: str, figure: go.Figure, about: str = "") -> str:
    data = json.dumps({"name": title, "figure": figure_data(figure)}).replace("<", "\\u003c")
    heading = _text("h3", title)
    if about:
        heading += _text("p", about, "note")
    return f'<figure>{heading}<script type="application/json">{data}</script></figure>'
