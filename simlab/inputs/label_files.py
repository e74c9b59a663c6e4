"""A list of rows to label away from the screen, and the labels that come back in it."""

from collections.abc import Sequence
from typing import Any

from simlab.datasets.reading.new_rows import read_expected
from simlab.datasets.reading.overrides import Options
from simlab.datasets.spreadsheets import guard, to_csv, unguard
from simlab.inputs.judging_names import CaseNames, UnknownCases
from simlab.inputs.prepared import Prepared
from simlab.inputs.reference_files import case_table, own_columns
from simlab.phrases import name_all


def to_bytes(data: Prepared, rows: Sequence[int]) -> bytes:
    """A CSV file of these rows, under names by which `read` finds them in any order."""
    names, frame = CaseNames(data.source), case_table(data, rows)
    frame[own_columns(data)[0]] = [names.name(row) for row in rows]
    return to_csv(frame)


def read(data: Prepared, source: Any, numbers: bool) -> tuple[dict[int, Any], list[str]]:
    """The labels in such a file by position, and warnings on it. An empty cell gives no label."""
    case, label = own_columns(data)
    # An outcome with no name of its own gets another heading once it has two classes.
    headings = [guard(label)] if data.table.labels.name else [label, "class", "outcome"]
    text = dict.fromkeys([case] if numbers else [case, *headings], ())
    found = read_expected(source, headings if numbers else [], text, Options(every_row=True))
    heading = next((name for name in headings if name in found.rows), None)
    if heading is None or case not in found.rows:
        raise ValueError(f"A file of labels needs the columns {name_all([case, label])}.")
    lines = found.rows[[case, heading]].dropna(subset=heading).fillna("")
    if lines.empty:
        raise ValueError(f"The column '{heading}' holds no label yet.")
    names, classes = CaseNames(data.source, lines[case]), {str(c): c for c in data.table.classes}
    labels: dict[int, Any] = {}
    for name, cell in lines.itertuples(index=False):
        given = float(cell) if numbers else classes.get(unguard(cell), unguard(cell))
        try:
            row = names.find(name)
        except UnknownCases as error:
            raise ValueError(f"No label was imported, since {error}") from error
        if labels.setdefault(row, given) != given:
            raise ValueError(f"No label was imported, since '{name}' has two different ones.")
    return labels, [*found.warnings, *names.notes()]
