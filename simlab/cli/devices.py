"""``simlab devices``: what this machine can train on, and whether it gets the right results."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from simlab.cli.flags import Json
from simlab.cli.output import finish, progress_bar, reporting
from simlab.phrases import duration

if TYPE_CHECKING:
    from simlab.experiments.device_trials import DeviceReport


def devices(
    device: Annotated[
        str | None,
        typer.Option(help="Try only this one: cuda, cuda:N, mps or torch-cpu. By default, all."),
    ] = None,
    as_json: Json = False,
) -> None:
    """List the devices that can train a model.

    Each GPU's results are checked, and it is timed against the CPU.
    """
    from simlab.experiments import device_trials
    from simlab.objectives.kernels import fast_paths

    with reporting(as_json), progress_bar() as progress:
        progress.add_task("Trying each device", total=None)
        software, reports = device_trials.software(), list(device_trials.try_devices(device))

    build = f"built for CUDA {software['cuda']}" if software["cuda"] else "built without CUDA"
    triton = f"Triton {software['triton']}" if software["triton"] else "Triton is not installed"
    lines = [
        f"PyTorch {software['torch']}, {build}. {triton}.",
        f"Times are for one epoch of {device_trials.FOLDS} folds of {device_trials.ROWS:,} rows.",
    ]
    for report in reports:
        lines += ["", *_lines(report, reports[0])]
    if len(reports) == 1 and device is None:
        lines += ["", "No GPU was found, so there is nothing to check. Training uses the CPU."]

    notes = []
    if not fast_paths.are_allowed():
        notes.append(f"{fast_paths.SWITCH} is 0, so no fused kernel or CUDA graph is used.")
    elif software["triton"] is None and any(r.device.startswith("cuda") for r in reports):
        notes.append("Without Triton no kernel is fused, so a step on the GPU takes longer.")
    warnings = [notice for report in reports for notice in fast_paths.notices(report.device)]
    finish(as_json, software | {"devices": list(map(asdict, reports))}, lines, notes, warnings)


def _lines(report: "DeviceReport", cpu: "DeviceReport") -> list[str]:
    lines = [f"{report.device}: {report.description}"]
    if report.fault:
        lines.append(f"  PyTorch cannot run on it: {report.fault}.")
    for subject, fault in report.checks.items():
        lines.append(f"  Check of the {subject}: {f'FAILED, {fault}' if fault else 'passed'}")
    for learner, seconds in report.seconds.items():
        beside = f", {cpu.seconds[learner] / seconds:.1f} times as fast as the CPU"
        lines.append(
            f"  {learner}: {duration(seconds)}{' on one thread' if report is cpu else beside}"
        )
    return lines
