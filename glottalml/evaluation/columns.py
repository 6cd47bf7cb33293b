"""What a manifest's column of text holds: numbers, dates or categories."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

_MISSING = frozenset({"", "na", "n/a", "nan", "none", "null", "unknown", "?", "-"})
_NUMBER = re.compile(r"([-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)\s*(?:\+|y|yo|yrs?|years?)?")


def as_numbers(cells: Sequence[str]) -> np.ndarray:
    """NaN where a cell is not a number. A decimal comma and a unit of years are understood."""
    found = (_NUMBER.fullmatch(normalize("NFKC", cell).strip().casefold()) for cell in cells)
    numbers = np.array([float(match[1].replace(",", ".")) if match else np.nan for match in found])
    return np.where(np.abs(numbers) < 1e30, numbers, np.nan)


def interpret(cells: Sequence[str]) -> np.ndarray:
    """Floats if nine in ten filled cells are numbers or dates (as days), or else folded text."""
    text = np.array([cell.strip().casefold() for cell in cells])
    filled = ~np.isin(text, list(_MISSING))
    if filled.any():
        for parse in (as_numbers, _as_days):
            values = parse(cells)
            if np.isfinite(values[filled]).mean() >= 0.9:
                return values
    return text


def _as_days(cells: Sequence[str]) -> np.ndarray:
    import pandas as pd

    dated = [
        cell if re.search(r"\d{4}|\d+[./-]\d+[./-]\d+", cell) and len(cell) < 40 else ""
        for cell in cells
    ]
    # Day first, unless a date such as 3/25/2021 shows otherwise. ISO dates have one reading.
    month_first = any(re.match(r"\d\d?[./-](1[3-9]|[23]\d)[./-]", cell) for cell in dated)
    days = np.full(len(dated), np.nan)
    iso = np.array([bool(re.match(r"\d{4}", cell)) for cell in dated])
    for rows, day_first in ((iso, False), (~iso, not month_first)):
        dates = pd.to_datetime(
            np.array(dated)[rows], format="mixed", dayfirst=day_first, errors="coerce", utc=True
        )
        days[rows] = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return days
