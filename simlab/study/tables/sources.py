"""Where a study's table came from, and the tables that it has worked on before."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from simlab.advice.records import Record
from simlab.inputs.inputs import Inputs
from simlab.inputs.judging import Judging
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_set import ReferenceSet
from simlab.inputs.settings import Upload
from simlab.study.tables.carrying import Work
from simlab.study.tables.choices import Read, read_file, read_like
from simlab.study.tables.earlier import KnownTable, files_among, worth_keeping
from simlab.study.tables.moving import move_work
from simlab.study.tables.summary import Carryover


class Switch(NamedTuple):
    """All that changes when a study moves to another table."""

    inputs: Inputs
    sources: "Sources"
    records: dict[str, Record]


@dataclass(frozen=True, eq=False)
class Sources:
    """A value that never changes. Its methods take the ``data`` that is in use.

    Attributes
    ----------
    upload, read_options, upload_in_use
        The latest file, the overrides that it was read with, and whether it gave the table.
    earlier : list of KnownTable
        Oldest first.
    set_aside : dict of str to ReferenceSet
        The cases that could not follow from each earlier table, by its fingerprint.
    carryover : Carryover
        What followed into the table in use, and what did not.
    judging_aside : dict of str to Judging
        The answers and weights that could not follow, by their table's fingerprint.
    """

    upload: Upload | None = None
    read_options: dict[str, Any] = field(default_factory=dict)
    upload_in_use: bool = False
    earlier: list[KnownTable] = field(default_factory=list)
    set_aside: dict[str, ReferenceSet] = field(default_factory=dict)
    carryover: Carryover = field(default_factory=Carryover)
    judging_aside: dict[str, Judging] = field(default_factory=dict)

    def earlier_files(self, data: Prepared) -> list[KnownTable]:
        """The other files that are still kept, latest first."""
        return files_among(self.earlier, self._in_use(data))

    def with_idle_upload(self, data: Prepared) -> "Sources":
        """Formats 1 and 2 kept a file that was no longer in use without its table: read it now."""
        upload, setup = self.upload, data.setup
        if upload and not self.upload_in_use and all(k.upload is not upload for k in self.earlier):
            with suppress(ValueError):
                read = Prepared.of(read_file(upload, self.read_options), setup, [])
                known = KnownTable(read.source, setup, read.split, upload, self.read_options)
                return replace(self, earlier=[known, *self.earlier])
        return self

    def read(self, data: Prepared, upload: Upload, options: dict[str, Any]) -> tuple[Upload, Read]:
        """A file, read like any version of it that is known. An equal file is kept only once."""
        known = [self._in_use(data), *self.earlier_files(data)]
        for other in known:
            if other.upload and vars(other.upload) == vars(upload):
                upload = other.upload
        return upload, read_like(upload, options, known)

    def switch(
        self, inputs: Inputs, records: dict[str, Record], upload: Upload | None, read: Read
    ) -> Switch:
        """Move to the table that was read, with the work that can follow. The rest is set aside."""
        table, options, reading_carryover = read
        aside = {
            key: Work(
                self.set_aside.get(key, ReferenceSet()),
                records.get(key, Record()).corrections,
                self.judging_aside.get(key, Judging()),
            )
            for key in {*self.set_aside, *records, *self.judging_aside}
        }
        known = [*self.earlier, self._in_use(inputs.data)]
        move = move_work(inputs, known, aside, table, upload)
        sources = Sources(
            upload or self.upload,
            options if upload else self.read_options,
            upload is not None,
            set_aside={key: w.references for key, w in move.aside.items() if len(w.references)},
            carryover=reading_carryover.joined(move.carryover),
            judging_aside={
                key: w.judging for key, w in move.aside.items() if not w.judging.is_blank
            },
        )
        with_work = [key for key, work in move.aside.items() if work]
        earlier = worth_keeping(known, sources._in_use(move.inputs.data), with_work)
        corrected = {
            key: replace(records.get(key, Record()), corrections=work.corrections)
            for key, work in move.aside.items()
        }
        return Switch(move.inputs, replace(sources, earlier=earlier), records | corrected)

    def _in_use(self, data: Prepared) -> KnownTable:
        if self.upload_in_use:
            return KnownTable(data.source, data.setup, data.split, self.upload, self.read_options)
        return KnownTable(data.source, data.setup, data.split)
