"""The synthetic speakers that a recipe runs on when it is given no data."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from glottalml.io.audio import save_audio
from glottalml.io.labels import label_key
from glottalml.io.manifest import Recording
from glottalml.io.tables import write_table
from glottalml.physics import lab_session
from glottalml.physics.cohort import RATE_HZ, synthesise_speaker
from glottalml.tasks.parallel import map_jobs

SYNTHETIC_COLUMN = "synthetic"
# Each channel's unit and full scale.
_LAB_CHANNELS = {
    "microphone": ("Pa", 200),
    "flow": ("mL/s", 20_000),
    "pressure": ("Pa", 10_000),
    "accelerometer": ("cm/s2", 50_000),
}


def is_synthetic(recording: Recording) -> bool:
    return label_key(recording.columns.get(SYNTHETIC_COLUMN, "")) in ("true", "yes", "1")


def write_cohort(folder: Path, speakers: int, seed: int) -> Path:
    """Write WAV files and a manifest, whose path is returned. Half have asymmetric folds."""
    rows = []
    for number in range(speakers):
        speaker, asymmetric = f"synthetic{number + 1:03d}", bool(number % 2)
        for vowel, sound in synthesise_speaker(
            asymmetric, np.random.default_rng([seed, number])
        ).items():
            name = f"{speaker}_{vowel}.wav"
            save_audio(folder / name, sound, RATE_HZ, "PCM_16")
            label = "positive" if asymmetric else "negative"
            rows.append(
                {
                    "path": name,
                    "speaker": speaker,
                    "label": label,
                    "vowel": vowel,
                    SYNTHETIC_COLUMN: "true",
                }
            )
    write_table(folder / "manifest.csv", list(rows[0]), rows)
    return folder / "manifest.csv"


def write_lab(folder: Path, speakers: int, seed: int, jobs: int | None) -> Path:
    """Write a lab session of 30 strings for each speaker, and return its manifest's path."""
    strings = list(product(range(speakers), range(len(lab_session.CONDITIONS))))
    rows = list(map_jobs(partial(_write_string, folder, seed), strings, jobs, "Synthesising"))
    write_table(folder / "manifest.csv", list(rows[0]), rows)
    return folder / "manifest.csv"


def _write_string(folder: Path, seed: int, numbers: tuple[int, int]) -> dict[str, object]:
    speaker = lab_session.Speaker.draw(numbers[0], np.random.default_rng([seed, numbers[0]]))
    quality, vowel, pitch = lab_session.CONDITIONS[numbers[1]]
    string = lab_session.speak_string(
        speaker, quality, vowel, pitch, np.random.default_rng([seed, numbers[0], 1 + numbers[1]])
    )
    name = f"synthetic{numbers[0] + 1:03d}"
    stem = f"{name}_{quality}_{vowel}_{pitch}"
    row: dict[str, object] = {
        "path": f"{stem}.flac",
        "speaker": name,
        "quality": quality,
        "vowel": vowel,
        "pitch": pitch,
        SYNTHETIC_COLUMN: "true",
    }
    scaled = []
    for source, (kind, (unit, full_scale)) in zip(
        (1, 2, 3, f"{stem}_neck.flac"), _LAB_CHANNELS.items(), strict=True
    ):
        row |= {kind: source, f"{kind}_unit": unit, f"{kind}_scale": full_scale}
        scaled.append(getattr(string, kind) / full_scale)
    save_audio(
        folder / f"{stem}.flac",
        np.column_stack(scaled[:3]),
        lab_session.LAB_RATE_HZ,
        "PCM_24",
        "FLAC",
    )
    save_audio(
        folder / f"{stem}_neck.flac", scaled[3], lab_session.SENSOR_RATE_HZ, "PCM_24", "FLAC"
    )
    return row
