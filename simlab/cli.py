"""The ``simlab`` command. With no subcommand it starts the app.

Exit codes: 0 done, 1 the input could not be used, 2 the command line is wrong, 130 interrupted.
Heavy imports wait inside the commands, so that ``--help`` is quick.
"""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from simlab import __version__

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

File = Annotated[
    Path, typer.Argument(help="A table: CSV, text, Excel, ODS, Parquet, ARFF, …", metavar="FILE")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, for an error too.")]
Label = Annotated[
    str | None, typer.Option(help="The class column: its name, or its position from 0.")
]
Ids = Annotated[list[str] | None, typer.Option("--id", help="A column that only names the rows.")]
Ignored = Annotated[list[str] | None, typer.Option("--ignore", help="A column to leave out.")]
Features = Annotated[
    list[str] | None, typer.Option("--feature", help="A column to learn from after all.")
]
Sheets = Annotated[list[str] | None, typer.Option(help="A workbook's sheet, by name.")]
Header = Annotated[int | None, typer.Option(help="The header's line, from 1; 0 for none.")]
Separator = Annotated[str | None, typer.Option(help="One character, or 'tab'.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal mark, '.' or ','.")]
Encoding = Annotated[str | None, typer.Option(help="For example utf-8 or cp1252.")]


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(help="The app's port.")] = None,
    address: Annotated[
        str | None, typer.Option(help="Where it listens; by default, loopback only.")
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open a browser.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Learn what makes two cases similar. With no command, start the app."""
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        from simlab.ui.server import serve

        settings = {"port": port, "address": address, "headless": headless or None}
        serve([f"--server.{name}={value}" for name, value in settings.items() if value is not None])


@app.command()
def inspect(
    file: File,
    label: Label = None,
    ids: Ids = None,
    ignored: Ignored = None,
    features: Features = None,
    sheet: Sheets = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Show how a table is read."""
    with _reporting(as_json):
        table = _read(
            file,
            label,
            ids,
            ignored,
            features,
            _layout(sheet, header, separator, decimal, encoding),
        )
    sizes = table.labels.value_counts()
    columns = []
    for name, role in table.reading.roles.items():
        column = {"name": name, "role": role}
        if role == "feature":
            values = table.features[name]
            column |= {
                "kind": "number" if values.dtype.kind == "f" else "text",
                "missing": int(values.isna().sum()),
            }
        columns.append(column)
    result = {
        "format": table.reading.format,
        "rows": len(table),
        "label": table.labels.name,
        "classes": {str(name): int(sizes[name]) for name in table.classes},
        "unlabelled": int(table.labels.isna().sum()),
        "columns": columns,
    }
    lines = [
        f"{table.name}: {len(table):,} rows, {table.features.shape[1]:,} features",
        f"Classes in {table.labels.name}: "
        + ", ".join(f"{name} ({size:,})" for name, size in result["classes"].items()),
        *(
            f"  {c['role']:8} {c.get('kind', ''):7} {c['name']}"
            + f" ({c.get('missing', 0):,} missing)" * bool(c.get("missing"))
            for c in columns
        ),
    ]
    _finish(as_json, result, lines, table.notes, table.warnings)


@app.command()
def train(
    file: File,
    out: Annotated[Path, typer.Option(help="Where to save the model.")],
    label: Label = None,
    learner: Annotated[
        str, typer.Option(help="The learner's name, such as xcosil or ccosil.")
    ] = "xcosil",
    references: Annotated[
        str | None,
        typer.Option(help="gaussian, kmeans, medoids or random, or a file of reference cases."),
    ] = None,
    per_class: Annotated[
        int, typer.Option(help="Cases a class, for kmeans, medoids and random.")
    ] = 3,
    epochs: Annotated[int | None, typer.Option(help="Passes over the training rows.")] = None,
    options: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Another of the learner's options, such as learning_rate=0.02.",
        ),
    ] = None,
    scaling: Annotated[str, typer.Option(help="standard, minmax, robust or none.")] = "standard",
    validation: Annotated[
        float, typer.Option(help="The share of rows held out for validation.")
    ] = 0.15,
    test: Annotated[float, typer.Option(help="The share of rows held out for testing.")] = 0.2,
    seed: Annotated[int, typer.Option(help="Fixes the split and the training.")] = 0,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or mps.")] = "auto",
    ids: Ids = None,
    ignored: Ignored = None,
    features: Features = None,
    sheet: Sheets = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Train as the app does, report the test accuracy, and save the model."""
    from simlab.references import METHODS
    from simlab.study.study import Study
    from simlab.study.summaries import accuracy_table

    settings = dict(map(_setting, options or [])) | ({} if epochs is None else {"epochs": epochs})
    with _reporting(as_json):
        _check_output(out, file)
        table = _read(
            file,
            label,
            ids,
            ignored,
            features,
            _layout(sheet, header, separator, decimal, encoding),
        )
        study = Study(table, scaling=scaling, seed=seed, validation=validation, test=test)
        notes = list(table.notes)
        if references in METHODS:
            study.generate(references, per_class=per_class)
        elif references:
            notes += study.import_references(references)
        run = study.train(**{"learner": learner, "device": device, **settings, "folds": 1})
        with _progress() as progress:
            task = progress.add_task("Training", total=run.epochs)
            while run.wait(0.1).status == "running":
                progress.update(task, completed=run.epoch)
            progress.update(task, completed=run.epochs)
        if run.status == "failed":
            raise ValueError(run.message)
        run.models[0].save(out)
    evaluation = run.evaluation
    result = {
        "model": str(out),
        "learner": study.inputs.training.learner,
        "device": run.models[0].learner_.device_,
        "epochs": run.epoch,
        "seconds": run.seconds,
        "training_rows": len(study.split.train),
        "accuracy": evaluation.accuracy if evaluation else None,
        "test": evaluation.summary().to_dict("index") if evaluation else {},
    }
    lines = accuracy_table(evaluation).to_string(index=False).splitlines() if evaluation else []
    lines.append(
        f"Trained on {len(study.split.train):,} rows for {run.epoch} epochs, and saved to {out}."
    )
    _finish(as_json, result, lines, notes, table.warnings + run.notices)


@app.command()
def predict(
    model_file: Annotated[
        Path, typer.Argument(help="A model from the app or simlab train.", metavar="MODEL")
    ],
    file: File,
    out: Annotated[
        Path | None, typer.Option(help="Write the CSV here, not to standard output.")
    ] = None,
    sheet: Sheets = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Give each row's class, energies and nearest reference cases, as CSV."""
    from simlab.archive import write_atomically
    from simlab.model import Model
    from simlab.study.predictions import prediction_table, read_for
    from simlab.study.spreadsheets import to_csv

    with _reporting(as_json):
        if out:
            _check_output(out, file, model_file)
        model = Model.load(model_file)
        rows, notes = read_for(model, file, **_layout(sheet, header, separator, decimal, encoding))
        with _progress() as progress:
            task = progress.add_task("Predicting", total=len(rows))
            results, warnings = prediction_table(
                model, rows, lambda done: progress.update(task, completed=done)
            )
        if out:
            write_atomically(out, to_csv(results))
    if not out and not as_json:
        sys.stdout.buffer.write(to_csv(results, bom=False))
    records = (
        results.astype(object).where(results.notna(), None).to_dict("records") if as_json else []
    )
    _finish(
        as_json,
        {"predictions": records},
        [f"Wrote {len(results):,} predictions to {out}."] * bool(out),
        notes,
        warnings,
    )


@app.command()
def studies(as_json: Json = False) -> None:
    """List the studies that the app has saved on this machine, with the end of each one's link."""
    from simlab.study.store import Store

    with _reporting(as_json):
        store = Store()
        found = store.listing()
    lines = [
        f"/?study={s['key']}  {s['changed']}  {s['megabytes']:7.1f} MB  {s['name']}" for s in found
    ]
    _finish(
        as_json,
        {"folder": str(store.folder), "studies": found},
        [f"In {store.folder}:", *lines],
        [],
        [],
    )


def _layout(sheet: Any, header: Any, separator: Any, decimal: Any, encoding: Any) -> dict[str, Any]:
    separator = "\t" if separator in ("tab", "\\t") else separator
    return {
        "sheet": sheet or None,
        "header": header,
        "separator": separator,
        "decimal": decimal,
        "encoding": encoding,
    }


def _read(
    file: Path, label: str | None, ids: Any, ignored: Any, features: Any, layout: dict[str, Any]
) -> Any:
    from simlab.datasets.reading import TableError, read_table

    named = {"id": ids, "ignored": ignored, "feature": features}
    options: dict[str, Any] = {
        "roles": {name: role for role, names in named.items() for name in names or []},
        **layout,
    }
    try:
        return read_table(file, label, **options)
    except TableError as error:
        # A number is a column's name if there is such a column, and otherwise a position.
        if label and label.isdecimal() and error.option == "label":
            return read_table(file, int(label), **options)
        raise


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name.replace("-", "_"), json.loads(value.lower())
    except ValueError:
        raise typer.BadParameter(
            f"{text!r} is not NAME=VALUE with a number, true or false.", param_hint="--set"
        ) from None


def _check_output(out: Path, *inputs: Path) -> None:
    if out.is_dir() or not out.resolve().parent.is_dir():
        raise ValueError(f"Cannot write {out}: give a file name in a folder that exists.")
    if out.resolve() in [path.resolve() for path in inputs]:
        raise ValueError(f"{out} is an input, and would be overwritten. Choose another --out.")


def _progress() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, disable=not console.is_terminal)


@contextmanager
def _reporting(as_json: bool) -> Iterator[None]:
    """End with a message and exit code 1, in place of a traceback, on input that cannot be used."""
    try:
        yield
    except (ValueError, OSError) as error:
        option = getattr(error, "option", None)
        flag = "--id, --ignore or --feature" if option == "roles" else f"--{option}"
        message = f"{error}" + f" (See {flag}.)" * bool(option)
        if as_json:
            print(json.dumps({"error": message}))
        _say(f"Error: {message}", sys.stderr)
        raise typer.Exit(1) from error


def _finish(
    as_json: bool, result: dict[str, Any], lines: list[str], notes: list[str], warnings: list[str]
) -> None:
    notes = [note for note in notes if note not in warnings]
    if as_json:
        print(json.dumps({**result, "notes": notes, "warnings": warnings}, indent=1))
        return
    for line in lines:
        _say(line, sys.stdout)
    for kind, sentences in (("Note", notes), ("Warning", warnings)):
        for sentence in sentences:
            _say(f"{kind}: {sentence}", sys.stderr)


def _say(line: str, stream: Any) -> None:
    """Print without the control characters that a file's text could steer a terminal with."""
    line = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line)
    print(line.encode(stream.encoding, "replace").decode(stream.encoding), file=stream)


def main() -> None:
    app(prog_name="simlab")
