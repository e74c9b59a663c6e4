"""The effect of the weights or of the answers, worked out in the background."""

import threading

from simlab.advice.weights_effect import Effect, Taught, measure_effect
from simlab.background.queue import QueueFull
from simlab.background.turns import Turn
from simlab.background.worker import TURN_SECONDS
from simlab.experiments.grid import Interrupted, explain_failure
from simlab.inputs.inputs import Inputs


class EffectPreview:
    """One `measure_effect`, which starts at once on a thread, as quick work in the queue.

    Attributes
    ----------
    effect : Effect or None
    problem : str
        Why there will be no effect, if that is so.
    """

    def __init__(self, inputs: Inputs, of: Taught, stand_in: bool | None = None) -> None:
        self.inputs, self.of, self.stand_in = inputs, of, stand_in
        self.effect: Effect | None = None
        self.problem = ""
        self._turn = Turn(TURN_SECONDS)
        self._cancelled, self._ended = threading.Event(), threading.Event()
        try:
            self._turn.join(quick=True)
        except QueueFull as error:
            self.problem = str(error)
            self._ended.set()
        else:
            threading.Thread(target=self._work, name="effect", daemon=True).start()

    @property
    def busy(self) -> bool:
        return not self._ended.is_set()

    @property
    def place(self) -> int:
        """Its place in the queue, from 1; 0 if it is not waiting."""
        return self._turn.place

    def is_for(self, inputs: Inputs) -> bool:
        """Whether these inputs would give the same effect."""
        if inputs is self.inputs:
            return True
        # The stand-in takes what was taught even where the study's own learner does not.
        taught = inputs.judging.changes_since(self.inputs.judging)
        return not (taught or inputs.changes_since(self.inputs))

    def wait(self, timeout: float | None = None) -> "EffectPreview":
        self._ended.wait(timeout)
        return self

    def cancel(self) -> None:
        """Abandon the work at its next heartbeat."""
        self._cancelled.set()
        self._turn.wake()

    def _heartbeat(self) -> None:
        if self._cancelled.is_set() or not self._turn.hold(self._cancelled.is_set):
            raise Interrupted

    def _work(self) -> None:
        try:
            self._heartbeat()
            self.effect = measure_effect(
                self.inputs, self.of, stand_in=self.stand_in, heartbeat=self._heartbeat
            )
        except Interrupted:
            self.problem = "The measurement was cancelled."
        except Exception as error:
            self.problem = explain_failure(error)
        finally:
            self._turn.leave()
            self._ended.set()
