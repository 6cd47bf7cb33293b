"""The six edge trajectories of high-speed video, from tables and NumPy files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glottalml.errors import InputError
from glottalml.io import arrays, tables
from glottalml.io.numbers import as_number

EDGES = ("lp", "lm", "la", "rp", "rm", "ra")
SUFFIXES = tables.SUFFIXES | arrays.SUFFIXES
_WORDS = [
    f"{side}_{place}" for side in ("left", "right") for place in ("posterior", "medial", "anterior")
]
_ALIASES = {
    f"{name}{unit}": edge
    for edge, words in zip(EDGES, _WORDS, strict=True)
    for name in (edge, words)
    for unit in ("", "_px", "_(px)")
}
_IN_MM = {
    f"{name}{unit}": f"{edge}_mm"
    for edge, words in zip(EDGES, _WORDS, strict=True)
    for name in (edge, words)
    for unit in ("_mm", "_(mm)")
}
_FACTS = ("frame_rate", "scale_mm")
_WIDEST_MM = 6.0  # from the midline


@dataclass(frozen=True)
class Trajectories:
    name: str
    edges: np.ndarray  # (6, frames), in the file's unit and signs
    frame_rate: float = 0.0  # if the file gives them
    scale_mm: float = 0.0

    def in_mm(self, scale_mm: float) -> np.ndarray:
        """Outward is positive on both sides. The file's own scale comes before `scale_mm`."""
        if not (scale := self.scale_mm or scale_mm) > 0:
            raise InputError(
                "has no scale; give --scale-mm, the size of its pixel or unit in mm",
                self.name,
            )
        if not np.isfinite(self.edges).all():
            frame = int(np.isfinite(self.edges).all(axis=0).argmin()) + 1
            raise InputError(f"has a missing value in frame {frame}", self.name)
        sides = self.edges.reshape(2, 3, -1) * scale
        outward = (sides * np.where(sides.mean(axis=(1, 2), keepdims=True) < 0, -1, 1)).reshape(
            6, -1
        )
        if (widest := np.percentile(outward, 99)) > _WIDEST_MM:
            raise InputError(
                f"its edges would be {widest:.3g} mm from the midline; pixels need their scale, "
                f"and the midline is 0",
                self.name,
            )
        return outward.astype(np.float32)


def read_trajectories(path: Path) -> list[Trajectories]:
    """The recordings of a file, or of each file in a folder."""
    if path.is_dir():
        return [each for file in trajectory_files(path) for each in read_trajectories(file)]
    if not path.is_file():
        raise InputError("no such file", path)
    return _read_numpy(path) if path.suffix.lower() in arrays.SUFFIXES else [_read_table(path)]


def trajectory_files(path: Path) -> list[Path]:
    return (
        [file for file in sorted(path.iterdir()) if file.suffix.lower() in SUFFIXES]
        if path.is_dir()
        else [path]
    )


def _read_numpy(path: Path) -> list[Trajectories]:
    found = arrays.read_arrays(path, "trajectories", _FACTS)
    array, facts = found["trajectories"], [found.get(name, np.zeros(1)) for name in _FACTS]
    if any(fact.size != 1 for fact in facts):
        raise InputError("its frame_rate and scale_mm should be single numbers", path)
    rate, scale = (fact.item() for fact in facts)
    if array.ndim not in (2, 3) or 6 not in array.shape[-2:] or not array.size:
        raise InputError(
            f"has shape {array.shape}, not (frames, 6) or (recordings, frames, 6)", path
        )
    array = array.swapaxes(-1, -2) if array.shape[-1] == 6 else array
    if array.ndim == 2:
        return [Trajectories(str(path), array, rate, scale)]
    return [
        Trajectories(f"{path}#{number}", edges, rate, scale)
        for number, edges in enumerate(array, 1)
    ]


def _read_table(path: Path) -> Trajectories:
    names, scale_mm = [f"{edge}_mm" for edge in EDGES], 1.0
    try:
        rows = tables.read_table(path, names, _IN_MM)
    except InputError as error:
        if not error.reason.startswith(f"has no column {', '.join(map(repr, names))}"):
            raise
        names, scale_mm = list(EDGES), 0.0
        rows = tables.read_table(path, names, _ALIASES)
    if len(rows) < 2:
        raise InputError("has no frames", path)

    def numbers(name: str) -> np.ndarray:
        values = [as_number(row.cells[name]) for row in rows]
        if None in values:
            row = rows[values.index(None)]
            raise InputError(f"row {row.line} has {row.cells[name][:40]!r}, not a number", path)
        return np.array(values)

    rate = 0.0
    for name, per_second in (("time_s", 1), ("time_ms", 1000)):
        if name in rows[0].cells:
            steps = np.diff(numbers(name))
            if not (0 < steps.mean() < np.inf and np.abs(steps / steps.mean() - 1).max() < 0.7):
                raise InputError(f"{name!r} has a missing value or uneven steps", path)
            rate = per_second / steps.mean()
    return Trajectories(str(path), np.array([numbers(name) for name in names]), rate, scale_mm)
