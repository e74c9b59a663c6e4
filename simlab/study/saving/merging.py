"""Joining two manifests, ours and theirs, that have each moved on from the same base."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import CHOOSERS
from simlab.study.saving.judging import get_judging, merge_judging
from simlab.study.saving.manifest import Tree
from simlab.study.saving.parts import PartReader
from simlab.study.saving.tables import inputs_from_tree, references_from_tree
from simlab.study.saving.work import KINDS

#: The keys that are not about the study's tables and settings.
OTHER_KEYS = (*KINDS, "runs_started", "copies", "format", "version", "written_by")
_PROGRESS = ("status", "process", "seconds", "cells")
_CHOICE = ("learner", "options", "chosen_by")
_ABSENT: Any = object()


class Conflict(Exception):
    """Both sides changed the same thing, and differently."""


def merge(base: Tree, ours: Tree, theirs: Tree, parts: PartReader) -> tuple[Tree, bool]:
    """A manifest with the changes of both sides, and whether any of theirs gave way to ours.

    Runs and jobs never conflict: all are kept but those that either side deleted.
    """
    tables = _Tables(parts)
    merged = {key: ours[key] for key in OTHER_KEYS if key in ours}
    merged |= tables.merge(tables_of(base), tables_of(ours), tables_of(theirs))
    merged["copies"] = _merge_sets(*(tree.get("copies", []) for tree in (base, ours, theirs)))
    merged["runs"] = _merge_work(base["runs"], ours["runs"], theirs["runs"], theirs["runs_started"])
    last_job = max((entry["number"] for entry in theirs["jobs"]), default=0)
    merged["jobs"] = _merge_work(base["jobs"], ours["jobs"], theirs["jobs"], last_job)
    numbers = [entry["number"] for entry in merged["runs"]]
    merged["runs_started"] = max(ours["runs_started"], theirs["runs_started"], *numbers)
    return merged, tables.conflicted


def tables_of(tree: Tree) -> Tree:
    """The part of a manifest that holds the inputs, the tables and what is known of them."""
    return {key: value for key, value in tree.items() if key not in OTHER_KEYS}


def merge_references(base: ReferenceSet, ours: ReferenceSet, theirs: ReferenceSet) -> ReferenceSet:
    """A set with the cases that either side added, and without those that either removed."""
    if ours.same_as(theirs):
        return theirs
    main, edited = (ours, theirs) if _generated_anew(ours, base) else (theirs, ours)
    if _generated_anew(edited, base):
        raise Conflict
    removed = set(base.ids) - set(edited.ids)
    if _generated_anew(main, base):
        removed -= base.generated  # the same ids belong to other cases
    merged = main.without(removed).with_rows(edited.rows - base.rows)
    for point in base.own_points:
        before, mine, other = (_point(side, point) for side in (base, edited, main))
        if mine != before and other not in (before, mine):
            raise Conflict
    for point in edited.own_points:
        if _point(edited, point) not in (_point(base, point), _point(main, point)):
            case, label = edited.points.loc[[point]], edited.point_labels[point]
            merged = merged.with_point(case, label, point if point in base.own_points else None)
    return merged


class _Tables:
    """Merges dictionaries key by key. Any other value is one whole, unless it has a rule here."""

    def __init__(self, parts: PartReader) -> None:
        self.conflicted = False
        self._parts = parts
        self._rules: dict[str, Callable[[Any, Any, Any], Any]] = {
            "references": self._references,
            "judging": self._judging,
            "corrections": self._pairs,
            "training": self._training,
            "tried": _merge_tried,
            "declined": _merge_declined,
            "offer": lambda base, ours, theirs: ours,  # advice can be asked for again
        }

    def merge(self, base: Tree, ours: Tree, theirs: Tree) -> Tree:
        try:
            _check_same_rows(base["inputs"], ours["inputs"], theirs["inputs"])
            merged = self._value("", base, ours, theirs)
            if merged["inputs"] not in (ours["inputs"], theirs["inputs"]):
                inputs_from_tree(merged["inputs"], self._parts)  # two good edits can be a bad one
        except (Conflict, ValueError):
            self.conflicted = True
            return self._with_all_answers(base, ours, theirs)
        return merged

    def _with_all_answers(self, base: Tree, ours: Tree, theirs: Tree) -> Tree:
        """Our side of a conflict, but with both sides' answers if they are on the same table."""
        sides = [tree["inputs"] for tree in (base, ours, theirs)]
        if len({side["table"] for side in sides}) == 1:
            with suppress(ValueError):  # their part is damaged
                judging = self._value("judging", *(side["judging"] for side in sides))
                return ours | {"inputs": ours["inputs"] | {"judging": judging}}
        return ours

    def _value(self, key: str, base: Any, ours: Any, theirs: Any) -> Any:
        if theirs in (base, ours):
            return ours
        if ours == base:
            return theirs
        try:
            if ours is _ABSENT or theirs is _ABSENT:
                raise Conflict
            return self._rules.get(key, self._dicts)(base, ours, theirs)
        except Conflict:
            self.conflicted = True
            return ours

    def _dicts(self, base: Any, ours: Any, theirs: Any) -> dict[Any, Any]:
        if not (isinstance(ours, dict) and isinstance(theirs, dict)):
            raise Conflict
        sides = base if isinstance(base, dict) else {}, ours, theirs
        merged = {
            key: self._value(key, *(side.get(key, _ABSENT) for side in sides))
            for key in ours | theirs
        }
        return {key: value for key, value in merged.items() if value is not _ABSENT}

    def _pairs(self, base: Any, ours: Any, theirs: Any) -> list[list[Any]]:
        merged = self._dicts(dict(_as_list(base)), dict(ours), dict(theirs))
        return [list(pair) for pair in merged.items()]

    def _training(self, base: Any, ours: Any, theirs: Any) -> Any:
        """The options belong to the learner. A choice that was left to the app gives way."""
        if all(side.get("chosen_by", "user") == "user" for side in (ours, theirs)):
            if ours["learner"] != theirs["learner"]:
                raise Conflict
            return self._dicts(base, ours, theirs)
        firmer = _firmer(base, ours, theirs)
        choice = {key: firmer[key] for key in _CHOICE if key in firmer}
        return self._dicts(base, ours | choice, theirs | choice)

    def _references(self, base: Any, ours: Any, theirs: Any) -> str:
        names = base, ours, theirs
        if not all(isinstance(name, str) for name in names):
            raise Conflict
        sets = [self._parts.get(name, references_from_tree) for name in names]
        return self._parts.adopt(merge_references(*sets))

    def _judging(self, base: Any, ours: Any, theirs: Any) -> str | None:
        sides = [get_judging(name, self._parts) for name in (base, ours, theirs)]
        merged, gave_way = merge_judging(*sides)
        self.conflicted |= gave_way
        return None if merged.is_blank else self._parts.adopt(merged)


def _firmer(base: Tree, ours: Tree, theirs: Tree) -> Tree:
    """The training settings whose learner the user chose or, failing that, the app changed."""

    def firmness(side: Tree) -> tuple[int, bool]:
        return CHOOSERS.index(side.get("chosen_by", "user")), side["learner"] != base["learner"]

    return max(ours, theirs, key=firmness)


def _check_same_rows(base: Tree, ours: Tree, theirs: Tree) -> None:
    """Refuse to carry picks and labels over to another table or split than they were made on.

    Answers hold for any split of their table.
    """
    if all(ours[key] == theirs[key] for key in ("table", "split")):
        return
    free: Tree = {"training": None}
    if ours["table"] == theirs["table"]:
        free["judging"] = None
    if base | free not in (ours | free, theirs | free):
        raise Conflict


def _merge_work(base: list[Tree], ours: list[Tree], theirs: list[Tree], last: int) -> list[Tree]:
    """Their numbers stand, up to the ``last``, and our new work takes the next ones if need be."""
    before, mine = ({entry["id"]: entry for entry in side} for side in (base, ours))
    merged = []
    for entry in theirs:
        old, own = before.get(entry["id"]), mine.pop(entry["id"], None)
        if old is None:
            merged.append(entry)
        elif own is not None:
            they_worked = any(entry.get(key) != old.get(key) for key in _PROGRESS)
            merged.append(entry if own == old or they_worked else own)
    for entry in mine.values():
        if entry["id"] not in before:
            last = max(last + 1, entry["number"])
            merged.append(entry | {"number": last})
    return merged


def _merge_sets(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    kept = [item for item in theirs if item in ours or item not in base]
    return kept + [item for item in ours if item not in base and item not in theirs]


def _merge_tried(base: Any, ours: list[Tree], theirs: list[Tree]) -> list[Tree]:
    """The sets that either side tried, each once and with a number of its own."""
    merged: dict[tuple[str, str], Tree] = {}
    last = 0
    for tried in _merge_sets(_as_list(base), ours, theirs):
        if (key := (tried["references"], tried["conditions"])) not in merged:
            last = max(last + 1, tried["number"])
            merged[key] = tried | {"number": last}
    return list(merged.values())


def _merge_declined(base: Any, ours: Tree, theirs: Tree) -> Tree:
    sides = {} if base is _ABSENT else base, ours, theirs
    return {kind: _merge_sets(*(side.get(kind, []) for side in sides)) for kind in ours | theirs}


def _as_list(value: Any) -> list[Any]:
    return [] if value is _ABSENT else value


def _generated_anew(references: ReferenceSet, base: ReferenceSet) -> bool:
    if references.recipe is None:
        return False
    if (references.recipe, references.generated) != (base.recipe, base.generated):
        return True
    points = references.points.drop(references.own_points)
    return not points.empty and not points.equals(base.points.reindex(points.index))


def _point(references: ReferenceSet, point: int) -> tuple[Any, ...] | None:
    if point not in references.points.index:
        return None
    return (references.point_labels[point], *references.points.loc[point])
