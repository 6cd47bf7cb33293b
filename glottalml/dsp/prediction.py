"""Linear prediction on batches of frames.

A frame here carries a history of real samples ahead of it, so that filters start on the signal
and not on zeros. Polynomials are rows `[1, a1, ..., ap]`.
"""

import numpy as np

from glottalml.dsp.jit import kernel

# White noise this far below the frame's power keeps an empty band from making the fit singular.
_NOISE_FLOOR = 1e-9


@kernel
def fit_polynomials(frames: np.ndarray, window: np.ndarray, order: int, blur: float) -> np.ndarray:
    """Autocorrelation LP of the last `len(window)` samples of each frame.

    The spectrum is first smoothed by a Gaussian whose SD is `blur` cycles per sample, which keeps
    poles from locking onto single harmonics.
    """
    length = len(window)
    taper = np.empty(order + 1)
    for lag in range(order + 1):
        taper[lag] = np.exp(-0.5 * (2 * np.pi * blur * lag) ** 2)
    polynomials = np.zeros((len(frames), order + 1))
    windowed = np.zeros(length + order + 4)
    lags = np.empty(order + 4)
    for row in range(len(frames)):
        frame = frames[row, frames.shape[1] - length :]
        for n in range(length):
            windowed[n] = frame[n] * window[n]
        for lag in range(0, order + 1, 4):  # four lags share each load
            later = windowed[lag:]
            r0 = r1 = r2 = r3 = 0.0
            for n in range(length):
                r0 += windowed[n] * later[n]
                r1 += windowed[n] * later[n + 1]
                r2 += windowed[n] * later[n + 2]
                r3 += windowed[n] * later[n + 3]
            lags[lag], lags[lag + 1], lags[lag + 2], lags[lag + 3] = r0, r1, r2, r3
        for lag in range(order + 1):
            lags[lag] *= taper[lag]
        _levinson(lags, polynomials[row])
    return polynomials


@kernel
def _levinson(lags: np.ndarray, polynomial: np.ndarray) -> None:
    polynomial[0] = 1.0
    error = lags[0] * (1 + _NOISE_FLOOR)
    for m in range(1, len(polynomial)):
        if not error > 0:
            return
        total = 0.0
        for k in range(m):
            total += polynomial[k] * lags[m - k]
        reflection = -total / error
        for k in range(m // 2 + 1):
            low, high = polynomial[k], polynomial[m - k]
            polynomial[k], polynomial[m - k] = low + reflection * high, high + reflection * low
        error *= 1 - reflection * reflection


@kernel
def _weighted_covariances(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    length = weights.shape[1]
    order = frames.shape[1] - length
    out = np.empty((len(frames), order + 1, order + 1))
    weighted = np.empty(length)
    for row in range(len(frames)):
        for i in range(order + 1):
            early = frames[row, order - i :]
            for n in range(length):
                weighted[n] = weights[row, n] * early[n]
            for j in range(i + 1):
                late, total = frames[row, order - j :], 0.0
                for n in range(length):
                    total += weighted[n] * late[n]
                out[row, i, j] = out[row, j, i] = total
    return out


def fit_weighted_polynomials(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Covariance LP with a weight on each error. The order is the length of the history."""
    products = _weighted_covariances(frames.astype(np.float64), weights.astype(np.float64))
    floor = (_NOISE_FLOOR * products[:, :1, :1] + 1e-30) * np.eye(products.shape[1] - 1)
    predictors = np.linalg.solve(products[:, 1:, 1:] + floor, products[:, 1:, :1])[..., 0]
    return np.column_stack([np.ones(len(frames)), -predictors])


@kernel
def as_tracts(polynomials: np.ndarray, largest: float) -> np.ndarray:
    """Move real poles beyond `largest` back to it, and scale to unit gain at 0 Hz.

    A tract has no such pole: it is the source's spectral tilt, and cancelling it would take the
    first harmonic and the closed phase out of the flow.
    """
    tracts = polynomials.copy()
    for tract in tracts:
        grid = np.linspace(1.3, largest + 1e-3, 40)
        for k in range(len(grid) - 1):
            high, low = grid[k], grid[k + 1]
            if (_value(tract, high) > 0) == (_value(tract, low) > 0):
                continue
            for _ in range(30):
                root = 0.5 * (high + low)
                if (_value(tract, root) > 0) == (_value(tract, high) > 0):
                    high = root
                else:
                    low = root
            quotient = 1.0
            for n in range(1, len(tract)):  # divide by 1 − root·z⁻¹, multiply by 1 − largest·z⁻¹
                before, quotient = quotient, tract[n] + root * quotient
                tract[n] = quotient - largest * before
        gain = max(abs(_value(tract, 1.0)), 1e-4)
        for n in range(len(tract)):
            tract[n] /= gain
    return tracts


@kernel
def _value(polynomial: np.ndarray, z: float) -> float:
    total = 0.0
    for coefficient in polynomial:
        total = total * z + coefficient
    return total


@kernel
def apply_polynomials(frames: np.ndarray, polynomials: np.ndarray) -> np.ndarray:
    """Filter each frame by its polynomial. The output lacks the first `order` samples."""
    order = polynomials.shape[1] - 1
    length = frames.shape[1] - order
    out = np.zeros((len(frames), length), np.float32)
    for row in range(len(frames)):
        filtered = out[row]
        for k in range(order + 1):
            weight, delayed = np.float32(polynomials[row, k]), frames[row, order - k :]
            for n in range(length):
                filtered[n] += weight * delayed[n]
    return out
