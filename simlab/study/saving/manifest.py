"""The manifest: a JSON tree of everything small in a study, which names the parts."""

import json
from itertools import chain
from typing import Any, TypeVar

from simlab import __version__, archive
from simlab.study.saving import work
from simlab.study.saving.parts import PartReader, PartWriter, part_bytes
from simlab.study.saving.recovery import recover_inputs
from simlab.study.saving.tables import inputs_to_tree, restore_tables, tables_to_tree
from simlab.study.state import StudyState

FORMAT_VERSION = 5

Tree = dict[str, Any]
Kind = TypeVar("Kind", bound=StudyState)


def take_apart(study: StudyState) -> tuple[bytes, dict[str, Any]]:
    """The manifest, and the pieces that it names, each ready for `part_bytes`."""
    parts = PartWriter()
    with study.lock:
        tree = {
            "format": "simlab study",
            "version": FORMAT_VERSION,
            "written_by": __version__,
            "name": study.inputs.data.table.name,
            "inputs": inputs_to_tree(study.inputs, parts),
            **tables_to_tree(study, parts),
            "runs_started": study.runs_started,
            "runs": [work.to_tree(run, parts) for run in study.runs],
            "jobs": [work.to_tree(job, parts) for job in study.jobs],
        }
    return archive.pack(tree)[archive.MANIFEST], parts.pieces


def read_manifest(manifest: bytes) -> Tree:
    """A manifest of any format as a tree, in which every run and job has an ``id``."""
    archive.check_format({archive.MANIFEST: manifest}, "study", FORMAT_VERSION)
    tree = json.loads(manifest)
    tree.setdefault("jobs", [])  # format 1 has none
    for kind in work.KINDS:
        for entry in tree[kind]:
            entry.setdefault("id", f"{kind}-{entry.get('number')}")  # nor has format 2 any ids
    for entry in (tree, *tree["runs"], *tree["jobs"]):
        if isinstance(entry.get("inputs"), dict):
            entry["inputs"].setdefault("judging", None)  # formats 1 to 4 have no judgements
    tree.setdefault("judging_shelf", {})
    return tree


def study_without_work(tree: Tree, parts: PartReader, kind: type[Kind]) -> Kind:
    """All that can be read of a study but its runs and jobs. ``parts.losses`` names the rest."""
    study = kind.of(recover_inputs(tree, parts))
    restore_tables(study, tree, parts)
    study.runs_started = int(tree["runs_started"])
    return study


def study_from_tree(tree: Tree, parts: PartReader, kind: type[Kind]) -> Kind:
    """`study_without_work`, with the runs and jobs that can be read."""
    study = study_without_work(tree, parts, kind)
    for key in work.KINDS:
        for entry in tree[key]:
            with parts.dispensable(work.title(key, entry)):
                work.add(study, work.from_tree(key, entry, parts))
    return study


def study_to_bytes(study: StudyState) -> bytes:
    manifest, pieces = take_apart(study)
    parts = ((name, part_bytes(piece)) for name, piece in pieces.items())
    return archive.to_zip(chain([(archive.MANIFEST, manifest)], parts))


def open_study(source: archive.SavedSource, kind: type[Kind]) -> tuple[Kind, list[str]]:
    """A saved study, and a sentence on each thing in it that could not be read."""
    with archive.opening("study"), archive.open_zip(source) as (file, limit):
        archive.check_expansion(file, limit)
        manifest = file.read(archive.MANIFEST) if archive.MANIFEST in file.namelist() else b"{}"
        parts = PartReader(file.read, limit)
        return study_from_tree(read_manifest(manifest), parts, kind), parts.losses
