"""``simlab similar``."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from simlab.cli.flags import (
    Decimal,
    Encoding,
    Header,
    Json,
    SeparatorFlag,
    SheetsFlag,
    check_output,
    layout,
)
from simlab.cli.output import finish, reporting

Source = Annotated[Path, typer.Argument(help="A saved model, or a study.", metavar="MODEL")]
Query = Annotated[
    list[str] | None,
    typer.Argument(
        help="A file of queries, or one query as COLUMN=VALUE …. Other columns have no effect.",
        metavar="[QUERY]...",
    ),
]
Among = Annotated[
    Path | None,
    typer.Option(help="The table to search. For a study, it is by default the study's own."),
]
AmongSheet = Annotated[list[str] | None, typer.Option(help="The sheet of the --among workbook.")]
Row = Annotated[
    list[int] | None,
    typer.Option("--row", help="Start from this row of the searched table, counted from 1."),
]
Case = Annotated[
    list[str] | None, typer.Option("--case", help="Start from the row that has this id.")
]
Id = Annotated[
    str | None, typer.Option("--id", help="The column that names the rows.", metavar="COLUMN")
]
MustMatch = Annotated[
    list[str] | None,
    typer.Option(help="A column in which a match must have the query's value.", metavar="COLUMN"),
]
RunNumber = Annotated[
    int | None, typer.Option("--run", help="Use this run of a study, and not the latest.")
]
Taught = Annotated[
    bool, typer.Option("--taught", help="Use the metric that a study's judgements teach.")
]
Why = Annotated[
    bool, typer.Option("--why", help="Print each match column by column, in place of the CSV.")
]
Out = Annotated[
    Path | None,
    typer.Option("--out", "--output", help="Write the CSV here, not to standard output."),
]
PerColumn = Annotated[
    Path | None,
    typer.Option(help="Write the metric's per-column form to this .json or .csv file."),
]


def similar(
    source: Source,
    query: Query = None,
    among: Among = None,
    k: Annotated[int, typer.Option("-k", min=1, help="The number of matches per query.")] = 5,
    row: Row = None,
    case: Case = None,
    id_column: Id = None,
    must_match: MustMatch = None,
    run: RunNumber = None,
    taught: Taught = False,
    why: Why = False,
    out: Out = None,
    per_column: PerColumn = None,
    sheet: SheetsFlag = None,
    among_sheet: AmongSheet = None,
    header: Header = None,
    separator: SeparatorFlag = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Find the cases most like a given one, and say why.

    The query is a row of the table, a typed case, or each row of a file.
    """
    file, typed = _parse_query(query or [])
    if query and (row or case):
        raise typer.BadParameter("Give either a query, or rows of the table by --row or --case.")
    if not (query or row or case or per_column):
        raise typer.BadParameter("Give a query: a file, COLUMN=VALUE, --row or --case.")
    if taught and run is not None:
        raise typer.BadParameter("Give either --run or --taught.")

    from simlab.cli.searching import Searcher

    options = layout(sheet, header, separator, decimal, encoding)
    result: dict[str, Any] = {}
    lines: list[str] = []
    with reporting(as_json):
        taken = [path for path in (source, file, among) if path]
        for path in filter(None, (out, per_column)):
            check_output(path, *taken)
            taken.append(path)
        searcher = Searcher(source, run, taught, id_column)
        index = searcher.index(among, options | {"sheet": among_sheet or (None if file else sheet)})
        found = None
        if query:
            queries = searcher.read(file, options) if file else searcher.typed(typed, decimal)
            found = index.search(queries, k, must_match)
        elif row or case:
            own = searcher.positions(index.rows, row or [], case or [])
            found = index.search(index.rows.iloc[own], k, must_match, exclude=own)
        if per_column:
            form = searcher.model.per_column(index.rows)
            form.save(per_column)
            searcher.notes += [
                f"Wrote the per-column form to {per_column}.",
                form.fidelity.sentence,
            ]
        if found is not None:
            searcher.notes += found.notes if why else found.distance_notes
            searcher.warnings += found.warnings
            result, lines = _deliver(found, typed, out, why, as_json)
    finish(as_json, result, lines, searcher.notes, searcher.warnings)


def _deliver(
    found: Any, typed: dict[str, str], out: Path | None, why: bool, as_json: bool
) -> tuple[dict[str, Any], list[str]]:
    """Write the matches' CSV where it belongs, and return the JSON result and other lines."""
    from simlab.archive import write_atomically
    from simlab.cli.searching import describe_matches, records_of
    from simlab.datasets.spreadsheets import to_csv

    table, lines = found.table(), []
    result: dict[str, Any] = {}
    if typed:
        table["query"] = ", ".join(f"{column}={value}" for column, value in typed.items())
    if as_json:
        result["matches"] = records_of(table)
        if why:
            result["why"] = [records_of(found.why(n).reset_index()) for n in range(len(found))]
    elif why:
        lines = describe_matches(found, table["query"].tolist())
    elif not out:
        sys.stdout.buffer.write(to_csv(table, bom=False))
    if out:
        write_atomically(out, to_csv(table))
        lines.append(f"Wrote {len(table):,} {'match' if len(table) == 1 else 'matches'} to {out}.")
    return result, lines


def _parse_query(words: list[str]) -> tuple[Path | None, dict[str, str]]:
    """The file that the query's words name, or else the values that they give."""
    # Path.is_file would fail on a value that is too long for a file's name.
    if len(words) == 1 and ("=" not in words[0] or os.path.isfile(words[0])):  # noqa: PTH113
        return Path(words[0]), {}
    values: dict[str, str] = {}
    for word in words:
        column, equals, value = (part.strip() for part in word.partition("="))
        if not (column and equals):
            raise typer.BadParameter(
                f"{word!r} is not COLUMN=VALUE. Quote a name or a value that has spaces, and give "
                "the table to search with --among."
            )
        if column in values:
            raise typer.BadParameter(f"{column!r} is given twice. A file can hold several queries.")
        values[column] = value
    return None, values
