"""Advice worked out in the background while the user picks. The newest set always wins."""

import threading
import time

from simlab.advice.advisor import Advice
from simlab.advice.assessment import Assessment
from simlab.advice.records import OfferKind
from simlab.advice.time_limit import TooSlow
from simlab.advice.trials import trial_seconds
from simlab.background.queue import QueueFull
from simlab.background.turns import Turn
from simlab.background.worker import TURN_SECONDS
from simlab.experiments.grid import Interrupted, explain_failure
from simlab.heartbeat import Heartbeat, beating

MOST_SECONDS = 20  # a slower refit is training, and is left for the user to start
# The rest of the advice waits this long after the score, so that the page can draw and take clicks.
LULL_SECONDS = 0.3


class Preview:
    """One thread at most, which ends when the current set has nothing more to work out.

    The score, each offer and each later finding join the queue as quick work, for which a run steps
    aside at its next heartbeat.

    Attributes
    ----------
    scored, compared : Assessment or None
        The latest that have a trial, and baselines. A page shows them until newer ones are ready.
    refused : bool
        Whether the latest request found the queue full. The next `refresh` tries again.
    """

    def __init__(self, advice: Advice) -> None:
        self._advice = advice
        self.scored: Assessment | None = None
        self.compared: Assessment | None = None
        self.refused = False
        self._done: Assessment | None = None
        self._problem: tuple[Assessment | None, str] = None, ""
        self._request: tuple[Assessment, OfferKind] | None = None
        self._moved = threading.Condition()
        self._busy = False
        self._refreshes = 0
        self._turn = Turn(TURN_SECONDS)

    @property
    def busy(self) -> bool:
        return self._busy

    @property
    def place(self) -> int:
        """Its place in the queue, from 1; 0 if it is not waiting."""
        return self._turn.place

    @property
    def problem(self) -> str:
        """Why some of the advice on the current set could not be had."""
        about, problem = self._problem
        return problem if about is self._advice.assessment else ""

    @property
    def obstacle(self) -> str:
        """The `problem`, if it has left the current set without a score."""
        return "" if "trial" in self._advice.assessment.found else self.problem

    @property
    def request(self) -> OfferKind | None:
        """The offer that is being worked out."""
        about, kind = self._request or (None, None)
        return kind if about is self._advice.assessment else None

    def refresh(self, request: OfferKind | None = None) -> "Preview":
        """Start on the current set if need be, and on any offer that is requested. Never waits."""
        assessment = self._advice.assessment
        with self._moved:
            if request:
                self._request, self._problem = (assessment, request), (None, "")
            if not self._busy and (request or self._done is not assessment):
                self._start(assessment)
            self._refreshes += 1
        self._turn.wake()
        return self

    def wait(self, timeout: float | None = None, *, score_only: bool = False) -> None:
        """Block until all is done, or only the current set's score, or for ``timeout`` seconds."""
        wanted = self._advice.assessment if score_only else None
        with self._moved:
            self._moved.wait_for(
                lambda: not self._busy or (wanted and self.scored is wanted), timeout
            )

    def _start(self, assessment: Assessment) -> None:
        self._turn = Turn(TURN_SECONDS)
        try:
            self._turn.join(quick=True)
        except QueueFull as error:
            self.refused, self._problem, self._request = True, (assessment, str(error)), None
            return
        if self.refused:
            self.refused, self._problem = False, (None, "")
        self._busy = True
        threading.Thread(target=self._work, name="preview", daemon=True).start()

    def _work(self) -> None:
        while True:
            self._turn.hold()  # before the set is read, so that clicks do not cost it its place
            self._step(self._advice.assessment, self.request)
            with self._moved:
                if self._done is self._advice.assessment and not self.request:
                    self._turn.leave()
                    self._busy = False
                    self._moved.notify_all()
                    return
            self._turn.join(quick=True, admitted=True)

    def _step(self, assessment: Assessment, request: OfferKind | None) -> None:
        heartbeat = self._heartbeat(assessment, request)
        try:
            with beating(heartbeat):
                _check_refit(assessment)
                if request == "suggest":
                    self._advice.suggest(heartbeat=heartbeat)
                elif request == "prune":
                    self._advice.prune(heartbeat)
                else:
                    self._assess(assessment, heartbeat)
        except Interrupted:
            return
        except Exception as error:
            self._problem = assessment, explain_failure(error)
        with self._moved:
            if not request:
                self._done = assessment
            elif self._request == (assessment, request):
                self._request = None

    def _check_current(self, assessment: Assessment, request: OfferKind | None) -> None:
        """Abandon the work if the user has changed the set, or has asked for another offer."""
        if self._advice.assessment is not assessment or self.request != request:
            raise Interrupted

    def _heartbeat(self, assessment: Assessment, request: OfferKind | None) -> Heartbeat:
        def hold() -> bool:
            refreshes = self._refreshes
            self._check_current(assessment, request)
            return self._turn.hold(lambda: self._refreshes != refreshes)

        def heartbeat() -> None:
            while not hold():  # a refresh ends the wait, as it may bring another set
                pass

        return heartbeat

    def _assess(self, assessment: Assessment, heartbeat: Heartbeat) -> None:
        if complete := not assessment.inputs.missing_references():
            assessment.trial(heartbeat)
            with self._moved:
                self.scored = assessment
                self._moved.notify_all()
        self._turn.leave()
        end = time.perf_counter() + LULL_SECONDS
        while time.perf_counter() < end:
            time.sleep(0.003)
            self._check_current(assessment, None)
        if complete:
            self._advice.score(heartbeat)  # it is known by now, and only joins the history
        findings = [assessment.baselines, assessment.influence, assessment.mislabelled]
        if not (complete and len(assessment.inputs.references)):
            findings.remove(assessment.influence)
        for find in findings:
            self._turn.join(quick=True, admitted=True)
            try:
                find(heartbeat)
            except TooSlow as refusal:
                self._problem = assessment, str(refusal)
            if "baselines" in assessment.found:
                self.compared = assessment


def _check_refit(assessment: Assessment) -> None:
    if (seconds := trial_seconds(assessment.bench, assessment.picks())) > MOST_SECONDS:
        raise ValueError(
            f"A refit would take about {seconds:,.0f} seconds, too long for a preview. Use "
            "fewer epochs or reference cases, or train to see the score."
        )
