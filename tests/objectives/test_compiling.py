"""Compiled loops in an install that cannot be written to. A file blocks a folder even for root."""

import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest
from numba.extending import is_jitted

import simlab
from simlab.objectives.kernels.deferred import DeferredLoop

pytestmark = pytest.mark.slow

LOOP = """
from simlab.compiling import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the user's cache as Linux does")
@pytest.mark.parametrize(
    ("cache", "answers"), [("cache", ["42 0", "42 1"]), ("__pycache__", ["42 0"])]
)
def test_the_cache_moves_to_the_users_folder_or_is_done_without(tmp_path, cache, answers):
    (tmp_path / "loop.py").write_text(LOOP)
    (tmp_path / "__pycache__").touch()
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / cache), "NUMBA_CACHE_DIR": ""}
    for answer in answers:
        said = subprocess.check_output([sys.executable, tmp_path / "loop.py"], env=env, text=True)
        assert said.strip() == answer


def test_every_compiled_loop_is_serial_cached_and_releases_the_gil():
    skipped = "simlab.ui", "simlab.cli", "simlab.__main__", "simlab.objectives.operations.fused"
    loops = {
        value.dispatcher if isinstance(value, DeferredLoop) else value
        for module in pkgutil.walk_packages(simlab.__path__, "simlab.")
        if not module.name.startswith(skipped)
        for value in vars(import_module(module.name)).values()
        if is_jitted(value) or isinstance(value, DeferredLoop)
    }
    assert {"adam", "descend", "scan_gradient"} <= {loop.__name__ for loop in loops}
    for loop in loops:
        assert loop.targetoptions.get("nogil"), loop
        assert not loop.targetoptions.get("parallel"), loop
        assert loop.stats.cache_path, loop
