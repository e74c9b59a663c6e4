"""Runs and advice take turns at the cores."""

import threading
import time

import pytest

from simlab import Study
from simlab.background import turns, worker
from simlab.background.queue import Queue, QueueFull, the_queue
from simlab.heartbeat import beating, carry_on
from simlab.reports.projection_views import study_view
from simlab.training.trainer import Trainer
from tests.helpers import pick_per_class, wait_until
from tests.ui.visiting import labelled, said, visit

pytestmark = pytest.mark.slow


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setenv("SIMLAB_WORKERS", "1")
    monkeypatch.setenv("SIMLAB_QUEUE", "1")
    the_queue.cache_clear()
    yield the_queue()
    the_queue.cache_clear()


@pytest.fixture
def picked(wine):
    study = Study(wine)
    study.set_training(epochs=3)
    pick_per_class(study)
    return study


@pytest.fixture
def endless_epoch(wine, one_core, monkeypatch):
    """A run that holds the only core, and beats within its first epoch until the test ends."""
    run_epoch, begun = Trainer.run_epoch, threading.Event()

    def endless(self, state, schedule):
        while schedule.batch_size == 7:
            begun.set()
            self.kernel.heartbeat()
            time.sleep(0.001)
        return run_epoch(self, state, schedule)

    def start():
        runs.append(Study(wine).train(batch_size=7))
        assert begun.wait(120)
        return runs[0]

    runs = []
    monkeypatch.setattr(Trainer, "run_epoch", endless)
    yield start
    runs[0].pause()
    assert runs[0].wait(120).status == "paused"


def test_neither_quick_nor_long_work_starves_the_other():
    queue, order = Queue(1, 9), []
    for ticket in ("long 1", "long 2", "long 3", "quick 1", "quick 2", "quick 3"):
        queue.join(ticket, quick="quick" in ticket)
    assert (queue.place("long 3"), queue.place("quick 1"), queue.waiting) == (2, 1, 2)
    tickets = [f"{kind} {number}" for number in (1, 2, 3) for kind in ("long", "quick")]
    for _ in tickets:
        order += filter(queue.computing, tickets)
        queue.leave(order[-1])
    assert order == tickets


def test_work_that_has_begun_is_never_refused():
    queue = Queue(1, 0)
    queue.join("first")
    with pytest.raises(QueueFull):
        queue.join("second")
    queue.join("second", admitted=True)
    assert queue.place("second") == 1


def test_a_long_epoch_lets_another_run_go_first(wine, endless_epoch, monkeypatch):
    monkeypatch.setattr(worker, "TURN_SECONDS", 0)
    long = endless_epoch()
    assert Study(wine).train(epochs=2).wait(120).status == "finished"
    assert (long.status, long.epoch) == ("running", 0)


def test_advice_does_not_wait_for_the_end_of_a_run_s_turn(picked, endless_epoch, monkeypatch):
    monkeypatch.setattr(worker, "TURN_SECONDS", float("inf"))
    monkeypatch.setattr(turns, "QUICK_SECONDS", float("inf"))
    endless_epoch()
    picked.preview.refresh("suggest").wait(120)
    assert picked.advice.offer.kind == "suggest"
    assert set(picked.advice.assessment.found) == {"trial", "baselines", "influence", "mislabelled"}


def test_advice_waits_for_a_core_and_then_scores_the_newest_set(picked, one_core):
    one_core.join("another")
    preview = picked.preview.refresh()
    picked.unpick(picked.references.ids[:1])
    assert (preview.refresh().place, preview.scored) == (1, None)
    one_core.leave("another")
    preview.wait()
    assert preview.scored is picked.advice.assessment
    assert len(picked.advice.history()) == 1


def test_a_click_brings_slow_advice_back_to_the_quick_lane(picked, one_core, monkeypatch):
    monkeypatch.setattr(turns, "QUICK_SECONDS", -1)
    one_core.join("first")
    picked.preview.refresh()
    one_core.join("first", admitted=True)  # it gets the core back at the advice's next heartbeat
    wait_until(lambda: one_core.computing("first") and one_core.waiting)
    picked.unpick(picked.references.ids[:1])
    picked.preview.refresh()
    wait_until(lambda: one_core.quick_waiting)
    one_core.leave("first")
    picked.preview.wait()
    assert picked.preview.scored is picked.advice.assessment


def test_a_full_queue_is_named_and_the_next_request_goes_through(picked, one_core):
    one_core.join("first")
    one_core.join("second")
    preview = picked.preview.refresh("suggest")
    assert (preview.busy, preview.request) == (False, None)
    assert "queue of 1 is full" in preview.obstacle
    with pytest.raises(ValueError, match="queue of 1 is full"):
        study_view(picked, "tsne")
    one_core.leave("first")
    one_core.leave("second")
    preview.refresh().wait()
    assert (preview.problem, preview.scored) == ("", picked.advice.assessment)


def test_the_page_names_a_full_queue_and_then_shows_the_place(picked, one_core):
    one_core.join("first")
    one_core.join("second")
    app = visit("references", picked)
    assert "queue of 1 is full" in said(app.warning)
    one_core.leave("second")
    labelled(app.button, "Try again").click().run()
    assert any("You are number 1 in the queue" in e.proto.body for e in app.get("html"))
    one_core.leave("first")
    picked.preview.wait()


def test_saving_is_shielded_from_the_heartbeat(picked):
    beats = []
    picked.advice.assessment.trial(carry_on)
    picked.on_change = lambda: beats.append(carry_on())
    with beating(lambda: pytest.fail("a heartbeat could have halted the save")):
        picked.advice.score()
    assert len(beats) == 1


@pytest.mark.parametrize("kind", ["run", "comparison"])
def test_waiting_for_a_turn_is_not_computing(wine, one_core, monkeypatch, kind):
    """The clock jumps by an hour while the work waits within its first epoch."""
    monkeypatch.setattr(worker, "TURN_SECONDS", 0)
    perf_counter, run_epoch, jumps = time.perf_counter, Trainer.run_epoch, []
    monkeypatch.setattr(time, "perf_counter", lambda: perf_counter() + sum(jumps))

    def overtaken(self, state, schedule):
        if not jumps:
            one_core.join("another")
        return run_epoch(self, state, schedule)

    monkeypatch.setattr(Trainer, "run_epoch", overtaken)
    study = Study(wine)
    study.set_training(epochs=2)
    work = study.train() if kind == "run" else study.compare(["xcosil"], folds=2)
    wait_until(lambda: one_core.computing("another"))
    jumps.append(3600)
    one_core.leave("another")
    assert work.wait().status == "finished"
    assert 0 < (work.seconds if kind == "run" else work.result.scores()["seconds"].max()) < 3600
