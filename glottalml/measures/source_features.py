"""The 14 features of Zhang (2022), of a voice source without a vocal tract."""

import numpy as np

from glottalml.dsp.filters import resample
from glottalml.dsp.frames import cut, hann
from glottalml.dsp.peaks import highest_peaks
from glottalml.dsp.pitch import HIGHEST_HZ, autocorrelation
from glottalml.measures import cepstrum, harmonics
from glottalml.measures.calibration import sound_level
from glottalml.measures.periodicity import harmonicity

DISTANCE_M = 0.3  # of the SPL
SOUND_FEATURES = (
    *("f0_hz", "spl_db", "cpp_db", "hnr_db", "shr_db"),
    *("h1h2_db", "h1h4_db", "h1h2k_db", "h1h5k_db"),
)
FLOW_FEATURES = ("mean_flow_ml_s", "ac_flow_ml_s", "cq", "mfdr_l_s2", "mfar_l_s2")
FEATURES = SOUND_FEATURES + FLOW_FEATURES
_LOWEST_HZ, _LEAST_PERIODICITY = 50.0, 0.7
_PLACES = np.array([-0.15, 0.0, 0.15])  # in a window, of the frames that stand for it


def windows(signal: np.ndarray, rate: float, centres: np.ndarray, seconds: float) -> np.ndarray:
    length = round(seconds * rate)
    return cut(signal, np.round(centres * rate).astype(np.int64) - length // 2, length)


def steady_pitch(flows: np.ndarray, rate: float, most_change: float = 1.25) -> np.ndarray:
    """The F0 of each row, or NaN unless it repeats and its two halves have nearly one size."""
    centred, window = flows - flows.mean(axis=1, keepdims=True), hann(flows.shape[1])
    first, second = (half.std(axis=1) for half in np.array_split(centred, 2, axis=1))
    count = round(rate / _LOWEST_HZ) + 10
    scaled = centred / (np.abs(centred).max(axis=1, keepdims=True) + np.float32(1e-20)) * window
    likeness = autocorrelation(scaled, count) / autocorrelation(window[None], count)
    lags, heights = highest_peaks(likeness, int(rate / HIGHEST_HZ), count, 24, np.zeros(count))
    best = heights.max(axis=1)
    period = np.where(heights >= 0.8 * best[:, None], lags, np.inf).min(axis=1)
    steady = np.maximum(first, second) < most_change * np.minimum(first, second)
    return np.where(steady & (best >= _LEAST_PERIODICITY), rate / period, np.nan)


def sound_features(
    sound: np.ndarray, rate: float, centres: np.ndarray, seconds: float, f0: np.ndarray
) -> np.ndarray:
    """`SOUND_FEATURES` in windows of the source's sound, in Pa at `DISTANCE_M`."""
    times, pitches = (centres[:, None] + seconds * _PLACES).ravel(), np.repeat(f0, len(_PLACES))
    levels = harmonics.harmonic_levels(sound, rate, times, pitches)
    framed = [
        cepstrum.peak_prominences(resample(sound, rate, cepstrum.RATE_HZ), times, rate)[0],
        harmonicity(sound, rate, times, pitches),
        20 * np.log10(harmonics.subharmonic_ratio(sound, rate, times, pitches)),
        *(harmonics.drop_to(levels, number) for number in (2, 4, 2000 / pitches, 5000 / pitches)),
    ]
    spl = sound_level(windows(sound, rate, centres, seconds).std(axis=1))
    return np.column_stack([f0, spl, np.reshape(framed, (len(framed), -1, len(_PLACES))).mean(2).T])


def flow_features(flows: np.ndarray, rate: float) -> np.ndarray:
    """`FLOW_FEATURES` of each row of glottal flow in mL/s."""
    least, span, slopes = flows.min(axis=1), np.ptp(flows, axis=1), np.diff(flows) * (rate / 1000)
    closed = (flows < (least + 0.1 * span)[:, None]).mean(axis=1)
    return np.column_stack([flows.mean(axis=1), span, closed, -slopes.min(1), slopes.max(1)])
