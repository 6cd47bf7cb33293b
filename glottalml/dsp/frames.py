"""Cutting a signal into frames, and choosing those that hold phonation."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glottalml.dsp.jit import kernel

FRAME_RATE_HZ = 8000
FRAME_LENGTH = 400
FRAME_HOP = 200
PHONATION_RANGE_DB = 20.0
LOUD_STEP = 100


@kernel
def cut(signal: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """Frames of `length` samples from each of `starts`, with zeros outside the signal."""
    frames = np.zeros((len(starts), length), signal.dtype)
    for row in range(len(starts)):
        skipped = min(max(0, -starts[row]), length)
        source, frame = signal[max(0, starts[row]) :], frames[row, skipped:]
        for n in range(min(len(source), len(frame))):
            frame[n] = source[n]
    return frames


def blocks(count: int, size: int = 256) -> Iterator[slice]:
    """Slices over `count` frames, so that a long recording's frames never all exist at once."""
    return (slice(first, min(first + size, count)) for first in range(0, count, size))


def hann(length: int) -> np.ndarray:
    """A Hann window without its zero end points."""
    return np.hanning(length + 2)[1:-1].astype(np.float32)


def standardise(frames: np.ndarray) -> np.ndarray:
    """Zero mean and unit variance along the last axis. A flat frame becomes zeros."""
    centred = frames - frames.mean(axis=-1, keepdims=True)
    spread = centred.std(axis=-1, keepdims=True)
    return centred / np.where(spread > 0, spread, 1)


def spread_evenly(count: int, most: int | None) -> np.ndarray:
    """Indices of at most `most` of `count` items, from the first to the last."""
    if most is None or count <= most:
        return np.arange(count)
    return np.linspace(0, count - 1, most).round().astype(np.int64)


def runs(mask: np.ndarray) -> np.ndarray:
    """The start and the end (exclusive) of each run of True, as an (n, 2) array."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def loud_steps(speech: np.ndarray) -> np.ndarray:
    """Whether each 25 ms of 8 kHz `speech`, every 12.5 ms, is near the level of its phonation.

    Energy decides, because a pitch tracker's voicing flag drops the most disordered voices.
    """
    count = len(speech) // LOUD_STEP
    if count < 2:
        return np.zeros(0, bool)
    steps = speech[: count * LOUD_STEP].reshape(count, LOUD_STEP)
    power = np.einsum("ij,ij->i", steps, steps)
    power = power[:-1] + power[1:]  # 25 ms holds a pulse even at the lowest pitch
    # The reference is a level held for 200 ms, so that a click or a knock does not set it.
    reference = np.median(sliding_window_view(power, min(15, len(power))), axis=1).max()
    return power > max(reference, 1e-6 * power.max()) * 10 ** (-PHONATION_RANGE_DB / 10)


def loud_at(loud: np.ndarray, times: np.ndarray, reach_s: float) -> np.ndarray:
    """Whether the steps are `loud` for all of `reach_s` on either side of each time."""
    quiet_before = np.concatenate([[0], np.cumsum(~loud)])
    centres, reach = times * FRAME_RATE_HZ / LOUD_STEP - 1, reach_s * FRAME_RATE_HZ / LOUD_STEP
    first = np.clip(np.round(centres - reach).astype(np.int64), 0, len(quiet_before) - 1)
    end = np.clip(np.round(centres + reach).astype(np.int64) + 1, 0, len(quiet_before) - 1)
    return (end > first) & (quiet_before[end] == quiet_before[first])


def phonation_starts(loud: np.ndarray, length: int) -> np.ndarray:
    """First samples of the 50 ms frames, every 25 ms, whose steps are all `loud`."""
    starts = np.arange(0, length - FRAME_LENGTH + 1, FRAME_HOP)
    half = FRAME_LENGTH / 2 / FRAME_RATE_HZ
    return starts[loud_at(loud, starts / FRAME_RATE_HZ + half, half)]
