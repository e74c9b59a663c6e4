"""Queries and cases as the user gives them, and as scaled numbers that remember their gaps."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from simlab.datasets.encoders import Category, OrderedCategory
from simlab.datasets.encoders.cells import unknown_categories
from simlab.datasets.frames import as_frame, has_names, to_pandas
from simlab.datasets.preprocessing import Preprocessor
from simlab.datasets.reading.words import fold
from simlab.datasets.table import Table
from simlab.learners.checks import check_magnitude
from simlab.learners.distances import as_rows
from simlab.model.search.tables import searchable
from simlab.phrases import name_all


class Rows(NamedTuple):
    """Rows that may lack some of a model's columns.

    Attributes
    ----------
    frame : DataFrame
        As the user gave them, with any other columns.
    scaled : ndarray of shape (n, features)
        With their gaps filled.
    known : ndarray of bool, shape (n, input columns)
        The cells that hold a value which the model can use.
    """

    frame: pd.DataFrame
    scaled: np.ndarray
    known: np.ndarray

    @classmethod
    def of(cls, frame: pd.DataFrame, preprocessor: Preprocessor) -> Self:
        features = frame.reindex(columns=preprocessor.columns)
        scaled = preprocessor.transform(features)
        check_magnitude(scaled)
        known = np.zeros(features.shape, dtype=bool)
        for place, (name, encoder) in enumerate(preprocessor.encoders.items()):
            if encoder.names:
                known[:, place] = ~encoder.gaps(features[name])
        return cls(frame, scaled, known)


def case_frame(among: Any, preprocessor: Preprocessor) -> pd.DataFrame:
    """The cases to search, which must have every column of the model."""
    if among is None:
        raise ValueError(
            "Give the cases to search, as in model.nearest(query, among=X). A model does not keep "
            "the table that it was fitted on."
        )
    if isinstance(among, Table):
        among = searchable(among)
    if isinstance(among, tuple) and among and np.ndim(among[0]) == 2:
        raise ValueError("among takes the rows alone. To see their outcomes, add them as a column.")
    frame = as_frame(among)
    if not len(frame):
        raise ValueError("There are no cases to search.")
    if _goes_by_position(among, frame, preprocessor):
        return preprocessor.named(among)
    encoders = preprocessor.encoders
    if lacking := [name for name in encoders if encoders[name].names and name not in frame]:
        raise ValueError(
            f"The cases to search lack {name_all(lacking)}. They need every column that the model "
            f"was fitted on.{_lookalike(lacking[0], frame.columns.difference(list(encoders)))}"
        )
    return frame


def query_frame(
    queries: Any, preprocessor: Preprocessor, others: Iterable[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """Queries as a frame, with any warning about its columns.

    Beside the model's columns it may have the ``others``, which are those of the cases. A name that
    is neither is refused if it was typed, or if it looks like a column that the queries lack.
    """
    queries = as_rows(to_pandas(queries))
    if queries is None or np.isscalar(queries):
        raise ValueError(
            f"A query is a row or a dict of values, not {queries!r}. For one of the table's rows, "
            "give X.loc[label]."
        )
    if isinstance(queries, list | tuple):
        if not queries:
            raise ValueError("There are no queries.")
        is_series = all(isinstance(each, pd.Series) for each in queries)
        queries = pd.DataFrame(list(queries)) if is_series else list(queries)
    frame = as_frame(queries)
    if not len(frame):
        raise ValueError("There are no queries.")
    if _goes_by_position(queries, frame, preprocessor):
        frame = preprocessor.named(queries)
    if isinstance(queries, pd.Series) and queries.name is not None:
        frame = frame.set_axis(pd.Index([queries.name], tupleize_cols=False))
    lacking = [name for name in preprocessor.columns if name not in frame]
    expected = list(dict.fromkeys([*preprocessor.columns, *others]))
    unknown = [name for name in frame.columns if name not in expected]
    if not (lacking and unknown):
        return frame, []
    for name in unknown:
        if is_typed(queries) or _lookalike(name, lacking):
            raise no_such_column(name, expected)
    return frame, [
        f"The model does not know {name_all(unknown)}, so the search makes no use of it."
    ]


def is_typed(queries: Any) -> bool:
    """Whether queries are dicts, in which every column was named on purpose."""
    first = queries[0] if isinstance(queries, list | tuple) and queries else queries
    return isinstance(first, dict)


def value_warnings(frame: pd.DataFrame, preprocessor: Preprocessor) -> list[str]:
    """A sentence for each column with values that are unknown, or far from those of training."""
    sentences = []
    for name, encoder in preprocessor.encoders.items():
        if name not in frame or not encoder.names:
            continue
        sentences += encoder.far_values(frame[name])
        if not isinstance(encoder, Category | OrderedCategory):
            continue
        unknown = [text for text in unknown_categories(frame[name], encoder.values) if text.strip()]
        if not unknown:
            continue
        effect = "which is not among its ordered values. Such a cell counts as empty."
        if isinstance(encoder, Category):
            effect = (
                "which training never saw, or saw too rarely. The metric cannot tell such values "
                "from one another, so to find the same value, require the column to match."
            )
        hint = _lookalike(unknown[0], encoder.values)
        sentences.append(f"The column '{name}' holds {name_all(unknown)}, {effect}{hint}")
    return sentences


def no_such_column(name: Any, columns: list[str]) -> ValueError:
    """The error for a column's name, with the likeliest correction."""
    hint = _lookalike(str(name), columns) or f" The columns are {name_all(columns)}."
    return ValueError(f"There is no column '{name}'.{hint}")


def _goes_by_position(X: Any, frame: pd.DataFrame, preprocessor: Preprocessor) -> bool:
    """Whether rows, or those that the model was fitted on, came with no names of their own."""
    if not has_names(X):
        return True
    if (
        frame.shape[1] != len(preprocessor.columns)
        or frame.columns.isin(preprocessor.columns).any()
    ):
        return False
    numbered = frame.columns.str.fullmatch(r"(column_)?\d+").all()
    return bool(numbered) or not (preprocessor.has_names or is_typed(X))


def _lookalike(text: str, choices: Iterable[str]) -> str:
    """A question that suggests the choice most like a text, if any is like it."""
    folded = {fold(choice): choice for choice in choices}
    close = get_close_matches(fold(text), folded, n=1, cutoff=0.75)
    return f" Did you mean '{folded[close[0]]}'?" if close else ""
