"""The synthetic cohort that a detection recipe runs on when it is given no data."""

from pathlib import Path

import numpy as np

from glottalml.io.audio import save_audio
from glottalml.io.tables import write_table
from glottalml.physics.cohort import RATE_HZ, synthesise_speaker
from glottalml.tasks.dataset import SYNTHETIC_COLUMN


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
