"""How well a voice was recorded: clipping and noise."""

import numpy as np
from scipy import fft

from glottalml.dsp.frames import cut, hann, loud_at, spread_evenly

_LENGTH = 768  # 96 ms at 8 kHz leaves room between the harmonics of a low voice


def clipped_percent(recorded: np.ndarray) -> float:
    """Share of samples in flat runs at the highest or the lowest value."""
    count = 0
    for extreme in (recorded.max(), recorded.min()):
        at = np.flatnonzero(recorded == extreme)
        # A rounded peak can touch its top twice; a limit is hit again and again.
        count += len(at) if (np.diff(at) == 1).sum() >= 3 else 0
    return 100 * count / len(recorded)


def noise_level(speech: np.ndarray) -> float:
    """The spectral floor of 8 kHz `speech` in its quieter frames, in dB relative to the voice.

    The floor is read between the harmonics and counted as white noise from 0 to 4 kHz. Without a
    pause in the recording it includes the voice's own noise.
    """
    starts = np.arange(0, len(speech) - _LENGTH + 1, _LENGTH // 2)
    starts = starts[spread_evenly(len(starts), 400)]
    window = hann(_LENGTH)
    frames = cut(speech, starts, _LENGTH)
    power = frames.var(axis=1)
    loud = loud_at(speech, (starts + _LENGTH / 2) / 8000, 0.0)
    if not loud.any():
        return np.nan
    spectra = np.abs(fft.rfft(frames[power > 0] * window)) ** 2 / (window**2).sum()
    floors = np.median(spectra, axis=1) / np.log(2)  # the median of an exponential is ln 2
    return float(10 * np.log10(np.percentile(floors, 20) / power[loud].mean() + 1e-20))
