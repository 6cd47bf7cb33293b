"""Inverse filtering of the airflow in a mask, by notches at the first formants."""

from functools import cache

import numpy as np
from scipy import fft

from glottalml.dsp.filters import lowpass
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.dsp.jit import kernel

MASK_BAND_HZ = 1100.0
_FIRST_HZ, _SECOND_HZ = np.arange(200.0, 1001, 10), np.array([*range(700, 1501, 20), 2200.0])
_WIDTHS_HZ = 70.0, 90.0


def cancel_formants(
    oral_flow: np.ndarray, judged: slice, notches: int = 2
) -> tuple[np.ndarray, tuple[float, ...]]:
    """The glottal flow in 8 kHz `oral_flow`, below 1,100 Hz, and the notches' frequencies.

    The notches leave the least ripple in the part `judged`. One notch minimises the summed second
    difference, as Lin and others (2020) do; two minimise the summed first difference.
    """
    flow = lowpass(oral_flow, FRAME_RATE_HZ, MASK_BAND_HZ, order=16).astype(np.float64)
    centres, taps = _candidates(notches)
    changes = np.diff(flow[judged], 3 - notches).astype(np.float32)
    best = int(_ripples(changes, taps.astype(np.float32)).argmin())
    return np.convolve(flow, taps[best], "same"), tuple(centres[best].tolist())


@cache
def _candidates(notches: int) -> tuple[np.ndarray, np.ndarray]:
    """Each choice of the notches' frequencies, and its five taps with unit gain at 0 Hz."""
    pairs = np.array(np.meshgrid(_FIRST_HZ, _SECOND_HZ)).reshape(2, -1).T
    centres = pairs[pairs[:, 1] > pairs[:, 0] + 100]
    if notches == 1:
        centres = np.arange(200.0, 1001)[:, None]
    radius = np.exp(-np.pi * np.array(_WIDTHS_HZ[: centres.shape[1]]) / FRAME_RATE_HZ)
    middle = -2 * radius * np.cos(2 * np.pi * centres / FRAME_RATE_HZ)
    each = np.stack(np.broadcast_arrays(1.0, middle, radius**2), axis=-1)
    taps = fft.irfft(fft.rfft(each, 5).prod(axis=1), 5)
    return centres, taps / taps.sum(axis=1, keepdims=True)


@kernel
def _ripples(changes: np.ndarray, taps: np.ndarray) -> np.ndarray:
    out = np.empty(len(taps))
    for row in range(len(taps)):
        a, b, c, d, e = taps[row]
        total = np.float32(0)
        for n in range(len(changes) - 4):
            total += abs(
                a * changes[n + 4]
                + b * changes[n + 3]
                + c * changes[n + 2]
                + d * changes[n + 1]
                + e * changes[n]
            )
        out[row] = total
    return out
