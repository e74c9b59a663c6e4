"""The arguments that several commands take, and what they mean."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

File = Annotated[
    Path, typer.Argument(help="A table: CSV, text, Excel, ODS, Parquet, ARFF, …", metavar="FILE")
]
Json = Annotated[
    bool, typer.Option("--json", help="Print the result, or the error, as one JSON object.")
]
Label = Annotated[
    str | None, typer.Option(help="The column to predict: its name, or its position from 0.")
]
OutcomeFlag = Annotated[
    str | None,
    typer.Option(
        "--outcome",
        help="The kind of outcome: class, ordered (grades) or number, or none if the table has no "
        "outcome. By default it is guessed.",
    ),
]
Order = Annotated[
    list[str] | None,
    typer.Option(
        "--order",
        metavar="GRADES",
        help="The grades from lowest to highest, as low,medium,high or by repeating --order.",
    ),
]
Group = Annotated[
    str | None,
    typer.Option(
        "--group",
        metavar="COLUMN",
        help="Keep the rows that share this column's value, such as a patient's, on one side of "
        "the split.",
    ),
]
Time = Annotated[
    str | None,
    typer.Option(
        "--time",
        metavar="COLUMN",
        help="Order the rows by this column, train on the earlier ones, and test on the latest.",
    ),
]
Scoring = Annotated[
    str | None,
    typer.Option(
        "--scoring",
        metavar="SCORE",
        help="The headline score, such as accuracy, balanced_accuracy, r2 or mae.",
    ),
]
Ids = Annotated[list[str] | None, typer.Option("--id", help="A column that only names the rows.")]
Ignored = Annotated[list[str] | None, typer.Option("--ignore", help="A column to leave out.")]
Features = Annotated[
    list[str] | None,
    typer.Option(
        "--feature",
        help="A column to use as a feature, though it would be ignored or taken for an id.",
    ),
]
KeptApart = Annotated[
    list[str] | None,
    typer.Option(
        "--keep-apart",
        metavar="LABEL",
        help="A label that is a class of its own, though it looks like another.",
    ),
]
NoMerge = Annotated[bool, typer.Option("--no-merge", help="Do not merge labels that look alike.")]
SheetsFlag = Annotated[list[str] | None, typer.Option(help="A workbook's sheet, by name.")]
Header = Annotated[
    int | None,
    typer.Option(help="The line that has the column names, counted from 1, or 0 if there is none."),
]
SeparatorFlag = Annotated[str | None, typer.Option(help="The character between columns, or 'tab'.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, '.' or ','.")]
Encoding = Annotated[
    str | None, typer.Option(help="The file's text encoding, such as utf-8 or cp1252.")
]
References = Annotated[
    str | None,
    typer.Option(
        help="The reference set: gaussian, kmeans, medoids or random, or a file of reference cases."
    ),
]
PerClass = Annotated[
    int, typer.Option(help="Reference cases per class, for kmeans, medoids and random.")
]
Scaling = Annotated[
    str, typer.Option(help="How to scale the features: standard, minmax, robust or none.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(help="Run comparisons on this Dask scheduler's workers.", metavar="ADDRESS"),
]


def layout(sheet: Any, header: Any, separator: Any, decimal: Any, encoding: Any) -> dict[str, Any]:
    separator = "\t" if separator in ("tab", "\\t") else separator
    return {
        "sheet": sheet or None,
        "header": header,
        "separator": separator,
        "decimal": decimal,
        "encoding": encoding,
    }


def read_file(
    file: Path,
    label: str | None,
    ids: Any,
    ignored: Any,
    features: Any,
    layout: dict[str, Any],
    keep_apart: bool | list[str] | None = None,
    *,
    outcome: str | None = None,
    order: list[str] | None = None,
) -> Any:
    from simlab.datasets.reading import TableError, read_table

    named = {"id": ids, "ignored": ignored, "feature": features}
    options: dict[str, Any] = {
        "roles": {name: role for role, names in named.items() for name in names or []},
        "keep_apart": keep_apart or False,
        **layout,
    }
    if outcome:
        options["outcome"] = outcome
    if order:
        options["order"] = order[0].split(",") if len(order) == 1 else order
    try:
        return read_table(file, label, **options)
    except TableError as error:
        # A number is a column's name if there is such a column, and otherwise a position.
        if label and label.isdecimal() and error.option == "label":
            return read_table(file, int(label), **options)
        raise


def set_references(study: Any, references: str | None, per_class: int) -> list[str]:
    """Generate or import the study's reference set, and return notes on it."""
    from simlab.references import METHODS

    if references in METHODS:
        study.generate(references, per_class=per_class)
    elif references:
        if not Path(references).is_file():
            raise ValueError(f"{references!r} is neither a file nor one of {', '.join(METHODS)}.")
        return study.import_references(references)
    return []


def parse_setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise typer.BadParameter(f"{text!r} is not NAME=VALUE.", param_hint="--set")
    try:
        return name.replace("-", "_"), json.loads(value.lower())
    except ValueError:  # a word, such as a similarity's name
        return name.replace("-", "_"), value


def check_output(out: Path, *inputs: Path) -> None:
    if out.is_dir() or not out.resolve().parent.is_dir():
        raise ValueError(f"Cannot write {out}: give a file name in a folder that exists.")
    if out.resolve() in [path.resolve() for path in inputs]:
        raise ValueError(f"{out} is an input, and would be overwritten. Choose another --out.")
