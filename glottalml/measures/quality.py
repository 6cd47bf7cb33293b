"""Whether a recording holds a voice, and how well it was recorded."""

import numpy as np
from scipy import fft

from glottalml.dsp.frames import FRAME_LENGTH, cut, hann, loud_at, spread_evenly
from glottalml.dsp.prediction import apply_polynomials, fit_polynomials
from glottalml.dsp.voice import Voice

_SHORTEST_S, _FEWEST_FRAMES = 0.1, 6
_LENGTH = 768  # 96 ms at 8 kHz leaves room between the harmonics of a low voice


def empty_reason(voice: Voice) -> str | None:
    """Why a recording has no sound to measure, or None if it has."""
    if not voice.gain:
        return "silent"
    duration = len(voice.recorded) / voice.rate
    return f"too short: {1000 * duration:.0f} ms of sound" if duration < _SHORTEST_S else None


def unvoiced_reason(voice: Voice) -> str | None:
    """Why a sound has no cycles to measure, or None if it has."""
    longest = np.diff(voice.track.stretches()).max(initial=0)
    if not longest:
        return "no voicing: the sound is not periodic"
    if longest < _SHORTEST_S - 0.035:  # the pitch window trims 30 ms from a stretch
        return f"too little voicing: the longest stretch is {1000 * longest:.0f} ms"
    return None


def voiceless_reason(voice: Voice) -> str | None:
    """Why a detector cannot judge a recording.

    The most disordered voices have no pitch, so a sustained sound with formants is enough.
    """
    if reason := empty_reason(voice):
        return reason
    if len(starts := voice.starts) < _FEWEST_FRAMES:
        return "too little phonation: under 0.2 s"
    if unvoiced_reason(voice) and (len(starts) < 16 or _formant_gain(voice, starts) < 0.7):
        return "no voice: the sound is neither periodic nor a sustained vowel"
    return None


def _formant_gain(voice: Voice, starts: np.ndarray) -> float:
    """How much better, in dB, a vocal tract predicts the sound than a spectral slope does."""
    frames = cut(voice.speech(), starts[spread_evenly(len(starts), 50)] - 12, FRAME_LENGTH + 12)
    slope, tract = (
        apply_polynomials(frames, fit_polynomials(frames, hann(FRAME_LENGTH), order, 0.0))
        for order in (2, 12)
    )
    return float(10 * np.log10(slope.var() / tract.var()))


def clipped_percent(recorded: np.ndarray) -> float:
    """Share of samples in flat runs at the highest or the lowest value."""
    count = 0
    for extreme in (recorded.max(), recorded.min()):
        at = np.flatnonzero(recorded == extreme)
        # A rounded peak can touch its top twice; a limit is hit again and again.
        count += len(at) if (np.diff(at) == 1).sum() >= 3 else 0
    return 100 * count / len(recorded)


def noise_level(voice: Voice) -> float:
    """The spectral floor in the quieter frames, in dB relative to the voice.

    The floor is read between the harmonics and counted as white noise from 0 to 4 kHz. Without a
    pause in the recording it includes the voice's own noise.
    """
    speech = voice.speech()
    starts = np.arange(0, len(speech) - _LENGTH + 1, _LENGTH // 2)
    starts = starts[spread_evenly(len(starts), 400)]
    window = hann(_LENGTH)
    frames = cut(speech, starts, _LENGTH)
    power = frames.var(axis=1)
    loud = loud_at(voice.loud, (starts + _LENGTH / 2) / 8000, 0.0)
    if not loud.any():
        return np.nan
    spectra = np.abs(fft.rfft(frames[power > 0] * window)) ** 2 / (window**2).sum()
    floors = np.median(spectra, axis=1) / np.log(2)  # the median of an exponential is ln 2
    return float(10 * np.log10(np.percentile(floors, 20) / power[loud].mean() + 1e-20))
