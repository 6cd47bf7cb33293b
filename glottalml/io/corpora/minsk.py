"""Minsk2020: /a/ and /i/ of speakers with ALS, and of controls."""

from pathlib import Path

from glottalml.io.manifest import Recording, plain_sex
from glottalml.io.tables import read_table

_GROUPS = {"HC": "healthy", "ALS": "pathological"}


def matches(folder: Path) -> bool:
    return all((folder / group).is_dir() for group in _GROUPS)


def read(folder: Path) -> list[Recording]:
    recordings = []
    for group, label in _GROUPS.items():
        table = folder / f"{group}_table.xlsx"
        rows = read_table(table, ("subject_code",)) if table.is_file() else []
        people = {row.cells["subject_code"].zfill(3): row.cells for row in rows}
        for file in sorted((folder / group).glob("[0-9]*_?.wav")):
            code, vowel = file.stem.rsplit("_", 1)
            person = people.get(code, {})
            columns = {"label": label, "vowel": vowel, "age": person.get("age", "")}
            columns["sex"] = plain_sex(person.get("sex", ""))
            # The same code in the two folders is two people.
            recordings.append(Recording(str(file), file, f"{group}-{code}", columns))
    return recordings
