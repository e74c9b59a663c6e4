"""``simlab predict``."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli.flags import (
    Decimal,
    Encoding,
    File,
    Header,
    Json,
    SeparatorFlag,
    SheetsFlag,
    check_output,
    layout,
)
from simlab.cli.output import finish, progress_bar, reporting


def predict(
    model_file: Annotated[
        Path, typer.Argument(help="A model from the app or simlab train.", metavar="MODEL")
    ],
    file: File,
    out: Annotated[
        Path | None, typer.Option(help="Write the CSV here, not to standard output.")
    ] = None,
    sheet: SheetsFlag = None,
    header: Header = None,
    separator: SeparatorFlag = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: Json = False,
    level: Annotated[
        float | None,
        typer.Option(
            help="For a number or a grade: how often the true outcome should fall inside the "
            "interval.",
            show_default="0.9",
        ),
    ] = None,
) -> None:
    """Predict the outcome of each row of a table.

    Each row gets a class with its scores or an estimate with its interval, and its nearest
    training cases.
    """
    import pandas as pd

    from simlab.archive import write_atomically
    from simlab.datasets.spreadsheets import to_csv
    from simlab.model import Model
    from simlab.model.number_answers import LEVEL
    from simlab.model.predictions import prediction_table, read_cases, table_notes

    with reporting(as_json):
        if out:
            check_output(out, file, model_file)
        model = Model.load(model_file)
        if level is not None and not model.spec.regresses:
            raise ValueError("--level sets intervals, which a model of classes does not have.")
        found = read_cases(model, file, **layout(sheet, header, separator, decimal, encoding))
        rows = found.rows
        with progress_bar() as progress:
            task = progress.add_task("Predicting", total=len(rows))
            results, warnings = prediction_table(
                model,
                rows,
                lambda done: progress.update(task, completed=done),
                level=LEVEL if level is None else level,
            )
        if out:
            write_atomically(out, to_csv(results))
    if not out and not as_json:
        sys.stdout.buffer.write(to_csv(results, bom=False))
    records = (
        results.astype(object).where(results.notna(), None).to_dict("records") if as_json else []
    )
    lines = [f"Wrote {len(results):,} predictions to {out}."] if out else []
    notes = found.notes + table_notes(model)
    result: dict[str, Any] = {"predictions": records}
    if (carried := model.held_out_score_) is not None:
        notes.insert(0, carried.sentence)
        fields = carried._asdict().items()
        result["held_out_score"] = {key: None if pd.isna(each) else each for key, each in fields}
    finish(as_json, result, lines, notes, found.warnings + warnings)
