"""Whether a microphone inverted the voice."""

import numpy as np
from scipy import fft

from glottalml.dsp.frames import (
    FRAME_LENGTH,
    FRAME_RATE_HZ,
    cut,
    hann,
    loud_steps,
    phonation_starts,
    spread_evenly,
)
from glottalml.dsp.prediction import apply_polynomials, fit_polynomials

_ORDER, _SIZE, _MOST_FRAMES = 12, 512, 32
_HZ = fft.rfftfreq(_SIZE, 1 / FRAME_RATE_HZ)
# Views of the flow derivative: the flow, the low derivative, its slope, and the high band.
_VIEWS = np.array(
    [
        (_HZ > 50) / np.maximum(_HZ, 50),
        (_HZ > 50) / (1 + (_HZ / 1000) ** 4),
        (_HZ > 50) * _HZ / (1 + (_HZ / 1200) ** 4),
        (_HZ > 1200) & (_HZ < 3700),
    ],
    np.float32,
)
_TRIPLES = ((0, 2, 2), (0, 3, 3), (1, 1, 3), (2, 2, 2), (3, 3, 3))
# Fitted to synthetic vowels only, by `python -m benchmarks.fit_polarity`.
WEIGHTS = np.array([-2.72, -5.89, -1.48, 0.82, -1.41, 1.46, 3.15, 2.48, -6.03, -6.04])


def odd_moments(speech: np.ndarray) -> np.ndarray:
    """Third moments of the glottal excitation in 8 kHz speech. Inverting the speech negates them.

    They tell where in the cycle the bursts of high-band energy fall, and which way they point.
    Plain skewness is one such moment, but fails on /i/, at high pitch and under phase distortion.
    """
    starts = phonation_starts(loud_steps(speech), len(speech))
    if not len(starts):
        starts = np.zeros(1, np.int64)
    starts = starts[spread_evenly(len(starts), _MOST_FRAMES)]
    frames = cut(speech, starts - _ORDER - 1, FRAME_LENGTH + _ORDER + 1)
    frames = frames / max(np.abs(frames).max(), np.float32(1e-30))
    window = hann(FRAME_LENGTH)
    tract = fit_polynomials(np.diff(frames), window, _ORDER, 0.0)
    spectrum = fft.rfft(apply_polynomials(frames, tract)[:, 1:] * np.sqrt(window), _SIZE)
    views = fft.ifft(spectrum * _VIEWS[:, None], _SIZE)[..., :FRAME_LENGTH]
    views /= np.sqrt((np.abs(views) ** 2).mean(axis=-1, keepdims=True)) + np.float32(1e-20)
    moments = np.array([np.vdot(views[c], views[a] * views[b]) for a, b, c in _TRIPLES])
    return np.concatenate([moments.real, moments.imag]) / views[0].size


def polarity(speech: np.ndarray) -> int:
    """1 if the flow derivative of high-passed 8 kHz `speech` peaks downward at closure, else −1."""
    return -1 if odd_moments(speech) @ WEIGHTS < 0 else 1
