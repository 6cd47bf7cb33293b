"""Everything that a run keeps of one recording."""

from dataclasses import dataclass

import numpy as np

from glottalml.dsp.frames import FRAME_LENGTH, FRAME_RATE_HZ
from glottalml.evaluation.duplicates import fingerprint
from glottalml.evaluation.phase import cycle_phase, phase_bins, profile
from glottalml.io.cache import cached
from glottalml.io.manifest import Recording
from glottalml.measures.bands import pause_spectrum
from glottalml.tasks.parallel import failure_reason
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.streams.examples import Subject
from glottalml.tasks.streams.store import Kept

_FRAMES_FOR_FIT_ALONE = 16


@dataclass(frozen=True)
class Extract:
    content: str  # the same for the same sound and settings
    example: Kept  # frames of all the recipe's streams, or one row of descriptors
    times: np.ndarray  # of the frames
    bins: Kept  # of each sample's phase in the glottal cycle, for the attention network
    flow_profile: np.ndarray  # the filtered flow over that phase
    residual_profile: np.ndarray  # RMS
    fit: np.ndarray  # medians of α, β, |Δ| and the residual
    fingerprint: np.ndarray
    pauses: np.ndarray
    facts: dict[str, str]  # about the file, for the audit
    level: float  # NaN unless it is calibrated


def extract(recording: Recording, recipe: Recipe) -> Extract | str:
    """The recording's extract, or why it cannot be used."""
    try:
        subject = Subject.from_recording(recording, recipe)
        key = subject.key(recipe)
        return Extract(**cached("features", key, lambda: vars(_extract(subject, recipe, key))))
    except Exception as error:
        return failure_reason(error)


def _extract(subject: Subject, recipe: Recipe, key: str) -> Extract:
    voice, attention = subject.voice, recipe.detector == "attention"
    starts = subject.chosen_starts(recipe.frames.most if attention else _FRAMES_FOR_FIT_ALONE)
    frames, pair = subject.frames(
        recipe.frames, recipe.all_streams if attention else ["filtered"], starts
    )
    bins = phase_bins(
        cycle_phase(voice.closures, (starts[:, None] + np.arange(FRAME_LENGTH)) / FRAME_RATE_HZ)
    )
    return Extract(
        content=key,
        example=frames if attention else subject.example(recipe),
        times=pair.times,
        bins=bins if attention else bins[:0],
        flow_profile=profile(pair.filtered, bins),
        residual_profile=np.sqrt(profile((pair.filtered - pair.modelled) ** 2, bins)),
        fit=np.median([pair.alpha, pair.beta, pair.delta, pair.residual], axis=1),
        fingerprint=fingerprint(voice.speech(), voice.starts),
        pauses=pause_spectrum(voice),
        level=subject.level() if recipe.frames.keep_level else np.nan,
        facts={
            "sample rate": f"{voice.rate:g}",
            "duration": f"{voice.length / voice.rate:.2f}",
            "estimated polarity": "inverted" if voice.sign < 0 else "upright",
        },
    )
