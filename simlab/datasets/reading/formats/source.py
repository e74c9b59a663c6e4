"""From a path, bytes or a file object to unpacked bytes of a known kind."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from simlab.datasets.reading import limits
from simlab.datasets.reading.limits import TableError, check_bytes
from simlab.datasets.reading.overrides import Report, quote
from simlab.phrases import listing

Source = str | os.PathLike[str] | bytes | IO[bytes]

_STREAMS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}
_WORKBOOK_PARTS = {"xl/workbook.xml": "xlsx", "xl/workbook.bin": "xlsb", "content.xml": "ods"}
_COMPANIONS = re.compile(
    r"(^|/)(__MACOSX/|\.|readme|licen[cs]e|index$)|\.(names|md|pdf|docx?|png|jpe?g)$", re.I
)
# zipfile raises RuntimeError for a password and for a compression method that it lacks.
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    OverflowError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
_MAX_LAYERS = 3


def source_name(source: Source, name: str | None) -> str:
    """The file's name, without its folder."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return name or (Path(path).name if isinstance(path, str | os.PathLike) else "") or "table"


def load(source: Source) -> bytes:
    """The bytes of the source, up to the size limit."""
    if isinstance(source, bytes | bytearray | memoryview):
        check_bytes(len(source))
        return bytes(source)
    try:
        if isinstance(source, str | os.PathLike):
            return _read_path(Path(source).expanduser())
        with suppress(AttributeError, OSError):  # A pipe or a download cannot be rewound.
            source.seek(0)
        return _drain(source, "is")
    except TableError:
        raise
    except FileNotFoundError as error:
        raise TableError(f'There is no file "{source}".') from error
    except IsADirectoryError as error:
        raise TableError(f'"{source}" is a folder. Choose a file in it.') from error
    except (AttributeError, TypeError, UnicodeDecodeError) as error:
        raise TableError("Give a path, bytes or a file opened in binary mode.") from error
    except (OSError, ValueError, RuntimeError) as error:
        raise TableError(f"The file cannot be opened: {error}.") from error


def _read_path(path: Path) -> bytes:
    with path.open("rb") as file:
        if not path.is_file():  # A pipe does not know its size.
            return _drain(file, "is")
        check_bytes(path.stat().st_size)
        return file.read()


def _drain(file: Any, verb: str) -> bytes:
    buffer = io.BytesIO()
    while chunk := file.read(min(1 << 22, limits.MAX_BYTES + 1)):
        buffer.write(chunk)
        check_bytes(buffer.tell(), verb)
    return buffer.getvalue()


def unpack(data: bytes, report: Report) -> tuple[bytes, str, int]:
    """Undo any compression. Returns the bytes, their kind and their fully expanded size."""
    try:
        for _ in range(_MAX_LAYERS + 1):
            opener = next((_STREAMS[magic] for magic in _STREAMS if data.startswith(magic)), None)
            if opener:
                with opener(io.BytesIO(data)) as stream:
                    data = _drain(stream, "expands to")
            elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                with zipfile.ZipFile(io.BytesIO(data)) as archive:
                    size = sum(member.file_size for member in archive.infolist())
                    check_bytes(size, "expands to")
                    for part, kind in _WORKBOOK_PARTS.items():
                        if part in archive.namelist():
                            return data, kind, size
                    data = _only_table(archive, report)
            else:
                return data, _kind(data), len(data)
    except TableError:
        raise
    except _DAMAGE as error:
        raise TableError(
            "The file is compressed and cannot be unpacked: it is damaged, cut short or "
            "protected by a password. Save it again."
        ) from error
    raise TableError("The file is compressed several times over. Unpack it first.")


def _only_table(archive: zipfile.ZipFile, report: Report) -> bytes:
    names = [n for n in archive.namelist() if not n.endswith("/") and not _COMPANIONS.search(n)]
    if len(names) != 1:
        found = f"several files ({listing(map(quote, names))})" if names else "no table"
        raise TableError(f"The zip archive holds {found}. Unpack it and choose one table.")
    report.note(f"Read {quote(PurePosixPath(names[0]).name)} from the zip archive.")
    with archive.open(names[0]) as member:
        return _drain(member, "expands to")


def _kind(data: bytes) -> str:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return "xls"
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1000]):
        return "parquet"
    if data.startswith(b"%PDF-"):
        raise TableError("The file is a PDF document. Save the table as CSV, xlsx, ods or Parquet.")
    if data[257:262] == b"ustar":
        raise TableError("This is a tar archive. Unpack it and choose one table.")
    return "text"
