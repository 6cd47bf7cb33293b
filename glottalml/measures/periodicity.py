"""Harmonics-to-noise ratio, jitter and shimmer from waveform matching, as Praat defines them."""

import numpy as np

from glottalml.dsp.frames import blocks, cut
from glottalml.dsp.jit import kernel
from glottalml.dsp.peaks import REACH, highest_peaks, vertex
from glottalml.dsp.pitch import HIGHEST_HZ, LOWEST_HZ, PitchTrack

_HNR_WINDOW_S = 1 / 75
_PERIOD_FACTOR, _AMPLITUDE_FACTOR = 1.3, 1.6  # larger changes are breaks, not perturbation


def harmonicity(speech: np.ndarray, rate: float, times: np.ndarray, f0: np.ndarray) -> np.ndarray:
    """HNR in dB at each time, from the highest forward cross-correlation (Boersma, 1993).

    `f0` only lengthens the search for a voice below 75 Hz.
    """
    window = round(_HNR_WINDOW_S * rate)
    low = (f0 < 1 / _HNR_WINDOW_S).sum() > len(f0) / 4
    longest = round(rate / LOWEST_HZ) if low else window
    count = longest + REACH + 2
    best = np.empty(len(times))
    for block in blocks(len(times)):
        starts = np.round(times[block] * rate).astype(np.int64) - window
        correlation = _forward_correlations(cut(speech, starts, window + count), window)
        first = int(rate / HIGHEST_HZ)
        best[block] = highest_peaks(correlation, first, longest, 1, np.zeros(count + 1))[1][:, 0]
    best = np.where(best > 0, np.minimum(best, 1 - 1e-6), np.nan)
    return 10 * np.log10(best / (1 - best))


@kernel
def _forward_correlations(frames: np.ndarray, window: int) -> np.ndarray:
    out = np.empty((len(frames), frames.shape[1] - window + 1))
    for row in range(len(frames)):
        frame = frames[row] - frames[row].mean()
        _correlate(frame[:window], frame, out[row])
    return out


@kernel
def _correlate(template: np.ndarray, signal: np.ndarray, out: np.ndarray) -> None:
    """Normalised correlation of `template` with `signal` at each of the first `len(out)` lags."""
    length = len(template)
    own = energy = 0.0
    for n in range(length):
        own += float(template[n]) ** 2
        energy += float(signal[n]) ** 2
    for lag in range(len(out)):
        later, total = signal[lag:], np.float32(0)
        if lag:
            energy += float(later[length - 1]) ** 2 - float(signal[lag - 1]) ** 2
        for n in range(length):
            total += template[n] * later[n]
        out[lag] = total / np.sqrt(max(own * energy, 1e-40))


def matched_cycles(speech: np.ndarray, rate: float, track: PitchTrack) -> list[np.ndarray]:
    """For each voiced stretch, positions in samples one waveform period apart."""
    voiced = track.voiced
    centres, periods = track.times[voiced] * rate, rate / track.f0[voiced]
    found = []
    for first, last in track.stretches() * rate:
        middle = (first + last) / 2
        half = np.interp(middle, centres, periods) / 2
        around = slice(max(0, int(middle - half)), int(middle + half) + 1)
        anchor = float(around.start + np.abs(speech[around]).argmax())
        earlier = _follow(speech, anchor, first, centres, periods)
        later = _follow(speech, anchor, last, centres, periods)
        found.append(np.concatenate([earlier[::-1], [anchor], later]))
    return found


@kernel
def _follow(
    speech: np.ndarray, at: float, limit: float, centres: np.ndarray, periods: np.ndarray
) -> np.ndarray:
    """Step from `at` to `limit`, each time to the best match of the last period's waveform."""
    direction = 1 if limit > at else -1
    marks, count = np.empty(int(abs(limit - at) / 4) + 1), 0
    matches = np.empty(int(periods.max()) + 4)
    while True:
        after = min(int(np.searchsorted(centres, at)), len(centres) - 1)
        nearer_before = after > 0 and at - centres[after - 1] < centres[after] - at
        period = periods[after - 1 if nearer_before else after]
        start, length = round(at - period / 2), round(period)
        nearest = int(np.floor(min(0.8 * period * direction, 1.25 * period * direction)))
        lags = int(0.45 * period) + 3
        if min(start, start + nearest) < 0 or max(start, start + nearest + lags) + length > len(
            speech
        ):
            return marks[:count]
        _correlate(speech[start : start + length], speech[start + nearest :], matches[:lags])
        best, step = 0.3, 0.0
        for k in range(1, lags - 1):
            if matches[k - 1] <= matches[k] >= matches[k + 1] and matches[k] > best:
                best = matches[k]
                step = nearest + k + vertex(matches[k - 1], matches[k], matches[k + 1])[0]
        at += step if step else period * direction  # a cycle without a match leaves a gap
        if (at - limit) * direction > 0:
            return marks[:count]
        if step:
            marks[count] = at
            count += 1


def perturbation(speech: np.ndarray, cycles: list[np.ndarray]) -> tuple[float, float]:
    """Local jitter and shimmer in percent: the mean change between cycles, over the mean value."""
    periods = [np.diff(marks) for marks in cycles]
    amplitudes = [_amplitudes(speech, marks) for marks in cycles]
    return _relative_change(periods, _PERIOD_FACTOR), _relative_change(
        amplitudes, _AMPLITUDE_FACTOR
    )


def _relative_change(series: list[np.ndarray], most: float) -> float:
    before = np.concatenate([np.empty(0), *(values[:-1] for values in series)])
    after = np.concatenate([np.empty(0), *(values[1:] for values in series)])
    kept = np.maximum(before, after) <= most * np.minimum(before, after)
    if kept.sum() < 4:
        return np.nan
    return float(200 * np.abs(after - before)[kept].mean() / (after + before)[kept].mean())


@kernel
def _amplitudes(speech: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Hann-weighted RMS over a fifth of the period on either side of each inner mark."""
    out = np.full(max(len(marks) - 2, 0), np.nan)
    for k in range(len(out)):
        centre = marks[k + 1]
        left, right = 0.2 * (centre - marks[k]), 0.2 * (marks[k + 2] - centre)
        if max(left, right) > _PERIOD_FACTOR * min(left, right):
            continue
        total = weights = 0.0
        for n in range(int(np.ceil(centre - left)), int(centre + right) + 1):
            weight = 1 + np.cos(np.pi * (n - centre) / (left if n < centre else right))
            total += (weight * speech[n]) ** 2
            weights += weight**2
        out[k] = np.sqrt(total / weights)
    return out
