"""A run as a Jupyter notebook that repeats it, using only simlab's public names.

Users' text enters the notebook only through `repr`, inside code cells.
"""

import base64
import json
import textwrap
from pprint import pformat
from typing import Any

import pandas as pd

from simlab import __version__
from simlab.datasets.catalogue import catalogue, load_dataset
from simlab.datasets.table import Table
from simlab.study.run import Run


def notebook(run: Run, fold: int = 0) -> bytes:
    """The .ipynb file. It needs no other file, since it carries any table that is not built in."""
    inputs, split = run.inputs, run.splits[0]
    folds, seed = inputs.training.folds, inputs.data.setup.seed
    learner = inputs.model().learner.set_params(epochs=run.epoch)
    defaults = inputs.training.entry.defaults
    params = {
        name: "(X_ref, y_ref)" if isinstance(value, tuple) else repr(_plain(value))
        for name, value in learner.get_params().items()
        if isinstance(value, tuple)
        or value != defaults[name]
        or name in ("epochs", "learning_rate")
    }
    references = f"picked = {_listing(inputs.picked.nonzero()[0].tolist())}"
    if params.get("reference") == "(X_ref, y_ref)":
        points, labels = learner.reference
        references += f"\nX_ref = pd.DataFrame({_listing(points.to_dict('list'))})\ny_ref = {_listing(labels)}"
    model = f"simlab.Model(learner, scaling={inputs.data.setup.scaling!r})"
    settings = "".join(f"    {name}={value},\n" for name, value in params.items())
    mask = (
        f"    reference_mask=np.isin({'train' if folds == 1 else 'range(len(X))'}, picked),\n"
        * inputs.picked.any().item()
    )

    cells = [
        _markdown(
            f"# Run {run.number}, repeated\n\nWritten by simlab {__version__}. Run all the cells to train the same model again."
        ),
        _code("import numpy as np\nimport pandas as pd\n\nimport simlab"),
        _markdown("## Data\n\n`X` holds the features as they were read, and `y` the classes."),
        *_data_cells(inputs.data.table),
        _markdown(
            "## Reference set\n\nPicked rows are given by position, from 0. With no rows and no points, the learner generates its own set."
        ),
        _code(references),
        _markdown("## Training"),
        _code(f"learner = simlab.{inputs.training.entry.title}(\n{settings})"),
    ]
    if folds == 1:
        held_out = {"val": ("validation", split.validation), "test": ("test", split.test)}
        rows = "".join(
            f"{name} = {_listing(positions.tolist())}\n" for name, positions in held_out.values()
        )
        curves = "".join(
            f"    X_{key}=X.iloc[{name}],\n    y_{key}=y.iloc[{name}],\n"
            for key, (name, positions) in held_out.items()
            if len(positions)
        )
        scored = "test" if len(split.test) else "train"
        cells += [
            _code(f"{rows}train = np.setdiff1d(range(len(X)), validation + test)"),
            _code(
                f"model = {model}.fit(\n    X.iloc[train],\n    y.iloc[train],\n{mask}{curves})\n"
                f"accuracy = model.score(X.iloc[{scored}], y.iloc[{scored}])\naccuracy"
            ),
        ]
    else:
        cells.append(
            _code(
                f"result = simlab.cross_validate(\n    {model},\n    X,\n    y,\n    n_splits={folds},\n{mask}"
                f"    random_state={seed},\n)\nmodel, accuracy = result.models[{fold}], result.accuracy\nresult"
            )
        )
    if run.evaluation:
        cells.append(_markdown(f"The test accuracy in the app was {run.evaluation.accuracy:.6f}."))
    cells += [
        _markdown(
            "## The result\n\nNew rows go in as they are, with the same column names: `model.predict(rows)`."
        ),
        _code("model.history_.to_frame().tail()"),
        _code("model.get_mahalanobis_matrix(scaled=True).round(2)"),
        _code("model.predict(X.head())"),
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


def _data_cells(table: Table) -> list[dict[str, Any]]:
    for entry in catalogue().values():
        anywhere = not entry.source.startswith("openml") and entry.local_file is None
        if (
            entry.title == table.name
            and anywhere
            and load_dataset(entry.name).fingerprint == table.fingerprint
        ):
            return [
                _code(
                    f"data = simlab.load_dataset({entry.name!r})\nX, y = data.features, data.labels\nX.head()"
                )
            ]
    # The labels travel as the index, where their name cannot clash with a feature's.
    packed = table.features.set_axis(pd.Index(table.labels.array)).to_parquet(
        compression="zstd", index=True
    )
    lines = textwrap.indent(base64.encodebytes(packed).decode(), "    ")
    return [
        _code(f'# The table, as Parquet in base64.\nTABLE = """\n{lines}"""', hidden=True),
        _code(
            "import base64\nimport io\n\n"
            "table = pd.read_parquet(io.BytesIO(base64.b64decode(TABLE)))\n"
            f"X, y = table.reset_index(drop=True), pd.Series(table.index, name={table.labels.name!r})\nX.head()"
        ),
    ]


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


def _listing(value: Any) -> str:
    return pformat(value, width=96, compact=True, sort_dicts=False)


def _markdown(source: str) -> dict[str, Any]:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _code(source: str, hidden: bool = False) -> dict[str, Any]:
    metadata = {"jupyter": {"source_hidden": True}} if hidden else {}
    return {
        "cell_type": "code",
        "metadata": metadata,
        "source": source,
        "outputs": [],
        "execution_count": None,
    }
