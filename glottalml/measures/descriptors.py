"""Families of evidence about a whole recording, for the detector. Unmeasurable entries are NaN."""

import numpy as np
from scipy import fft

from glottalml.dsp.filters import resample
from glottalml.dsp.frames import blocks, cut, hann, loud_at, spread_evenly
from glottalml.dsp.pitch import STEP_S
from glottalml.dsp.voice import Voice

RATE_HZ = 16000
_USABLE = 0.475  # of the recording's own rate
_MEL_BANDS, _SIZE = 48, 512


def mel_edges(count: int, top_hz: float, bottom_hz: float = 0.0) -> np.ndarray:
    """`count` + 2 frequencies, evenly spaced in mels."""
    ends = np.log1p(np.array([bottom_hz, top_hz]) / 700)
    return 700 * np.expm1(np.linspace(*ends, count + 2))


def triangles(edges: np.ndarray, hz: np.ndarray) -> np.ndarray:
    """Overlapping triangular bands on the frequencies `hz`, as (frequencies, bands)."""
    corners = zip(edges, edges[1:], edges[2:], strict=False)
    return np.array([np.interp(hz, three, [0, 1, 0]) for three in corners], np.float32).T


_EDGES = mel_edges(_MEL_BANDS, 7500, 50)
_MELS = triangles(_EDGES, fft.rfftfreq(_SIZE, 1 / RATE_HZ))


def band_levels(voice: Voice, times: np.ndarray) -> np.ndarray:
    """Level in dB of each mel band at each time. Bands past the recording's own are NaN."""
    sound, window = voice.speech(RATE_HZ), hann(_SIZE)
    starts = np.round(times * RATE_HZ).astype(np.int64) - _SIZE // 2
    power = np.empty((len(times), _MEL_BANDS), np.float32)
    for block in blocks(len(times)):
        power[block] = np.abs(fft.rfft(cut(sound, starts[block], _SIZE) * window)) ** 2 @ _MELS
    levels = 10 * np.log10(power + np.float32(1e-12))
    levels[:, _EDGES[2:] > _USABLE * voice.rate] = np.nan
    return levels
