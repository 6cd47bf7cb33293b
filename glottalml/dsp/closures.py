"""Glottal closure instants: one excitation peak per cycle, at the spacing that the pitch gives."""

import numpy as np

from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.dsp.jit import kernel
from glottalml.dsp.peaks import vertex
from glottalml.dsp.pitch import PitchTrack

_SPACING_COST = 20.0  # per squared log ratio of a gap to the period
_EDGE_S = 0.02  # the pitch track stops half a window short of the signal's ends


def pick_closures(excitation: np.ndarray, track: PitchTrack) -> list[np.ndarray]:
    """Closure times in seconds for each voiced stretch. The 8 kHz `excitation` peaks at them."""
    found = []
    for start, end in track.stretches():
        first = 0 if start < _EDGE_S else round(start * FRAME_RATE_HZ)
        last = len(excitation) if end > track.times[-1] else round(end * FRAME_RATE_HZ)
        periods = FRAME_RATE_HZ / track.at(np.arange(first, last) / FRAME_RATE_HZ)
        found.append((first + _best_chain(excitation[first:last], periods)) / FRAME_RATE_HZ)
    return found


@kernel
def _best_chain(excitation: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """Dynamic programming over the local maxima, from the first period to the last."""
    count = len(excitation)
    energy = np.zeros(count + 1)
    for n in range(count):
        energy[n + 1] = energy[n] + excitation[n] ** 2
    places, totals, came_from = np.empty(count), np.empty(count), np.empty(count, np.int64)
    peaks, best_end = 0, -1
    for n in range(1, count - 1):
        if not excitation[n - 1] < excitation[n] >= excitation[n + 1]:
            continue
        period = periods[n]
        low, high = max(0, n - int(period)), min(count, n + int(period))
        shift, height = vertex(excitation[n - 1], excitation[n], excitation[n + 1])
        # Measured against the local level, less a toll so that extra peaks do not pay.
        merit = height / np.sqrt((energy[high] - energy[low]) / (high - low) + 1e-30) - 1
        best, origin = (0.0 if n < 1.1 * period else -np.inf), -1
        for before in range(peaks - 1, -1, -1):
            ratio = (n + shift - places[before]) / period
            if ratio > 1.7 and best > -np.inf:
                break
            if ratio > 0.5:
                total = totals[before] - _SPACING_COST * np.log(ratio) ** 2
                if total > best:
                    best, origin = total, before
        places[peaks], came_from[peaks] = n + shift, origin
        totals[peaks] = merit + (best if best > -np.inf else 0.0)
        if (
            best_end < 0
            or places[best_end] < count - 1.1 * period
            or totals[peaks] > totals[best_end]
        ):
            best_end = peaks
        peaks += 1
    chain = []
    while best_end >= 0:
        chain.append(places[best_end])
        best_end = came_from[best_end]
    return np.array(chain[::-1])
