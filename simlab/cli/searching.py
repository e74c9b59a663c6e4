"""What ``simlab similar`` opens and reads, and how it words a match."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simlab import archive
from simlab.datasets.encoders import Number
from simlab.datasets.reading.limits import TableError
from simlab.model import Model
from simlab.model.predictions import read_cases
from simlab.model.search import CaseIndex, Matches, closeness, named_rows, searchable
from simlab.model.search.rows import no_such_column
from simlab.phrases import count, listing
from simlab.reports.run_summaries import stale_notice
from simlab.study.study import Study


class Searcher:
    """A saved model, or one of a study's, with the notes and warnings from opening files for it.

    Rows are named by the ``id_column``, in each table that has it.
    """

    def __init__(self, source: Path, run: int | None, taught: bool, id_column: str | None) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._study: Study | None = None
        self._id_column = id_column
        if _is_study(source):
            self._study, self.warnings = Study.load_with_losses(source)
            self.model = self._model_of(self._study, run, taught)
        elif taught or run is not None:
            raise ValueError(
                f"--run and --taught choose a study's metric, but {source} is a model."
            )
        else:
            self.model = Model.load(source)

    def index(self, among: Path | None, options: dict[str, Any]) -> CaseIndex:
        """The rows of a file, or else of the study's table, ready to be searched."""
        if among is not None:
            rows = self.read(among, options)
        elif self._study is not None:
            rows = searchable(self._study.table)
            if self._id_column in rows:
                rows = named_rows(rows, (), self._id_column)
        else:
            raise ValueError(
                "A model does not keep its table. Give the table to search with --among FILE."
            )
        if self._id_column is not None and self._id_column not in rows:
            raise no_such_column(self._id_column, list(rows))
        index = self.model.index(rows)
        if among is not None:
            self.warnings += [f"In {among.name}: {sentence}" for sentence in index.warnings]
        return index

    def read(self, file: Path, options: dict[str, Any]) -> pd.DataFrame:
        """A file's rows under their names."""
        found = read_cases(self.model, file, **options)
        self.notes += [f"In {file.name}: {sentence}" for sentence in found.notes]
        self.warnings += [f"In {file.name}: {sentence}" for sentence in found.warnings]
        column = self._id_column if self._id_column in found.rows else None
        return named_rows(found.rows, self.model.preprocessor_.columns, column)

    def typed(self, values: dict[str, str], decimal: str | None) -> dict[str, Any]:
        """A typed query, with its numbers read as those of a file are, such as $20,000 or 0,5."""
        encoders = self.model.preprocessor_.encoders
        numbers = {
            name: text
            for name, text in values.items()
            if text and type(encoders.get(name)) is Number
        }
        if not numbers:
            return values
        content = pd.DataFrame([numbers]).to_csv(sep="\t", index=False).encode()
        layout = {"header": 1, "separator": "\t", "decimal": decimal, "encoding": "utf-8"}
        try:
            found = read_cases(self.model, content, name="query.tsv", **layout)
        except TableError as error:
            typed = listing(f"{name}={text}" for name, text in numbers.items())
            raise ValueError(
                f"A number is unclear in {typed}. Write it like 1500 or 1.5, or give --decimal."
            ) from error
        self.warnings += found.warnings
        return values | found.rows.iloc[0].dropna().to_dict()

    def positions(self, rows: pd.DataFrame, numbers: list[int], names: list[str]) -> list[int]:
        """The positions of the rows with some numbers from 1, and of those with some names."""
        for number in numbers:
            if not 1 <= number <= len(rows):
                raise ValueError(
                    f"There is no row {number}: the table has {count(len(rows), 'row')}."
                )
        positions = [number - 1 for number in numbers]
        for name in names:
            named = np.flatnonzero(rows.index == name)
            if not len(named):
                raise ValueError(
                    f"No row is called '{name}'. The first is called '{rows.index[0]}', and --id "
                    "COLUMN names them by another column."
                )
            if len(named) > 1:
                raise ValueError(
                    f"Rows {listing(named + 1)} are all called '{name}'. Choose one with --row."
                )
            positions.append(int(named[0]))
        return positions

    def _model_of(self, study: Study, number: int | None, taught: bool) -> Model:
        """That of the run asked for, or of the latest that suits the table, or the taught one."""
        runs = [run for run in study.runs if run.models]
        if number is not None:
            if number not in (numbers := [run.number for run in runs]):
                have = f"Those with one are {listing(numbers)}." if runs else "None has one."
                raise ValueError(f"The study has no run {number} with a model. {have}")
            runs = [runs[numbers.index(number)]]
        else:
            columns = set(study.table.column_names)
            runs = [
                run
                for run in runs
                if run.models[0].spec.has_metric
                and columns >= set(run.models[0].preprocessor_.columns)
            ]
        if taught or not runs:
            if study.judging.teaches:
                self.notes.append(
                    "The metric is the one taught by the study's judgements and column weights."
                )
            else:
                self.notes.append("Nothing has been taught, so every column counts the same.")
            return study.taught_for_search
        fold = ", in its first fold" if len(runs[-1].models) > 1 else ""
        self.notes.append(f"The metric is that of {runs[-1].title}{fold}.")
        if stale := stale_notice(study, runs[-1]):
            self.notes.append(stale)
        return runs[-1].models[0]


def describe_matches(found: Matches, queries: list[Any]) -> list[str]:
    """Each match as a heading and a table of its columns. ``queries`` names each line's query."""
    lines = []
    for line, (_, rank, case, distance) in enumerate(found.frame.itertuples(index=False)):
        if rank == 1:
            lines += [f"Most like {queries[line]}:", ""]
        lines.append(
            f"{rank}. {case}: distance {distance:.3g}, {closeness(found.closer_than[line])}"
        )
        why = found.why(line)
        why["share"] = [f"{round(100 * share)}%" for share in why["share"]]
        lines += [f"   {text}" for text in why.rename_axis(None).to_string().splitlines()] + [""]
    return lines


def records_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's lines as JSON data."""
    return json.loads(table.to_json(orient="records", date_format="iso", double_precision=15))


def _is_study(source: Path) -> bool:
    with archive.opening("model or study"), archive.open_zip(source) as (members, limit):
        archive.check_expansion(members, limit)
        if archive.MANIFEST not in members.namelist():
            raise archive.SavedFileError(f"{source} is neither a simlab model nor a study.")
        return json.loads(members.read(archive.MANIFEST)).get("format") == "simlab study"
