"""A corpus with a number to estimate for each recording."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.errors import InputError
from glottalml.evaluation.columns import as_numbers
from glottalml.io.audio import save_audio
from glottalml.io.corpora import read_recordings
from glottalml.io.manifest import Recording
from glottalml.io.tables import column_key
from glottalml.tasks.lab import read_session
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.run_folder import Skipped
from glottalml.tasks.streams.dataset import Dataset, Listing, check_columns, load_dataset, of_vowels
from glottalml.tasks.streams.store import Store
from glottalml.tasks.synthetic import write_lab

_PRESSURE = "pressure_pa"


def load_targets(
    recipe: Recipe, folder: Path, scratch: Path, fewest: int, jobs: int | None
) -> tuple[Recipe, Dataset, np.ndarray]:
    """The recipe with `frames.keep_level` settled, the dataset, and each entry's target.

    Synthetic speakers are written in `folder`. Vowels cut from lab recordings go in `scratch`.
    """
    data, column = recipe.data, column_key(recipe.data.target)
    if not data.path and column != _PRESSURE:
        raise InputError(f"the synthetic speakers have no {data.target!r}; pass --data")
    source = data.path or str(
        write_lab(folder / "synthetic_lab", data.synthetic_speakers, recipe.seed, jobs)
    )
    recordings, listing = read_recordings(source, "speaker"), Listing(source, [], ["all"], [])
    present = {name for each in recordings for name in each.columns}
    if (
        column == _PRESSURE
        and column not in present
        and ("pressure" in present or recipe.lab.pressure.source)
    ):
        recordings, skipped = _lab_vowels(source, recipe, scratch, jobs)
        listing, present = replace(listing, skipped=skipped, distinct=True), {"scale"}
    if recipe.frames.keep_level is None:
        recipe = recipe.changed("frames", keep_level="scale" in present)
    check_columns(recordings, recipe, source)
    for each in of_vowels(recordings, recipe):
        cell = each.columns.get(column, "")
        if each.problem or np.isnan(as_numbers([cell])[0]):
            listing.skipped.append(
                Skipped(each.path, each.problem or f"its {column} is {cell!r}, not a number", 0)
            )
        else:
            listing.usable.append((each, 0))
    dataset = load_dataset(listing, recipe, fewest, Store(scratch / "frames"), jobs)
    return recipe, dataset, as_numbers(dataset.column(column))


def _lab_vowels(
    manifest: str, recipe: Recipe, scratch: Path, jobs: int | None
) -> tuple[list[Recording], list[Skipped]]:
    """Each vowel's sound in Pa as a recording, with its acceleration as a further stream."""
    session, recordings = read_session(manifest, recipe.lab, jobs), []
    for number, vowel in enumerate(session.vowels):
        sound, neck = scratch / f"{number}.wav", scratch / f"{number}_neck.wav"
        save_audio(sound, vowel.microphone, FRAME_RATE_HZ)
        save_audio(neck, vowel.acceleration, FRAME_RATE_HZ)
        columns = vowel.recording.columns | {
            _PRESSURE: f"{vowel.pressure_pa:.9g}",
            "scale": "1",
            "accelerometer": neck.name,
        }
        recordings.append(Recording(vowel.name, sound, vowel.recording.speaker, columns, scratch))
    return recordings, session.skipped
