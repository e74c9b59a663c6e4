"""Results, progress and errors, for a person or as JSON."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console
from rich.progress import Progress


def progress_bar() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, disable=not console.is_terminal)


def forewarn(notice: str | None) -> None:
    """Say something, if there is anything, before the work starts."""
    if notice:
        _say(f"Note: {notice}", sys.stderr)


@contextmanager
def reporting(as_json: bool) -> Iterator[None]:
    """End with a message and exit code 1, in place of a traceback, on input that cannot be used."""
    try:
        yield
    except (ValueError, OSError) as error:
        message = str(error)
        if option := getattr(error, "option", None):
            flag = "--id, --ignore or --feature" if option == "roles" else f"--{option}"
            message += f" (See {flag}.)"
        if as_json:
            print(json.dumps({"error": message}))
        _say(f"Error: {message}", sys.stderr)
        raise typer.Exit(1) from error


def finish(
    as_json: bool, result: dict[str, Any], lines: list[str], notes: list[str], warnings: list[str]
) -> None:
    notes = [note for note in notes if note not in warnings]
    if as_json:
        text = json.dumps({**result, "notes": notes, "warnings": warnings})
        print(json.dumps(json.loads(text, parse_constant=lambda _: None), indent=1))  # NaN is null
        return
    for kind, sentences in (("Note", notes), ("Warning", warnings)):
        for sentence in sentences:
            _say(f"{kind}: {sentence}", sys.stderr)
    for line in lines:
        _say(line, sys.stdout)


def _say(line: str, stream: Any) -> None:
    """Print without the control characters that a file's text could steer a terminal with."""
    line = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line)
    encoding = stream.encoding or "utf-8"  # a stream in memory has none
    print(line.encode(encoding, "replace").decode(encoding), file=stream)
