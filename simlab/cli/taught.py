"""The flags for judgements and column weights, and what is said of a metric that they teach."""

from pathlib import Path
from typing import Annotated, Any

import typer

JudgementsFile = Annotated[
    Path | None,
    typer.Option(
        "--judgements",
        metavar="FILE",
        help="A CSV file of judgements on which rows are alike, as the app exports it.",
    ),
]
Weights = Annotated[
    list[str] | None,
    typer.Option(
        "--weight",
        metavar="COLUMN=W",
        help="How much a column matters, where 1 is ordinary. Judgements and training can overrule "
        "it.",
    ),
]
FixedWeights = Annotated[
    list[str] | None,
    typer.Option(
        "--fixed-weight",
        metavar="COLUMN=W",
        help="A column's weight, which training never changes.",
    ),
]
JudgementWeight = Annotated[
    float | None,
    typer.Option(metavar="W", help="How much the judgements count beside the outcome; usually 1."),
]


def teach(
    study: Any,
    judgements: Path | None,
    weights: list[str] | None,
    fixed_weights: list[str] | None,
    judgement_weight: float | None,
) -> list[str]:
    """Give the study what these flags say, and return notes on the file of answers."""
    columns = list(study.table.features.columns)
    priors = [_weight(text, columns, "--weight") for text in weights or []]
    fixed = [_weight(text, columns, "--fixed-weight") for text in fixed_weights or []]
    names = [name for name, _ in priors + fixed]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"The column '{twice[0]}' is given more than one weight.")
    if names:
        study.set_weights(dict(priors + fixed), fixed=[name for name, _ in fixed])
    if judgement_weight is not None:
        if judgements is None:
            raise ValueError("--judgement-weight needs judgements to weigh. Give --judgements.")
        study.set_judgement_weight(judgement_weight)
    return [] if judgements is None else study.import_answers(judgements)


def _weight(text: str, columns: list[str], flag: str) -> tuple[str, float]:
    from simlab.study.tables.columns import match_names

    name, _, number = text.rpartition("=")
    try:
        weight = float(number)
    except ValueError:
        name = ""
    if not name:
        raise typer.BadParameter(f"{text!r} is not COLUMN=W, such as Age=2.5.", param_hint=flag)
    return match_names([name], columns).get(name, name), weight


def describe(study: Any, out: Path) -> tuple[dict[str, Any], list[str], list[str]]:
    """The taught model of a table with no outcome: as JSON, as lines, and its warnings."""
    from simlab.inputs.judging_runs import contents
    from simlab.phrases import listing
    from simlab.reports.judging import weight_table

    judging = study.judging
    result = {
        "model": str(out),
        "learner": study.taught.spec.name,
        "outcome": study.table.outcome,
        "training_rows": len(study.table),
        "judgements": len(judging.judgements),
        "weights": study.taught.learner_.weights_.to_dict(),
    }
    if not judging.teaches:
        return result, [f"Nothing was taught, so the Euclidean metric was saved to {out}."], []
    weights = weight_table(study.inputs).rename(columns={"said": "given"})
    weights["fixed"] = weights["fixed"].map({True: "yes", False: ""})
    lines = [
        *weights.to_string(float_format="{:.2f}".format, na_rep="").splitlines(),
        f"Learned a metric from {listing(contents(judging))}, and saved it to {out}.",
        "With no outcome it has no score and cannot predict. To search with it, run simlab "
        "similar.",
    ]
    answers = study.answer_table()
    flagged = answers[answers["contradiction"] != ""]
    warnings = [f"{line.answer}. {line.contradiction}" for line in flagged.itertuples()]
    return result, lines, [*study.taught.notices_, *warnings]
