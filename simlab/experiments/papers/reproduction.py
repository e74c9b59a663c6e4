"""A paper's protocol as a grid, over whichever of its datasets can be had."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from simlab import __version__
from simlab.datasets.catalogue import load_dataset
from simlab.experiments.grid import Grid
from simlab.experiments.papers import jsl, xcosil
from simlab.experiments.papers.titles import dataset_title
from simlab.heartbeat import carry_on
from simlab.phrases import name_all

PAPERS: dict[str, Any] = {"xcosil": xcosil, "jsl": jsl}


class Reproduction:
    """The results of `reproduce`.

    Attributes
    ----------
    missing : dict of str to str
        The datasets that could not be had, and why.
    sources : dict of str to str
        Where each of the others came from.
    failures : dict of str to str
        The cells that failed, and why.
    """

    def __init__(self, paper: str, quick: bool = False, datasets: Iterable[str] = ()) -> None:
        if paper not in PAPERS:
            raise ValueError(f"Unknown paper {paper!r}. The choices are {name_all(PAPERS)}.")
        self.paper, self.quick, self.protocol = paper, quick, PAPERS[paper]
        chosen = [datasets] if isinstance(datasets, str) else datasets
        self.datasets = list(dict.fromkeys(chosen or self.protocol.DATASETS))
        if strangers := [name for name in self.datasets if name not in self.protocol.DATASETS]:
            raise ValueError(
                f"That paper does not use {name_all(strangers)}. It uses "
                f"{', '.join(self.protocol.DATASETS)}."
            )
        self.grid = Grid({})
        self.missing: dict[str, str] = {}
        self.sources: dict[str, str] = {}
        self.fingerprint = ""

    def __repr__(self) -> str:
        return f"<Reproduction of {self.paper}: {', '.join(self.tables())}>"

    @property
    def dataset_titles(self) -> list[str]:
        """What pages call the chosen datasets."""
        return [dataset_title(name) for name in self.datasets]

    @property
    def failures(self) -> dict[str, str]:
        return self.grid.failures

    @property
    def progress(self) -> tuple[int, int]:
        """The cells that have a result, and all those of the datasets that are not missing."""
        names = [name for name in self.datasets if name not in self.missing or name in self.sources]
        return len(self.grid.results), self.protocol.count_cells(names, self.quick)

    def prepare(self) -> None:
        """Load the datasets, which may mean downloading them, and lay out the cells."""
        tables, missing = {}, {}
        for name in self.datasets:
            carry_on()
            try:
                tables[name] = load_dataset(name)
            except ValueError as error:
                missing[name] = str(error)
        sources = {name: table.notes[0] for name, table in tables.items()}
        if any(sources.get(name, source) != source for name, source in self.sources.items()):
            self.grid.results = {}  # they came from another copy of the data
        self.missing, self.sources = missing, self.sources | sources
        self.grid.cells = self.protocol.cells(tables, self.quick)
        copies = [table.fingerprint for table in tables.values()]
        self.fingerprint = joblib.hash((__version__, self.paper, self.quick, copies))

    def results(self) -> list[dict[str, Any]]:
        """The finished cells, in an order that does not depend on how they were run."""
        return [result for _, result in sorted(self.grid.results.items())]

    def tables(self) -> dict[str, pd.DataFrame]:
        """The paper's tables and the data of its figures, by name, a line for each figure.

        ``measured`` is missing until all of a figure's folds or runs are done. ``published`` is the
        paper's, and is missing where the paper has no figure for what was measured, such as a mean
        over some of its datasets.
        """
        return self.protocol.tables(self.protocol.whole(self.results(), self.quick))


def reproduce(
    paper: str,
    *,
    quick: bool = False,
    datasets: Iterable[str] = (),
    n_jobs: int | None = None,
    scheduler: str | None = None,
    journal: str | os.PathLike[str] | None = None,
) -> Reproduction:
    """Run a paper's protocol. docs/reproduction.md describes both.

    Parameters
    ----------
    paper : {"xcosil", "jsl"}
    quick : bool, default=False
        Fewer folds, runs, epochs, rows, sizes and settings: a first look, and no test of the paper.
    datasets : list of str, optional
        Only these of the paper's datasets.
    n_jobs, scheduler, journal
        As for `compare`.

    Examples
    --------
    >>> table = reproduce("xcosil", quick=True, datasets=["iris"]).tables()["Table 4"]
    >>> table.dropna()[["dataset", "published"]].values.tolist()
    [['iris', 0.999], ['iris', 0.993]]
    """
    reproduction = Reproduction(paper, quick, datasets)
    reproduction.prepare()
    folder = Path(journal, reproduction.fingerprint) if journal else None
    reproduction.grid.run(n_jobs=n_jobs, scheduler=scheduler, journal=folder)
    return reproduction
