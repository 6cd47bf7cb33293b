"""Fitting the neck's model to a stretch of acceleration and a reference flow.

Flow per acceleration is affine in the skin's three factors, so bounded least squares on a grid of
the other two takes the place of a particle swarm.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import fft

from glottalml.dsp.frames import FRAME_RATE_HZ, hann
from glottalml.dsp.jit import kernel
from glottalml.physics.neck import inverse_terms

SEGMENT = 1440  # samples: 180 ms
_BINS = np.arange(11, 199)
BAND_HZ = _BINS * FRAME_RATE_HZ / SEGMENT  # 60 to 1,100 Hz
_GEOMETRIES = np.array(np.meshgrid(*[np.linspace(0.8, 1.2, 9)] * 2)).reshape(2, -1)
_DELAYS_S = np.arange(-150, 151) * 5e-5
_LOWEST, _HIGHEST = 0.1, 20.0


@dataclass(frozen=True)
class NeckFilter:
    q: tuple[float, ...]  # Q1 to Q5
    sign: int  # −1 if the sensor reads inward acceleration as positive
    error: float  # the in-band norm of the misfit, relative to the reference flow's


def band_spectrum(segment: np.ndarray) -> np.ndarray:
    """The spectrum at `BAND_HZ` of up to 180 ms at 8 kHz."""
    return fft.rfft((segment - segment.mean()) * hann(len(segment)), SEGMENT)[_BINS]


def fit_neck(acceleration: np.ndarray, flow: np.ndarray) -> NeckFilter:
    """Fit up to 180 ms at 8 kHz, in cm/s² and mL/s, that are aligned to within 7.5 ms."""
    first, lag = _fit(acceleration, flow)
    if abs(lag) < 2:
        return first
    # The two windows held different stretches of the voice, which biases the factors.
    early, late = slice(None, -abs(lag)), slice(abs(lag), None)
    pair = (acceleration[late], flow[early]) if lag > 0 else (acceleration[early], flow[late])
    return min(first, _fit(*pair)[0], key=lambda fit: fit.error)


def _fit(acceleration: np.ndarray, flow: np.ndarray) -> tuple[NeckFilter, int]:
    """The filter, and the samples by which the acceleration lags."""
    terms, products, shifts = _tables()
    sensed, reference = band_spectrum(acceleration), band_spectrum(flow)
    scale = np.linalg.norm(reference)
    sensed, reference = sensed / scale, reference / scale
    grams = (products @ np.abs(sensed) ** 2).reshape(-1, 4, 4)
    shared = (terms * (sensed * reference.conj())).astype(np.complex64)
    crosses = (shared.view(np.float32) @ shifts).reshape(len(grams), 4, -1)
    geometry, delay, sign, skin, cost = _search(grams, np.linalg.inv(grams[:, :3, :3]), crosses)
    q = (*skin.tolist(), *_GEOMETRIES[:, geometry].tolist())
    lag = -round(_DELAYS_S[delay] * FRAME_RATE_HZ)
    return NeckFilter(q, sign, float(np.sqrt(max(cost, 0)))), lag


def speaker_filter(fits: Sequence[NeckFilter]) -> NeckFilter:
    """One filter from many segments' fits: the median of the half that fitted best."""
    best = sorted(fits, key=lambda fit: fit.error)[: (len(fits) + 1) // 2]
    sign = 1 if sum(fit.sign for fit in best) >= 0 else -1
    best = [fit for fit in best if fit.sign == sign]
    q = np.median([fit.q for fit in best], axis=0)
    return NeckFilter(tuple(q.tolist()), sign, float(np.median([fit.error for fit in best])))


@cache
def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    terms = inverse_terms(BAND_HZ, _GEOMETRIES[0, :, None], _GEOMETRIES[1, :, None]).swapaxes(0, 1)
    products = (terms[:, :, None] * terms[:, None].conj()).real
    # As real and imaginary parts in turn, so that a real product gives the real part alone.
    shifts = (
        np.exp(2j * np.pi * _DELAYS_S[:, None] * BAND_HZ).astype(np.complex64).view(np.float32).T
    )
    return terms.reshape(-1, len(_BINS)).copy(), products.reshape(-1, len(_BINS)), shifts


@kernel
def _search(
    grams: np.ndarray, inverses: np.ndarray, crosses: np.ndarray
) -> tuple[int, int, int, np.ndarray, float]:
    """For each geometry, the best delay and sign by the clipped solution, then the bounded one."""
    q, chosen, skin = np.ones(4), np.ones(4), np.ones(3)
    best_geometry, best_delay, best_sign, best_cost = 0, 0, 1, np.inf
    for geometry in range(len(grams)):
        gram, inverse, cross = grams[geometry], inverses[geometry], crosses[geometry]
        least, at, side = np.inf, 0, 1
        for sign in (1, -1):
            for delay in range(cross.shape[1]):
                for i in range(3):
                    free = 0.0
                    for j in range(3):
                        free += inverse[i, j] * (sign * cross[j, delay] - gram[j, 3])
                    q[i] = min(max(free, _LOWEST), _HIGHEST)
                cost = _cost(q, gram, cross, delay, sign)
                if cost < least:
                    least, at, side = cost, delay, sign
                    chosen[:] = q
        for _ in range(60):  # coordinate descent
            for i in range(3):
                slope = side * cross[i, at]
                for j in range(4):
                    slope -= gram[i, j] * chosen[j]
                chosen[i] = min(max(chosen[i] + slope / gram[i, i], _LOWEST), _HIGHEST)
        cost = _cost(chosen, gram, cross, at, side)
        if cost < best_cost:
            best_geometry, best_delay, best_sign, best_cost = geometry, at, side, cost
            skin[:] = chosen[:3]
    return best_geometry, best_delay, best_sign, skin, best_cost


@kernel
def _cost(q: np.ndarray, gram: np.ndarray, cross: np.ndarray, delay: int, sign: int) -> float:
    total = 1.0
    for i in range(4):
        total -= 2 * sign * q[i] * cross[i, delay]
        for j in range(4):
            total += q[i] * gram[i, j] * q[j]
    return total
