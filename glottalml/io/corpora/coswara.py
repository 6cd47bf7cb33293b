"""Coswara: crowd-sourced vowels with COVID-19 status, extracted or in split archives."""

import io
import re
import shutil
import tarfile
import zlib
from pathlib import Path
from typing import Any

from glottalml.errors import InputError, blaming
from glottalml.io.atomic import replacing
from glottalml.io.cache import cache_folder, digest
from glottalml.io.manifest import Recording, plain_sex
from glottalml.io.tables import read_table

MOST_UNPACKED_BYTES = 50 * 10**9  # per day's archive
_VOWELS = {"a": "a", "e": "i", "o": "o"}
# Only names of this form are unpacked, so an archive cannot write outside its folder.
_MEMBER = re.compile(r"(?:.*/)?(\w+)/(vowel-[aeo]\.wav)")
_LABELS = {
    **dict.fromkeys(("healthy", "no_resp_illness_exposed"), "negative"),
    **dict.fromkeys(("positive_asymp", "positive_mild", "positive_moderate"), "positive"),
}


def matches(folder: Path) -> bool:
    return (folder / "combined_data.csv").is_file()


def read(folder: Path) -> list[Recording]:
    rows = read_table(folder / "combined_data.csv", ("id", "covid_status"))
    people = {row.cells["id"]: row.cells for row in rows}
    unusable = {
        row.cells["filename"]
        for table in folder.glob("annotations/vowel-?_labels.csv")
        for row in read_table(table, ("filename", "quality"))
        if row.cells["quality"] == "0"
    }
    files: list[Path] = []
    damaged = []
    for first_part in sorted(folder.glob("*/*.tar.gz.aa")):
        try:
            files += _unpack(first_part, folder).glob("*/vowel-[aeo].wav")
        except InputError as error:
            damaged.append(Recording(str(first_part), first_part, problem=error.reason))
    files += folder.glob("Extracted_data/*/*/vowel-[aeo].wav")
    by_name = {f"{file.parent.name}_{file.stem}": file for file in files}
    return damaged + [
        _recording(file, people.get(file.parent.name), name in unusable)
        for name, file in sorted(by_name.items())
    ]


def _recording(file: Path, person: dict[str, str] | None, unusable: bool) -> Recording:
    speaker = file.parent.name
    if person is None:
        return Recording(str(file), file, speaker, problem="not listed in combined_data.csv")
    status = person["covid_status"]
    columns = {
        "label": _LABELS.get(status, ""),
        "vowel": _VOWELS[file.stem[-1]],
        "age": person.get("a", ""),
        "sex": plain_sex(person.get("g", "")),
        "date": person.get("record_date", ""),
        "country": person.get("l_c", ""),
    }
    problem = "rated unusable by the corpus's publishers" if unusable else ""
    if status not in _LABELS:
        problem = f"COVID status {status!r} is neither positive nor negative"
    return Recording(str(file), file, speaker, columns, problem=problem)


def _unpack(first_part: Path, folder: Path) -> Path:
    """The folder with one day's vowels: the publishers' own, or else one in the user's cache."""
    if (extracted := folder / "Extracted_data" / first_part.parent.name).is_dir():
        return extracted
    parts = sorted(first_part.parent.glob(f"{first_part.stem}.??"))
    identity = [(str(part.resolve()), part.stat().st_size, part.stat().st_mtime) for part in parts]
    with blaming(first_part):
        target = cache_folder("coswara") / digest(identity)
    if (target / "complete").exists():
        return target
    unpacked = 0
    try:
        with _Joined(parts) as joined, tarfile.open(fileobj=joined, mode="r|gz") as archive:
            for member in archive:
                if (unpacked := unpacked + member.size) > MOST_UNPACKED_BYTES:
                    raise InputError("unpacks to more than the limit of 50 GB")
                if member.isfile() and (name := _MEMBER.fullmatch(member.name)):
                    sound: Any = archive.extractfile(member)
                    with (
                        replacing(target / name[1] / name[2]) as scratch,
                        scratch.open("wb") as out,
                    ):
                        shutil.copyfileobj(sound, out)
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise InputError(f"a damaged archive, or a part is missing: {error}") from error
    with replacing(target / "complete") as scratch:
        scratch.touch()
    return target


class _Joined(io.RawIOBase):
    """The parts of a split file, read as one."""

    def __init__(self, parts: list[Path]) -> None:
        self._parts = [part.open("rb") for part in parts]

    def readinto(self, buffer: Any) -> int:
        return next((count for part in self._parts if (count := part.readinto(buffer))), 0)

    def close(self) -> None:
        for part in self._parts:
            part.close()
        super().close()
