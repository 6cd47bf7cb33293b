"""Cepstral peak prominence, plain and smoothed, on the model of Praat's power cepstrogram."""

import numpy as np
from scipy import fft

from glottalml.dsp.frames import blocks, cut
from glottalml.dsp.jit import kernel

RATE_HZ = 10_000
REACH_S = 0.025  # the window is negligible further than this from its centre
_LENGTH, _SIZE = 1000, 1024
_GAUSSIAN = np.exp(-48 * np.linspace(-0.5, 0.5, _LENGTH) ** 2).astype(np.float32)
_SMOOTH_S, _SMOOTH_BINS = 0.003, 10  # spacing of three spectra over 10 ms; 1 ms of quefrency
_TREND_FROM = 10  # bins: 1 ms
_SEARCH = slice(RATE_HZ // 330, RATE_HZ // 60 + 1)


def peak_prominences(
    speech: np.ndarray, times: np.ndarray, recorded_rate: float
) -> tuple[np.ndarray, np.ndarray]:
    """CPP and CPPS in dB at each time of 10 kHz `speech`, which was recorded at `recorded_rate`."""
    emphasised = speech.copy()
    emphasised[1:] -= np.float32(np.exp(-2 * np.pi * 50 / RATE_HZ)) * speech[:-1]
    plain, smoothed = np.empty((2, len(times)))
    top = int(0.47 * min(recorded_rate / RATE_HZ, 1) * _SIZE)
    padded = np.zeros((3 * 32, _SIZE), np.float32)
    for block in blocks(len(times), 32):
        centres = (times[block, None] + [-_SMOOTH_S, 0, _SMOOTH_S]).ravel() * RATE_HZ
        frames = cut(emphasised, centres.round().astype(np.int64) - _LENGTH // 2, _LENGTH)
        np.multiply(frames, _GAUSSIAN, out=padded[: len(frames), :_LENGTH])
        magnitude = np.abs(fft.rfft(padded[: len(frames)]))
        level = np.log(magnitude + np.float32(1e-20))
        # An empty band is held at the level beside it: its depth would only tell the resampler's.
        level[:, top + 1 :] = level[:, top - 30 : top].mean(axis=1, keepdims=True)
        power = (fft.dct(level, 1) ** 2).reshape(-1, 3, _SIZE // 2 + 1)
        plain[block] = _prominence(power[:, 1])
        smoothed[block] = _prominence(_smooth(power))
    return plain, smoothed


@kernel
def _smooth(power: np.ndarray) -> np.ndarray:
    """The mean of each frame's three cepstra, over `_SMOOTH_BINS` centred on each quefrency."""
    bins, half = power.shape[2], _SMOOTH_BINS // 2
    out = np.zeros((len(power), bins), np.float32)
    mirrored = np.empty(bins + _SMOOTH_BINS, np.float32)
    for row in range(len(power)):
        for n in range(len(mirrored)):
            at = min(abs(n - half), 2 * (bins - 1) - abs(n - half))
            mirrored[n] = power[row, 0, at] + power[row, 1, at] + power[row, 2, at]
        for shift in range(_SMOOTH_BINS + 1):
            weight = np.float32((1 if 0 < shift < _SMOOTH_BINS else 0.5) / (3 * _SMOOTH_BINS))
            shifted, smoothed = mirrored[shift:], out[row]
            for n in range(bins):
                smoothed[n] += weight * shifted[n]
    return out


def _prominence(power: np.ndarray) -> np.ndarray:
    """The highest peak in the pitch range, above Theil's robust line through the cepstrum."""
    level = np.log(power + np.float32(1e-20)) * np.float32(10 / np.log(10))
    tail = level[:, _TREND_FROM:]
    gap = (tail.shape[1] + 1) // 2
    slope = _median(tail[:, gap:] - tail[:, :-gap]) / np.float32(gap)
    intercept = _median(tail - slope[:, None] * np.arange(tail.shape[1], dtype=np.float32))
    peak = _SEARCH.start + level[:, _SEARCH].argmax(axis=1)
    return level[np.arange(len(level)), peak] - intercept - slope * (peak - _TREND_FROM)


def _median(rows: np.ndarray) -> np.ndarray:
    return np.sort(rows, axis=1)[:, rows.shape[1] // 2]  # SIMD sorting beats selection
