"""Reading tables as people save them, and writing tables that spreadsheets open safely."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from glottalml.errors import InputError, blaming
from glottalml.io.atomic import PathLike, replacing

SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx"})
MOST_BYTES, MOST_ROWS = 200_000_000, 1_000_000
HEADER_WITHIN = 50  # rows


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]


def column_key(name: str) -> str:
    """A column's name in lower case, with underscores between its words."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def read_table(
    path: PathLike, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> list[Row]:
    """The rows of a CSV, TSV or XLSX table, as stripped text under `column_key` names.

    The header is the first row with all the `required` columns, which also settles the separator
    or the sheet. An alias stands for its column where that is absent. Empty rows are dropped.
    """
    closest: list[str] = []
    with reading(path):
        for rows in readings(Path(path), ",;\t|"):
            numbered = enumerate(rows, 1)
            for _, cells in islice(numbered, HEADER_WITHIN):
                header = _with_aliases([column_key(cell) for cell in cells], aliases or {})
                if set(required) <= set(header):
                    return _body(header, numbered, required)
                closest = max(
                    closest, header, key=lambda h: (len(set(required) & set(h)), len(set(h)))
                )
    missing = ", ".join(repr(name) for name in required if name not in closest)
    found = ", ".join(filter(None, closest))[:200] or "nothing"
    raise InputError(f"has no column {missing}; found {found}", path)


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Around the use of `readings`, to name the file and the cause of a failure."""
    with blaming(path):
        try:
            yield
        except UnicodeDecodeError as error:
            raise InputError("is not UTF-8 text; save it as 'CSV UTF-8' or as XLSX") from error
        except csv.Error as error:
            raise InputError(f"is not a readable table: {error}") from error


def readings(path: Path, separators: str) -> Iterator[Iterable[Sequence[str]]]:
    """Each way that the file might be a table: every sheet, or every separator."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"is larger than the limit of {MOST_BYTES // 10**6} MB for a table")
    if zipfile.is_zipfile(path):
        yield from _sheets(path)
    else:
        text = path.read_text(encoding="utf-8-sig")
        for separator in separators:
            yield csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _sheets(path: Path) -> list[list[list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 5 * MOST_BYTES:
                raise ValueError("it unpacks to more than 1 GB")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        return [
            [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
            for sheet in book.worksheets
        ]
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"is not a readable XLSX workbook: {error}") from error


def _with_aliases(header: list[str], aliases: Mapping[str, str]) -> list[str]:
    return [aliases[name] if aliases.get(name, name) not in header else name for name in header]


def _body(
    header: list[str], rows: Iterator[tuple[int, Sequence[str]]], required: Sequence[str]
) -> list[Row]:
    if repeated := [name for name in required if header.count(name) > 1]:
        raise InputError(f"has more than one column that means {repeated[0]!r}")
    body = []
    for line, raw in rows:
        cells = [cell.strip() for cell in raw]
        if any(cells[len(header) :]):
            raise InputError(f"row {line} has more cells than the header; quote its separators")
        cells += [""] * (len(header) - len(cells))
        is_header_again = all(column_key(cells[header.index(name)]) == name for name in required)
        if any(cells) and not is_header_again:
            body.append(Row(line, {k: v for k, v in zip(header, cells, strict=False) if k}))
        if len(body) > MOST_ROWS:
            raise InputError(f"has more than the limit of {MOST_ROWS:,} rows")
    return body


def write_table(path: PathLike, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write CSV, or TSV or XLSX if the name says so. A missing value is an empty cell."""
    with table_writer(path, columns) as write:
        for row in rows:
            write(row)


@contextmanager
def table_writer(
    path: PathLike, columns: Sequence[str]
) -> Iterator[Callable[[Mapping[str, Any]], object]]:
    """As `write_table`, a row at a time. The file appears when the block ends."""
    with replacing(path) as scratch:
        opened = _workbook if scratch.suffix.lower() == ".xlsx" else _text_table
        with opened(scratch) as append:
            append(columns)
            yield lambda row: append([row.get(name) for name in columns])


@contextmanager
def _text_table(path: Path) -> Iterator[Callable[[Iterable[Any]], object]]:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        yield lambda record: writer.writerow(map(_as_text, record))


def _is_missing(value: Any) -> bool:
    return value is None or (not isinstance(value, str) and math.isnan(value))


def _as_text(value: Any) -> str:
    if _is_missing(value):
        return ""
    if isinstance(value, str):
        # A spreadsheet would run a cell that starts like a formula.
        return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return str(value).lower() if isinstance(value, bool) else f"{value:.9g}"


@contextmanager
def _workbook(path: Path) -> Iterator[Callable[[Iterable[Any]], object]]:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if _is_missing(value) else float(value)
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("?", value))
        cell.data_type = "s"  # text even if it starts with "="
        return cell

    path.touch()  # a folder that cannot be written fails now, before the work
    yield lambda record: sheet.append([as_cell(value) for value in record])
    book.save(path)
