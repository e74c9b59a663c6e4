"""Loops that are handed to Numba on their first call."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

import simlab
from simlab.objectives.kernels.deferred import DeferredLoop
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

LOOPS = """
import sys
from simlab.objectives.kernels.deferred import compiled

@compiled(error_model="numpy")
def inverse(x):
    return 1 / x

@compiled
def twice_inverse(x):
    return 2 * inverse(x)

print("numba" in sys.modules, twice_inverse(0.0))
print(sum(twice_inverse.dispatcher.stats.cache_hits.values()))
"""


def test_a_loop_waits_for_its_call_keeps_its_options_calls_another_and_is_cached(tmp_path):
    (tmp_path / "loops.py").write_text(LOOPS)
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": str(ROOT)}
    for hits in ("0", "1"):
        said = subprocess.check_output([sys.executable, tmp_path / "loops.py"], env=env, text=True)
        assert said.split() == ["False", "inf", hits]


def test_every_deferred_loop_is_serial_cached_and_releases_the_gil():
    loops = {
        value.dispatcher
        for module in pkgutil.walk_packages(simlab.__path__, "simlab.")
        if not module.name.startswith(("simlab.ui", "simlab.cli", "simlab.__main__"))
        for value in vars(import_module(module.name)).values()
        if isinstance(value, DeferredLoop)
    }
    assert {"_step", "_project", "_ranks"} <= {loop.__name__ for loop in loops}
    for loop in loops:
        assert loop.targetoptions.get("nogil"), loop
        assert not loop.targetoptions.get("parallel"), loop
        assert loop.stats.cache_path, loop
