"""NumPy files, without running code from them."""

import zipfile
from pathlib import Path

import numpy as np

from glottalml.errors import InputError, blaming

SUFFIXES = frozenset({".npy", ".npz"})
MOST_BYTES = 2 * 10**9  # unpacked


def read_arrays(path: Path, main: str, facts: tuple[str, ...]) -> dict[str, np.ndarray]:
    """The array `main`, which a file's only one stands for, and those `facts` that it has."""
    with blaming(path):
        size = path.stat().st_size
        try:
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    size = sum(member.file_size for member in archive.infolist())
            if size > MOST_BYTES:
                raise InputError(f"unpacks to more than the limit of {MOST_BYTES // 10**9} GB")
            with path.open("rb") as file:
                loaded = np.load(file)
                arrays = {main: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
            found = {name: arrays.pop(name) for name in facts if name in arrays}
            found[main] = arrays[main] if len(arrays) != 1 else arrays.popitem()[1]
            return {name: array.astype(float, casting="same_kind") for name, array in found.items()}
        except InputError:
            raise
        except Exception as error:  # whatever NumPy or zipfile raise
            raise InputError(f"is not a NumPy file with an array of {main}") from error
