"""Strains for each element and time frame, from tables and NumPy files."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glottalml.errors import InputError, blaming
from glottalml.io import arrays
from glottalml.io.numbers import read_numbers

MOST_FRAMES = 2000
_TENSOR = ("xx", "yy", "zz", "xy", "yz", "xz")  # VTK's order
_SQUARE = [[0, 3, 5], [3, 1, 4], [5, 4, 2]]
_TIMES = {"time_s": 1.0, "time": 1.0, "t": 1.0, "time_ms": 1e-3}
_ELEMENTS = ("element", "cell", "element_id", "cell_id")
_PREFIX = re.compile(r"^(strain|fibre|fiber|e|_)+")


@dataclass(frozen=True)
class Strains:
    values: np.ndarray  # in any shape that `by_element` takes
    times_s: np.ndarray | None = None


def read_strains(path: Path) -> Strains:
    if path.suffix.lower() in arrays.SUFFIXES:
        found = arrays.read_arrays(path, "strains", ("time_s",))
        return Strains(found["strains"], found.get("time_s"))
    header, numbers = read_numbers(path)
    if np.isnan(numbers[0, 0]) and (np.diff(numbers[0, 1:]) == 1).all():
        numbers = numbers[1:, 1:]  # a data frame's header and index
    names = [name.replace("(", "").replace(")", "") for name in header]
    columns = dict(zip(names, numbers.T, strict=False))
    times = next((columns[name] * unit for name, unit in _TIMES.items() if name in columns), None)
    if element := next((name for name in _ELEMENTS if name in columns), None):
        with blaming(path):
            return _from_rows(columns, columns[element], times)
    if parts := _components(columns):
        return Strains(np.column_stack(parts))
    if not names and len(numbers) > 1 and (np.diff(numbers[0]) == 1).all():
        numbers = numbers[1:]  # a data frame's header
    # An unnamed first column is a data frame's index.
    labels = [k for k, name in enumerate(names) if name in (*_TIMES, "frame") or not (k or name)]
    return Strains(np.delete(numbers, labels, axis=1), times)


def by_element(values: np.ndarray, counts: tuple[int, ...]) -> np.ndarray:
    """As (frames, elements, 2) or (frames, elements, 3, 3), for one of the `counts` of elements."""
    for count in counts:
        for shape in ((count, 3, 3), (count, 9), (count, 6), (count, 2), (2 * count,)):
            if values.shape[-len(shape) :] == shape and values.ndim <= len(shape) + 1:
                return _checked(values.reshape(-1, count, int(np.prod(shape)) // count))
        if values.ndim == 2 and len(values) == 2 * count:
            return _checked(values.T.reshape(-1, count, 2))
    raise InputError(
        f"has the shape {values.shape}, but the model's mesh has {counts[0]} contractile elements: "
        f"each frame needs {2 * counts[0]} fibre strains, or {counts[0]} tensors"
    )


def _checked(strains: np.ndarray) -> np.ndarray:
    if not 0 < len(strains) <= MOST_FRAMES:
        raise InputError(f"has {len(strains):,} frames, where 1 to {MOST_FRAMES:,} are allowed")
    if len(missing := np.argwhere(~np.isfinite(strains))):
        raise InputError("has a missing value in frame {}, element {}".format(*missing[0] + 1))
    if strains.shape[2] != 2:
        square = strains[..., _SQUARE] if strains.shape[2] == 6 else strains
        strains = square.reshape(*strains.shape[:2], 3, 3)
    direct = strains if strains.ndim == 3 else np.einsum("fcii->fci", strains)
    if abs(np.median(direct) - 1) < 0.25 and direct.min() > 0:
        raise InputError("its values lie around 1, like stretches; give Green strains, 0 at rest")
    if direct.min() < -0.6 or np.abs(strains).max() > 2:
        raise InputError(
            f"its strains run from {strains.min():.3g} to {strains.max():.3g}, and Green strain "
            "cannot be below -0.5; if they are in percent, divide them by 100"
        )
    return strains


def _components(columns: dict[str, np.ndarray]) -> list[np.ndarray]:
    """The six columns of a tensor or the two of fibres, if the table has just those."""
    parts = {_PREFIX.sub("", name): values for name, values in columns.items()}
    parts = {name[::-1]: values for name, values in parts.items() if name[::-1] in _TENSOR} | parts
    for names in (_TENSOR, ("1", "2")):
        if set(names) <= set(parts) and "3" not in parts:
            return [parts[name] for name in names]
    return []


def _from_rows(
    columns: dict[str, np.ndarray], elements: np.ndarray, times: np.ndarray | None
) -> Strains:
    if not (parts := _components(columns)):
        raise InputError(
            "needs the columns strain_1 and strain_2, or exx, eyy, ezz, exy, eyz and exz; found "
            + ", ".join(columns)[:200]
        )
    stamps = columns.get("frame", np.zeros(len(elements)) if times is None else times)
    if not np.isfinite([elements, stamps]).all():
        raise InputError("has a row without its element or its frame")
    _, first, frame = np.unique(stamps, return_index=True, return_inverse=True)
    numbers, element = np.unique(elements, return_inverse=True)
    places = frame * len(numbers) + element
    if len(np.unique(places)) < len(places):
        raise InputError("lists an element twice in a frame; name the frames in a column 'frame'")
    if len(places) < len(first) * len(numbers):
        short = np.bincount(frame)
        raise InputError(f"frame {short.argmin() + 1} has {short.min()} of {len(numbers)} elements")
    values = np.column_stack(parts)[places.argsort()].reshape(len(first), len(numbers), -1)
    return Strains(values, None if times is None else times[first])
