"""Saving a study's inputs, tables and upload, and what it remembers of each table."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from simlab.advice.records import Offer, Record, Tried
from simlab.datasets.encoders import keep_categories
from simlab.datasets.splits import Split
from simlab.datasets.table import Reading, Table
from simlab.inputs.inputs import Inputs
from simlab.inputs.judging import Judging
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import Setup, Upload
from simlab.references import Recipe
from simlab.study.saving.judging import add_judging, get_judging
from simlab.study.saving.parts import PartReader, PartWriter, piece_to_tree
from simlab.study.saving.training import training_from_tree, training_to_tree
from simlab.study.state import StudyState
from simlab.study.tables.earlier import KnownTable
from simlab.study.tables.sources import Sources
from simlab.study.tables.summary import Carryover


def tables_to_tree(study: StudyState, parts: PartWriter) -> dict[str, Any]:
    """The manifest's entries for everything but the current inputs, the runs and the jobs."""
    sources = study.sources
    return {
        "upload": parts.add(sources.upload),
        "read_options": sources.read_options,
        "upload_in_use": sources.upload_in_use,
        "earlier": [_known_to_tree(known, parts) for known in sources.earlier],
        "carryover": asdict(sources.carryover),
        "shelf": {key: parts.add(references) for key, references in sources.set_aside.items()},
        "judging_shelf": {key: parts.add(each) for key, each in sources.judging_aside.items()},
        "records": {key: _record_to_tree(record, parts) for key, record in study.records.items()},
    }


def restore_tables(study: StudyState, tree: dict[str, Any], parts: PartReader) -> None:
    """The reverse of `tables_to_tree`. It sets every field, since the study may be in use."""
    upload, in_use = None, False
    with parts.dispensable("The uploaded file"):
        upload = parts.get(tree["upload"], _upload)
        # Where the saved table is damaged, another stands in for the upload's.
        in_use = bool(tree["upload_in_use"]) and tree["inputs"]["table"] in parts.pieces
    earlier, set_aside, judging_aside, records = [], {}, {}, {}
    for saved in tree.get("earlier", ()):  # formats 1 and 2 have none
        with parts.dispensable("An earlier table"):
            earlier.append(_known(saved, parts))
    for key, name in tree["shelf"].items():
        with parts.dispensable("The reference set of an earlier table"):
            set_aside[key] = parts.get(name, references_from_tree)
    for key, name in tree["judging_shelf"].items():
        with parts.dispensable("The judgements and weights of an earlier table"):
            judging_aside[key] = get_judging(name, parts)
    for key, saved in tree.get("records", {}).items():  # format 1 has none
        with parts.dispensable("The history of a table's reference sets"):
            records[key] = _record(saved, parts)
    options, carryover = dict(tree["read_options"]), Carryover(**tree.get("carryover", {}))
    study.sources = Sources(upload, options, in_use, earlier, set_aside, carryover, judging_aside)
    study.records = records


def _known_to_tree(known: KnownTable, parts: PartWriter) -> dict[str, Any]:
    return {
        "table": parts.add(known.table),
        "setup": asdict(known.setup),
        "split": parts.add(known.split),
        "upload": parts.add(known.upload),
        "options": known.options,
    }


def _known(tree: dict[str, Any], parts: PartReader) -> KnownTable:
    table = parts.get(tree["table"], table_from_tree)
    split, upload = split_of(tree["split"], table, parts), parts.get(tree["upload"], _upload)
    return KnownTable(table, Setup(**tree["setup"]), split, upload, dict(tree["options"]))


def inputs_to_tree(inputs: Inputs, parts: PartWriter) -> dict[str, Any]:
    return {
        "table": parts.add(inputs.data.source),
        "corrections": list(inputs.data.corrections.items()),
        "setup": asdict(inputs.data.setup),
        "split": parts.add(inputs.data.split),
        "references": parts.add(inputs.references),
        "training": training_to_tree(inputs.training),
        "judging": add_judging(inputs.judging, parts),
    }


def inputs_from_tree(tree: dict[str, Any], parts: PartReader) -> Inputs:
    corrections = tuple(map(tuple, tree.get("corrections", ())))  # format 1 has none
    setup = Setup(**tree["setup"])
    # Most runs share these four, and preparing a table means a pass over all of it.
    key = (tree["table"], setup, tree["split"], corrections)
    if key not in parts.shared:
        table = parts.get(tree["table"], table_from_tree)
        split = split_of(tree["split"], table, parts)
        parts.shared[key] = Prepared.of(table, setup, [], split, dict(corrections))
    data = parts.shared[key]
    references = parts.get(tree["references"], references_from_tree)
    if not np.isin(sorted(references.rows), data.split.train).all():
        raise ValueError("a reference case is not a training row")
    judging = checked_judging(tree["judging"], data.table, parts)
    inputs = Inputs(data, references, training_from_tree(tree["training"]), judging)
    inputs.check_training()
    return inputs


def checked_judging(name: str | None, table: Table, parts: PartReader) -> Judging:
    judging = get_judging(name, parts)
    if not all(0 <= row < len(table) for row in judging.rows):
        raise ValueError("a judgement names a row that the table does not have")
    return judging


def split_of(name: str, table: Table, parts: PartReader, *, whole: bool = True) -> Split:
    """A saved split. Only a fold by time need not be ``whole``: it leaves out the later rows."""
    split = parts.get(name, lambda tree: Split(**tree))
    rows, expected = (
        np.concatenate([split.train, split.validation, split.test]),
        np.arange(len(table)),
    )
    if not np.array_equal(np.sort(rows), expected if whole else np.intersect1d(rows, expected)):
        raise ValueError("a split does not match its table")
    return split


@piece_to_tree.register
def _split_to_tree(split: Split) -> dict[str, Any]:
    return asdict(split)


@piece_to_tree.register
def _table_to_tree(table: Table) -> dict[str, Any]:
    keys = ("features", "ids", "notes", "warnings", "name", "credit", "outcome", "ignored")
    tree = {key: getattr(table, key) for key in keys}
    tree |= {
        "labels": table.labels.to_frame("label"),
        "label_name": table.labels.name,
        "reading": None,
        "typed": True,
    }
    if table.outcome == "ordered":  # Parquet keeps neither unused categories nor numeric ones
        tree |= {"labels": table.labels.cat.codes.to_frame("label"), "grades": table.classes}
    if table.reading:
        tree["reading"] = asdict(table.reading) | {"roles": list(table.reading.roles.items())}
    return tree


def table_from_tree(tree: dict[str, Any]) -> Table:
    labels = tree.pop("labels")["label"].rename(tree.pop("label_name"))
    tree.setdefault("outcome", "class")  # formats 1 to 3 know no other
    if grades := tree.pop("grades", None):
        labels = pd.Series(
            pd.Categorical.from_codes(labels, grades, ordered=True), name=labels.name
        )
    if not tree.pop("typed", False):  # formats 1 and 2
        tree["features"] = keep_categories(tree["features"])
    if reading := tree.pop("reading"):
        reading = Reading(**reading | {"roles": dict(reading["roles"])})
    return Table(**tree, labels=labels, reading=reading)


@piece_to_tree.register
def _upload_to_tree(upload: Upload) -> dict[str, Any]:
    return {"name": upload.name, "content": np.frombuffer(upload.content, np.uint8)}


def _upload(tree: dict[str, Any]) -> Upload:
    return Upload(tree["name"], tree["content"].tobytes())


@piece_to_tree.register
def _references_to_tree(references: ReferenceSet) -> dict[str, Any]:
    return {
        "rows": sorted(references.rows),
        "point_ids": references.points.index.tolist(),
        "point_columns": references.points.columns.tolist(),
        "points": references.points.to_numpy(dtype=float),
        "point_labels": references.point_labels.tolist(),
        "recipe": references.recipe and asdict(references.recipe),
        "generated": sorted(references.generated),
    }


def references_from_tree(tree: dict[str, Any]) -> ReferenceSet:
    ids = pd.Index(tree["point_ids"], dtype="int64")
    return ReferenceSet(
        frozenset(tree["rows"]),
        pd.DataFrame(tree["points"], ids, tree["point_columns"]),
        pd.Series(tree["point_labels"], ids, dtype=object),
        tree["recipe"] and Recipe(**tree["recipe"]),
        frozenset(tree["generated"]),
    )


def _record_to_tree(record: Record, parts: PartWriter) -> dict[str, Any]:
    def entry(held: Tried | Offer) -> dict[str, Any]:
        return vars(held) | {"references": parts.add(held.references)}

    return {
        "tried": [entry(tried) for tried in record.tried],
        "offer": record.offer and entry(record.offer),
        "declined": record.declined,
        "corrections": list(record.corrections.items()),
    }


def _record(tree: dict[str, Any], parts: PartReader) -> Record:
    def entry(kind: type, saved: dict[str, Any]) -> Any:
        return kind(**saved | {"references": parts.get(saved["references"], references_from_tree)})

    return Record(
        tuple(entry(Tried, saved) for saved in tree["tried"]),
        tree["offer"] and entry(Offer, tree["offer"]),
        dict(tree["declined"]),
        dict(tree["corrections"]),
    )
