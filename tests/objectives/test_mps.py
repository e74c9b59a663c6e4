"""The lock round MPS, on a pretend Apple GPU."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from numpy.testing import assert_allclose

from simlab import CCoAT, XCoSiL
from simlab.objectives.kernels import mps
from tests.objectives.machines import pretend

PATIENCE = 60  # seconds, after which a thread counts as deadlocked
pytestmark = pytest.mark.filterwarnings("ignore::simlab.SimlabWarning")


@pytest.fixture(autouse=True)
def apple(monkeypatch):
    pretend(monkeypatch, mps=True)


def ends_in_another_thread(work):
    done = threading.Event()
    threading.Thread(target=lambda: (work(), done.set()), daemon=True).start()
    return done.wait(PATIENCE)


def test_every_tensor_operation_holds_the_lock(scaled):
    seen = {True: set(), False: set()}

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            seen[mps._lock.locked()].add(function.__name__)
            return function(*args, **(kwargs or {}))

    X, y = scaled
    with Watch():
        for learner in XCoSiL(epochs=1, device="mps"), XCoSiL("learned", epochs=1, device="mps"):
            learner.fit(X, y, X_val=X, y_val=y).predict_proba(X)
        CCoAT(device="mps").fit(X, y).predict(X)
    assert {"sort", "to", "cpu", "lerp_"} <= seen[True]
    assert seen[False] <= {"device", "__len__", "__get__", "numel"}  # these compute nothing


@pytest.mark.slow
def test_threads_take_turns_and_get_their_own_results(scaled):
    inside, overlaps = set(), []

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function.__name__ == "sort":
                inside.add(threading.get_ident())
                time.sleep(0.001)
                overlaps.append(len(inside))
                inside.remove(threading.get_ident())
            return function(*args, **(kwargs or {}))

    def fit(seed, device="mps"):
        with Watch():
            return XCoSiL(epochs=2, device=device, random_state=seed).fit(*scaled).components_

    with ThreadPoolExecutor(3) as pool:
        matrices = list(pool.map(fit, range(3)))
    assert set(overlaps) == {1}
    for seed, matrix in enumerate(matrices):
        assert_allclose(matrix, fit(seed, "cpu"), atol=1e-7)


def test_a_heartbeat_can_wait_for_other_work_on_mps(scaled):
    X, y = scaled
    other, waits = CCoAT(device="mps").fit(X, y), []

    def heartbeat():
        waits.append(ends_in_another_thread(lambda: other.predict(X[:1])))
        assert waits[-1]

    assert list(XCoSiL(epochs=1, device="mps").iter_fit(X, y, heartbeat=heartbeat)) == [0, 1]
    assert len(waits) > 5


def test_a_fit_that_is_suspended_or_abandoned_leaves_mps_free(scaled):
    X, y = scaled
    other, halt = CCoAT(device="mps").fit(X, y), threading.Event()

    def heartbeat():
        if halt.is_set():
            raise KeyboardInterrupt

    epochs = XCoSiL(device="mps").iter_fit(X, y, heartbeat=heartbeat)
    assert [next(epochs), next(epochs)] == [0, 1]
    assert ends_in_another_thread(lambda: other.predict(X))
    halt.set()
    with pytest.raises(KeyboardInterrupt):
        next(epochs)
    assert ends_in_another_thread(lambda: other.predict(X))
