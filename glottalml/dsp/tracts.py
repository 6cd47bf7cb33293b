"""Estimates of the vocal tract over time, by IAIF and by QCP, and the filter that cancels them."""

from dataclasses import dataclass

import numpy as np

from glottalml.dsp.filters import integrate
from glottalml.dsp.frames import blocks, cut, hann
from glottalml.dsp.jit import kernel
from glottalml.dsp.poles import find_poles, from_poles, without_source
from glottalml.dsp.prediction import (
    apply_polynomials,
    as_tracts,
    fit_polynomials,
    fit_weighted_polynomials,
)


@dataclass(frozen=True)
class Tracts:
    """An inverse filter with unit gain at 0 Hz for each of a series of overlapping frames."""

    polynomials: np.ndarray
    rate: float
    hop: int
    length: int
    known_poles: np.ndarray | None = None

    def poles_at(self, times: np.ndarray) -> np.ndarray:
        """The poles of the frames whose centres are nearest to `times`."""
        nearest = np.round((times * self.rate + self.length / 2) / self.hop - 1).astype(np.int64)
        nearest = np.clip(nearest, 0, len(self.polynomials) - 1)
        if self.known_poles is None:
            return find_poles(self.polynomials[nearest])
        return self.known_poles[nearest]

    def cancel(self, speech: np.ndarray) -> np.ndarray:
        """The flow derivative: each frame inverse filtered, then all overlap-added."""
        order = self.polynomials.shape[1] - 1
        window = hann(self.length).reshape(-1, self.hop)
        weights = (window / window.sum(axis=0)).ravel()
        starts, _ = _frame_starts(len(speech), self.hop, self.length)
        out = np.zeros(len(starts) * self.hop + self.length, np.float32)
        for block in blocks(len(starts), 128):
            frames = cut(speech, starts[block] - order, order + self.length)
            filtered = apply_polynomials(frames, self.polynomials[block])
            _overlap_add(out[block.start * self.hop :], filtered, weights, self.hop)
        return out[self.length - self.hop :][: len(speech)]


def iaif_tracts(speech: np.ndarray, rate: float) -> Tracts:
    """Iterative adaptive inverse filtering (Alku, 1992), on 25 ms frames every 5 ms."""
    tract_order, glottis_order = 2 * round(rate / 2000) + 4, 2 * round(rate / 4000)
    hop, blur = round(0.005 * rate), 60 / rate
    window = hann(5 * hop)
    _, starts = _frame_starts(len(speech), hop, len(window))
    polynomials = np.empty((len(starts), tract_order + 1))
    for block in blocks(len(starts), 128):
        frames = cut(speech, starts[block] - tract_order, tract_order + len(window))
        untilted = apply_polynomials(frames, fit_polynomials(frames, window, 1, 0.0))
        tract = fit_polynomials(untilted, window, tract_order, blur)
        flow = integrate(apply_polynomials(frames, tract), 0.99)
        glottis = fit_polynomials(flow, window, glottis_order, 0.0)
        sourceless = integrate(apply_polynomials(frames, glottis), 0.99)
        polynomials[block] = fit_polynomials(sourceless, window, tract_order, blur)
    return Tracts(as_tracts(polynomials, _real_pole(650, rate)), rate, hop, len(window))


def qcp_tracts(speech: np.ndarray, rate: float, closures: list[np.ndarray]) -> Tracts:
    """Quasi-closed-phase analysis (Airaksinen and others, 2014), on 50 ms frames every 25 ms.

    `closures` holds the times for each voiced stretch. Elsewhere this is plain covariance LP.
    """
    order, hop = round(rate / 1000), round(0.025 * rate)
    window = hann(2 * hop)
    corners, levels = _closed_phase_weight(closures)
    _, starts = _frame_starts(len(speech), hop, len(window))
    polynomials = np.empty((len(starts), order + 1))
    for block in blocks(len(starts), 128):
        weights = np.interp((starts[block, None] + np.arange(len(window))) / rate, corners, levels)
        frames = cut(speech, starts[block] - order, order + len(window))
        polynomials[block] = fit_weighted_polynomials(frames, weights * window)
    poles = without_source(find_poles(polynomials), rate, _real_pole(1700, rate))
    return Tracts(from_poles(poles), rate, hop, len(window), poles)


def _closed_phase_weight(closures: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Corners of a weight that is 1 for the 40% of a cycle after closure and small elsewhere."""
    corners, levels, small = [np.array([-1.0])], [np.array([1.0])], 0.012
    for times in closures:
        if len(times) < 2:
            continue
        periods = np.diff(times, append=2 * times[-1] - times[-2])
        ramp, ends = np.minimum(0.0005, 0.1 * periods), times + 0.4 * periods
        corners.append(np.stack([times, times + ramp, ends - ramp, ends], axis=1).ravel())
        levels.append(np.tile([small, 1, 1, small], len(times)))
    return np.maximum.accumulate(np.concatenate(corners)), np.concatenate(levels)


def _real_pole(corner_hz: float, rate: float) -> float:
    return float(np.exp(-2 * np.pi * corner_hz / rate))


def _frame_starts(count: int, hop: int, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Where frames are filtered, and where they are fitted: the nearest place inside the signal."""
    starts = np.arange(hop - length, count, hop)
    return starts, np.clip(starts, 0, max(0, count - length))


@kernel
def _overlap_add(out: np.ndarray, frames: np.ndarray, weights: np.ndarray, hop: int) -> None:
    for row in range(len(frames)):
        target, frame = out[row * hop :], frames[row]
        for n in range(len(weights)):
            target[n] += frame[n] * weights[n]
