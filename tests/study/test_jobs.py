"""Comparisons in the background, and the queue that all background work shares."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from simlab import Study, compare
from simlab.background import worker
from simlab.background.queue import the_queue
from simlab.reports.comparison_results import cautions, result_panels
from simlab.reports.html_report import report
from simlab.reports.run_summaries import stale_notice
from tests.helpers import pick_per_class, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setenv("SIMLAB_WORKERS", "1")
    monkeypatch.setenv("SIMLAB_QUEUE", "2")
    the_queue.cache_clear()
    yield the_queue()
    the_queue.cache_clear()


def test_a_cancelled_comparison_is_saved_and_resumes_from_its_cells(wine, monkeypatch):
    monkeypatch.setattr(worker, "CHECKPOINT_SECONDS", 0)
    study = Study(wine, seed=2)
    rows = pick_per_class(study)
    study.on_change = lambda: study.jobs[0].result.grid.results and study.jobs[0].pause()
    job = study.compare(["xcosil", "svm"], folds=3, classifiers=["knn"], case_bases=["training"])
    assert (job.wait().status, job.result.grid.progress) == ("paused", (1, 6))
    assert b"Only 1 of its 6 parts are done" in report(study)

    opened = Study.load(study.to_bytes())
    scores = opened.jobs[0].resume().wait().result.scores()
    assert scores["seconds"][0] == job.result.scores()["seconds"][0]
    whole = compare(
        ["xcosil", "svm"], wine.features, wine.labels, 3, reference_mask=rows, random_state=2
    )
    assert scores["right"].equals(whole.scores()["right"])
    assert "optimistic" in cautions(opened.jobs[0].result)[0]
    assert stale_notice(opened, opened.jobs[0]) is None
    opened.clear()
    assert "the reference set" in stale_notice(opened, opened.jobs[0])


def test_a_reproduction_names_a_missing_dataset_and_measures_the_rest(wine, openml):
    openml.fault = "offline"
    study = Study(wine)
    study.reproduce("xcosil", quick=True, datasets=["iris", "seeds"]).wait()
    result = Study.load(study.to_bytes()).jobs[0].result
    assert cautions(result)[0].startswith("Missing, and so not measured: Seeds.")
    first = next(result_panels(result)).content.iloc[0]
    assert first["Seeds"] == "– (88.6)"
    assert first["Iris"] == first["Mean"]
    assert first["Iris"][0].isdigit()


def test_runs_wait_their_turn_and_a_full_queue_loses_nothing(wine, one_core):
    one_core.join("someone else")
    runs = [Study(wine).train(epochs=3) for _ in range(3)]
    assert [(run.status, run.place) for run in runs] == [
        ("running", 1),
        ("running", 2),
        ("paused", 0),
    ]
    assert "queue of 2 is full" in runs[2].message
    runs[0].pause()
    assert (runs[0].wait().status, runs[1].place) == ("paused", 1)
    one_core.leave("someone else")
    assert len({run.resume().wait().curves().to_json() for run in runs}) == 1
    assert [run.status for run in runs] == ["finished"] * 3


def test_a_long_run_lets_a_short_one_go_first(wine, one_core, monkeypatch):
    monkeypatch.setattr(worker, "TURN_SECONDS", 0)
    long = Study(wine).train(epochs=10**7)
    wait_until(lambda: long.epoch)
    assert Study(wine).train(epochs=3).wait(60).status == "finished"
    long.stop()
    assert long.wait().status == "stopped"


def test_thirty_runs_at_once_each_get_the_result_that_they_get_alone(wine):
    def start(seed):
        return Study(wine, seed=seed).train(epochs=5)

    alone = [start(seed).wait().curves() for seed in range(30)]
    with ThreadPoolExecutor(30) as pool:
        runs = list(pool.map(start, range(30)))
    assert all(run.wait().curves().equals(own) for run, own in zip(runs, alone, strict=True))
