"""Saarbrücken Voice Database: the sustained vowels at normal pitch, as WAV or NSP."""

import re
from datetime import date
from pathlib import Path

from glottalml.io.manifest import Recording, plain_sex
from glottalml.io.tables import read_table

_VOWEL = re.compile(r"(\d+)-([aiu])_n\.(wav|nsp)", re.IGNORECASE)
_LABELS = {"n": "healthy", "p": "pathological"}


def _tables(folder: Path) -> list[Path]:
    names = ("summary.csv", "overview.csv", "*/overview.csv")
    return [table for name in names for table in sorted(folder.glob(name))]


def matches(folder: Path) -> bool:
    return any(b"AufnahmeID" in table.read_bytes()[:1000] for table in _tables(folder))


def read(folder: Path) -> list[Recording]:
    sessions = {
        row.cells["aufnahmeid"]: row.cells
        for table in _tables(folder)
        for row in read_table(table, ("aufnahmeid", "aufnahmetyp", "sprecherid"))
    }
    # A recording with two diagnoses is in the download of each.
    files = {
        (int(found[1]), found[2].lower()): file
        for file in sorted(folder.rglob("*-?_n.*"))
        if (found := _VOWEL.fullmatch(file.name))
    }
    return [
        _recording(file, vowel, sessions.get(str(number)))
        for (number, vowel), file in sorted(files.items())
    ]


def _recording(file: Path, vowel: str, session: dict[str, str] | None) -> Recording:
    if session is None:
        return Recording(str(file), file, problem="not listed in the database's table")
    recorded = session.get("aufnahmedatum", "")
    columns = {
        "label": _LABELS.get(session["aufnahmetyp"], session["aufnahmetyp"]),
        "vowel": vowel,
        "age": _age(session.get("geburtsdatum", ""), recorded),
        "sex": plain_sex(session.get("geschlecht", "")),
        "date": recorded,
        "diagnosis": session.get("pathologien") or _LABELS.get(session["aufnahmetyp"], ""),
    }
    for suffix in (".egg", ".wav"):
        if (egg := file.with_name(f"{file.stem}-egg{suffix}")).exists():
            columns["egg"] = egg.name
    return Recording(str(file), file, session["sprecherid"], columns, file.parent)


def _age(born: str, recorded: str) -> str:
    try:
        days = (date.fromisoformat(recorded[:10]) - date.fromisoformat(born[:10])).days
    except ValueError:
        return ""
    return f"{days / 365.25:.1f}"
