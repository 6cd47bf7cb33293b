"""Measures per frequency band: level, likeness from cycle to cycle, and the sound of the pauses."""

import numpy as np
from scipy import fft

from glottalml.dsp.filters import USABLE_BAND
from glottalml.dsp.frames import blocks, cut, hann, loud_at, spread_evenly
from glottalml.dsp.voice import Voice

RATE_HZ = 16000
NARROW_TOP_HZ = 3800.0  # what a recording at 8 kHz holds
COHERENCE_EDGES_HZ = np.array([60, 300, 600, 1000, 1500, 2000, 2600, 3200, 3800, 5500, 7500])
MEL_EDGES_HZ = 700 * np.expm1(np.linspace(np.log1p(50 / 700), np.log1p(7500 / 700), 50))
_SIZE, _COHERENCE_SIZE = 512, 640
_MELS = np.array(
    [
        np.interp(fft.rfftfreq(_SIZE, 1 / RATE_HZ), MEL_EDGES_HZ[k : k + 3], [0, 1, 0])
        for k in range(len(MEL_EDGES_HZ) - 2)
    ],
    np.float32,
).T
_PAUSE_DB, _PAUSE_CLEARANCE_S = 25.0, 0.08


def band_powers(voice: Voice, times: np.ndarray) -> np.ndarray:
    """Power in each of 48 mel bands at each time. Bands past the recording's own are NaN."""
    sound, window = voice.speech(RATE_HZ), hann(_SIZE)
    starts = np.round(times * RATE_HZ).astype(np.int64) - _SIZE // 2
    power = np.empty((len(times), _MELS.shape[1]), np.float32)
    for block in blocks(len(times)):
        power[block] = np.abs(fft.rfft(cut(sound, starts[block], _SIZE) * window)) ** 2 @ _MELS
    power[:, MEL_EDGES_HZ[2:] > USABLE_BAND * voice.rate] = np.nan
    return power + np.float32(1e-12)


def cycle_coherence(voice: Voice, times: np.ndarray, f0: np.ndarray) -> np.ndarray:
    """In each band, how alike 40 ms of speech is to the same one period later, from 0 to 1."""
    sound, window = voice.speech(RATE_HZ), hann(_COHERENCE_SIZE)
    lags = np.round(RATE_HZ / f0).astype(np.int64)
    starts = np.round(times * RATE_HZ).astype(np.int64) - (_COHERENCE_SIZE + lags) // 2
    edges = np.round(COHERENCE_EDGES_HZ * _COHERENCE_SIZE / RATE_HZ).astype(np.int64)
    likeness = np.empty((len(times), len(edges) - 1))
    for block in blocks(len(times)):
        early, late = (
            fft.rfft(cut(sound, at[block], _COHERENCE_SIZE) * window)
            for at in (starts, starts + lags)
        )
        shared, one, other = (
            np.add.reduceat(a * b.conj(), edges, axis=1)[:, :-1].astype(complex)
            for a, b in ((early, late), (early, early), (late, late))
        )
        likeness[block] = np.abs(shared) / np.sqrt(one.real * other.real + 1e-40)
    likeness[:, COHERENCE_EDGES_HZ[1:] > USABLE_BAND * voice.rate] = np.nan
    return likeness


def pause_spectrum(voice: Voice) -> np.ndarray:
    """Levels in dB of 12 bands where nobody speaks: the room and the microphone without the voice.

    NaN if the recording has under 0.1 s of pause. Digital silence is no pause.
    """
    times = voice.track.times
    power = band_powers(voice, times)
    total, loud = np.nansum(power, axis=1), loud_at(voice.loud, times, 0.0)
    levels = np.full(power.shape[1] // 4, np.nan)
    if loud.any():
        spoken = (total > np.median(total[loud]) * 10 ** (-_PAUSE_DB / 10)) | (total < 1e-9)
        reach = round(_PAUSE_CLEARANCE_S / (times[1] - times[0]))
        near = np.convolve(spoken, np.ones(2 * reach + 1))[reach:-reach] > 0
        if len(pauses := np.flatnonzero(~near)) >= 10:
            typical = np.median(power[pauses[spread_evenly(len(pauses), 500)]], axis=0)
            levels = 10 * np.log10(typical.reshape(-1, 4).mean(axis=1, dtype=float) * voice.gain**2)
    return levels
