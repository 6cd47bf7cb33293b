"""Tables of numbers, with or without a header."""

import math
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError
from glottalml.io.tables import HEADER_WITHIN, column_key, reading, readings


def as_number(cell: str) -> float | None:
    """NaN for a blank, and None for text. A decimal comma is understood."""
    try:
        return float(cell.strip().replace(",", ".").replace("−", "-").replace("．", ".") or "nan")
    except ValueError:
        return None


def read_numbers(path: Path) -> tuple[list[str], np.ndarray]:
    """The header's keys if there are any, and the rows. Columns without a number are dropped."""
    with reading(path):
        candidates: list[Any] = []
        for table in readings(path, ";\t|, "):
            rows = ((line, cells) for line, cells in enumerate(table, 1) if "".join(cells).strip())
            start = list(islice(rows, HEADER_WITHIN))
            counts = [_count(cells) for _, cells in start]
            # Decimal commas split into as many numbers, so the earlier separator gets the edge.
            if sum(counts) > 2 * max((each[0] for each in candidates), default=0):
                candidates.append((sum(counts), counts, start, rows))
        if not candidates:
            raise InputError("holds no numbers")
        _, counts, start, rows = candidates[-1]
        first = next(k for k, count in enumerate(counts) if count > max(counts) / 2)
        body = list(chain(start[first:], rows))
        width = max(len(cells) for _, cells in body)
        if width * len(body) > 4 * sum(len(cells) for _, cells in body):
            raise InputError("its rows differ widely in length")
        values = np.full((len(body), width), np.nan)
        text: dict[int, str] = {}
        for row, (line, cells) in enumerate(body):
            numbers = [as_number(cell) for cell in cells]
            values[row, : len(cells)] = numbers
            for column in (k for k, number in enumerate(numbers) if number is None):
                text.setdefault(column, f"row {line} has {cells[column][:40]!r}, not a number")
        used = np.flatnonzero(~np.isnan(values).all(axis=0))
        if faults := [text[column] for column in used.tolist() if column in text]:
            raise InputError(faults[0])
    # A title is narrower than the table, and a row of units comes after the names.
    headers = ([column_key(cell.lstrip("# ")) for cell in cells] for _, cells in start[:first])
    wide = (
        names
        for names in headers
        if len(names) > used[-1] and sum(map(bool, names)) >= max(2, len(used) - 1)
    )
    header = next(wide, [])
    return [header[k] for k in used] if header else [], values[:, used]


def _count(cells: Sequence[str]) -> int:
    return sum(number is not None and not math.isnan(number) for number in map(as_number, cells))
