"""The frames of a corpus, which go to disk once they would crowd the memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError

_IN_MEMORY_BYTES = 64 * 10**6


@dataclass(frozen=True)
class _OnDisk:
    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype


Kept = np.ndarray | _OnDisk


class Store:
    """Files are read and not mapped, so that no process's memory grows with the corpus."""

    def __init__(self, path: Path) -> None:
        self._path, self._held = path, 0

    def keep(self, array: Kept) -> Kept:
        assert isinstance(array, np.ndarray)
        self._held += array.nbytes
        if self._held <= _IN_MEMORY_BYTES:
            return array
        try:
            with self._path.open("ab") as file:
                offset = file.tell()
                file.write(array.tobytes())
        except OSError as error:
            raise InputError(f"cannot write: {error.strerror or error}", self._path) from error
        return _OnDisk(self._path, offset, array.shape, array.dtype)


@dataclass(frozen=True)
class Arrays(Sequence[np.ndarray]):
    """Kept arrays, each read when it is asked for, with only some `streams` if those are given."""

    kept: list[Kept]
    streams: list[int] | None = None

    def __len__(self) -> int:
        return len(self.kept)

    def __getitem__(self, number: Any) -> Any:
        if isinstance(array := self.kept[number], _OnDisk):
            count, shape = int(np.prod(array.shape)), array.shape
            try:
                array = np.fromfile(array.path, array.dtype, count, offset=array.offset).reshape(
                    shape
                )
            except (OSError, ValueError) as error:
                raise InputError(
                    "is gone; is the cache on a disk that all workers share?", array.path
                ) from error
        return array if self.streams is None else array[:, self.streams]

    def take(self, rows: np.ndarray, streams: list[int] | None = None) -> "Arrays":
        return Arrays([self.kept[row] for row in rows], streams)
