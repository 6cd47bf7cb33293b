"""A recording prepared once for every analysis, and the public calls that rest on it."""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.closures import pick_closures
from glottalml.dsp.filters import (
    as_signal,
    fit_length,
    highpass,
    integrate,
    resample,
    sounding_span,
)
from glottalml.dsp.frames import FRAME_RATE_HZ, LOUD_STEP, loud_steps, phonation_starts
from glottalml.dsp.pitch import PitchTrack, pulse_rate, track_pitch
from glottalml.dsp.polarity import polarity
from glottalml.dsp.tracts import Tracts, iaif_tracts, qcp_tracts
from glottalml.errors import InputError

Method = Literal["iaif", "qcp"]
WIDE_RATE_HZ = 12000  # the flow holds nothing of use above half of this


def check_method(method: str) -> None:
    if method not in ("iaif", "qcp"):
        raise InputError(f"unknown inverse filter {method!r}: use 'iaif' or 'qcp'")


class Voice:
    """Speech without its digital silence, offset, rumble, gain and polarity.

    Each analysis is computed when first asked for, and kept. Times count from `start` seconds into
    the recording, and signals are in units of `gain`. A stretch of a longer recording is given that
    recording's `sign`, and keeps its silence.
    """

    def __init__(self, samples: ArrayLike, rate: float, sign: int = 0) -> None:
        signal = as_signal(samples, rate)
        self.rate, self.length = rate, len(signal)
        self.span = slice(0, len(signal)) if sign else sounding_span(signal)
        self.start: float = self.span.start / rate
        self.recorded = signal[self.span]
        offset = np.float32(self.recorded.mean(dtype=float) if len(self.recorded) else 0)
        self.gain = float(np.ptp(self.recorded)) / 2 if len(self.recorded) else 0.0
        self._scaled = self.recorded - offset
        self._scaled /= np.float32(self.gain or 1)
        self._derivatives: dict[tuple[Method, float], np.ndarray] = {}
        self._speech: dict[float, np.ndarray] = {}
        self._tracts: dict[tuple[Method, float], Tracts] = {}
        self.sign = sign or 1
        if not sign:
            self.sign = polarity(self.speech())
            self._speech[FRAME_RATE_HZ] *= self.sign

    def follow(self, track: PitchTrack, loud: np.ndarray, start_s: float) -> None:
        """Take pitch and loudness from a longer recording, in which this starts at `start_s`."""
        length, first = len(self.speech()), round(start_s * FRAME_RATE_HZ / LOUD_STEP)
        self.track = track.excerpt(start_s, length)
        self.loud = loud[first : first + length // LOUD_STEP - 1]

    def speech(self, rate: float = FRAME_RATE_HZ) -> np.ndarray:
        """The high-passed, upright speech at `rate`."""
        if rate not in self._speech:
            self._speech[rate] = highpass(self.unfiltered(rate), rate)
            self._speech[rate] *= self.sign
        return self._speech[rate]

    def unfiltered(self, rate: float) -> np.ndarray:
        """The sound at `rate`, with its rumble and its recorded polarity."""
        return resample(self._scaled, self.rate, rate)

    @cached_property
    def loud(self) -> np.ndarray:
        """Whether each step of 12.5 ms is near the level of the phonation."""
        return loud_steps(self.speech())

    @cached_property
    def starts(self) -> np.ndarray:
        """The first samples in `speech()` of the frames of phonation."""
        return phonation_starts(self.loud, len(self.speech()))

    @cached_property
    def track(self) -> PitchTrack:
        """The rate at which the waveform repeats, which is the F0 that Praat reports."""
        return track_pitch(self.speech())

    @cached_property
    def glottal_track(self) -> PitchTrack:
        """The rate of the glottal pulses, a multiple of `track` where they alternate."""
        return pulse_rate(self.track, self.flow("iaif")) if self.track.voiced.any() else self.track

    @cached_property
    def closures(self) -> list[np.ndarray]:
        """The closure times of each voiced stretch."""
        if not self.track.voiced.any():
            return []
        # At closure the derivative rises sharply from a deep trough. A ripple has only the rise.
        derivative = self.derivative("iaif")
        excitation = np.gradient(derivative) - np.float32(0.35) * np.roll(derivative, 1)
        return pick_closures(excitation, self.glottal_track)

    def tracts(self, method: Method, rate: float = FRAME_RATE_HZ) -> Tracts:
        check_method(method)
        if (method, rate) not in self._tracts:
            speech = self.speech(rate)
            self._tracts[method, rate] = (
                qcp_tracts(speech, rate, self.closures)
                if method == "qcp"
                else iaif_tracts(speech, rate)
            )
        return self._tracts[method, rate]

    def derivative(self, method: Method, rate: float = FRAME_RATE_HZ) -> np.ndarray:
        if (method, rate) not in self._derivatives:
            self._derivatives[method, rate] = self.tracts(method, rate).cancel(self.speech(rate))
        return self._derivatives[method, rate]

    def flow(self, method: Method, rate: float = FRAME_RATE_HZ) -> np.ndarray:
        """The integral of the derivative over seconds, without its mean."""
        # A leak would tilt the closed phase; a zero-phase high-pass removes the drift and does not.
        running = integrate(self.derivative(method, rate)[None], 1.0)[0]
        return highpass(running, rate) / np.float32(rate)

    def beside(self, samples: np.ndarray, rate: float) -> np.ndarray:
        """Another channel that started with the recording, aligned with `speech()`."""
        aligned = as_signal(samples, rate)[round(self.start * rate) :]
        narrow = highpass(resample(aligned, rate, FRAME_RATE_HZ), FRAME_RATE_HZ)
        return fit_length(narrow, len(self.speech()))


def find_closures(
    samples: ArrayLike, rate: float, source: Literal["speech", "egg"] = "speech"
) -> np.ndarray:
    """Glottal closure instants in seconds, from speech or an electroglottograph, of either sign.

    Silence and unvoiced sound have none.
    """
    if source not in ("speech", "egg"):
        raise InputError(f"unknown source {source!r}: use 'speech' or 'egg'")
    voice = Voice(samples, rate)
    if source == "egg" and voice.track.voiced.any():
        # Contact rises faster than it falls, which shows which way up the trace is.
        slope = np.gradient(voice.speech())
        track = pulse_rate(voice.track, voice.speech())
        closures = pick_closures(slope * np.sign(np.mean(slope**3)), track)
    else:
        closures = voice.closures
    return np.concatenate([np.empty(0), *closures]) + voice.start
