"""Keeping a study in memory in step with its folder, which other processes write to as well."""

import json
import secrets
from typing import Any

from simlab.background.worker import Worker
from simlab.study.saving import work
from simlab.study.saving.manifest import Tree, read_manifest, study_without_work, take_apart
from simlab.study.saving.merging import merge, tables_of
from simlab.study.saving.parts import PartReader
from simlab.study.saving.recovery import recover_inputs
from simlab.study.saving.tables import restore_tables
from simlab.study.storage.folder import Folder
from simlab.study.storage.locks import Locks
from simlab.study.storage.space import NoRoom
from simlab.study.storage.unread import Unread
from simlab.study.study import Study

ELSEWHERE = "This is running in another simlab process, and is shown as that one last saved it."


class Replica:
    """A study, and the saved state that it has moved on from. Its user holds the study's lock.

    Attributes
    ----------
    seen : bytes or None
        The manifest as it was last read or written; None before the first save.
    copies : list of str
        The keys of studies that hold edits which conflicted with later ones.
    unread : Unread
    elsewhere : dict
        The manifest's entries, by id, for the work that another process is running.
    """

    def __init__(self, study: Study, folder: Folder, locks: Locks) -> None:
        self.study, self.folder, self._locks = study, folder, locks
        self.seen: bytes | None = None
        self.copies: list[str] = []
        self.unread = Unread()
        self.elsewhere: dict[str, Tree] = {}
        self._base: Tree = {}
        self._base_pieces: dict[str, Any] = {}

    @classmethod
    def open(cls, manifest: bytes, folder: Folder, locks: Locks) -> "Replica":
        tree, parts = read_manifest(manifest), PartReader(folder.read_part)
        study = study_without_work(tree, parts, Study)
        replica = cls(study, folder, locks)
        replica.unread.note_tables(tree, json.loads(take_apart(study)[0]), parts.losses)
        replica._take_work(tree, {kind: [] for kind in work.KINDS}, parts)
        replica.copies = list(tree.get("copies", ()))
        replica._agree(manifest, *replica._snapshot())
        return replica

    def take_up(self, manifest: bytes) -> None:
        """Join what other processes have saved to the study, and to its unsaved changes."""
        with self.study.lock:
            if manifest != self.seen:
                self._merge(manifest)
            for id_, held in self._held().items():
                if id_ in self.elsewhere and not self._runs_elsewhere(self.elsewhere[id_]):
                    del self.elsewhere[id_]
                    held.restore_status("paused", work.INTERRUPTED)

    def write(self) -> None:
        """Save the study. With no room for all its changes, save at least its deletions."""
        tree, pieces = self._snapshot()
        try:
            manifest = self.folder.write(tree, pieces, self.unread.parts)
        except NoRoom:
            if not self._write_deletions(tree):
                raise
            manifest = self.folder.write(tree, pieces, self.unread.parts)
        self._agree(manifest, tree, pieces)

    def halt(self) -> None:
        """End the work of a study that has been deleted."""
        for id_, held in self._held().items():
            self._drop(id_, held)

    @property
    def has_requests(self) -> bool:
        """Whether a pause or a stop has to be passed on to another process."""
        return any(id_ in self.elsewhere and held.halting for id_, held in self._held().items())

    def _held(self) -> dict[str, Any]:
        return {work.id_of(held): held for held in (*self.study.runs, *self.study.jobs)}

    def _snapshot(self) -> tuple[Tree, dict[str, Any]]:
        """The manifest that this process would write, and the pieces that it holds."""
        with self.study.lock:
            manifest, pieces = take_apart(self.study)
            held = self._held()
        tree = json.loads(manifest)
        for kind in work.KINDS:
            tree[kind] = [self._entry(entry, held[entry["id"]]) for entry in tree[kind]]
        return self.unread.put_back(tree) | {"copies": list(self.copies)}, pieces

    def _entry(self, entry: Tree, held: Worker) -> Tree:
        if saved := self.elsewhere.get(entry["id"]):
            return saved | {"request": held.request} if held.halting else saved
        if entry["status"] == "running":
            self._locks.announce()
            return entry | {"process": self._locks.process}
        return entry

    def _agree(self, manifest: bytes, tree: Tree, pieces: dict[str, Any]) -> None:
        """Take this as the state that later changes, here and elsewhere, are measured from."""
        self.seen, self._base = manifest, tree
        # A merge of picks or of answers needs these once their parts have gone.
        names = tree["inputs"]["references"], tree["inputs"]["judging"]
        self._base_pieces = {name: pieces[name] for name in names if name in pieces}

    def _write_deletions(self, ours: Tree) -> bool:
        if self.seen is None:
            return False
        saved = read_manifest(self.seen)
        ids = {entry["id"] for kind in work.KINDS for entry in ours[kind]}

        def remaining(tree: Tree) -> Tree:
            return tree | {kind: [e for e in tree[kind] if e["id"] in ids] for kind in work.KINDS}

        if remaining(saved) == saved:
            return False
        self.seen = self.folder.write(remaining(saved), {}, self.unread.parts)
        self._base = remaining(self._base)
        return True

    def _merge(self, manifest: bytes) -> None:
        theirs, (ours, pieces) = read_manifest(manifest), self._snapshot()
        self._take_requests(theirs)
        parts = PartReader(self.folder.read_part)
        parts.pieces |= self._base_pieces | pieces
        merged, conflicted = merge(self._base, ours, theirs, parts)
        if conflicted:
            key = secrets.token_hex(16)
            self.folder.copy(theirs | {"runs": [], "jobs": [], "copies": []}, key)
            merged["copies"].append(key)
        if tables_of(merged) != tables_of(ours):
            inputs = recover_inputs(merged, parts)
            restore_tables(self.study, merged, parts)
            if merged["inputs"] != ours["inputs"]:
                self.study.replace_inputs(inputs)
            self.unread.note_tables(merged, json.loads(take_apart(self.study)[0]), parts.losses)
        self._take_work(merged, ours, parts)
        self.study.runs_started, self.copies = merged["runs_started"], merged["copies"]
        self._agree(manifest, theirs, parts.pieces)

    def _take_work(self, tree: Tree, ours: Tree, parts: PartReader) -> None:
        """Make the study's runs and jobs those of the tree, reading only what differs from ours."""
        held, lists = self._held(), {}
        for kind in work.KINDS:
            before, kept = {entry["id"]: entry for entry in ours[kind]}, []
            for entry in tree[kind]:
                old, own = held.pop(entry["id"], None), before.get(entry["id"], {})
                if own | {"number": entry.get("number")} != entry:
                    old = self._read_work(kind, entry, old, parts)
                elif old is not None:
                    old.number = entry["number"]
                if old is not None:
                    kept.append(old)
            lists[kind] = kept
        for id_, deleted in held.items():
            self._drop(id_, deleted)
        self.unread.keep_only({entry["id"] for kind in work.KINDS for entry in tree[kind]})
        for added in (*lists["runs"], *lists["jobs"]):
            if added not in (*self.study.runs, *self.study.jobs):
                work.add(self.study, added)
        self.study.runs, self.study.jobs = lists["runs"], lists["jobs"]

    def _read_work(self, kind: str, entry: Tree, old: Any, parts: PartReader) -> Any:
        """The run or job as the entry has it, in the old object if that is idle; or None."""
        id_, new = entry["id"], None
        with parts.dispensable(work.title(kind, entry)):
            new = work.from_tree(kind, entry, parts)
        if old is not None and (
            new is None or (old.status == "running" and id_ not in self.elsewhere)
        ):
            self._drop(id_, old)  # if both resumed it, the process that saved first goes on
            old = None
        if new is None:
            self.unread.note_work(kind, entry, parts.losses[-1])
            return None
        self.unread.forget_work(id_)
        self.elsewhere.pop(id_, None)
        if self._runs_elsewhere(entry):
            self.elsewhere[id_] = entry
            new.restore_status("running", ELSEWHERE)
        if old is None:
            return new
        request = old.request if old.halting else None
        work.update(old, new)
        if id_ in self.elsewhere:
            _ask(old, request)
        return old

    def _runs_elsewhere(self, entry: Tree) -> bool:
        process = entry.get("process")
        return process != self._locks.process and self._locks.alive(process)

    def _take_requests(self, theirs: Tree) -> None:
        """Take the requests to halt out of a manifest, and obey those for this process's work."""
        held = self._held()
        for entry in (*theirs["runs"], *theirs["jobs"]):
            request = entry.pop("request", None)
            if entry.get("process") == self._locks.process and entry["id"] in held:
                _ask(held[entry["id"]], request)

    def _drop(self, id_: str, held: Worker) -> None:
        if self.elsewhere.pop(id_, None):
            held.restore_status("paused", "")
        held.discard()


def _ask(held: Worker, request: str | None) -> None:
    if request == "paused":
        held.pause()
    elif request == "stopped":
        held.stop()
