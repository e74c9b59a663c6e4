"""Many small jobs through joblib: each result is kept as it comes, and a failure loses no other."""

import hashlib
import logging
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from simlab import archive
from simlab.heartbeat import Heartbeat, beating, carry_on, enclosing_heartbeat

#: Takes a heartbeat to call often, and returns data that `simlab.archive.pack` can hold.
Cell = Callable[[Heartbeat], Any]
CONNECT_SECONDS = 10

logger = logging.getLogger(__name__)


class Interrupted(Exception):
    """Raised by a heartbeat, to unwind work that has been asked to halt."""


def explain_failure(error: Exception) -> str:
    """Why some work failed, in a sentence. What is not a matter of bad input is logged too."""
    if isinstance(error, MemoryError):
        return (
            "The device ran out of memory. Try fewer folds, fewer reference cases or another "
            "device."
        )
    if isinstance(error, ValueError):
        return str(error)
    logger.error("Some work failed", exc_info=error)
    return f"{type(error).__name__}: {error}"


class Grid:
    """Named cells, and what came of them so far. Any thread may read it while `run` works.

    Attributes
    ----------
    results : dict
        The finished cells' results. It is replaced as cells finish, and never changed in place.
    failures : dict of str to str
        Why each failed cell failed. The next `run` tries them again.
    """

    def __init__(self, cells: Mapping[str, Cell]) -> None:
        self.cells = cells
        self.results: dict[str, Any] = {}
        self.failures: dict[str, str] = {}

    @property
    def progress(self) -> tuple[int, int]:
        """The cells that have finished or failed, and all the cells."""
        return len(self.results) + len(self.failures), len(self.cells)

    def finished(self) -> list[Any]:
        """The results in the order of the cells, whatever order they came in."""
        results = self.results
        return [results[key] for key in self.cells if key in results]

    def run(
        self,
        *,
        n_jobs: int | None = None,
        scheduler: str | None = None,
        journal: Path | None = None,
        halt: threading.Event | None = None,
        on_cell: Callable[[], None] = lambda: None,
    ) -> None:
        """Compute the cells that have no result yet.

        Parameters
        ----------
        n_jobs : int, optional
            Worker processes; −1 for one per core. By default the cells run in this thread.
        scheduler : str, optional
            The address of a Dask scheduler, whose workers then run the cells.
        journal : Path, optional
            A folder for these cells alone. It keeps each result until all are in, so that another
            process can carry on after a crash.
        halt : Event, optional
            Once it is set, `Interrupted` is raised. The heartbeat of an enclosing `beating` block
            is called too: within each cell if they run in this thread, and otherwise between them.
        """
        halt, enclosing = halt or threading.Event(), enclosing_heartbeat()
        self.failures = {}
        if journal:
            self._read(journal)

        def heartbeat() -> None:
            if halt.is_set():
                raise Interrupted
            enclosing()

        def record(key: str, result: Any, failure: str | None) -> None:
            if failure is None:
                if journal:
                    archive.write_atomically(
                        _entry(journal, key), archive.to_zip(archive.pack(result))
                    )
                self.results = {**self.results, key: result}
            else:
                self.failures = {**self.failures, key: failure}
            on_cell()
            heartbeat()

        # An event cannot travel to another process, where a cell therefore runs to its end.
        beat = heartbeat if scheduler is None and n_jobs in (None, 1) else carry_on
        batches = [list(self.cells)]
        with _workers(n_jobs, scheduler) as check_workers:
            while batches:
                settled = self.results | self.failures
                keys = [key for key in batches.pop() if key not in settled]
                jobs = (delayed(_compute)(key, self.cells[key], beat) for key in keys)
                try:
                    for outcome in Parallel(batch_size=1, return_as="generator_unordered")(jobs):
                        record(*outcome)
                except (Interrupted, OSError):
                    check_workers()
                    raise
                except Exception as crash:  # a worker died: halve what is left, to find the cause
                    check_workers()
                    if len(keys) == 1:
                        record(keys[0], None, f"Its worker died ({type(crash).__name__}).")
                    else:
                        batches += [keys[len(keys) // 2 :], keys[: len(keys) // 2]]
        if journal and not self.failures:
            shutil.rmtree(journal)

    def _read(self, journal: Path) -> None:
        journal.mkdir(mode=0o700, parents=True, exist_ok=True)
        found = {}
        for key in self.cells:
            with suppress(ValueError), archive.opening("result"):  # it is computed again
                found[key] = archive.unpack(archive.from_zip(_entry(journal, key)))
        self.results = found | self.results


def _entry(journal: Path, key: str) -> Path:
    return journal / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.zip"


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _compute(key: str, cell: Cell, heartbeat: Heartbeat) -> tuple[str, Any, str | None]:
    """Run a cell on one thread, so that times compare and results do not depend on the cores."""
    try:
        with _thread_pools().limit(limits=1), beating(heartbeat):
            heartbeat()
            return key, cell(heartbeat), None
    except Interrupted:
        raise
    except Exception as error:
        return key, None, explain_failure(error)


@contextmanager
def _workers(n_jobs: int | None, scheduler: str | None) -> Iterator[Callable[[], None]]:
    """Choose joblib's backend, and give a function that raises if it is gone."""
    if scheduler is None:
        if n_jobs == 0:
            raise ValueError("The number of jobs must be 1 or more, or −1 for one per core.")
        with parallel_config(n_jobs=n_jobs or 1):
            yield carry_on
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError(
            "A scheduler needs Dask. Install it with: pip install 'dask[distributed]'"
        ) from error

    def check() -> None:
        try:
            client.wait_for_workers(1, CONNECT_SECONDS)
        except Exception as error:
            raise ValueError(
                f"The Dask scheduler at {scheduler} is gone or has no workers. Finished cells are "
                "kept."
            ) from error

    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        check()
        with parallel_config("dask", n_jobs=-1, client=client):
            yield check
