"""The cells on judgements, column weights and search, and the notebook of a study itself."""

from collections.abc import Iterator

import numpy as np

from simlab.inputs.inputs import Inputs
from simlab.inputs.judging_review import answer_table
from simlab.inputs.judging_score import RunningScore
from simlab.model import Model
from simlab.phrases import count
from simlab.reports.notebook.cells import NotebookCell, call, code, document, listing, markdown
from simlab.reports.notebook.data import data_cells
from simlab.reports.taught import taught_sentence

_WITHIN = '''def within(rows):
    """The judgements that name only these rows, with positions that count among them."""
    kept = {}
    for kind, named in judgements.items():
        places = pd.Index(rows).get_indexer(np.ravel(named)).reshape(np.shape(named))
        kept[kind] = places[(places >= 0).all(axis=1)]
    return kept'''


def study_notebook(inputs: Inputs) -> bytes:
    """The table, and the metric that was taught on it. It needs no run and no outcome."""
    data = inputs.data
    cells = [*data_cells(data), *teaching_cells(inputs), *search_cells("taught")]
    cells += [
        markdown("## What to ask next\n\nIs the first row more like the second, or the third?"),
        code("X.iloc[taught_on[taught.ask(X.iloc[taught_on])[0]]]"),
    ]
    if not data.known[data.split.train].all():
        cells += _proposal_cells(inputs)
    return document("A study's taught metric", "teach the same metric again", cells)


def teaching_cells(inputs: Inputs) -> Iterator[NotebookCell]:
    """They define ``taught`` and, where the study has them, ``judgements`` and the weights."""
    judging, data = inputs.judging, inputs.data
    yield markdown(f"## Judgements and column weights\n\n{taught_sentence(judging)}")
    if judging.judgements:
        yield from _judgement_cells(inputs)
    if (score := RunningScore.of(judging)).count:
        yield markdown(f"**The running score in the app.** {score.sentence}")
    if judging.weights:
        yield markdown(
            "An ordinary column has the weight 1. Judgements and training can overrule "
            "`column_weights`, but `fixed_weights` never change."
        )
        yield code(
            f"column_weights = {listing(judging.column_weights)}",
            f"fixed_weights = {listing(judging.fixed_weights)}",
        )
    settings = [f"scaling={data.setup.scaling!r}", f"random_state={data.setup.seed}"]
    settings += weight_settings(inputs.taught)
    arguments = ["X.iloc[taught_on]"]
    if data.table.has_outcome:
        arguments.append("y.iloc[taught_on]")
    arguments.append("calibrate=False")
    if judging.judgements:
        arguments.append("**within(taught_on)")
    held_out = np.union1d(data.split.validation, data.split.test).tolist()
    learner = type(inputs.taught.learner_).__name__
    yield markdown(
        "`taught` is the metric of the Questions page, with one weight for each column. It is "
        "fitted on the training rows."
    )
    yield code(
        f"held_out_rows = {listing(held_out)}",
        "taught_on = np.setdiff1d(range(len(X)), held_out_rows)",
        call("taught = simlab.Model", [f"simlab.{learner}()", *settings]),
        call("taught.fit", arguments),
        "taught.learner_.weight_intervals_.assign(weight=taught.learner_.weights_)",
    )


def weight_settings(model: Model) -> list[str]:
    """A model's weights as keywords, which use the variables of `teaching_cells`."""
    names = [name for name in ("column_weights", "fixed_weights") if getattr(model, name)]
    settings = [f"{name}={name}" for name in names]
    if model.judgement_weight != 1:
        settings.append(f"judgement_weight={model.judgement_weight!r}")
    return settings


def _judgement_cells(inputs: Inputs) -> Iterator[NotebookCell]:
    given = {kind: rows.tolist() for kind, rows in inputs.judging.judgements.arguments().items()}
    yield markdown(
        "Rows are given by position, from 0. A triplet says that its first row is more like the "
        "second than like the third. `within` drops the judgements that name a held-out row."
    )
    yield code(f"judgements = {listing(given)}", "", "", _WITHIN)
    flagged = answer_table(inputs).query("contradiction != ''")
    if len(flagged):
        columns = flagged[["rows", "answer", "contradiction"]].to_dict("list")
        yield markdown(
            f"The app flagged {count(len(flagged), 'judgement')} as contradicting others."
        )
        yield code(f"contradictions = pd.DataFrame({listing(columns)})", "contradictions")


def search_cells(model: str) -> Iterator[NotebookCell]:
    """A search under the metric of the model with this name."""
    yield markdown(
        "## Similar cases\n\nThis finds the rows nearest to each of the first three, and gives "
        "their positions. A query can also be a dict with only some columns, and `must_match` "
        "names columns that must agree."
    )
    yield code(f"matches = {model}.nearest(X.head(3), among=X, k=3, include_self=False)", "matches")


def _proposal_cells(inputs: Inputs) -> Iterator[NotebookCell]:
    setup, table = inputs.data.setup, inputs.data.table
    arguments = ["X.iloc[taught_on]", "y.iloc[taught_on]", "n=5"]
    if table.has_outcome:
        arguments.append(f"outcome={table.outcome!r}")
    arguments.append("metric=taught" if inputs.judging.teaches else f"scaling={setup.scaling!r}")
    arguments.append(f"random_state={setup.seed}")
    yield markdown("## Which rows to label next")
    yield code(call("proposed = simlab.propose_rows", arguments), "X.iloc[taught_on[proposed]]")
