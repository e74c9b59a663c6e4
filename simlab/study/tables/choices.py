"""Reading a new file as an earlier version of it was read.

A choice of layout can be wrong for the new file, which may have been saved with another encoding
or without its title rows. So each is tried, and is kept unless the table agrees better with the
earlier one without it.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from simlab.datasets.reading import TableError, read_table
from simlab.datasets.reading.columns.label_guess import is_outcome_name
from simlab.datasets.table import Reading, Table
from simlab.inputs.settings import Upload
from simlab.phrases import listing
from simlab.study.tables.columns import (
    all_columns,
    class_name,
    column_names,
    compare,
    match_columns,
    match_names,
    share_most_columns,
)
from simlab.study.tables.earlier import KnownTable
from simlab.study.tables.row_matching import Match
from simlab.study.tables.summary import Carryover

Choices = dict[str, Any]

TITLES = {
    "header": "header line",
    "decimal": "decimal mark",
    "keep_apart": "classes to keep apart",
    "outcome": "kind of outcome",
    "order": "order of grades",
}
OF_OUTCOME = ("outcome", "order")  # the options that hold only for one column to predict
ROLE_WORDS = {"class": "the class", "id": "an id", "feature": "a feature", "ignored": "ignored"}


class Read(NamedTuple):
    """A table, the options that it was read with, and which of them came from an earlier file."""

    table: Table
    options: Choices
    carryover: Carryover


def read_file(upload: Upload, options: Choices) -> Table:
    """A role chosen for a column that this layout does not have is passed over, not forgotten."""
    try:
        return read_table(upload.content, name=upload.name, **options)
    except TableError as error:
        chosen, columns = options.get("roles", {}), error.reading.roles if error.reading else {}
        if not columns or set(chosen) <= set(columns):
            raise
    options = options | {"roles": {name: role for name, role in chosen.items() if name in columns}}
    return read_table(upload.content, name=upload.name, **options)


def with_roles(options: Choices, roles: dict[str, str], reading: Reading) -> Choices:
    """The options with these roles. What was said of one column to predict holds for no other."""
    if any((role == "class") != (reading.roles.get(c) == "class") for c, role in roles.items()):
        options = {name: value for name, value in options.items() if name not in OF_OUTCOME}
        options.pop("label", None)
    return options | {"roles": roles}


def predicting(options: Choices, column: str | None) -> Choices:
    """The options with this column to predict or, for None, with no outcome."""
    kept = {name: value for name, value in options.items() if name not in ("label", *OF_OUTCOME)}
    roles = {name: role for name, role in options.get("roles", {}).items() if role != "class"}
    if column is None:
        return kept | {"roles": roles, "outcome": "none"}
    return kept | {"roles": roles | {column: "class"}}


def read_like(upload: Upload, given: Choices, earlier: Iterable[KnownTable]) -> Read:
    """Read a file with the choices made for the first of these tables that it is a version of.

    The options that are ``given`` overrule those.
    """
    reader = _Reader(upload, given)
    for known in earlier:
        if known.table.reading and (read := _follow(reader, known, known.table.reading)):
            return read
    table = reader.read({})
    if isinstance(table, TableError):
        raise table
    return Read(table, given, Carryover())


class _Reader:
    """Reads one file in several ways, and in each way once."""

    def __init__(self, upload: Upload, given: Choices) -> None:
        self.upload, self.given = upload, given
        self._results: dict[str, Table | TableError] = {}

    def options(self, choices: Choices) -> Choices:
        roles = dict(choices.get("roles", {}))
        given = self.given.get("roles", {})
        if "order" in self.given:
            choices = choices | {"outcome": None}
        names_label = "label" in self.given or "class" in given.values()
        if names_label or self.given.get("outcome") == "none":
            roles = {name: role for name, role in roles.items() if role != "class"}
        if names_label and choices.get("outcome") == "none":
            choices = choices | {"outcome": None}
        options = choices | self.given | {"roles": roles | given}
        return {name: value for name, value in options.items() if value not in (None, {})}

    def read(self, choices: Choices) -> Table | TableError:
        options = self.options(choices)
        key = repr(sorted(options.items()))
        if key not in self._results:
            try:
                table = read_table(self.upload.content, name=self.upload.name, **options)
                self._results[key] = table
            except TableError as error:
                self._results[key] = error
        return self._results[key]


def _follow(reader: _Reader, known: KnownTable, reading: Reading) -> Read | None:
    """The reading that agrees best with a known table, or None if the file is not its version."""
    old, roles = known.table, _chosen_roles(known, reading)
    layout = {
        name: value
        for name, value in known.options.items()
        if name not in ("roles", "label", *OF_OUTCOME) and value is not None
    }
    plain = reader.read({}).reading
    if plain and len(plain.sheets) > 1 and plain.sheets_read != reading.sheets_read:
        layout = {"sheet": reading.sheets_read or None} | layout
    layouts = [layout, *({k: v for k, v in layout.items() if k != name} for name in layout), {}]
    best: tuple[float, Table, Choices] | None = None
    for candidate in layouts:
        if found := _with_roles(reader, known, candidate, roles):
            likeness = _likeness(old, found[0]) if layout else 0.0
            if best is None or likeness > best[0]:
                best = likeness, *found
    if best is None:
        return None
    _, table, choices = best
    # Without a header, any two files of one width have the same column names.
    named = reading.header != 0 and reading.format != "libsvm"
    if not named and old.name != table.name and not Match(old, table).is_same_table:
        return None
    options = reader.options(choices)
    wanted = layout | _outcome_choices(known)[0] | {"roles": roles}
    return Read(table, options, _describe(known, table, wanted, options))


def _outcome_choices(known: KnownTable) -> list[Choices]:
    """The user's choices for the outcome, and then smaller and smaller subsets of them."""
    said = {name: known.options[name] for name in OF_OUTCOME if known.options.get(name)}
    if known.table.has_outcome:
        return [said, {"outcome": known.table.outcome}, {}]
    if class_name(known.table):  # the column that awaited labels is the outcome once it has them
        return [{}, {"outcome": "none"}]
    return [{"outcome": "none"}]


def _chosen_roles(known: KnownTable, reading: Reading) -> dict[str, str]:
    """The roles that the user chose, and the class column whoever chose it."""
    chosen = known.options.get("roles", {})
    roles: dict[str, str] = {name: role for name, role in reading.roles.items() if name in chosen}
    label = class_name(known.table)
    return {**roles, label: "class"} if label else roles


def _with_roles(
    reader: _Reader, known: KnownTable, layout: Choices, roles: dict[str, str]
) -> tuple[Table, Choices] | None:
    """The file in this layout with the roles that it has columns for, if it shares most columns."""
    old, plain = known.table, reader.read(layout)
    if plain.reading is None:
        return None
    guessed = plain.reading.roles
    if isinstance(plain, Table):
        names = match_columns(old, plain)
    else:
        names = match_names(column_names(old), guessed)
    if 2 * len(names) <= min(len(column_names(old)), len(guessed)) or not guessed:
        return None
    renamed = {names[name]: role for name, role in roles.items() if name in names}
    as_guessed = all(guessed[name] == renamed[name] for name in renamed)
    label = names.get(class_name(old)) if class_name(old) else None
    found = None
    outcomes = _outcome_choices(known)
    if label is None:
        stays_without = not old.has_outcome and not _gained_outcome(plain, names)
        outcomes = [{"outcome": "none"} if stays_without else {}]
    for outcome in outcomes:
        choices = layout | outcome | {"roles": renamed}
        is_plain = isinstance(plain, Table) and as_guessed and not outcome
        table = plain if is_plain else reader.read(choices)
        if not isinstance(table, Table):
            continue
        if label and outcome and class_name(table) != label:
            continue  # another column was given as the label
        if is_plain or share_most_columns(old, table, match_columns(old, table)):
            found = table, choices
            # A kind of outcome that the reader guessed follows too, if it would now guess another.
            if outcome or table.outcome == old.outcome or not old.has_outcome:
                break
    return found or ((plain, layout) if isinstance(plain, Table) else None)


def _gained_outcome(new: Table | TableError, names: dict[str, str]) -> bool:
    """Whether a file has labels in a column that is new, and is named like an outcome."""
    if isinstance(new, TableError) or not new.has_outcome:
        return False
    return class_name(new) not in names.values() and is_outcome_name(class_name(new))


def _likeness(old: Table, new: Table) -> float:
    """The number of columns that the two share, plus the share of their cells that agree."""
    before, after = all_columns(old), all_columns(new)
    same_name = len(match_names(column_names(old), column_names(new)))
    return same_name + sum(
        compare(before[name], after[new_name]).overlap
        for name, new_name in match_columns(old, new).items()
        if name in before and new_name in after
    )


def _describe(known: KnownTable, table: Table, wanted: Choices, used: Choices) -> Carryover:
    old, names = known.table, match_columns(known.table, table)
    decided = table.reading.roles if table.reading else {}
    followed, left_behind, kept_roles = [], [], []
    for name, role in wanted["roles"].items():
        if role == "class" and not (old.has_outcome or table.has_outcome):
            continue
        words = ROLE_WORDS[role]
        if role == "class" and old.outcome in ("number", "ordered"):
            words = "the outcome"
        if name not in names:
            left_behind.append(f"'{name}' was {words}, but there is no such column now.")
        elif decided.get(names[name]) == role:
            kept_roles.append(f"'{names[name]}' is {words}")
        else:
            left_behind.append(f"'{name}' was {words}, but is not read as that now.")
    if kept_roles:
        followed.append(f"As in {old.name}, {listing(kept_roles, most=8)}.")
    layout = [name for name, value in wanted.items() if name != "roles" and value is not None]
    if wanted.get("outcome") == "none":
        layout.remove("outcome")
        if not table.has_outcome:
            followed.append(f"As in {old.name}, there is no outcome.")
    if kept := [TITLES.get(name, name) for name in layout if used.get(name) == wanted[name]]:
        followed.append(f"The file was read with the same {listing(kept)} as {old.name}.")
    if dropped := [TITLES.get(name, name) for name in layout if name not in used]:
        left_behind.append(
            f"The choice of {listing(dropped)} for {old.name} does not fit this file, so simlab "
            "chose automatically."
        )
    return Carryover(followed, left_behind)
