"""Fits that are stepped in turn, and whose epochs a GPU can therefore run as one batch."""

from collections.abc import Callable
from typing import Any

from simlab.training.trainer import Epoch, Schedule

#: Gives a fit's state and the settings of its next epoch, or None once it has finished.
Plan = Callable[[], tuple[Any, Schedule] | None]


class Lockstep:
    """Hands each fit its next epoch. Give one of these to the ``iter_fit`` of several learners.

    On a torch device, the first fit to ask runs the epoch for all those whose trainers have the
    same ``batch_key``, and the rest find theirs done. On the CPU each runs its own. Use it from one
    thread.

    Parameters
    ----------
    size : int
        How many fits are expected. ``device="auto"`` judges a step by all their rows.
    """

    def __init__(self, size: int = 1) -> None:
        self.size = size
        self._most: int | None = None  # the fits in a batch, once more have not fitted in memory
        self._plans: dict[Any, Plan] = {}
        self._ready: dict[Any, Epoch] = {}
        #: Each trainer's last batch, after the members and settings that it was made for.
        self._batches: dict[Any, tuple[Any, Any]] = {}

    def join(self, trainer: Any, plan: Plan) -> None:
        self._plans[trainer] = plan

    def leave(self, trainer: Any) -> None:
        for held in (self._plans, self._ready, self._batches):
            held.pop(trainer, None)

    def next_epoch(self, trainer: Any, state: Any, schedule: Schedule) -> Epoch:
        """The state after one more epoch, and its scores."""
        if not trainer.batches:
            state = trainer.run_epoch(state, schedule)
            return state, trainer.evaluate(state, schedule.scored)
        while trainer not in self._ready:
            alike = self._alike(trainer, state, schedule)
            try:
                self._run_batch(alike)
            except MemoryError:
                if len(alike) == 1:
                    raise
                self._most = len(alike) // 2
        return self._ready.pop(trainer)

    def _alike(self, first: Any, state: Any, schedule: Schedule) -> dict[Any, tuple[Any, Schedule]]:
        """The fits that can share the first one's epoch, each with its state and its settings."""
        key, alike = first.batch_key(schedule), {first: (state, schedule)}
        for trainer, plan in self._plans.items():
            if not trainer.batches or trainer in self._ready or len(alike) == self._most:
                continue
            if (step := plan()) and trainer.batch_key(step[1]) == key:
                alike.setdefault(trainer, step)
        return alike

    def _run_batch(self, alike: dict[Any, tuple[Any, Schedule]]) -> None:
        # Only the rate may change from one epoch of a batch to the next.
        members = [(trainer, own._replace(rate=0)) for trainer, (_, own) in alike.items()]
        first, schedule = members[0]
        if first not in self._batches or self._batches[first][0] != members:
            # The old batch frees its memory first, and so do all the others if memory is short.
            for trainer in list(alike if self._most is None else self._batches):
                self._batches.pop(trainer, None)
            batch = first.new_batch([trainer.fold(own) for trainer, own in members], schedule)
            self._batches |= dict.fromkeys(alike, (members, batch))
        courses = [trainer.course(*step) for trainer, step in alike.items()]
        results = self._batches[first][1].run_epoch(courses)
        for (trainer, step), result in zip(alike.items(), results, strict=True):
            self._ready[trainer] = trainer.finish(*step, *result)
