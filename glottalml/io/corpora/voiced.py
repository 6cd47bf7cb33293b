"""VOICED from PhysioNet: one /a/ per speaker, in WFDB."""

import re
from pathlib import Path

from glottalml.io.manifest import Recording, plain_sex

_HEADERS = "voice[0-9][0-9][0-9].hea"


def matches(folder: Path) -> bool:
    return any(folder.glob(_HEADERS))


def read(folder: Path) -> list[Recording]:
    return [_recording(header) for header in sorted(folder.glob(_HEADERS))]


def _recording(header: Path) -> Recording:
    # The header's own comment misspells one diagnosis, so the info file is the source.
    info = header.with_name(f"{header.stem}-info.txt")
    text = info.read_text(encoding="latin-1") if info.is_file() else ""
    facts = dict(re.findall(r"^(Age|Gender|Diagnosis):[ \t]*([^(\n]*)", text, re.MULTILINE))
    diagnosis = facts.get("Diagnosis", "").strip().casefold()
    if not diagnosis:
        return Recording(str(header), header, header.stem, problem=f"no diagnosis in {info.name}")
    columns = {
        "label": "healthy" if diagnosis == "healthy" else "pathological",
        "vowel": "a",
        "age": facts.get("Age", "").strip(),
        "sex": plain_sex(facts.get("Gender", "")),
        "diagnosis": diagnosis,
    }
    return Recording(str(header), header, header.stem, columns)
