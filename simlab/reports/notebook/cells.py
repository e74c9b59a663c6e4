"""The parts of a notebook: its file, its cells, and values as Python text."""

import json
from collections.abc import Iterable
from pprint import pformat
from typing import Any

from simlab import __version__

NotebookCell = dict[str, Any]


def document(title: str, purpose: str, cells: Iterable[NotebookCell]) -> bytes:
    """The .ipynb file: a heading, the imports, and then these cells."""
    cells = [
        markdown(f"# {title}\n\nWritten by simlab {__version__}. Run all the cells to {purpose}."),
        code("import numpy as np", "import pandas as pd", "", "import simlab"),
        *cells,
    ]
    content = {
        "nbformat": 4,
        "nbformat_minor": 5,
        "metadata": {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        },
        "cells": [{"id": f"cell-{i}", **cell} for i, cell in enumerate(cells)],
    }
    return json.dumps(content, indent=1).encode()


def call(function: str, arguments: list[str]) -> str:
    return "".join([f"{function}(\n", *(f"    {argument},\n" for argument in arguments), ")"])


def listing(value: Any) -> str:
    return pformat(value, width=96, compact=True, sort_dicts=False)


def markdown(source: str) -> NotebookCell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def code(*lines: str, hidden: bool = False) -> NotebookCell:
    metadata = {"jupyter": {"source_hidden": True}} if hidden else {}
    return {
        "cell_type": "code",
        "metadata": metadata,
        "source": "\n".join(lines),
        "outputs": [],
        "execution_count": None,
    }
