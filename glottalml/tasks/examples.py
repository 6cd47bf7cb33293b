"""From a voice to a detector's input. Training and prediction both come through here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.frames import (
    FRAME_LENGTH,
    FRAME_RATE_HZ,
    cut,
    phonation_starts,
    spread_evenly,
    standardise,
)
from glottalml.dsp.voice import Voice
from glottalml.errors import InputError
from glottalml.evaluation.columns import as_numbers
from glottalml.io.audio import Decoded, load_audio
from glottalml.io.manifest import Recording, plain_sex
from glottalml.io.tables import column_key
from glottalml.measures.descriptors import DESCRIPTORS, Descriptor, describe_voice
from glottalml.measures.quality import voiceless_reason
from glottalml.physics.dual_flow import DualFlow, fit_frames
from glottalml.tasks.recipe import Frames, Recipe

_STREAMS: dict[str, Callable[["Subject", DualFlow, np.ndarray, Frames], np.ndarray]] = {
    "filtered": lambda subject, pair, starts, frames: pair.filtered,
    "modelled": lambda subject, pair, starts, frames: pair.modelled,
    "residual": lambda subject, pair, starts, frames: pair.filtered - pair.modelled,
    "derivative": lambda subject, pair, starts, frames: _cut(
        subject.voice.derivative(frames.inverse_filter), starts
    ),
    "speech": lambda subject, pair, starts, frames: _cut(subject.voice.speech(), starts),
}
BUILT_IN_STREAMS = tuple(_STREAMS)


@dataclass(frozen=True)
class Subject:
    """A voice that a detector can judge, with the channels and facts that came with it."""

    voice: Voice
    starts: np.ndarray  # of all its frames of phonation
    channels: Mapping[str, Decoded]
    facts: Mapping[str, object]

    @classmethod
    def from_samples(
        cls,
        samples: ArrayLike,
        rate: float,
        channels: Mapping[str, Decoded] | None = None,
        facts: Mapping[str, object] | None = None,
    ) -> "Subject":
        voice = Voice(samples, rate)
        starts = phonation_starts(voice.speech())
        if reason := voiceless_reason(voice, starts):
            raise InputError(reason)
        return cls(voice, starts, channels or {}, facts or {})

    @classmethod
    def from_recording(cls, recording: Recording, recipe: Recipe) -> "Subject":
        if recording.problem:
            raise InputError(recording.problem)
        samples, rate = load_audio(recording.file)
        channels = {name: _load_channel(recording, name) for name in extra_channels(recipe)}
        return cls.from_samples(samples, rate, channels, recording.columns)

    def chosen_starts(self, most: int | None) -> np.ndarray:
        return self.starts[spread_evenly(len(self.starts), most)]

    def frames(
        self, settings: Frames, names: Sequence[str], starts: np.ndarray
    ) -> tuple[np.ndarray, DualFlow]:
        """The named streams as (frames, streams, time), and the fit behind them."""
        pair = fit_frames(self.voice, starts, settings.inverse_filter, settings.flow_model)
        streams = [
            _STREAMS[name](self, pair, starts, settings)
            if name in _STREAMS
            else self._channel(name, starts)
            for name in names
        ]
        # Half precision is far finer than a recording's noise, and halves a corpus's memory.
        return np.stack(streams, axis=1).astype(np.float16), pair

    def descriptors(self, inputs: Sequence[str] = ()) -> np.ndarray:
        """A value for each of `descriptor_list(inputs)`."""
        return np.append(describe_voice(self.voice), [self._fact(name) for name in inputs])

    def example(self, recipe: Recipe) -> np.ndarray:
        """What the recipe's detector scores: frames, or one row of descriptors."""
        if recipe.detector == "evidence":
            return self.descriptors(recipe.evidence.inputs)[None]
        return self.frames(
            recipe.frames, recipe.frames.streams, self.chosen_starts(recipe.frames.most)
        )[0]

    def _channel(self, name: str, starts: np.ndarray) -> np.ndarray:
        if name not in self.channels:
            raise InputError(f"needs the channel {name!r} beside the voice")
        samples, rate = self.channels[name]
        if (
            len(samples) / rate + 0.05
            < self.voice.start + (starts[-1] + FRAME_LENGTH) / FRAME_RATE_HZ
        ):
            raise InputError(f"the channel {name!r} ends before the voice does")
        if not np.ptp(samples):
            raise InputError(f"the channel {name!r} is silent")
        return _cut(self.voice.beside(samples, rate), starts)

    def _fact(self, name: str) -> float:
        text = str(self.facts.get(name, ""))
        value = (
            as_numbers([text])[0]
            if name == "age"
            else {"f": 0.0, "m": 1.0}.get(plain_sex(text), np.nan)
        )
        if np.isnan(value):
            raise InputError(f"the model takes {name} as an input, and {text!r} is not one")
        return float(value)


def extra_channels(recipe: Recipe) -> list[str]:
    """The streams that come from other files or channels, by the manifest's column."""
    names = recipe.all_streams if recipe.detector == "attention" else ()
    return [name for name in names if name not in _STREAMS]


def descriptor_list(inputs: Sequence[str]) -> list[Descriptor]:
    return [*DESCRIPTORS, *(Descriptor("age and sex", name) for name in inputs)]


def stream_frames(
    samples: ArrayLike,
    rate: float,
    streams: Sequence[str] = ("filtered", "modelled"),
    channels: Mapping[str, Decoded] | None = None,
    most: int | None = None,
) -> np.ndarray:
    """A voice as (frames, streams, 400), for `AttentionClassifier`.

    A stream is "filtered", "modelled", "residual", "derivative", "speech", or a key of `channels`,
    which maps names to (samples, rate) that start with the voice. `most` limits the frames.
    """
    subject = Subject.from_samples(samples, rate, channels)
    return subject.frames(Frames(), streams, subject.chosen_starts(most))[0].astype(np.float32)


def describe(samples: ArrayLike, rate: float) -> np.ndarray:
    """A voice as one row for `EvidenceClassifier`: a value for each of `glottalml.DESCRIPTORS`."""
    return Subject.from_samples(samples, rate).descriptors()


def _cut(signal: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return standardise(cut(signal, starts, FRAME_LENGTH))


def _load_channel(recording: Recording, name: str) -> Decoded:
    """The file that a column names, or the channel of the recording that it numbers."""
    cell = recording.columns.get(column_key(name), "")
    try:
        if cell.isdecimal():
            return load_audio(recording.file, channel=int(cell))
        return load_audio(recording.linked_file(column_key(name)))
    except InputError as error:
        raise InputError(f"its stream {name!r}: {error.reason}") from error
