"""The user's cache, which only they can read and which may be deleted at any time."""

import contextlib
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from glottalml.errors import InputError, blaming
from glottalml.io.model_file import read_model, write_model

VARIABLE, OFF = "GLOTTALML_CACHE", "off"
KINDS = {
    "features": "flows, frames and measures of recordings",
    "folds": "the networks of finished folds",
    "simulations": "simulated cases",
    "coswara": "vowels unpacked from archives",
    "scratch": "working files of runs",
}


def is_off() -> bool:
    return os.environ.get(VARIABLE, "").casefold() == OFF


def cache_root() -> Path:
    """Always a folder of our own, so that clearing it takes nothing else."""
    chosen = "" if is_off() else os.environ.get(VARIABLE, "")
    return (Path(chosen).absolute() if chosen else platformdirs.user_cache_path()) / "glottalml"


def setting() -> str:
    """The value of `VARIABLE` that gives another process this cache."""
    return OFF if is_off() else str(cache_root().parent)


def cache_folder(kind: str) -> Path:
    """One of `KINDS`. A voice identifies its speaker, so nobody else may look inside."""
    cache_root().mkdir(mode=0o700, parents=True, exist_ok=True)
    cache_root().chmod(0o700)
    folder = cache_root() / kind
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def cached(kind: str, key: str, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Arrays and JSON values, made and stored if absent or damaged. A full disk only slows."""
    try:
        path = None if is_off() else cache_folder(kind) / key[:2] / key
    except OSError:
        path = None
    if path is None:
        return make()
    with contextlib.suppress(InputError, OSError, ValueError):
        plain, arrays = read_model(path)
        if plain.pop("key") == key:
            return plain | arrays
    entry = make()
    arrays = {name: value for name, value in entry.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in entry.items() if name not in arrays}
    with contextlib.suppress(InputError, OSError):
        write_model(path, plain | {"key": key}, arrays)
        path.chmod(0o600)
    return entry


def digest(*parts: object) -> str:
    """A key from all that an entry depends on: arrays by content, and the rest by its `repr`."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            total.update(f"{part.dtype}{part.shape}".encode())
            total.update(np.ascontiguousarray(part).data)
        else:
            total.update(f"{part!a},".encode())
    return total.hexdigest()[:32]


@cache
def code_digest() -> str:
    """Changes with the package's source and its numerical libraries, so no entry goes stale."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    versions = (import_module(name).__version__ for name in ("numpy", "scipy", "numba", "soxr"))
    return digest(*(np.fromfile(source, np.uint8) for source in sources), *versions)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder for one run. It is in the cache if it can be, which workers share."""
    try:
        folder = tempfile.TemporaryDirectory(dir=None if is_off() else cache_folder("scratch"))
    except OSError:
        folder = tempfile.TemporaryDirectory()
    with folder as name:
        yield Path(name)


def cache_sizes() -> dict[str, int]:
    """Bytes of each kind."""
    files = {kind: (cache_root() / kind).rglob("*") for kind in KINDS}
    return {
        kind: sum(file.stat().st_size for file in some if file.is_file())
        for kind, some in files.items()
    }


def clear_cache() -> None:
    for kind in KINDS:
        with blaming(cache_root() / kind), contextlib.suppress(FileNotFoundError):
            shutil.rmtree(cache_root() / kind)
