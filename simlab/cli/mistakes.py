"""The flags that say what a mistake costs: class weights, a table of costs, and a threshold."""

import csv
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.phrases import name_all

ClassWeight = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WEIGHT",
        help="Give balanced to make every class count the same, or CLASS=NUMBER, which can be "
        "repeated.",
    ),
]
Costs = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="A CSV file of the costs of mistakes, with a line per true class and a column per "
        "predicted class.",
    ),
]
Threshold = Annotated[
    str | None,
    typer.Option(
        metavar="P",
        help="Predict the rarer of two classes when its probability is at least this. With auto, "
        "it is chosen on the validation rows.",
    ),
]


def mistake_settings(
    classes: list[Any], class_weight: list[str] | None, costs: Path | None, threshold: str | None
) -> dict[str, Any]:
    """The arguments of `Study.set_training` for the flags that were given."""
    by_name = {str(name): name for name in classes}
    settings: dict[str, Any] = {}
    if class_weight:
        settings["class_weight"] = _weights(class_weight, by_name)
    if costs is not None:
        settings["costs"] = _read_costs(costs, by_name)
    if threshold is not None:
        settings["threshold"] = _number_or_text(threshold)
    return settings


def _weights(words: list[str], classes: dict[str, Any]) -> Any:
    if words == ["balanced"]:
        return "balanced"
    pairs = [word.rpartition("=") for word in words]
    if not all(name for name, _, _ in pairs):
        raise ValueError(
            f"--class-weight is either balanced or CLASS=NUMBER, not {name_all(words)}."
        )
    return {classes.get(name, name): _number_or_text(weight) for name, _, weight in pairs}


def _read_costs(path: Path, classes: dict[str, Any]) -> dict[Any, dict[Any, Any]]:
    """The costs in a file, with commas, semicolons or tabs. An empty cell keeps its default."""
    try:
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError as error:
        raise ValueError(f"Save the costs in {path.name} as CSV in UTF-8.") from error
    separator = max(",;\t", key=lines[0].count) if lines else ","
    rows = [[cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator)]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        raise ValueError(
            f"{path.name} must be a table of costs: the predicted classes along its first line, "
            "the true classes down its first column, and as many cells in every line."
        )
    answers, truths = rows[0][1:], [row[0] for row in rows[1:]]
    if any(len(set(names)) < len(names) for names in (answers, truths)):
        raise ValueError(f"{path.name} names a class twice.")
    return {
        classes.get(true, true): {
            classes.get(answer, answer): _number_or_text(cell, decimal_comma=separator == ";")
            for answer, cell in zip(answers, cells, strict=True)
            if cell
        }
        for true, *cells in rows[1:]
    }


def _number_or_text(text: str, decimal_comma: bool = False) -> float | str:
    """Text that is no number is left for the study to accept, or to refuse with its reason."""
    try:
        return float(text.replace(",", ".") if decimal_comma else text)
    except ValueError:
        return text
