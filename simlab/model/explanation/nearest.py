"""The cases nearest to one case, as a table in the user's units."""

import numpy as np
import pandas as pd

from simlab.datasets.cases import Cases
from simlab.datasets.preprocessing import Preprocessor
from simlab.embeddings import Embedding
from simlab.model.real_cases import NamedCases, in_own_units


def nearest_table(
    preprocessor: Preprocessor,
    embedding: Embedding,
    scaled: np.ndarray,
    name: str | None,
    searched: NamedCases,
    k: int,
    label: str = "class",
) -> pd.DataFrame:
    """The k nearest to a scaled case, less the case itself. ``label`` heads their outcomes."""
    cases = searched.cases
    itself = positions_of(cases, scaled, name)
    around = cases._replace(points=embedding.offsets(cases.points, scaled))
    origin = np.zeros((1, around.points.shape[1]))
    (distances,), (positions,) = around.nearest(origin, k + len(itself))
    found = distance_table(cases.take(positions), distances, label).set_axis(positions)
    return with_columns(preprocessor, searched, found.drop(itself, errors="ignore").head(k))


def with_columns(
    preprocessor: Preprocessor, searched: NamedCases, found: pd.DataFrame
) -> pd.DataFrame:
    """A table that is indexed by positions among some cases, followed by those cases' values."""
    columns = in_own_units(preprocessor, searched.cases.points[found.index]).set_axis(found.index)
    if searched.gaps is not None:
        columns = columns.mask(searched.gaps[found.index])
    return found.join(columns.rename(columns={name: f"{name} (column)" for name in found}))


def positions_of(cases: Cases, scaled: np.ndarray, name: str | None) -> np.ndarray:
    """Where a case itself is among named cases: those with both its name and its values."""
    twins = np.flatnonzero((cases.points == scaled).all(axis=1))
    return twins[cases.ids[twins] == name]


def distance_table(cases: Cases, distances: np.ndarray, label: str = "class") -> pd.DataFrame:
    """The ``case``, ``class`` and ``distance`` of named cases. ``label`` replaces "class"."""
    return pd.DataFrame({"case": cases.ids, label: pd.Series(cases.targets), "distance": distances})


def root_terms(embedding: Embedding, points: np.ndarray, scaled: np.ndarray) -> np.ndarray | None:
    """The embedding's ``distance_terms``, scaled to add up to each distance and not its square."""
    if (terms := embedding.distance_terms(points, scaled)) is None:
        return None
    distances = np.linalg.norm(embedding.offsets(points, scaled), axis=1)
    return terms / np.where(distances > 0, distances, np.inf)[:, None]
