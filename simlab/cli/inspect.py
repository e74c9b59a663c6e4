"""``simlab inspect``."""

from typing import Any

from simlab.cli.flags import (
    Decimal,
    Encoding,
    Features,
    File,
    Header,
    Ids,
    Ignored,
    Json,
    KeptApart,
    Label,
    NoMerge,
    Order,
    OutcomeFlag,
    SeparatorFlag,
    SheetsFlag,
    layout,
    read_file,
)
from simlab.cli.output import finish, reporting


def inspect(
    file: File,
    label: Label = None,
    ids: Ids = None,
    ignored: Ignored = None,
    features: Features = None,
    keep_apart: KeptApart = None,
    no_merge: NoMerge = False,
    sheet: SheetsFlag = None,
    header: Header = None,
    separator: SeparatorFlag = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: Json = False,
    outcome: OutcomeFlag = None,
    order: Order = None,
) -> None:
    """Show how a table is read."""
    with reporting(as_json):
        table = read_file(
            file,
            label,
            ids,
            ignored,
            features,
            layout(sheet, header, separator, decimal, encoding),
            no_merge or keep_apart,
            outcome=outcome,
            order=order,
        )
    sizes = table.labels.value_counts()
    columns = []
    for name, role in table.reading.roles.items():
        column = {"name": name, "role": role}
        if role == "feature":
            values = table.features[name]
            column |= {
                "kind": _kind(values),
                "missing": int(values.isna().sum()),
            }
        columns.append(column)
    result = {
        "format": table.reading.format,
        "rows": len(table),
        "label": table.labels.name,
        "classes": {str(name): int(sizes[name]) for name in table.classes},
        "merges": table.reading.merges,
        "unlabelled": int(table.labels.isna().sum()),
        "columns": columns,
        "outcome": table.outcome,
    }
    if table.outcome == "number":
        result["range"] = _range(table.labels)
    lines = [
        f"{table.name}: {len(table):,} rows, {table.features.shape[1]:,} features",
        _outcome_line(result),
    ]
    for column in columns:
        line = f"  {column['role']:8} {column.get('kind', ''):7} {column['name']}"
        if column.get("missing"):
            line += f" ({column['missing']:,} missing)"
        lines.append(line)
    finish(as_json, result, lines, table.notes, table.warnings)


def _range(numbers: Any) -> dict[str, float]:
    return {name: float(numbers.agg(name)) for name in ("min", "median", "mean", "max")}


def _outcome_line(result: dict[str, Any]) -> str:
    from simlab.datasets.number_labels import outcome_text

    if result["outcome"] == "none":
        return _no_outcome_line(result)
    if result["outcome"] == "number":
        texts = {name: outcome_text(value) for name, value in result["range"].items()}
        return (
            f"A number in {result['label']}: from {texts['min']} to {texts['max']}, with the "
            f"median {texts['median']}"
        )
    sizes = [f"{name} ({size:,})" for name, size in result["classes"].items()]
    if result["outcome"] == "ordered":
        return f"Grades in {result['label']}: {' < '.join(sizes)}"
    return f"Classes in {result['label']}: {', '.join(sizes)}"


def _no_outcome_line(result: dict[str, Any]) -> str:
    if result["label"] is None:
        return "No outcome. To predict a column, name it with --label."
    held = [f"only {name} ({size:,})" for name, size in result["classes"].items()]
    return f"No outcome yet: {result['label']} holds {held[0] if held else 'no labels'}"


def _kind(values: Any) -> str:
    from simlab.datasets.encoders import Date, encoder_for

    if values.dtype.kind == "f":
        return "number"
    return "date" if encoder_for(values) is Date else "text"
