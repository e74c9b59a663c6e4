"""A run as a notebook that repeats it."""

import textwrap
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from simlab.background.run import Run
from simlab.experiments.folds import judged_as_grades
from simlab.inputs.inputs import Inputs
from simlab.learners.base import Learner
from simlab.learners.registry import is_built_in
from simlab.model import aims
from simlab.reports.notebook.cells import NotebookCell, call, code, document, listing, markdown
from simlab.reports.notebook.data import apart_cells, data_cells
from simlab.reports.notebook.teaching import search_cells, teaching_cells, weight_settings


def notebook(run: Run, fold: int = 0) -> bytes:
    """The .ipynb file. It needs no other file, since it carries any table that is not built in."""
    inputs = run.inputs
    training, learner = inputs.training, inputs.model().learner
    cells = [*data_cells(inputs.data), *apart_cells(inputs)]
    if training.uses_references:
        cells += _reference_cells(inputs, learner)
    if inputs.judging.answers or inputs.judging.weights:
        cells += teaching_cells(inputs)
    cells.append(markdown("## Training"))
    cells += map(markdown, inputs.judging_notices(run.splits))
    cells += _winner_cells(run, fold) if _choice_was_cut(run) else _training_cells(run, fold)
    if evaluation := run.evaluation:
        title, score = evaluation.headline.title, evaluation.score()
        cells.append(markdown(f"The test {title} in the app was {score:.6f}."))
    if run.refit:
        cells += _refit_cells(run)
    cells.append(
        markdown("## The result\n\nNew rows go in as they are, with the same column names.")
    )
    cells += _result_cells(run, fold)
    return document(f"Run {run.number}, repeated", "train the same model again", cells)


def _training_cells(run: Run, fold: int) -> Iterator[NotebookCell]:
    inputs = run.inputs
    spec, learner = inputs.training.spec, inputs.model().learner
    if run.refit:
        yield markdown(
            f"This run refits run {run.refit.of} on all rows, so that one is trained first: its "
            "held-out rows give the score, the intervals and any threshold. It is trained to its "
            "end here, even if a stop or a time budget cut it short in the app."
        )
        if spec.chooses:
            learner.set_params(time_budget=None)
    elif run.choosing:
        yield markdown(
            f"This run was halted while {spec.title} was still trying candidates. The notebook "
            "carries the choice through, so its model and score will differ from the app's."
        )
    elif spec.chooses:
        learner.set_params(time_budget=None)
        yield markdown(
            "This run finished within its time budget. The budget is removed here, so that a "
            "slower machine makes the same choice."
        )
    elif spec.epochs and run.status != "finished":
        learner.set_params(**{spec.epochs: run.epoch})
    yield _learner_cell(inputs, learner)
    yield from _split_cells(inputs) if inputs.training.folds == 1 else [_folds_cell(inputs, fold)]


def _choice_was_cut(run: Run) -> bool:
    """Whether a clock or a halt had a part in what was chosen, or in how long it trained."""
    if not run.inputs.training.spec.chooses or run.choosing or run.refit:
        return False
    learners = [model.learner_ for model in run.models]
    return any(each.scores_["loss"].isna().any() or not each.best_.finished_ for each in learners)


def _winner_cells(run: Run, fold: int) -> Iterator[NotebookCell]:
    """Each fold's chosen learner, written out, for as many epochs as it did."""
    inputs, calls = run.inputs, []
    for model in run.models:
        winner = model.learner_.best_
        params = winner.get_params() | {"epochs": winner.history_.last_epoch}
        arguments = [f"{name}={_literal(value)}" for name, value in params.items()]
        calls.append(call(f"simlab.{type(winner).__name__}", arguments))
    yield markdown(
        f"{inputs.training.spec.title} did not try and train everything in this run, and another "
        "machine would get further or less far. So the notebook trains what it chose, for as many "
        "epochs as it did."
    )
    if inputs.training.folds == 1:
        yield code(f"learner = {calls[0]}", f"model = {_model_call(inputs)}")
        yield from _split_cells(inputs)
        return
    folds = []
    for number, split in enumerate(run.splits):
        hidden = run.labels(number).isna() & inputs.data.table.labels.notna()
        sides = split.train, split.validation, split.test, hidden[hidden].index
        folds.append([rows.tolist() for rows in sides])
    yield code(
        "# Each fold's training, validation and test rows, and those whose labels were hidden.",
        f"folds = {listing(folds)}",
        hidden=True,
    )
    yield code("learners = [", *(textwrap.indent(f"{call},", "    ") for call in calls), "]")
    extras = "" if inputs.data.groups is None else ", groups=groups[train]"
    if inputs.fit_judgements:
        extras += ", **within(train)"
    yield code(
        "models, splits = [], []",
        "for learner, (train, validation, test, hidden) in zip(learners, folds):",
        "    shown = y.mask(np.isin(range(len(y)), hidden))",
        "    held_out = {}",
        "    if validation:",
        '        held_out = {"X_val": X.iloc[validation], "y_val": y.iloc[validation]}',
        f"    model = {_model_call(inputs)}",
        f"    models.append(model.fit(X.iloc[train], shown.iloc[train]{extras}, **held_out))",
        "    splits.append((train, test))",
        f"model, train = models[{fold}], splits[{fold}][0]",
    )
    yield _scoring_cell(inputs, "models", "splits")


def _refit_cells(run: Run) -> Iterator[NotebookCell]:
    inputs, learner = run.inputs, run.unfitted_model().learner
    assert run.refit is not None
    if learner.spec.epochs and run.status != "finished":
        learner.set_params(**{learner.spec.epochs: run.epoch})
    arguments = ["X", "y", "calibrate=False"]
    if inputs.picked.any() and learner.accepts_mask:
        arguments.append("reference_mask=np.isin(range(len(X)), picked)")
    if inputs.data.groups is not None:
        arguments.append("groups=groups")
    if inputs.fit_judgements:
        arguments.append("**judgements")
    yield markdown(
        "## The refit\n\nThe same learner, for the epochs that were kept, now sees all rows. No "
        "rows are left to test it on, so the earlier run's score stands for it. In the app, that "
        f"was {run.refit.score.text}."
    )
    earlier, spelled_out = "result.models", run.refit.params | inputs.training.options
    if run.refit.winner:
        earlier = "[each for each in result.models if type(each.learner_.best_) is type(learner)]"
    yield code(
        f"learner = {_learner_call(learner, spelled_out)}",
        f"model = {_model_call(inputs)}",
        call("model.fit", arguments),
        f"earlier = {earlier}",
        "model, train = model.calibrated_like(earlier), np.arange(len(X))",
    )


def _result_cells(run: Run, fold: int) -> Iterator[NotebookCell]:
    spec = run.models[fold].spec if run.models else run.inputs.training.spec
    written_out = _choice_was_cut(run)
    if spec.chooses and not written_out:
        yield code("print(model.learner_.choice_reason_)", "model.learner_.scores_")
    if run.histories:
        yield code("model.history_.to_frame().tail()")
    if spec.learns_matrix and not run.choosing:
        yield code("model.get_mahalanobis_matrix(scaled=True).round(2)")
    if spec.learns_metric:
        rows = "train"
        if len(run.splits) > 1 and not written_out:
            rows = f"result.folds[{fold}].split.train"
        yield code(f"reading = simlab.read_metric(model, X.iloc[{rows}])", "reading.effects")
    if spec.learns_metric and not spec.has_matrix:
        yield code("reading.curves(reading.effects.index[:3])")
    yield code("model.predict(X.head())")
    if run.models and run.models[fold].has_intervals:
        yield code("if model.has_intervals:", "    print(model.predict_interval(X.head()))")
    if spec.has_metric:
        yield from search_cells("model")


def _reference_cells(inputs: Inputs, learner: Learner) -> list[NotebookCell]:
    lines = [f"picked = {listing(inputs.picked.nonzero()[0].tolist())}"]
    for given in learner.given_points(lambda points: points).values():
        frame, labels = given if isinstance(given, tuple) else (given, None)
        points = frame.dropna(axis="columns").to_dict("list")  # gaps are in unused columns
        lines.append(f"X_ref = pd.DataFrame({listing(points)})")
        if labels is not None:
            lines.append(f"y_ref = {listing(labels.tolist())}")
    about = (
        "## Reference set\n\nPicked rows are given by position, from 0. If the set is empty, the "
        "learner generates its own set."
    )
    return [markdown(about), code(*lines)]


def _learner_cell(inputs: Inputs, learner: Learner) -> NotebookCell:
    """Every option is spelled out, so that a later change of default does not change the result."""
    module, name = type(learner).__module__, type(learner).__name__
    own = [f"from {module} import {name}  # your own learner", ""]
    return code(
        *([] if is_built_in(learner.spec.name) else own),
        f"learner = {_learner_call(learner, inputs.training.options)}",
        f"model = {_model_call(inputs)}",
    )


def _learner_call(learner: Learner, spelled_out: Collection[str]) -> str:
    """With these arguments, and any others that differ from their defaults."""
    arguments = [
        f"{name}={_literal(value)}"
        for name, value in learner.get_params().items()
        if name in spelled_out or value != learner.spec.defaults[name]
    ]
    package = "simlab." if is_built_in(learner.spec.name) else ""
    return call(package + type(learner).__name__, arguments)


def _model_call(inputs: Inputs) -> str:
    """The model around ``learner``, with any class weights, costs, threshold, score and weights."""
    model = inputs.model()
    settings = {name: getattr(model, name) for name in ("scaling", *aims.NAMES)}
    arguments = [f"{name}={value!r}" for name, value in settings.items() if value is not None]
    arguments += weight_settings(model)
    return f"simlab.Model(learner, {', '.join(arguments)})"


def _scoring_cell(inputs: Inputs, models: str, splits: str) -> NotebookCell:
    arguments = [models, "X", "y", splits, f"scoring={inputs.headline.name!r}"]
    if inputs.data.groups is not None:
        arguments.append("groups=groups")
    lines = [f"result = simlab.score_model({', '.join(arguments)})", *_score_lines(inputs)]
    if inputs.training.labels_per_class:
        return code(*lines, "score  # the baselines in result are given all the training labels")
    return code(*lines, "result")


def _score_lines(inputs: Inputs) -> list[str]:
    lines = [f"score = result.score({inputs.headline.name!r})"]
    if inputs.data.table.outcome != "number":
        lines.append("accuracy = result.accuracy")
    return lines


def _split_cells(inputs: Inputs) -> list[NotebookCell]:
    split = inputs.data.split
    arguments = ["X.iloc[train]", "y.iloc[train]"]
    if shown := inputs.training.labels_per_class:
        kept = inputs.labelled_picks.nonzero()[0].tolist()
        keep = f"keep=np.isin(train, {kept}), " if kept else ""
        seed = inputs.data.setup.seed
        arguments[1] = f"simlab.hide_labels(y.iloc[train], {shown}, {keep}random_state={seed})"
        if inputs.data.table.outcome == "ordered":
            arguments[1] += ".astype(y.dtype)"
    if inputs.picked.any():
        arguments.append("reference_mask=np.isin(train, picked)")
    if inputs.data.groups is not None:
        arguments.append("groups=groups[train]")
    for key, name, rows in (("val", "validation", split.validation), ("test", "test", split.test)):
        if len(rows):
            arguments += [f"X_{key}=X.iloc[{name}]", f"y_{key}=y.iloc[{name}]"]
    if inputs.fit_judgements:
        arguments.append("**within(train)")
    return [
        code(
            f"validation = {listing(split.validation.tolist())}",
            f"test = {listing(split.test.tolist())}",
            "train = np.setdiff1d(range(len(X)), validation + test)",
        ),
        code(call("model.fit", arguments)),
        *([_scoring_cell(inputs, "model", "(train, test)")] if len(split.test) else []),
    ]


def _folds_cell(inputs: Inputs, fold: int) -> NotebookCell:
    arguments = ["model", "X", "y", f"n_splits={inputs.training.folds}"]
    if inputs.pinned.any():
        arguments.append(f"reference_mask={inputs.pinned.nonzero()[0].tolist()}")
    if shown := inputs.training.labels_per_class:
        arguments.append(f"labels_per_class={shown}")
    for name in ("groups", "times"):
        if getattr(inputs.data, name) is not None:
            arguments.append(f"{name}={name}")
    # Any other score is the model's own, and naming it would make early stopping follow it.
    if judged_as_grades(inputs.training.spec, inputs.data.table.labels, inputs.headline.name):
        arguments.append(f"scoring={inputs.headline.name!r}")
    arguments.append(f"random_state={inputs.data.setup.seed}")
    if inputs.fit_judgements:
        arguments.append("**judgements")
    return code(
        call("result = simlab.cross_validate", arguments),
        f"model = result.models[{fold}]",
        *_score_lines(inputs),
        "result",
    )


def _literal(value: Any) -> str:
    if isinstance(value, tuple | pd.DataFrame):
        return "(X_ref, y_ref)" if isinstance(value, tuple) else "X_ref"
    return repr(value.item() if isinstance(value, np.generic) else value)
