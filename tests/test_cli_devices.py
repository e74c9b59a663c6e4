"""``simlab devices``, on this machine's CPU and on pretend GPUs."""

import json

import pytest
from typer.testing import CliRunner

from simlab.cli import app
from simlab.experiments import device_trials
from simlab.objectives.kernels import fast_paths
from simlab.training import graphs
from tests.objectives.machines import OLD_CARD, pretend
from tests.objectives.without_gpu import pretend_graphs

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def short(monkeypatch):
    monkeypatch.setattr(device_trials, "ROWS", 90)
    monkeypatch.setattr(fast_paths, "_checks", {})


def devices(*flags, code=0):
    result = CliRunner().invoke(app, ["devices", *flags])
    assert result.exit_code == code, result.output
    return result


def test_without_a_gpu_it_says_so_and_times_the_cpu(monkeypatch):
    pretend(monkeypatch)
    said = devices().stdout
    assert "PyTorch 2." in said
    assert "No GPU was found" in said
    assert said.count("s on one thread") == 2


def test_each_gpu_is_checked_and_timed_and_one_that_cannot_run_is_explained(monkeypatch):
    pretend(monkeypatch, cuda=2, broken=["cuda"])
    cpu, old, good = json.loads(devices("--json").stdout)["devices"]
    assert (old["device"], old["fault"], old["seconds"]) == ("cuda", OLD_CARD, {})
    assert good["description"] == "Pretend card, 8 GB"
    assert good["checks"] == {"fit of XCoSiL": "", "fit of SoftNN with a network": ""}
    assert good["seconds"].keys() == cpu["seconds"].keys()


def test_a_fast_path_is_named_with_the_result_of_its_check(monkeypatch):
    pretend_graphs(monkeypatch)
    said = devices("--device", "torch-cpu").stdout
    assert "Check of the CUDA graph: passed" in said
    assert said.count("times as fast as the CPU") == 2
    monkeypatch.setattr(graphs, "capture", lambda work, device: lambda: None)
    result = devices("--device", "torch-cpu")
    assert "Check of the CUDA graph: FAILED, its result differs" in result.stdout
    assert "Check of the fit of XCoSiL: passed" in result.stdout
    assert "Warning: The CUDA graph failed its check on torch-cpu" in result.stderr


def test_a_device_that_is_not_there_is_an_error(monkeypatch):
    pretend(monkeypatch)
    assert "'cuda' is not available" in devices("--device", "cuda", code=1).stderr
