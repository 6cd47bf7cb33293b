"""The list of recordings that stands between any corpus and everything else."""

from dataclasses import dataclass, field
from pathlib import Path

from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.io.tables import read_table

_ALIASES = {
    **dict.fromkeys(("file", "filename", "file_name", "filepath", "file_path"), "path"),
    **dict.fromkeys(("speaker_id", "subject", "subject_id", "participant"), "speaker"),
    "gender": "sex",
}
_SEXES = {
    **dict.fromkeys(("f", "w", "female", "woman"), "f"),
    **dict.fromkeys(("m", "male", "man"), "m"),
}


@dataclass(frozen=True)
class Recording:
    path: str  # as the user gave it
    file: Path
    speaker: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # `label` and all the others
    folder: Path = Path()  # what other paths in `columns` are relative to
    problem: str = ""  # why the corpus itself rules the recording out

    def linked_file(self, column: str) -> Path:
        """The file that a column such as `egg` names."""
        if not self.columns.get(column):
            raise InputError(f"has no file in the column {column!r}")
        return locate(self.columns[column], self.folder)


def locate(path: str, folder: Path) -> Path:
    """A manifest's path, which may be relative and may have been typed on Windows."""
    return folder / path.replace("\\", "/")


def plain_sex(text: str) -> str:
    return _SEXES.get(text.strip().casefold(), text.strip().casefold())


def read_manifest(
    path: PathLike, required: tuple[str, ...] = ("speaker", "label")
) -> list[Recording]:
    """A table with `path`, the `required` columns and any others."""
    folder, recordings = Path(path).parent, []
    spellings: dict[str, str] = {}
    for row in read_table(path, ("path", *required), _ALIASES):
        cells = dict(row.cells)
        given, speaker = cells.pop("path"), cells.pop("speaker", "")
        # "P01" and "p01" in different folds would be a leak; in one fold they cost nothing.
        speaker = spellings.setdefault(speaker.casefold(), speaker)
        if "sex" in cells:
            cells["sex"] = plain_sex(cells["sex"])
        if "vowel" in cells:
            cells["vowel"] = cells["vowel"].strip("/[] ").casefold()
        problem = ""
        if not given or ("speaker" in required and not speaker):
            problem = f"row {row.line} of the manifest has no {'speaker' if given else 'path'}"
        recordings.append(Recording(given, locate(given, folder), speaker, cells, folder, problem))
    if not recordings:
        raise InputError("lists no recordings", path)
    return recordings
