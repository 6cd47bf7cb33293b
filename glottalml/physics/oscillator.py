"""ADLES: fit the asymmetric fold oscillator to frames of glottal flow."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.frames import blocks, standardise
from glottalml.dsp.pitch import fundamental
from glottalml.errors import InputError
from glottalml.physics import oscillator_kernel as ok
from glottalml.physics.oscillator_search import search

FlowModel = Literal["closure", "linear"]

SHORTEST_FRAME_S = 0.02
_LONGEST_STEP = 0.32  # radians of the cycle: about 20 Runge–Kutta steps a period
_TOLERANCE = 0.004
_MOST_PASSES = 80


@dataclass(frozen=True)
class OscillatorFit:
    """The fitted model of each frame. Every field is NaN for a frame that is flat."""

    flow: np.ndarray  # in the shape and the units of the frames
    alpha: np.ndarray  # coupling of the folds through the air
    beta: np.ndarray  # damping
    delta: np.ndarray  # asymmetry |Δ|: the flow cannot tell left from right
    f0: np.ndarray  # Hz, of the fitted oscillation
    residual: np.ndarray  # RMS misfit, as a share of the frame's standard deviation


def fit_oscillator(frames: ArrayLike, rate: float, model: FlowModel = "closure") -> OscillatorFit:
    """Fit α, β and Δ, with the clock, start, rest gap, gain and offset, to each frame.

    `frames` is (frames, samples) of glottal flow, opening positive, or a single frame. The
    "closure" model's flow is max(0, 2x₀ + x_r + x_l); "linear" is the flow of Deshmukh and
    others (2021), without the maximum. The search is deterministic and frames are independent.

    >>> t = np.arange(400) / 8000
    >>> round(float(fit_oscillator(np.maximum(0, np.sin(2 * np.pi * 140 * t)), 8000).f0[0]))
    140
    """
    given = np.atleast_2d(np.asarray(frames, np.float64))
    if model not in ("closure", "linear"):
        raise InputError(f"unknown flow model {model!r}: use 'closure' or 'linear'")
    if given.ndim != 2 or not rate > 0 or given.shape[1] < max(32, SHORTEST_FRAME_S * rate):
        raise InputError(f"expected (frames, samples) of 20 ms or more, got shape {given.shape}")
    if not np.isfinite(given).all():
        raise InputError("the frames hold NaN or infinite values")
    flow = np.full(given.shape, np.nan, np.float32)
    values = np.full((5, len(given)), np.nan)
    moving = np.flatnonzero(np.ptp(given, axis=1) > 0)
    for block in blocks(len(moving)):
        rows = moving[block]
        shape, values[:, rows] = _fit(standardise(given[rows]).astype(np.float32), rate, model)
        flow[rows] = shape * given[rows].std(axis=1)[:, None] + given[rows].mean(axis=1)[:, None]
    return OscillatorFit(flow, *values)


def _fit(frames: np.ndarray, rate: float, model: FlowModel) -> tuple[np.ndarray, np.ndarray]:
    frequency, phasor = fundamental(frames, rate)
    clock = 2 * np.pi * frequency / rate
    strides = np.clip(_LONGEST_STEP // clock, 1, frames.shape[1] // 32).astype(np.int64)
    fitted = _start(clock * strides, phasor, model)
    floor = 0.0 if model == "closure" else -np.inf
    order = np.argsort(strides, kind="stable")  # lanes of like length waste no steps
    found = fitted[order]
    motion, _ = search(frames[order], strides[order], found, floor, _TOLERANCE, _MOST_PASSES)
    fitted, motion = found[np.argsort(order)], motion[np.argsort(order)]

    shape = standardise(np.maximum(motion + fitted[:, ok.REST, None].astype(np.float32), floor))
    correlation = np.maximum((shape * frames).mean(axis=1), 0)
    flow = shape * correlation[:, None]
    return flow, np.stack(
        [
            (fitted[:, ok.MU] + fitted[:, ok.BETA]) / 2,
            fitted[:, ok.BETA],
            np.abs(fitted[:, ok.DELTA]),
            fundamental(motion, rate)[0],
            (frames - flow).std(axis=1),
        ]
    )


def _start(step: np.ndarray, phasor: np.ndarray, model: FlowModel) -> np.ndarray:
    """A near-sinusoidal limit cycle with the frame's own pitch, phase and size."""
    mu, beta, delta = 0.3, 0.32, 0.16
    rest = 0.4 if model == "closure" else 0.0
    # What closure leaves of a unit sinusoid's fundamental and mean.
    half_open = np.arccos(-rest) if model == "closure" else np.pi
    kept = (half_open - np.sin(2 * half_open) / 2) / np.pi
    mean = (np.sin(half_open) + rest * half_open) / np.pi
    size = np.maximum(np.abs(phasor), 0.3) / kept
    angle = np.angle(phasor)
    start = np.zeros((len(step), ok.PARAMETERS))
    start[:, ok.MU], start[:, ok.BETA], start[:, ok.DELTA] = mu, beta, delta
    start[:, ok.KAPPA] = 16 * mu / size**2
    start[:, ok.STEP] = step * (1 + mu**2 / 16)
    start[:, ok.REST], start[:, ok.OFFSET] = rest * size, -mean * size
    start[:, ok.Z_R] = start[:, ok.Z_L] = size / 2 * np.cos(angle)
    start[:, ok.Y_R] = start[:, ok.Y_L] = -size / 2 * np.sin(angle)
    return start
