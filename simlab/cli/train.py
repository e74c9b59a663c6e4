"""``simlab train``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli.options import (
    Decimal,
    Encoding,
    Features,
    File,
    Header,
    Ids,
    Ignored,
    Json,
    Label,
    Separator,
    Sheets,
    check_output,
    layout,
    parse_setting,
    read_file,
)
from simlab.cli.output import finish, progress_bar, reporting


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
    """Train as the app does, and save the model."""
    from simlab.references import METHODS
    from simlab.study.study import Study
    from simlab.study.summaries import accuracy_table

    settings: dict[str, Any] = dict(map(parse_setting, options or [])) | (
        {} if epochs is None else {"epochs": epochs}
    )
    settings |= {"learner": learner, "device": device, "folds": 1}
    with reporting(as_json):
        check_output(out, file)
        table = read_file(
            file,
            label,
            ids,
            ignored,
            features,
            layout(sheet, header, separator, decimal, encoding),
        )
        study = Study(table, scaling=scaling, seed=seed, validation=validation, test=test)
        notes = list(table.notes)
        if references in METHODS:
            study.generate(references, per_class=per_class)
        elif references:
            if not Path(references).is_file():
                raise ValueError(
                    f"{references!r} is neither a file nor one of {', '.join(METHODS)}."
                )
            notes += study.import_references(references)
        run = study.train(**settings)
        with progress_bar() as progress:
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
    finish(as_json, result, lines, notes, table.warnings + run.notices)
