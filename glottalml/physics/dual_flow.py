"""The two flows of a recording: inverse filtered, and as the fold oscillator models it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.frames import FRAME_LENGTH, FRAME_RATE_HZ, cut, standardise
from glottalml.dsp.voice import Method, Voice
from glottalml.physics.oscillator import FlowModel, fit_oscillator


@dataclass(frozen=True)
class DualFlow:
    """Frames of 50 ms at 8 kHz. A recording without phonation has none."""

    filtered: np.ndarray  # (frames, 400), each with zero mean and unit variance
    modelled: np.ndarray  # (frames, 400), on the scale of `filtered`
    times: np.ndarray  # seconds, at each frame's centre
    alpha: np.ndarray
    beta: np.ndarray
    delta: np.ndarray
    f0: np.ndarray
    residual: np.ndarray  # RMS of `filtered − modelled`


def dual_flow(
    samples: ArrayLike, rate: float, method: Method = "iaif", model: FlowModel = "closure"
) -> DualFlow:
    """Inverse filter a voice, and fit the oscillator to a frame every 25 ms of its phonation."""
    voice = Voice(samples, rate)
    return fit_frames(voice, voice.starts, method, model)


def fit_frames(voice: Voice, starts: np.ndarray, method: Method, model: FlowModel) -> DualFlow:
    """The two flows of the frames that begin at `starts`, in samples of `voice.speech()`."""
    filtered = standardise(cut(voice.flow(method), starts, FRAME_LENGTH))
    fit = fit_oscillator(filtered, FRAME_RATE_HZ, model)
    times = voice.start + (starts + FRAME_LENGTH / 2) / FRAME_RATE_HZ
    return DualFlow(filtered, fit.flow, times, fit.alpha, fit.beta, fit.delta, fit.f0, fit.residual)
