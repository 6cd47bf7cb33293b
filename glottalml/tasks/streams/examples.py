"""From a voice to a detector's input. Training and prediction both come through here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.filters import as_signal
from glottalml.dsp.frames import (
    FRAME_LENGTH,
    FRAME_RATE_HZ,
    cut,
    spread_evenly,
    standardise,
)
from glottalml.dsp.voice import Voice
from glottalml.errors import InputError
from glottalml.evaluation.columns import as_numbers
from glottalml.io.audio import load_audio
from glottalml.io.cache import code_digest, digest
from glottalml.io.decoding import Decoded
from glottalml.io.manifest import Recording, plain_sex
from glottalml.io.tables import column_key
from glottalml.measures.descriptors import DESCRIPTORS, Descriptor, describe_voice
from glottalml.measures.quality import voiceless_reason
from glottalml.physics.dual_flow import DualFlow, fit_frames
from glottalml.tasks.recipe import Frames, Recipe

BUILT_IN_STREAMS = ("filtered", "modelled", "residual", "derivative", "speech")


@dataclass(frozen=True)
class Subject:
    """A sound for a detector to judge, with the channels and facts that came with it."""

    samples: np.ndarray
    rate: float
    channels: Mapping[str, Decoded] = field(default_factory=dict)
    facts: Mapping[str, object] = field(default_factory=dict)

    @classmethod
    def from_samples(
        cls,
        samples: ArrayLike,
        rate: float,
        channels: Mapping[str, Decoded] | None = None,
        facts: Mapping[str, object] | None = None,
    ) -> "Subject":
        return cls(as_signal(samples, rate), rate, channels or {}, facts or {})

    @classmethod
    def from_recording(cls, recording: Recording, recipe: Recipe) -> "Subject":
        if recording.problem:
            raise InputError(recording.problem)
        samples, rate = load_audio(recording.file)
        channels = {name: _load_channel(recording, name) for name in extra_channels(recipe)}
        return cls.from_samples(samples, rate, channels, recording.columns)

    @cached_property
    def voice(self) -> Voice:
        voice = Voice(self.samples, self.rate)
        if reason := voiceless_reason(voice):
            raise InputError(reason)
        return voice

    def key(self, recipe: Recipe) -> str:
        """Of all that the recipe's frames or descriptors of this subject depend on."""
        used = [*recipe.evidence.inputs, *["scale"] * bool(recipe.frames.keep_level)]
        return digest(
            *(code_digest(), recipe.detector, recipe.frames, recipe.all_streams),
            *({name: self.facts.get(name) for name in used}, self.samples, self.rate),
            *(part for channel in self.channels.values() for part in channel),
        )

    def chosen_starts(self, most: int | None) -> np.ndarray:
        return self.voice.starts[spread_evenly(len(self.voice.starts), most)]

    def frames(
        self, settings: Frames, names: Sequence[str], starts: np.ndarray
    ) -> tuple[np.ndarray, DualFlow]:
        """The named streams as (frames, streams, time), and the fit behind them."""
        pair = fit_frames(self.voice, starts, settings.inverse_filter, settings.flow_model)
        fitted = {
            "filtered": pair.filtered,
            "modelled": pair.modelled,
            "residual": pair.filtered - pair.modelled,
        }
        streams = []
        for name in names:
            if name in fitted and not settings.keep_level:
                streams.append(fitted[name])
                continue
            frames = cut(self._signal(name, settings, starts), starts, FRAME_LENGTH)
            level = frames.std(axis=1, keepdims=True) if settings.keep_level else 1
            streams.append(fitted.get(name, standardise(frames)) * level)
        # Half precision is far finer than a recording's noise, and halves a corpus's memory.
        # A calibrated level may lie outside its range.
        return np.stack(streams, axis=1).astype(
            np.float32 if settings.keep_level else np.float16
        ), pair

    def level(self) -> float:
        """The RMS of the phonation in calibrated units."""
        frames = cut(self.voice.speech(), self.chosen_starts(200), FRAME_LENGTH)
        return float(frames.std()) * self.voice.gain * abs(self._fact("scale"))

    def _signal(self, name: str, settings: Frames, starts: np.ndarray) -> np.ndarray:
        """What a stream is cut from, or what gives it its level."""
        if name not in BUILT_IN_STREAMS:
            return self._channel(name, starts)
        voice, method = self.voice, settings.inverse_filter
        signal = (
            voice.speech()
            if name == "speech"
            else voice.derivative(method)
            if name == "derivative"
            else voice.flow(method)
        )
        return signal * np.float32(voice.gain * self._fact("scale") if settings.keep_level else 1)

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
        return self.voice.beside(samples, rate)

    def _fact(self, name: str) -> float:
        text = str(self.facts.get(name, ""))
        value = (
            as_numbers([text])[0]
            if name != "sex"
            else {"f": 0.0, "m": 1.0}.get(plain_sex(text), np.nan)
        )
        if np.isnan(value):
            cause = f"{text!r} is not one" if text else "none is given"
            raise InputError(f"the model takes {name} as an input, and {cause}")
        return float(value)


def extra_channels(recipe: Recipe) -> list[str]:
    """The streams that come from other files or channels, by the manifest's column."""
    names = recipe.all_streams if recipe.detector == "attention" else ()
    return [name for name in names if name not in BUILT_IN_STREAMS]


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


def _load_channel(recording: Recording, name: str) -> Decoded:
    """The file that a column names, or the channel of the recording that it numbers."""
    cell = recording.columns.get(column_key(name), "")
    try:
        if cell.isdecimal():
            return load_audio(recording.file, channel=int(cell))
        return load_audio(recording.linked_file(column_key(name)))
    except InputError as error:
        raise InputError(f"its stream {name!r}: {error.reason}") from error
