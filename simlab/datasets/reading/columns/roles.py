"""Decide which column is the class, which are ids, and which are features."""

import re
from collections.abc import Mapping
from numbers import Integral

import numpy as np
import pandas as pd

from simlab.datasets.outcomes import TableKind
from simlab.datasets.reading.columns.label_guess import are_outcome_words, guess_label
from simlab.datasets.reading.columns.values import Values, date_cells
from simlab.datasets.reading.limits import TableError
from simlab.datasets.reading.overrides import Key, Report, quote
from simlab.datasets.reading.raw import Column, Columns, matches
from simlab.datasets.reading.words import fold, tidy
from simlab.datasets.table import ROLES, Role
from simlab.phrases import listing

_ID_NAME = re.compile(r"(.* )?(id|uuid|identifier)|id .*|unnamed 0|row ?names?")
_MAYBE_ID_NAME = re.compile(
    r"|n°|(.* )?(no|nr|code|name|key|ref|serial( number)?)|index|idx|row|obs"
    r"|(user|case|sample|patient|row)id"
    r"|(sample|patient|subject|case|record|participant|specimen|serial|row)?( ?(code )?number)?"
)
_MEASURE_NAME = re.compile(
    r"\b(year|yr|month|week|day|hour|minute|second|time|age|dose|depth|distance|length|height"
    r"|weight|temp|temperature|score|rank)s?\b"
)
_NOTES_NAME = re.compile(r"(.* )?(notes?|comments?|remarks?|commentaires?|bemerkung(en)?)")


def find_column(table: Columns, key: Key, option: str) -> Column:
    """The column with this name, or nearly this name, or at this position."""
    columns = table.columns
    if isinstance(key, str):
        for spell in (tidy, fold):
            found = [column for column in columns if spell(column.name) == spell(key)]
            if len(found) == 1:
                return found[0]
        key = int(key) if re.fullmatch(r"-?[0-9]{1,9}", key) else key
    if isinstance(key, Integral) and -len(columns) <= int(key) < len(columns):
        return columns[int(key)]
    raise TableError(
        f"There is no column {quote(key)}. The columns are "
        f"{listing((quote(column.name) for column in columns), 12)}.",
        option,
    )


def chosen_roles(
    table: Columns, label: Key | None, roles: Mapping[Key, Role] | None
) -> dict[str, Role]:
    """The caller's choices by column name. `label` overrules a class given in `roles`."""
    if roles is not None and not isinstance(roles, Mapping):
        raise TableError("Give the roles as a mapping from column to role.", "roles")
    by_name: dict[Key, Column] = {column.name: column for column in table.columns}
    chosen: dict[str, Role] = {}
    for key, role in (roles or {}).items():
        if role not in ROLES:
            raise TableError(f"{quote(role)} is not a role. Choose from {listing(ROLES)}.", "roles")
        if role != "class" or label is None:
            chosen[(by_name.get(key) or find_column(table, key, "roles")).name] = role
    if label is not None:
        chosen[find_column(table, label, "label").name] = "class"
    classes = [quote(name) for name, role in chosen.items() if role == "class"]
    if len(classes) > 1:
        raise TableError(f"Only one column can be the class, not {listing(classes)}.", "roles")
    return chosen


def blank_label_column(
    table: Columns, chosen: dict[str, Role], kind: TableKind | None
) -> str | None:
    """The column that holds no value yet, and that is chosen, declared or named as the outcome."""
    asked = [column for column in table.columns if chosen.get(column.name) == "class"]
    if asked:
        if kind == "none" and Values(asked[0], None).size:
            raise TableError(
                f"{quote(asked[0].name)} is chosen as the column to predict, but the table is to "
                "have no outcome. Choose one or the other.",
                "outcome",
            )
        return asked[0].name if kind == "none" else None
    for column in reversed(table.columns):
        meant = column.role == "class" or are_outcome_words(column.words)
        if meant and column.name not in chosen and not Values(column, None).size:
            return column.name
    return None


def assign_roles(
    columns: list[Values],
    chosen: dict[str, Role],
    report: Report,
    kind: TableKind | None = None,
    blank: str | None = None,
) -> dict[str, Role]:
    """The role of every column: the caller's, else the file's, else a guess that is reported.

    The `blank_label_column` is the class if no other is, unless a kind of outcome is asked for.
    """
    roles: dict[str, Role] = {}
    reasons: dict[str, list[str]] = {}
    for values in columns:
        role, reason = chosen.get(values.name), ""
        if role is None:
            role, reason = _guess_role(values, columns, report)
        if reason:
            reasons.setdefault(reason, []).append(values.name)
        roles[values.name] = role
    if "class" not in chosen.values() and kind != "none":
        free = [values for values in columns if values.name not in chosen]
        label = guess_label(free, roles, kind, report, blank is not None)
        if label:
            roles[label.name] = "class"
    if blank is not None and kind in (None, "none") and "class" not in roles.values():
        roles[blank] = "class"
    for reason, names in reasons.items():
        if names := [name for name in names if roles[name] != "class"]:
            report.note(f"{reason}: {listing(map(quote, names))}.")
    return roles


def _guess_role(values: Values, columns: list[Values], report: Report) -> tuple[Role, str]:
    """A role other than class, and the reason if it is not a feature."""
    as_id: tuple[Role, str] = "id", "Kept as ids, which name the rows and are not features"
    declared = values.column.role
    if declared == "feature":
        return "feature", ""
    if declared == "id":
        return as_id
    if declared == "ignored":
        return "ignored", "Ignored, as notes beside the table or as the file asks"
    if not values.size:
        return "ignored", "Ignored, as every value is missing"
    if values.numbers is None:
        if _NOTES_NAME.fullmatch(values.words):
            return "ignored", "Ignored, as notes"
        if date_cells(values.text.drop_null()[:1000]).mean() > 0.9:
            return "ignored", "Ignored, as dates"
    if _is_id(values, first=values is columns[0]):
        return as_id
    if _is_running_number(values):
        return as_id if _take_for_id(values, values is columns[0], report) else ("feature", "")
    if values is columns[0] and _is_serial_number(values, columns):
        report.warn(
            f"{quote(values.name)} looks like a serial number and was taken for an id. "
            "If it is a measurement, make it a feature."
        )
        return "id", ""
    if values.is_free_text:
        return "ignored", "Ignored, as free text in which few values repeat"
    return "feature", ""


def named_as_id(values: Values) -> bool:
    """Whether a column's name is one that ids often have."""
    patterns = (_ID_NAME, _MAYBE_ID_NAME)
    return values.column.named and any(pattern.fullmatch(values.words) for pattern in patterns)


def _is_id(values: Values, first: bool) -> bool:
    if values.numbers is not None and not values.is_whole:
        return False
    if _ID_NAME.fullmatch(values.words):
        return True
    if not values.has_distinct(0.9) or values.size < 3:
        return False
    unnamed, hinted = not values.column.named, named_as_id(values)
    if values.numbers is None:
        complete = values.size * 2 > len(values.column.text)
        return complete and bool(hinted or values.size >= 10 or (first and unnamed))
    padded = matches(values.column.head(1000), r"0\d\d+").any()
    return bool(hinted or padded)


def _is_running_number(values: Values) -> bool:
    """Whether a column counts the rows, though some were deleted or the table was sorted since."""
    if not values.is_whole or values.size < 20 or not values.has_distinct(0.95):
        return False
    # Distinct measurements seldom lie so close, and hardly ever in the order of the rows.
    steps = np.diff(values.known)
    in_order = max((steps == 1).mean(), (steps == -1).mean()) >= 0.5
    return bool(in_order or (np.diff(np.sort(values.known)) == 1).mean() >= 0.9)


def _take_for_id(values: Values, first: bool, report: Report) -> bool:
    """Whether a running number is an id. Wherever it could be a measurement, there is a warning."""
    name, known = quote(values.name), values.known
    runs = f"holds running numbers, from {known.min():.0f} to {known.max():.0f}"
    measured = values.are_years or bool(_MEASURE_NAME.search(values.words))
    plain_counter = (np.diff(known) == 1).all() and (first or known[0] in (0, 1))
    if measured and not plain_counter:
        report.warn(f"{name} {runs}. It was kept as a feature. If it is a counter, make it an id.")
        return False
    if measured or not plain_counter:
        report.warn(
            f"{name} {runs}, and was taken for an id. If it is a measurement, make it a feature."
        )
    return True


def _is_serial_number(values: Values, columns: list[Values]) -> bool:
    """Whether a first column with no name holds whole numbers that measure nothing."""
    if values.column.named or not values.is_whole or not values.has_distinct(0.9):
        return False
    if any(other.column.named for other in columns):
        return True  # The header leaves it blank, as pandas and R do for row names.
    if values.size < 10 or values.known.min() < 0 or np.median(values.known) < 10_000:
        return False
    numeric = [other.numbers[:2000] for other in columns[:50] if other.numbers is not None]
    ranks = pd.DataFrame(np.column_stack(numeric)).corr("spearman").iloc[0, 1:]
    return not (ranks.abs() > 0.6).any()
