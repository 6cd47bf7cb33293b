"""The user's cache, which may be deleted at any time."""

import contextlib
import hashlib
import os
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import platformdirs

from glottalml.errors import InputError
from glottalml.io.atomic import replacing


def cache_folder(name: str) -> Path:
    root = Path(os.environ.get("GLOTTALML_CACHE") or platformdirs.user_cache_path("glottalml"))
    with contextlib.suppress(OSError):  # writing there will say why
        root.mkdir(mode=0o700, parents=True, exist_ok=True)  # a voice identifies its speaker
    return root / name


def cached_arrays(path: Path, make: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The arrays at `path`, made and stored if absent or damaged. A full disk only slows."""
    with (
        contextlib.suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
        path.open("rb") as file,
    ):
        return dict(np.load(file))
    arrays = make()
    with contextlib.suppress(InputError), replacing(path) as scratch:
        np.savez(scratch, allow_pickle=False, **arrays)
    return arrays


def digest(*parts: str | bytes | np.ndarray) -> str:
    """A name for an entry, from all that its contents depend on."""
    total = hashlib.sha256()
    for part in parts:
        content = part.tobytes() if isinstance(part, np.ndarray) else part
        total.update(hashlib.sha256(os.fsencode(content)).digest())
    return total.hexdigest()[:32]
