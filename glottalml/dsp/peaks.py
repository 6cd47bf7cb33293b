"""Peaks of correlation functions, located between the samples."""

import numpy as np

from glottalml.dsp.jit import kernel

REACH = 8  # samples that the interpolation needs on either side of a peak
_GRID = np.linspace(-0.75, 0.75, 13)
_DISTANCE = _GRID[:, None] - np.arange(-REACH, REACH + 1)
_SINC = np.sinc(_DISTANCE) * np.i0(8 * np.sqrt(1 - (_DISTANCE / (REACH + 1)) ** 2))
_SINC /= _SINC.sum(axis=1, keepdims=True)


@kernel
def highest_peaks(
    rows: np.ndarray, first: int, last: int, keep: int, bonus: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and heights of each row's `keep` best local maxima from `first` to `last`.

    Peaks compete by height plus `bonus[position]`, and come in no order. Unused places have
    height −inf. A parabola alone would cap a harmonics-to-noise ratio near 25 dB, so the peaks
    are found on a windowed-sinc interpolation.
    """
    positions, heights = np.ones((len(rows), keep)), np.full((len(rows), keep), -np.inf)
    merits, fine = np.empty(keep), np.empty(len(_GRID))
    for row in range(len(rows)):
        values = rows[row]
        merits[:] = -np.inf
        for at in range(max(first, REACH), min(last, len(values) - REACH - 1) + 1):
            if not (values[at] > 0 and values[at - 1] < values[at] >= values[at + 1]):
                continue
            worst = merits.argmin()
            bend = 2 * values[at] - values[at - 1] - values[at + 1]
            if values[at] + 0.25 * bend + bonus[at] < merits[worst]:
                continue
            for k in range(len(_GRID)):
                total = 0.0
                for tap in range(2 * REACH + 1):
                    total += _SINC[k, tap] * values[at - REACH + tap]
                fine[k] = total
            k = 1 + int(fine[1:-1].argmax())
            shift, height = vertex(fine[k - 1], fine[k], fine[k + 1])
            if height + bonus[at] > merits[worst]:
                merits[worst], heights[row, worst] = height + bonus[at], height
                positions[row, worst] = at + _GRID[k] + shift * (_GRID[1] - _GRID[0])
    return positions, heights


@kernel
def vertex(left: float, middle: float, right: float) -> tuple[float, float]:
    """Offset from the middle, at most one step, and height of the parabola through three values."""
    bend = 2 * middle - left - right
    shift = min(1.0, max(-1.0, 0.5 * (right - left) / bend)) if bend > 0 else 0.0
    return shift, middle + 0.25 * (right - left) * shift


def spectral_shift(power: np.ndarray, peak: np.ndarray) -> np.ndarray:
    """How far each row's peak lies from its bin, by a parabola through the log of `power`."""
    left, middle, right = (np.log(power[np.arange(len(peak)), peak + side]) for side in (-1, 0, 1))
    return np.clip((right - left) / np.maximum(4 * middle - 2 * (left + right), 1e-9), -0.5, 0.5)
