"""A long recording as a series of overlapping voices, so that memory does not grow with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from glottalml.dsp.filters import as_signal, fit_length, resample
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.dsp.voice import Voice

STRETCH_S, _OVERLAP_S = 60, 1

Prepare = Callable[[np.ndarray, float], np.ndarray]


class Sound(Protocol):
    """An array of samples, or anything that is sliced like one."""

    def __len__(self) -> int: ...
    def __getitem__(self, span: slice, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Stretch:
    first: int  # the sample that `samples` starts at
    samples: np.ndarray
    own: slice  # of `samples`: the part that no neighbour stands for


def is_long(sound: Sound, rate: float) -> bool:
    return len(sound) > 2 * STRETCH_S * rate


def stretches(sound: Sound, rate: float, span: slice) -> Iterator[Stretch]:
    step, overlap = round(STRETCH_S * rate), round(_OVERLAP_S * rate)
    for start in range(span.start, span.stop, step):
        first, end = max(span.start, start - overlap), min(span.stop, start + step)
        samples = as_signal(sound[first : min(span.stop, end + overlap)], rate)
        yield Stretch(first, samples, slice(start - first, end - first))


def overview(sound: Sound, rate: float, prepare: Prepare = as_signal) -> tuple[Voice, slice]:
    """The whole recording at 8 kHz, which settles its polarity, pitch and loudness; and the span
    of `sound` that this voice covers."""
    ratio = FRAME_RATE_HZ / rate
    narrow = np.zeros(round(len(sound) * ratio), np.float32)
    for stretch in stretches(sound, rate, slice(0, len(sound))):
        first, end = (
            round((stretch.first + at) * ratio) for at in (stretch.own.start, stretch.own.stop)
        )
        part = resample(prepare(stretch.samples, rate), rate, FRAME_RATE_HZ)
        narrow[first:end] = fit_length(part[round(stretch.own.start * ratio) :], end - first)
    voice = Voice(narrow, FRAME_RATE_HZ)
    return voice, slice(
        round(voice.span.start / ratio), min(len(sound), round(voice.span.stop / ratio))
    )
