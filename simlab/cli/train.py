"""``simlab train``."""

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
    Scoring,
    SeparatorFlag,
    SheetsFlag,
    Time,
    check_output,
    layout,
    parse_setting,
    read_file,
    set_references,
)
from simlab.cli.mistakes import ClassWeight, Costs, Threshold, mistake_settings
from simlab.cli.output import finish, forewarn, progress_bar, reporting
from simlab.cli.taught import FixedWeights, JudgementsFile, JudgementWeight, Weights, teach
from simlab.learners.options import PICKED
from simlab.learners.registry import LEARNERS, REGRESSORS, find_learner


def train(
    file: File,
    out: Annotated[Path, typer.Option(help="Where to save the model.")],
    label: Label = None,
    learner: Annotated[
        str,
        typer.Option(
            help=f"One of {', '.join(LEARNERS)}. auto finds the most accurate metric. For a "
            f"number: {', '.join(name.removesuffix('-regressor') for name in REGRESSORS)}."
        ),
    ] = "xcosil",
    embedding: Annotated[
        str | None,
        typer.Option(
            help="The shape of the space: linear, spline or network. It applies to xcosil, ccosil "
            "and softnn."
        ),
    ] = None,
    references: References = None,
    per_class: PerClass = 3,
    epochs: Annotated[
        int | None, typer.Option(help="The number of passes over the training rows.")
    ] = None,
    labels_per_class: Annotated[
        int | None, typer.Option(help="Hide all but this many training labels per class.")
    ] = None,
    options: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Another of the learner's options, such as learning_rate=0.02.",
        ),
    ] = None,
    scaling: Scaling = "standard",
    validation: Annotated[
        float, typer.Option(help="The share of rows held out for validation.")
    ] = 0.15,
    test: Annotated[float, typer.Option(help="The share of rows held out for testing.")] = 0.2,
    seed: Annotated[
        int, typer.Option(help="The random seed, which fixes the split and the training.")
    ] = 0,
    device: Annotated[
        str,
        typer.Option(
            help="Where to train: auto, cpu, cuda or mps. auto uses CUDA for large work, and never "
            "mps."
        ),
    ] = "auto",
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
    costs: Costs = None,
    threshold: Threshold = None,
    refit: Annotated[
        bool,
        typer.Option("--refit", help="After the test, fit again on all rows, and save that model."),
    ] = False,
    judgements: JudgementsFile = None,
    weights: Weights = None,
    fixed_weights: FixedWeights = None,
    judgement_weight: JudgementWeight = None,
) -> None:
    """Train a model as the app does, and save it.

    If the table has no outcome, the metric is learned from judgements and column weights.
    """
    from simlab.background.estimates import training_notice
    from simlab.cli import run_output, taught
    from simlab.reports.next_steps import flat_boundary_notice
    from simlab.study.study import Study

    settings: dict[str, Any] = dict(map(parse_setting, options or []))
    if epochs is not None:
        settings["epochs"] = epochs
    if embedding is not None:
        settings["embedding"] = embedding.lower()
    settings |= {"learner": learner, "device": device, "folds": 1}
    settings["labels_per_class"] = labels_per_class
    if scoring is not None:
        settings["scoring"] = scoring
    with reporting(as_json):
        check_output(out, *filter(None, [file, costs, judgements]))
        table = read_file(
            file,
            label,
            ids,
            ignored,
            features,
            layout(sheet, header, separator, decimal, encoding),
            no_merge or keep_apart,
            outcome=outcome,
            order=order,
        )
        split = {"validation": validation, "test": test, "group": group, "time": time}
        study = Study(table, scaling=scaling, seed=seed, **split)
        notes = table.notes + teach(study, judgements, weights, fixed_weights, judgement_weight)
        if not table.has_outcome:
            needing = {
                "--learner": learner.lower() not in ("xcosil", "triplets"),
                "--embedding": embedding,
                "--references": references,
                "--epochs": epochs,
                "--labels-per-class": labels_per_class,
                "--set": options,
                "--scoring": scoring,
                "--class-weight": class_weight,
                "--costs": costs,
                "--threshold": threshold,
                "--refit": refit,
                "--judgement-weight": judgement_weight is not None,
            }
            _check_teaching(study, [flag for flag, given in needing.items() if given], outcome)
            study.taught.save(out)
            result, lines, warnings = taught.describe(study, out)
            finish(as_json, result, lines, notes, table.warnings + warnings)
            return
        if refit and (labels_per_class or not len(study.split.test)):
            raise ValueError(
                "--refit carries over the test score of a run that had all its labels, so it "
                "needs test rows, and cannot go with --labels-per-class."
            )
        settings |= mistake_settings(table.classes, class_weight, costs, threshold)
        if references and find_learner(learner).takes_landmarks:
            settings.setdefault("landmarks", PICKED)
        study.set_training(**settings)
        notes += set_references(study, references, per_class)
        if references and not (training := study.inputs.training).uses_references:
            notes.append(f"{training.spec.title}, with these settings, ignores --references.")
        if flat := flat_boundary_notice(study.inputs):
            notes.append(f"{flat} (See --embedding.)")
        notice = training_notice(study.inputs)
        if offer := study.smaller_set():
            notice = f"{notice} (For that, give --learner {offer.learner} --references medoids.)"
        forewarn(notice)
        run = _follow(study.train())
        delivered = _follow(study.refit(run)) if refit else run
        delivered.models[0].save(out)
    result, lines = run_output.describe(run, delivered, out)
    warnings = list(dict.fromkeys([*table.warnings, *run.notices, *delivered.notices]))
    finish(as_json, result, lines, notes, warnings)


def _check_teaching(study: Any, flags: list[str], outcome: str | None) -> None:
    """With no outcome, refuse flags that need one, and a table that only seems to lack it."""
    ways = "Name the column to predict with --label"
    if flags:
        raise ValueError(f"{flags[0]} needs an outcome, but the table has none. {ways}.")
    if not study.judging.teaches and outcome != "none":
        raise ValueError(
            "The table has no outcome with two different values, so there is nothing to learn "
            f"from. {ways}, or teach the metric with --judgements or --weight."
        )


def _follow(run: Any) -> Any:
    """Show a run's progress until it ends, and return it unless it failed."""
    from simlab.reports.learner_choice import trying

    with progress_bar() as progress:
        task = progress.add_task("Training", total=run.epochs or None)
        while run.wait(0.1).status == "running":
            if run.choosing:
                doing, share = trying(run)
                progress.update(task, description=doing, completed=share, total=1)
            else:
                total = run.epochs or None
                progress.update(task, description="Training", completed=run.epoch, total=total)
        progress.update(task, completed=run.epochs)
    if run.status == "failed":
        raise ValueError(run.message)
    return run
