"""A run's scores on its validation rows, which are all that a study with no test rows can have."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from simlab.background.run import Run
from simlab.datasets.splits import Split
from simlab.experiments.evaluation import Evaluation
from simlab.experiments.folds import evaluate

_known: WeakKeyDictionary[Run, tuple[int, Evaluation]] = WeakKeyDictionary()


def validation_results(run: Run) -> Evaluation | None:
    """`Run.evaluation`, with the validation rows in the place of the test rows.

    It is None unless the run has a model, is at rest, and has one split with validation rows.
    """
    split, models, epoch = run.splits[0], run.models, run.epoch
    if run.status == "running" or len(models) != 1 or not len(split.validation):
        return None
    if run not in _known or _known[run][0] != epoch:
        scored = Split(split.train, split.validation[:0], split.validation)
        rows = replace(run.inputs.fold_rows(split), split=scored)
        _known[run] = epoch, evaluate(models, [rows], False, run.inputs.headline.name)
    return _known[run][1]
