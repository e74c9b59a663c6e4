"""The ``simlab`` command. With no subcommand it starts the app.

Exit codes: 0 done, 1 the input could not be used, 2 the command line is wrong, 130 interrupted.
Heavy imports wait inside the commands, so that ``--help`` is quick.
"""

import atexit
import gc
import os
from typing import Annotated

import typer

from simlab import __version__
from simlab.cli import devices, grids, inspect, predict, similar, studies, train
from simlab.cli.flags import Scheduler

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    inspect.inspect,
    train.train,
    predict.predict,
    similar.similar,
    grids.compare,
    grids.reproduce,
    studies.studies,
    devices.devices,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(help="The app's port.")] = None,
    address: Annotated[
        str | None,
        typer.Option(help="The address to listen on. By default, only this machine can connect."),
    ] = None,
    base_path: Annotated[
        str | None, typer.Option(help="The sub-path to serve it under, such as /simlab.")
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open a browser.")] = False,
    scheduler: Scheduler = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Learn what makes two cases similar. With no command, start the app."""
    if version:
        print(__version__)
        raise typer.Exit
    if context.invoked_subcommand is None:
        from simlab.ui.server import serve

        if scheduler:
            os.environ["SIMLAB_SCHEDULER"] = scheduler
        settings = {"port": port, "address": address, "headless": headless or None}
        if base_path is not None:
            settings["baseUrlPath"] = base_path.strip("/")
        serve([f"--server.{name}={value}" for name, value in settings.items() if value is not None])


def main() -> None:
    # On exit, Python would search all that pandas and scikit-learn have loaded for garbage, which
    # takes a fifth of a short command's time.
    atexit.register(gc.freeze)
    app(prog_name="simlab")
