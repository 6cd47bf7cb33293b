"""Fundamental frequency: of single frames of flow, and tracked over speech."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from glottalml.dsp.filters import integrate
from glottalml.dsp.frames import FRAME_RATE_HZ, blocks, cut, hann, runs, spread_evenly
from glottalml.dsp.jit import kernel
from glottalml.dsp.peaks import REACH, highest_peaks, spectral_shift
from glottalml.dsp.prediction import apply_polynomials, fit_polynomials

LOWEST_HZ, HIGHEST_HZ = 60.0, 1000.0
STEP_S = 0.01

# Boersma's (1993) thresholds and costs, at Praat's defaults.
_WINDOW = 320
_CANDIDATES = 8
_SILENCE, _VOICING = 0.03, 0.45
_OCTAVE_COST, _JUMP_COST, _SWITCH_COST = 0.01, 0.35, 0.14
_SHORTEST_STRETCH = 3  # frames
_BEYOND_DOUBT = 0.85  # no formant rings this long
# Outside the usual range a peak is more often a subharmonic or a ringing formant than the pitch,
# so it needs more evidence.
_USUAL_HZ = 75.0, 600.0
_LOW_COST, _HIGH_NEEDS = 0.25, 0.93


@dataclass(frozen=True)
class PitchTrack:
    """One value every 10 ms."""

    times: np.ndarray
    f0: np.ndarray  # Hz; NaN where there is no voicing

    @property
    def voiced(self) -> np.ndarray:
        return np.isfinite(self.f0)

    def stretches(self) -> np.ndarray:
        """Start and end in seconds of each voiced stretch, as an (n, 2) array."""
        edges = runs(self.voiced)
        return self.times[edges - [0, 1]] + [-STEP_S / 2, STEP_S / 2]

    def excerpt(self, start_s: float, length: int) -> "PitchTrack":
        """The track of `length` samples at 8 kHz from a time that is a whole number of steps."""
        count, first = len(_frame_starts(length)), round(start_s / STEP_S)
        f0 = self.f0[first : first + count]
        return PitchTrack(self.times[: len(f0)], f0)

    def at(self, times: np.ndarray) -> np.ndarray:
        """F0 at any times, bridging the unvoiced gaps. Needs a voiced frame."""
        return np.interp(times, self.times[self.voiced], self.f0[self.voiced])


def track_pitch(speech: np.ndarray, formants: bool = True) -> PitchTrack:
    """Track the F0 of high-passed 8 kHz speech by autocorrelation (Boersma, 1993).

    If the signal has `formants`, weak stretches are checked for being their ringing.
    """
    starts = _frame_starts(len(speech))
    times = (starts + _WINDOW / 2) / FRAME_RATE_HZ
    if not len(starts):
        return PitchTrack(times, np.empty(0))
    window = hann(_WINDOW)
    shortest, longest = int(FRAME_RATE_HZ / HIGHEST_HZ), int(FRAME_RATE_HZ / LOWEST_HZ) + 1
    count = longest + REACH + 1
    taper = autocorrelation(window[None], count)
    bonus = _OCTAVE_COST * np.log2(FRAME_RATE_HZ / HIGHEST_HZ / np.maximum(np.arange(count), 1))
    bonus[int(FRAME_RATE_HZ / _USUAL_HZ[0]) + 1 :] -= _LOW_COST
    lags, merits = np.ones((2, len(starts), _CANDIDATES + 1))
    peaks = np.empty(len(starts))
    for block in blocks(len(starts)):
        frames = cut(speech, starts[block], _WINDOW)
        peaks[block] = np.abs(frames[:, _WINDOW // 3 : -_WINDOW // 3]).max(axis=1)
        correlation = autocorrelation(frames * window, count) / taper
        lag, height = highest_peaks(correlation, shortest, longest, _CANDIDATES, bonus)
        height[(lag < FRAME_RATE_HZ / _USUAL_HZ[1]) & (height < _HIGH_NEEDS)] = -np.inf
        lags[block, 1:] = lag
        merits[block, 1:] = np.minimum(height, 1 / np.maximum(height, 1)) + bonus[lag.astype(int)]
    loudness = peaks / max(np.percentile(peaks, 99), 1e-20)
    merits[:, 0] = _VOICING + np.maximum(0, 2 - loudness * (1 + _VOICING) / _SILENCE)
    choice = _best_path(np.log2(lags), merits)
    f0 = np.where(choice > 0, FRAME_RATE_HZ / lags[np.arange(len(choice)), choice], np.nan)
    strength = merits[np.arange(len(choice)), choice]
    for first, end in runs(choice > 0):
        stretch = slice(first, end)
        if end - first < _SHORTEST_STRETCH or (
            formants
            and strength[stretch].mean() < _BEYOND_DOUBT
            and not _source_repeats(speech, starts[stretch], f0[stretch])
        ):
            f0[stretch] = np.nan
    return PitchTrack(times, f0)


def _frame_starts(length: int) -> np.ndarray:
    return np.arange(0, length - _WINDOW + 1, round(STEP_S * FRAME_RATE_HZ))


def pulse_rate(track: PitchTrack, flow: np.ndarray) -> PitchTrack:
    """Multiply F0 where the 8 kHz `flow` has two, three or four like pulses in each period.

    A faint subharmonic is enough to halve the autocorrelation's F0. Measures of a pulse's shape
    need the pulses themselves.
    """
    times, f0 = track.times[track.voiced], track.f0[track.voiced]
    multiples = np.arange(1, 5)
    starts = np.round(times * FRAME_RATE_HZ).astype(np.int64) - _WINDOW // 2
    lags = np.round(FRAME_RATE_HZ / (f0[:, None] * multiples)).astype(np.int64)
    repeats = _correlation_at(flow, starts, lags)
    alike = (repeats > np.maximum(0.7 * repeats[:, :1], 0.4)) & (
        lags > FRAME_RATE_HZ / _USUAL_HZ[1]
    )
    proposed = f0 * np.where(alike, multiples, 1).max(axis=1)
    # The frames around it outvote a single frame.
    usual = np.median(sliding_window_view(np.pad(proposed, 7, "reflect"), 15), axis=1)
    pulses = track.f0.copy()
    pulses[track.voiced] *= np.clip(np.round(usual / f0), 1, multiples[-1])
    return PitchTrack(track.times, pulses)


@kernel
def _correlation_at(signal: np.ndarray, starts: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Normalised correlation within the window at each start, at each of that row's lags."""
    out = np.empty(lags.shape)
    for row in range(len(starts)):
        early = signal[starts[row] : starts[row] + _WINDOW]
        for column in range(lags.shape[1]):
            late = early[lags[row, column] :]
            product = energy = 0.0
            for n in range(len(late)):
                product += early[n] * late[n]
                energy += early[n] ** 2 + late[n] ** 2
            out[row, column] = 2 * product / (energy + 1e-60)
    return out


def _source_repeats(speech: np.ndarray, starts: np.ndarray, f0: np.ndarray) -> bool:
    """Whether a stretch is still periodic without its formants, unlike a whisper or a cough."""
    chosen = spread_evenly(len(starts), 100)
    window = hann(_WINDOW)
    frames = cut(speech, starts[chosen] - 10, _WINDOW + 10)
    residual = apply_polynomials(frames, fit_polynomials(frames, window, 10, 0.0))
    low_band = integrate(integrate(residual, 0.5), 0.5)
    lags = np.round(FRAME_RATE_HZ / f0[chosen, None]).astype(np.int64)
    repeats = _correlation_at(low_band.ravel(), np.arange(len(lags)) * _WINDOW, lags).mean()
    return bool(repeats > 0.15 + 0.4 / np.sqrt(len(starts)))


def autocorrelation(frames: np.ndarray, count: int) -> np.ndarray:
    """Each row's first `count` lags, over its energy."""
    size = fft.next_fast_len(frames.shape[1] + count, real=True)
    lags = fft.irfft(np.abs(fft.rfft(frames, size)) ** 2, size)[:, :count]
    return lags / (lags[:, :1] + np.float32(1e-30))


@kernel
def _best_path(octaves: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """Viterbi search over each frame's candidates, of which the first is "unvoiced"."""
    count, width = merits.shape
    totals, came_from = merits.copy(), np.zeros((count, width), np.int64)
    for frame in range(1, count):
        for now in range(width):
            best = -np.inf
            for before in range(width):
                if now and before:
                    cost = _JUMP_COST * abs(octaves[frame, now] - octaves[frame - 1, before])
                else:
                    cost = _SWITCH_COST if now or before else 0.0
                if totals[frame - 1, before] - cost > best:
                    best, came_from[frame, now] = totals[frame - 1, before] - cost, before
            totals[frame, now] += best
    path = np.empty(count, np.int64)
    path[-1] = totals[-1].argmax()
    for frame in range(count - 1, 0, -1):
        path[frame - 1] = came_from[frame, path[frame]]
    return path


def fundamental(frames: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequency in Hz of each frame of flow, and its complex amplitude at the first sample.

    The first harmonic of a flow is its strongest or nearly so, so the spectrum's peak finds it.
    Counting in the second harmonic covers pressed voices and microphones that cut the bass.
    """
    length = frames.shape[1]
    size = fft.next_fast_len(3 * length, real=True)
    window = hann(length)
    spectrum = fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * window, size)
    first = max(1, int(LOWEST_HZ * size / rate))
    bins = np.arange(first, min(int(HIGHEST_HZ * size / rate), size // 4 - 1) + 1)
    power = np.abs(spectrum[:, : 2 * bins[-1] + 2]) ** 2 + 1e-20
    is_peak = (power[:, bins] >= power[:, bins - 1]) & (power[:, bins] >= power[:, bins + 1])
    score = (power[:, bins] + 0.75 * power[:, 2 * bins]) * (is_peak + 1e-6)
    peak, rows = bins[score.argmax(axis=1)], np.arange(len(frames))
    shift = spectral_shift(power, peak)
    # The window is symmetric, so the peak's phase holds at the frame's centre.
    to_start = np.exp(-1j * np.pi * shift * (length - 1) / size)
    return (peak + shift) * rate / size, 2 * spectrum[rows, peak] * to_start / window.sum()
