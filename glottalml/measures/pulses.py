"""The shape of each glottal flow pulse: amplitude, slopes and time quotients."""

import numpy as np

from glottalml.dsp.jit import kernel
from glottalml.dsp.peaks import vertex

_OPEN_LEVEL = 0.1  # share of the pulse's height above which the glottis counts as open


def pulse_measures(
    flow: np.ndarray, rate: float, closures: list[np.ndarray]
) -> dict[str, np.ndarray]:
    """A value for each pulse of `flow` that has a neighbour on both sides.

    `acfl` is in the flow's unit, and `mfdr` and `mfar` in that unit per second. `time_s` is the
    closure that ends the pulse.
    """
    rows = [_shapes(flow, times * rate) for times in closures]
    end, period, acfl, fall, rise, half_open, opening, closing = np.vstack(
        [np.empty((0, 8)), *rows]
    ).T
    return {
        "time_s": end / rate,
        "period_s": period / rate,
        "naq": acfl / (fall * period),
        "oq": (opening + closing) / period,
        "cq": 1 - (opening + closing) / period,
        "qoq": half_open / period,
        "sq": opening / closing,
        "acfl": acfl,
        "mfdr": fall * rate,
        "mfar": rise * rate,
    }


@kernel
def _shapes(flow: np.ndarray, closures: np.ndarray) -> np.ndarray:
    peaks = np.empty(max(len(closures) - 1, 0), np.int64)
    for k in range(len(peaks)):
        first = min(int(closures[k]), len(flow) - 1)
        peaks[k] = first + flow[first : int(closures[k + 1]) + 1].argmax()
    rows, count = np.empty((len(peaks), 8)), 0
    for k in range(1, len(peaks) - 1):
        period, peak = closures[k + 1] - closures[k], peaks[k]
        if max(abs(peak - peaks[k - 1] - period), abs(peaks[k + 1] - peak - period)) > period / 2:
            continue  # not one pulse a cycle
        first = peaks[k - 1] + flow[peaks[k - 1] : peak].argmin()
        last = peak + flow[peak : peaks[k + 1]].argmin()
        shift, top = vertex(flow[peak - 1], flow[peak], flow[peak + 1])
        before, after = top - flow[first], top - flow[last]
        if last == peak or not min(before, after) > 0.3 * max(before, after):
            continue
        fall = rise = 0.0
        for n in range(peak, last):
            fall = max(fall, flow[n] - flow[n + 1])
        for n in range(first, peak):
            rise = max(rise, flow[n + 1] - flow[n])
        acfl = (before + after) / 2
        half_open = _reach(flow, peak, first, top - acfl / 2) + _reach(
            flow, peak, last, top - acfl / 2
        )
        opening = _reach(flow, peak, first, flow[first] + _OPEN_LEVEL * before) + shift
        closing = _reach(flow, peak, last, flow[last] + _OPEN_LEVEL * after) - shift
        if min(opening, closing, fall) > 0:
            stretch = min(1.0, period / (opening + closing))  # a pulse cannot outlast its cycle
            values = closures[k + 1], period, acfl, fall, rise, min(half_open, period)
            for column, value in enumerate((*values, opening * stretch, closing * stretch)):
                rows[count, column] = value
            count += 1
    return rows[:count]


@kernel
def _reach(flow: np.ndarray, peak: int, trough: int, level: float) -> float:
    """Samples from the peak, towards the trough, until the flow first falls to `level`."""
    step = 1 if trough > peak else -1
    for n in range(peak, trough, step):
        if flow[n + step] <= level < flow[n]:
            return abs(n - peak) + (flow[n] - level) / (flow[n] - flow[n + step])
    return float(abs(trough - peak))
