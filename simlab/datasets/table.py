"""A table of cases, as the readers and the catalogue return it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from simlab.datasets.encoders import settle_types
from simlab.datasets.encoders.cells import as_text
from simlab.datasets.frames import CATEGORIES, as_frame, as_labels, has_names
from simlab.datasets.grades import find_order, in_order
from simlab.datasets.outcomes import Kind, Numbers, TableKind, check_table_kind, is_ordered
from simlab.phrases import name_all

Role = Literal["feature", "class", "id", "ignored"]
ROLES: tuple[Role, ...] = ("feature", "class", "id", "ignored")


@dataclass(frozen=True)
class Reading:
    """What the reader decided about a file. Every field is plain JSON data.

    Attributes
    ----------
    format : str
        The kind of file, for example ``"text"``, ``"xlsx"`` or ``"arff"``.
    roles : dict
        The role of every column that holds data, in the file's order.
    header : int or None
        The header's line or spreadsheet row, from 1; 0 if there is no header; None where the
        format names its own columns.
    separator, decimal, encoding : str or None
        None where the format has no such thing.
    sheets, sheets_read : list of str
        A workbook's sheets, and those that the rows came from.
    merges : list of list of str
        Each group of labels that were read as one class, the commonest first.
    kept_apart : list of str
        The labels that would have been merged, had ``keep_apart`` not named them.
    outcome : {"class", "ordered", "number", "none"}
        What kind of thing the labels were read as.
    order : list of str
        The grades from lowest to highest. In an error about their order, the labels to put in one.
    """

    format: str
    roles: dict[str, Role] = field(default_factory=dict)
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheets: list[str] = field(default_factory=list)
    sheets_read: list[str] = field(default_factory=list)
    merges: list[list[str]] = field(default_factory=list)
    kept_apart: list[str] = field(default_factory=list)
    outcome: TableKind = "class"
    order: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Table:
    """Cases, with their outcomes if they have any. Rows are numbered from 0 in every frame.

    Attributes
    ----------
    features : DataFrame
        The feature columns as read, unscaled: ``float64`` or ``str``, NaN where missing. An
        ordered category is an ordered ``Categorical``. Polars and Arrow frames are converted.
    labels : Series, optional
        The class of each row, missing where the row is unlabelled. Left out, they all are.
    ids : DataFrame
        Text columns that identify a row. They are shown, and never learned from.
    notes : list of str
        What the reader decided, as sentences. The warnings are among them.
    warnings : list of str
        The notes that call for a second look.
    name, credit : str
        What the table is called, and where it comes from.
    reading : Reading or None
        How the file was read, if the table came from one.
    outcome : {"class", "ordered", "number", "none"}
        What kind of thing the labels are. Left out, it is "number" if some are fractions, and
        otherwise "class". Grades become an ordered ``Categorical``, and numbers ``float64``.
        It is "none" while no row has a label, or the few that do are all of one class.
    ignored : DataFrame
        Columns that are neither learned from nor shown, such as dates, as the file wrote them.
        They are kept so that the rows can be split by one.

    Examples
    --------
    >>> Table(pd.DataFrame({"height": [12.0, 20.5]}))
    Table('table': 2 rows, 1 features, no outcome)
    """

    features: pd.DataFrame
    labels: pd.Series = None
    ids: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    name: str = "table"
    credit: str = ""
    reading: Reading | None = None
    outcome: Any = None
    ignored: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        if not has_names(self.features):
            raise ValueError("A Table needs a DataFrame of features, and a label for each row.")
        features = as_frame(self.features)
        labels = no_labels(len(features)) if self.labels is None else as_labels(self.labels)
        if len(features) != len(labels):
            raise ValueError(
                f"A Table needs a label for each row, but there are {len(features):,} rows and "
                f"{len(labels):,} labels."
            )
        # A copy with other rows, as `dataclasses.replace` makes, has no use for the old ones.
        ignored = self.ignored if len(self.ignored) == len(features) else pd.DataFrame()
        features = settle_types(features, digits_are_codes=self.reading is not None)
        if self.reading is not None:
            features = _with_codes_as_text(features)
        ids = self.ids if isinstance(self.ids, pd.DataFrame) else as_frame(self.ids)
        outcome = _kind_of(labels, self.outcome)
        if outcome == "number":
            labels = Numbers().series(labels)
        elif outcome == "ordered" and not is_ordered(labels):
            labels = labels.astype(pd.CategoricalDtype(ordered=True))
        tidy = {
            "outcome": outcome,
            "features": features.reset_index(drop=True),
            "labels": labels.reset_index(drop=True),
            "ids": ids.reset_index(drop=True),
            "ignored": ignored.reset_index(drop=True),
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    def __len__(self) -> int:
        return len(self.features)

    def __repr__(self) -> str:
        outcome = {
            "class": f"{len(self.classes)} classes",
            "ordered": f"{len(self.classes)} grades",
            "number": "a numeric outcome",
            "none": "no outcome",
        }[self.outcome]
        return (
            f"Table({self.name!r}: {len(self)} rows, {self.features.shape[1]} features, {outcome})"
        )

    @property
    def has_outcome(self) -> bool:
        """Whether the labels give a learner something to predict."""
        return self.outcome != "none"

    @property
    def column_names(self) -> list[str]:
        """The columns that `column` can give: the ids, the ignored ones and the features."""
        return [name for frame in (self.ids, self.ignored, self.features) for name in frame]

    def column(self, name: str) -> pd.Series:
        """The values of an id, a feature or an ignored column, to split the rows by."""
        for frame in (self.ids, self.ignored, self.features):
            if name in frame.columns:
                return frame[name]
        if name == self.labels.name:
            raise ValueError(f"'{name}' is the outcome, so the rows cannot be split by it.")
        raise ValueError(
            f"There is no column '{name}' to split by. There are {name_all(self.column_names)}."
        )

    def with_id(self, name: str) -> "Table":
        """The table in which this column is not learned from: a feature becomes the last id."""
        values = self.column(name)
        if name not in self.features.columns:
            return self
        if self.features.shape[1] == 1:
            raise ValueError(f"Without '{name}', no column would be left to learn from.")
        ids = self.ids.reindex(values.index)
        ids[name] = values.astype(object).map(as_text, na_action="ignore").astype("str")
        return replace(self, features=self.features.drop(columns=name), ids=ids)

    def with_outcome(self, outcome: TableKind, order: Iterable[Any] | None = None) -> "Table":
        """The table with its labels taken as classes, as grades or as a number.

        Without an ``order``, grades keep the one that they have, or take the one that they show.
        With "none", the labels become the last feature.
        """
        outcome, labels = check_table_kind(outcome), self.labels
        if outcome == "none":
            return self._without_outcome()
        if labels.isna().all():
            raise ValueError("No row has a label, so there is no outcome to take another way.")
        labels = _as_numbers(labels) if outcome == "number" else _as_classes(labels)
        if outcome == "ordered":
            if order is None and is_ordered(self.labels):
                order = self.labels.cat.categories
            elif order is None and not (order := find_order(labels.dropna().unique().tolist())):
                raise ValueError(
                    f"The labels do not show their order: {name_all(self.classes)}. Give the "
                    "order, from lowest to highest."
                )
            labels = in_order(labels, order)
        reading = self.reading
        if reading is not None:
            grades = labels.cat.categories if outcome == "ordered" else []
            reading = replace(reading, outcome=outcome, order=[str(grade) for grade in grades])
        return replace(self, labels=labels, outcome=outcome, reading=reading)

    def _without_outcome(self) -> "Table":
        if not self.has_outcome:
            return self
        name = "outcome" if self.labels.name is None else str(self.labels.name)
        while name in self.column_names:
            name += " (outcome)"
        features, reading = self.features.copy(), self.reading
        features[name] = self.labels.astype("category") if self.outcome == "class" else self.labels
        if reading is not None:
            roles: dict[str, Role] = {**reading.roles, name: "feature"}
            reading = replace(reading, roles=roles, outcome="none", order=[])
        labels = no_labels(len(self))
        return replace(self, features=features, labels=labels, outcome="none", reading=reading)

    @cached_property
    def classes(self) -> list[Any]:
        """The classes, in the order that learners and charts use. A number has none."""
        if self.outcome == "number":
            return []
        if self.outcome == "ordered":
            return self.labels.cat.categories.tolist()
        return sorted(self.labels.dropna().unique().tolist())

    @cached_property
    def case_names(self) -> pd.Index:
        """What each row is called: its first id, or else "row 1", "row 2", …"""
        names = "row " + pd.Series(range(1, len(self) + 1)).astype("str")
        if not self.ids.empty:
            names = self.ids.iloc[:, 0].astype("str").fillna(names)
        return pd.Index(names.array)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that changes with any column name, value, label, id or order of categories."""
        digest = hashlib.sha256()
        for frame in (self.features, self.labels.to_frame(), self.ids):
            digest.update(repr(list(frame.columns)).encode())
            if not frame.empty:
                digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
        for name, dtype in self.features.dtypes.items():
            if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
                digest.update(repr((name, dtype.categories.tolist())).encode())
        if self.outcome != "class":
            digest.update(repr((self.outcome, self.classes)).encode())
        return digest.hexdigest()[:32]


def no_labels(n_rows: int, name: str | None = None) -> pd.Series:
    """The labels of a table that has none yet, under the name that they will have."""
    return pd.Series(None, range(n_rows), dtype="str", name=name)


def _kind_of(labels: pd.Series, given: Any) -> TableKind:
    kind = guessed_kind(labels) if given is None else check_table_kind(given)
    unlabelled = labels.isna()
    if kind == "none" and labels.nunique() > 1:
        raise ValueError(
            "These labels are an outcome, so its kind cannot be 'none'. Leave the labels out, or "
            "use with_outcome('none') to make them a feature."
        )
    if unlabelled.any() and (unlabelled.all() or (kind == "class" and labels.nunique() == 1)):
        return "none"
    return kind


def guessed_kind(labels: pd.Series) -> Kind:
    """The kind of labels that come with no word on it: a number if some are fractions."""
    if pd.api.types.infer_dtype(labels) not in ("floating", "mixed-integer-float"):
        return "class"
    numbers = labels.dropna().to_numpy(dtype=float)
    return "class" if (numbers == numbers.round()).all() else "number"


def _as_numbers(labels: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(labels.astype(object), errors="coerce").astype(float)
    if len(words := labels[numbers.isna() & labels.notna()]):
        raise ValueError(f"The labels are not numbers: they include {name_all(words.unique())}.")
    return numbers


def _as_classes(labels: pd.Series) -> pd.Series:
    """Labels as whole numbers or as text, with no order."""
    if isinstance(labels.dtype, pd.CategoricalDtype):
        labels = labels.astype(object).where(labels.notna(), None)
    are_numbers = pd.api.types.infer_dtype(labels) in ("integer", "floating", "mixed-integer-float")
    if are_numbers and guessed_kind(labels) == "class":
        return labels.astype("Int64")
    return labels.astype("str")


def _with_codes_as_text(features: pd.DataFrame) -> pd.DataFrame:
    """A reader's unordered categories as ``str``, marked so that they never pass for numbers."""
    codes = [
        name
        for name, dtype in features.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered
    ]
    if codes:
        features = features.astype(dict.fromkeys(codes, "str"))
        features.attrs[CATEGORIES] = codes
    return features
