"""Text in single quotes, as Weka, MATLAB and SQL dumps write it."""

import re


def with_double_quotes(data: bytes, separator: str) -> bytes | None:
    """The text with double quotes round the cells that have single ones.

    None if there are no such cells, or if any cell opens with an apostrophe that does not close
    it, as ``'t Hooft`` does. An apostrophe within a cell is never a quote.
    """
    if separator == "'" or b"'" not in data:
        return None
    edge = r" \t\n" if separator == " " else re.escape(separator) + r"\n"
    whole = data.decode()
    if not re.search(rf"'(?<![^{edge} ]')", whole):  # No apostrophe could open a cell.
        return None
    cell = re.compile(
        rf"""(?<![^{edge}])(?P<margin>\ *+)(?:
            "[^"]*+(?:""[^"]*+)*+"
            | '(?P<text>
                (?>\\.|''|[^\\\n])*?  # up to the first closing quote that is not doubled
                | (?:\\.|[^\\\n])*  # or else up to the last one that is
            )'(?=\ *(?![^{edge}]))
            | (?P<open>')
        )""",
        re.VERBOSE,
    )
    pieces, end = [], 0
    for found in cell.finditer(whole):
        if found["open"]:
            return None
        if found["text"] is not None:
            text = re.sub(r"""\\(['"%\\])|'(')""", r"\1\2", found["text"]).replace('"', '""')
            pieces.append(f'{whole[end : found.start()]}{found["margin"]}"{text}"')
            end = found.end()
    if not pieces:
        return None
    return ("".join(pieces) + whole[end:]).encode()
