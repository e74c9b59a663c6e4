"""Work on a background thread that queues for a core, can be halted, and carries on afterwards."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import ClassVar, Literal, Self

from simlab.background.queue import QueueFull, the_queue
from simlab.background.turns import Turn
from simlab.experiments.grid import Interrupted, explain_failure
from simlab.heartbeat import beating

Status = Literal["running", "paused", "stopped", "finished", "failed"]
CHECKPOINT_SECONDS = 2.0
TURN_SECONDS = 10.0  # after this long, work lets those who are waiting go first
HALT_SECONDS = 3.0  # of processor time, for scoring what halted work has done
IDLE_SECONDS = 0.01
UNSCORED = "The test rows were not scored, because that would have delayed the pause or stop."


class Worker:
    """Work that ends in the state last asked for, whenever it was asked.

    `pause`, `resume` and `stop` only record a request, which the thread reads at each heartbeat and
    once more before it ends. Pausing ends the thread and resuming starts another, so saved work can
    be resumed too.

    Attributes
    ----------
    status : {"running", "paused", "stopped", "finished", "failed"}
        Work that waits in the queue counts as running.
    message : str
        Why the work failed or was interrupted.
    """

    #: Whether `resume` also starts work that has stopped, finished or failed.
    _restarts: ClassVar[bool] = False

    def __init__(self, number: int) -> None:
        self.number = number
        self.status: Status = "paused"
        self.message = ""
        #: The time spent computing, which a subclass adds up by `simlab.heartbeat.clock`.
        self.seconds = 0.0
        #: Called on each change of status, and every few seconds of work.
        self.on_change: Callable[[], None] = lambda: None
        self._request: Status = "paused"
        self._halt = threading.Event()  # set while the request is to pause or to stop
        self._discarded = False
        self._computed = False  # whether only `_conclude` is left to do
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._turn = Turn(TURN_SECONDS)
        self._next_checkpoint = self._concluding_since = 0.0

    @property
    def request(self) -> Status:
        """The state last asked for: "running", "paused" or "stopped"."""
        return self._request

    @property
    def halting(self) -> bool:
        """Whether a pause or a stop has been asked for and has not yet taken effect."""
        return self.status == "running" and self._halt.is_set()

    @property
    def place(self) -> int:
        """Its place in the queue, from 1; 0 if it is not waiting."""
        return self._turn.place

    def resume(self) -> Self:
        """Start, or carry on after a pause, even one that has not yet taken effect."""
        with self._lock:
            heading_for = self._request if self.status == "running" else self.status
            if self._discarded or not (heading_for == "paused" or self._restarts):
                return self
            if self.status == "running":
                self._ask("running")
                return self
            turn = Turn(TURN_SECONDS)
            try:
                turn.join()
            except QueueFull as error:
                self.message = str(error)
            else:
                self._launch("running", turn)
        return self

    def pause(self) -> None:
        """Halt within moments, keeping what is done."""
        with self._lock:
            if self.status == "running" and self._request == "running":
                self._ask("paused")

    def stop(self) -> None:
        """Halt for good, keeping what is done."""
        with self._lock:
            if self._discarded:
                return
            if self.status == "running":
                self._ask("stopped")
            elif self.status == "paused":
                self._launch("stopped", Turn(TURN_SECONDS))

    def discard(self) -> None:
        """Halt work that has been deleted. It scores nothing, and cannot be resumed."""
        with self._lock:
            self._discarded = True
            self._ask("stopped" if self._request == "stopped" else "paused")

    def restore_status(self, status: Status, message: str) -> None:
        """Take on a saved status, and forget any request. "running" means in another process.

        There is then no thread here, so `pause` and `stop` only make `halting` true.
        """
        with self._lock:
            self.status, self.message, self._computed = status, message, False
            self._ask("running")

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the work is in the state last asked for, or for ``timeout`` seconds."""
        end = None if timeout is None else time.monotonic() + timeout
        joined = None
        while True:
            with self._lock:
                thread = self._thread
            if thread is None or thread is joined:  # another thread may have resumed it meanwhile
                return self
            thread.join(None if end is None else max(end - time.monotonic(), 0))
            joined = thread

    # For a subclass

    def _compute(self) -> None:
        """Do what is left, calling `_checkpoint` after each step. `carry_on` is its heartbeat."""
        raise NotImplementedError

    def _starting(self) -> None:
        """Called before the work starts or carries on."""

    def _conclude(self) -> None:
        """Score what is done, after `_compute` has ended or was halted. It can be interrupted."""

    def _heartbeat(self) -> None:
        while not self._halt.is_set():
            if self._turn.hold(self._halt.is_set):
                return
        raise Interrupted

    def _checkpoint(self) -> None:
        if (began := time.perf_counter()) >= self._next_checkpoint:
            with beating(None):  # saving holds locks, so it must neither wait nor be abandoned
                self.on_change()
            now = time.perf_counter()  # saving may take a tenth of the time at most
            self._next_checkpoint = now + max(CHECKPOINT_SECONDS, 10 * (now - began))

    def _idle_while(self, early: Callable[[], bool]) -> None:
        """Slow down to be watched, unless long work is waiting for the core."""
        while early() and not the_queue().waiting:
            self._halt.wait(IDLE_SECONDS)
            self._heartbeat()

    # Under the lock

    def _ask(self, request: Status) -> None:
        self._request = request
        if request == "running":
            self._halt.clear()
        else:
            self._halt.set()
        self._turn.wake()

    def _launch(self, request: Status, turn: Turn) -> None:
        self._turn = turn
        self._ask(request)
        self._starting()
        self.status, self.message = "running", ""
        self._thread = threading.Thread(target=self._work, name=repr(self), daemon=True)
        self._thread.start()

    def _end(self, status: Status, message: str = "") -> None:
        self._turn.leave()
        self._computed = self._computed and status == "paused"
        self.message, self.status = message, status

    # On the thread

    def _work(self) -> None:
        try:
            self.on_change()
            while not self._settle(self._attempt()):
                pass
        except Exception as error:
            message = explain_failure(error)
            with self._lock:
                self._end("failed", message)
        self.on_change()

    def _attempt(self) -> bool:
        """Compute until the end or a halt, then conclude. Returns whether the conclusion ended."""
        with suppress(Interrupted), beating(self._heartbeat):
            self._heartbeat()
            if not self._computed:
                self._compute()
                self._computed = True
        self._concluding_since = time.thread_time()
        with suppress(Interrupted), beating(self._concluding_heartbeat):
            if not self._abandons_conclusion():
                self._conclude()
                return True
        return False

    def _settle(self, concluded: bool) -> bool:
        """Take the status that is asked for, or return False if that needs another attempt."""
        with self._lock:
            if self._request == "running":
                if self._computed and concluded:
                    self._end("finished")
                    return True
            elif concluded or self._abandons_conclusion():
                self._end(self._request, "" if concluded or self._discarded else UNSCORED)
                return True
            self._starting()
            return False

    def _concluding_heartbeat(self) -> None:
        request = self._request
        if self._abandons_conclusion():
            raise Interrupted
        # The first moments of a halt need no turn, so a halt never waits behind other work.
        if request == "running" or time.thread_time() - self._concluding_since > HALT_SECONDS:
            self._turn.hold(lambda: self._request != request or self._discarded)

    def _abandons_conclusion(self) -> bool:
        """Whether the work was resumed or deleted, or the scoring is holding up a halt.

        Stopped work gets no other chance, so it may take as long to score as it took to compute.
        """
        request = self._request
        if request == "running":
            return not self._computed
        allowed = max(HALT_SECONDS, self.seconds if request == "stopped" else 0)
        return self._discarded or time.thread_time() - self._concluding_since > allowed
