"""The recordings behind a command's PATH arguments: files, folders and manifests."""

from collections.abc import Iterable
from pathlib import Path

from glottalml.errors import InputError
from glottalml.io import audio, tables
from glottalml.io.atomic import PathLike
from glottalml.io.manifest import Recording, read_manifest


def collect_recordings(paths: Iterable[PathLike]) -> list[Recording]:
    """In the order given. A path that yields nothing becomes a recording with a `problem`."""
    recordings = []
    for given in paths:
        try:
            recordings += _expand(str(given))
        except InputError as error:
            recordings.append(Recording(str(given), Path(given), problem=error.reason))
    return recordings


def _expand(given: str) -> list[Recording]:
    path = Path(given)
    if not path.is_dir():
        is_table = path.suffix.lower() in tables.SUFFIXES
        return read_manifest(path, required=()) if is_table else [Recording(given, path)]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in audio.SUFFIXES
        and not file.name.startswith(".")
        and not file.is_dir()
    ]
    if not files:
        raise InputError("the folder holds no sound files")
    prefix = given if given.endswith("/") else given + "/"
    return [Recording(prefix + file.relative_to(path).as_posix(), file) for file in files]
