"""The built-in datasets: the eleven that the papers use, digits, and one with a numeric outcome."""

import multiprocessing
import os
import tomllib
from dataclasses import dataclass, field
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab._paths import ROOT
from simlab.datasets import generators
from simlab.datasets.outcomes import Kind
from simlab.datasets.table import Table
from simlab.phrases import name_all

DOWNLOAD_SECONDS = 30  # for a whole dataset, of which the largest has about 13,000 numbers


@dataclass(frozen=True)
class Entry:
    """One dataset of data/catalogue.toml, where the fields are explained."""

    name: str
    title: str
    about: str
    creators: str
    source: str
    features: list[str]
    classes: dict[str, Any] = field(default_factory=dict)
    licence: str = ""
    source_note: str = ""
    target: str = "default-target"
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    label: str = "class"
    outcome: Kind = "class"
    rows: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    repository: str = "UCI Machine Learning Repository"

    @property
    def n_rows(self) -> int:
        return self.rows or sum(int(np.sum(size)) for size in self.classes.values())

    @property
    def local_file(self) -> Path | None:
        """The dataset's file in the ``SIMLAB_DATA`` folder, if it is there."""
        folder = os.environ.get("SIMLAB_DATA")
        path = Path(folder or "").expanduser() / f"{self.name}.csv"
        return path if folder and path.is_file() else None

    @property
    def needs_download(self) -> bool:
        return self.source.startswith("openml") and self.local_file is None


@cache
def catalogue() -> dict[str, Entry]:
    """Every built-in dataset, by name."""
    entries = tomllib.loads((ROOT / "data" / "catalogue.toml").read_text(encoding="utf-8"))
    for entry in entries.values():
        if isinstance(names := entry["features"], dict):
            numbers = range(1, names["count"] + 1)
            entry["features"] = [part.format(i) for i in numbers for part in names["pattern"]]
    return {name: Entry(name, **entry) for name, entry in entries.items()}


def load_dataset(name: str) -> Table:
    """Load a built-in dataset.

    ``<name>.csv`` in the folder that ``SIMLAB_DATA`` names comes first. Otherwise wine, iris,
    breast, digits, diabetes, balance and waveform need no network, and seeds, user, ionosphere,
    sonar, liver and pima are downloaded from OpenML once and cached. A download that fails, or
    takes over 30 seconds, raises a `ValueError`. The outcome of diabetes is a number.

    Examples
    --------
    >>> load_dataset("wine")
    Table('Wine': 178 rows, 13 features, 3 classes)
    """
    entry = catalogue().get(str(name).lower())
    if entry is None:
        raise ValueError(f"Unknown dataset {name!r}. The choices are {', '.join(catalogue())}.")
    if path := entry.local_file:
        features, labels = _read_local(entry, path)
        origin = f"Read from {path.name} in the SIMLAB_DATA folder."
    else:
        X, y, origin = _fetch(entry)
        features = pd.DataFrame(np.asarray(X, dtype=float), columns=entry.features)
        labels = pd.Series(y, name=entry.label)
        origin = f"{origin} {entry.source_note}".strip()
    licence = f"Licence: {entry.licence}." if entry.licence else "No licence confirmed."
    return Table(
        features,
        labels.astype("str") if entry.outcome == "class" else labels,
        notes=[origin, *entry.notes, *entry.warnings],
        warnings=list(entry.warnings),
        name=entry.title,
        credit=f"{entry.about} By {entry.creators}; {entry.repository}. {licence}",
        outcome=entry.outcome,
    )


def _read_local(entry: Entry, path: Path) -> tuple[pd.DataFrame, pd.Series]:
    from simlab.datasets.reading import read_table

    expected = (entry.n_rows, len(entry.features))
    try:
        table = read_table(path, label=entry.label, outcome=entry.outcome)
        if table.features.shape != expected:
            raise ValueError("It has {} rows and {} features.".format(*table.features.shape))
    except ValueError as error:
        raise ValueError(
            f"{path.name} in the SIMLAB_DATA folder is not {entry.title}, which has {expected[0]} "
            f"rows, {expected[1]} features and a column '{entry.label}'. {error}"
        ) from error
    return table.features, table.labels


def _fetch(entry: Entry) -> tuple[Any, Any, str]:
    """A dataset's values and labels from its usual source, and a note on that source."""
    import sklearn.datasets

    kind, key = entry.source.split(":")
    if kind == "generator":
        X, codes = getattr(generators, key)()
        return X, np.array(list(entry.classes))[codes], ""
    if kind == "sklearn":
        X, y = getattr(sklearn.datasets, key)(return_X_y=True, **entry.options)
        return X, _name_classes(entry, y) if entry.classes else y, "Loaded from scikit-learn."
    try:
        X, codes = _download(int(key), entry.target)
        if X.shape != (entry.n_rows, len(entry.features)):
            raise ValueError(f"the reply has {X.shape[0]} rows and {X.shape[1]} features")
        return X.astype(float), _name_classes(entry, codes), f"Downloaded from OpenML (id {key})."
    except Exception as error:  # the network, the service and the parser each fail in their own way
        offline = [e.name for e in catalogue().values() if not e.needs_download]
        raise ValueError(
            f"{entry.title} could not be downloaded from OpenML ({error}). Check the connection "
            f"and try again. Or save the table as {entry.name}.csv, with a header and its class "
            "in a column named 'class', and set the environment variable SIMLAB_DATA to its "
            f"folder. These need no download: {', '.join(offline)}."
        ) from error


def _download(data_id: int, target: str) -> tuple[pd.DataFrame, pd.Series]:
    """A dataset's features and class codes, from OpenML or from scikit-learn's cache.

    ``fetch_openml`` takes no timeout, so it runs on a daemon thread, which is abandoned if it
    stalls. It moves a file into the cache only once the transfer has ended, and checks it on use.
    """
    from sklearn.datasets import fetch_openml

    arguments = {
        "data_id": data_id,
        "target_column": target,
        "return_X_y": True,
        "as_frame": True,
        "n_retries": 1,
        "parser": "liac-arff",  # under pandas 3.1, the default parser fails on classes like {1,2}
    }
    with ThreadPool(1) as pool:
        try:
            return pool.apply_async(fetch_openml, kwds=arguments).get(DOWNLOAD_SECONDS)
        except multiprocessing.TimeoutError:
            raise TimeoutError(f"it timed out after {DOWNLOAD_SECONDS} seconds") from None


def _name_classes(entry: Entry, codes: Any) -> np.ndarray:
    """The catalogue's class names for a source's codes, matched by the classes' sizes."""
    _, codes, sizes = np.unique(np.asarray(codes), return_inverse=True, return_counts=True)
    known = [(size, name) for name, parts in entry.classes.items() for size in np.ravel(parts)]
    known.sort(key=lambda pair: pair[0])
    if sorted(sizes) != [size for size, _ in known]:
        raise ValueError(f"its classes have {name_all(sizes)} rows, which is not as published")
    names = np.empty(len(sizes), dtype=object)
    names[np.argsort(sizes, kind="stable")] = [name for _, name in known]
    return names[codes]
