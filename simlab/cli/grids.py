"""``simlab compare`` and ``simlab reproduce``. Both resume after an interruption."""

from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli.flags import (
    Decimal,
    Encoding,
    Features,
    File,
    Group,
    Header,
    Ids,
    Ignored,
    Json,
    KeptApart,
    Label,
    NoMerge,
    Order,
    OutcomeFlag,
    PerClass,
    References,
    Scaling,
    Scheduler,
    Scoring,
    SeparatorFlag,
    SheetsFlag,
    Time,
    layout,
    read_file,
    set_references,
)
from simlab.cli.mistakes import ClassWeight, mistake_settings
from simlab.cli.output import finish, forewarn, progress_bar, reporting
from simlab.cli.taught import FixedWeights, JudgementsFile, JudgementWeight, Weights, teach

Jobs = Annotated[
    int | None, typer.Option(help="The number of worker processes, or -1 for one per core.")
]
Out = Annotated[
    Path | None,
    typer.Option(help="A folder for the tables, as CSV, and a report with the figures."),
]


def _list(about: str) -> Any:
    return typer.Option(help=f"{about}. Separate them with commas.", metavar="LIST")


def compare(
    file: File,
    label: Label = None,
    learners: Annotated[
        str | None,
        _list(
            "The learners to compare. Besides those of simlab train that learn something (such as "
            "auto, softnn or forest), there are euclidean, xcosil-learned, xcosil-spline, "
            "xcosil-network, softnn-network and lmnn-diagonal. The default is euclidean, xcosil, "
            "lmnn and logistic, or, for a number or grades, euclidean, xcosil, softnn, ridge and "
            "forest"
        ),
    ] = None,
    classifiers: Annotated[
        str, _list("What predicts under each learned metric: knn, ccoat or, for classes, coat")
    ] = "knn,ccoat",
    case_bases: Annotated[
        str,
        _list(
            "The cases that predictions are made from: training (all the training rows) or "
            "references (the reference set)"
        ),
    ] = "training,references",
    folds: Annotated[int, typer.Option(help="The number of cross-validation folds.")] = 10,
    label_counts: Annotated[str, _list("Also run with these numbers of labels per class")] = "",
    reference_sizes: Annotated[
        str,
        _list("Also run with these numbers of medoids per class, or per band of a numeric outcome"),
    ] = "",
    tune: Annotated[
        bool, typer.Option("--tune", help="Choose each learner's settings inside each fold.")
    ] = False,
    baseline: Annotated[
        str | None,
        typer.Option(help="The method to test the others against, by its name in the results."),
    ] = None,
    references: References = None,
    per_class: PerClass = 3,
    scaling: Scaling = "standard",
    seed: Annotated[
        int, typer.Option(help="The random seed, which fixes the folds and the training.")
    ] = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    ids: Ids = None,
    ignored: Ignored = None,
    features: Features = None,
    keep_apart: KeptApart = None,
    no_merge: NoMerge = False,
    sheet: SheetsFlag = None,
    header: Header = None,
    separator: SeparatorFlag = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: Json = False,
    outcome: OutcomeFlag = None,
    order: Order = None,
    group: Group = None,
    time: Time = None,
    scoring: Scoring = None,
    class_weight: ClassWeight = None,
    judgements: JudgementsFile = None,
    weights: Weights = None,
    fixed_weights: FixedWeights = None,
    judgement_weight: JudgementWeight = None,
) -> None:
    """Compare learners by cross-validation.

    Every learner, classifier and case base is tested on the same folds.
    """
    from simlab.background.estimates import comparison_notice
    from simlab.experiments.entrants import DEFAULT_LEARNERS
    from simlab.inputs.settings import ComparisonSettings
    from simlab.study.study import Study

    counts = _counts(label_counts), _counts(reference_sizes)
    with reporting(as_json):
        reading = layout(sheet, header, separator, decimal, encoding)
        apart = no_merge or keep_apart
        table = read_file(
            file, label, ids, ignored, features, reading, apart, outcome=outcome, order=order
        )
        if not table.has_outcome:
            raise ValueError(
                "A comparison needs an outcome with two different values, but the table has none. "
                "Name the column to predict with --label."
            )
        names = DEFAULT_LEARNERS[table.outcome] if learners is None else _words(learners)
        contenders = ComparisonSettings(
            names, _words(classifiers), _words(case_bases), folds, *counts, tune
        )
        study = Study(table, scaling=scaling, seed=seed, group=group, time=time)
        mistakes = mistake_settings(table.classes, class_weight, None, None)
        study.set_training(scoring=scoring, **mistakes)
        notes = table.notes + set_references(study, references, per_class)
        notes += teach(study, judgements, weights, fixed_weights, judgement_weight)
        result = study.inputs.comparison(contenders)
        result.baseline = baseline
        forewarn(comparison_notice(study.inputs, contenders))
        _run(result, jobs, scheduler, out)
        tables = {"summary": result.summary().reset_index(), "scores": result.scores()}
        tables["every-score"] = result.score_table().reset_index()
    curves = {f"against-{what}": result.curve(what) for what in ("labels", "references")}
    tables |= {name: curve for name, curve in curves.items() if len(curve)}
    _finish(f"Comparison on {table.name}", result, tables, out, as_json, notes, table.warnings)


def reproduce(
    paper: Annotated[str, typer.Argument(help="The paper: xcosil or jsl.", metavar="PAPER")],
    quick: Annotated[
        bool, typer.Option("--quick", help="Run a shorter version, which says what it leaves out.")
    ] = False,
    datasets: Annotated[str, _list("Use only these of the paper's datasets")] = "",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Repeat a paper's experiments.

    Each result is shown beside the published one.
    """
    from simlab.experiments.papers import Reproduction

    with reporting(as_json):
        result = Reproduction(paper, quick, _words(datasets))
        result.prepare()
        _run(result, jobs, scheduler, out)
    notes = [f"{name}: {source}" for name, source in result.sources.items()]
    _finish(result.protocol.TITLE, result, result.tables(), out, as_json, notes, [])


def _words(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


def _counts(text: str) -> list[int]:
    if not all(word.isdecimal() for word in _words(text)):
        raise typer.BadParameter(f"{text!r} is not a list of whole numbers.")
    return [int(word) for word in _words(text)]


def _run(result: Any, jobs: int | None, scheduler: str | None, out: Path | None) -> None:
    from simlab.study.store import default_folder

    if out and out.is_file():
        raise ValueError(f"{out} is a file, but --out takes a folder.")
    if out:
        out.mkdir(parents=True, exist_ok=True)  # fails now, not after the work
    with progress_bar() as progress:
        task = progress.add_task("Running", total=len(result.grid.cells))
        result.grid.run(
            n_jobs=jobs,
            scheduler=scheduler,
            journal=default_folder() / "journals" / result.fingerprint,
            on_cell=lambda: progress.update(task, completed=result.grid.progress[0]),
        )


def _finish(
    title: str,
    result: Any,
    tables: dict[str, Any],
    out: Path | None,
    as_json: bool,
    notes: list[str],
    warnings: list[str],
) -> None:
    import json

    import pandas as pd

    from simlab.archive import write_atomically
    from simlab.datasets.spreadsheets import to_csv
    from simlab.experiments.standings import Comparison
    from simlab.reports import comparison_results
    from simlab.reports.exports import file_stem
    from simlab.reports.html_report import result_report

    lines, facts = [], {"failures": result.failures, "missing": result.missing}
    if isinstance(result, Comparison):
        facts |= {"baseline": result.baseline, "verdict": comparison_results.verdict(result)}
        facts |= {"outcome": result.kind, "headline": result.headline.name}
    for panel in comparison_results.result_panels(result):
        if isinstance(panel.content, pd.DataFrame):
            text = panel.content.to_string(index=False, na_rep="")
            lines += [f"{panel.title}. {panel.about}", *text.splitlines(), ""]
        elif panel.name == "ranking":
            lines += [comparison_results.headline(result), ""]
    for name in filter(tables.__contains__, ("against-labels", "against-references")):
        heading, points = comparison_results.curve_table(result, name.removeprefix("against-"))
        lines += [f"{heading}.", *points.to_string().splitlines(), ""]
    if out:
        with reporting(as_json):
            for name, table in tables.items():
                write_atomically(out / f"{file_stem(name + '.csv')}.csv", to_csv(table))
            write_atomically(out / "report.html", result_report(title, result))
        lines.append(f"Wrote the tables and report.html to {out}.")
    records = {name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}
    finish(as_json, records | facts, lines, notes, warnings + comparison_results.cautions(result))
    if result.failures:
        raise typer.Exit(1)
