"""A comparison or a reproduction that runs in the background, and is saved with the study."""

import os
from dataclasses import dataclass, field
from typing import Any

from simlab.background.worker import Worker
from simlab.experiments.papers import Reproduction
from simlab.experiments.standings import Comparison
from simlab.inputs.inputs import Inputs
from simlab.inputs.settings import ComparisonSettings
from simlab.phrases import listing


@dataclass(frozen=True, eq=False)
class CellResults:
    """A grid's results at one moment, as a part of a saved study."""

    results: dict[str, Any] = field(default_factory=dict)


class Job(Worker):
    """A grid on a background thread. `pause` cancels it, and `resume` does what is left or failed.

    Attributes
    ----------
    result : Comparison or Reproduction
        It can be read at any time, and holds the cells that have finished.
    n_jobs, scheduler
        Where the cells run, as for `compare`. ``SIMLAB_SCHEDULER`` gives the default scheduler.
    """

    result: Comparison | Reproduction
    _restarts = True

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.n_jobs: int | None = None
        self.scheduler = os.environ.get("SIMLAB_SCHEDULER") or None
        self._cells = CellResults()

    def __repr__(self) -> str:
        return f"<{self.title}: {self.status} with {len(self.result.grid.results)} cells done>"

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def cells(self) -> CellResults:
        """The same object for as long as no cell finishes, so that it is saved once."""
        if self._cells.results is not (results := self.result.grid.results):
            self._cells = CellResults(results)
        return self._cells

    def restore(self, cells: CellResults, failures: dict[str, str]) -> None:
        self._cells, self.result.grid.results = cells, cells.results
        self.result.grid.failures = failures

    def _compute(self) -> None:
        self.result.grid.run(
            n_jobs=self.n_jobs, scheduler=self.scheduler, halt=self._halt, on_cell=self._checkpoint
        )


class ComparisonJob(Job):
    result: Comparison

    def __init__(self, number: int, inputs: Inputs, contenders: ComparisonSettings) -> None:
        super().__init__(number)
        self.inputs, self.contenders = inputs, contenders
        self.result = inputs.comparison(contenders)

    @property
    def title(self) -> str:
        table, folds = self.inputs.data.table, len(self.result.plan.splits)
        return f"Comparison {self.number} · {table.name} · {folds} folds"

    def set_baseline(self, method: str | None) -> None:
        """Choose the comparison's baseline, and save the choice. None restores the default."""
        self.result.baseline = method
        self.on_change()


class ReproductionJob(Job):
    result: Reproduction

    def __init__(self, number: int, reproduction: Reproduction) -> None:
        super().__init__(number)
        self.result = reproduction

    @property
    def title(self) -> str:
        result = self.result
        mode = "quick" if result.quick else "full"
        everything = len(result.datasets) == len(result.protocol.DATASETS)
        datasets = "all datasets" if everything else listing(result.dataset_titles, 3)
        return f"Reproduction {self.number} · {result.protocol.AUTHORS}, {mode} · {datasets}"

    def _compute(self) -> None:
        self.result.prepare()
        super()._compute()
