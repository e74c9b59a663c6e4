"""``simlab inspect``."""

from simlab.cli.options import (
    Decimal,
    Encoding,
    Features,
    File,
    Header,
    Ids,
    Ignored,
    Json,
    Label,
    Separator,
    Sheets,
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
    sheet: Sheets = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    as_json: Json = False,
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
        )
    sizes = table.labels.value_counts()
    columns = []
    for name, role in table.reading.roles.items():
        column = {"name": name, "role": role}
        if role == "feature":
            values = table.features[name]
            column |= {
                "kind": "number" if values.dtype.kind == "f" else "text",
                "missing": int(values.isna().sum()),
            }
        columns.append(column)
    result = {
        "format": table.reading.format,
        "rows": len(table),
        "label": table.labels.name,
        "classes": {str(name): int(sizes[name]) for name in table.classes},
        "unlabelled": int(table.labels.isna().sum()),
        "columns": columns,
    }
    lines = [
        f"{table.name}: {len(table):,} rows, {table.features.shape[1]:,} features",
        f"Classes in {table.labels.name}: "
        + ", ".join(f"{name} ({size:,})" for name, size in result["classes"].items()),
        *(
            f"  {c['role']:8} {c.get('kind', ''):7} {c['name']}"
            + f" ({c.get('missing', 0):,} missing)" * bool(c.get("missing"))
            for c in columns
        ),
    ]
    finish(as_json, result, lines, table.notes, table.warnings)
