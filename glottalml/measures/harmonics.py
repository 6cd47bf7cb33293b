"""Levels of harmonics and subharmonics, and their correction for formants."""

import numpy as np

from glottalml.dsp.filters import USABLE_BAND
from glottalml.dsp.jit import kernel
from glottalml.dsp.poles import centres_and_widths

_HRF_TOP_HZ, _SHR_TOP_HZ = 3500.0, 1250.0
_LOWEST_FORMANT_HZ, _WIDEST_FORMANT_HZ = 200.0, 700.0


@kernel
def _amplitudes(
    signal: np.ndarray, centres: np.ndarray, periods: np.ndarray, most: int
) -> np.ndarray:
    """Amplitudes of harmonics 1 to `most` at each centre, by Goertzel's recurrence.

    The Hann window lasts exactly four periods, so no harmonic leaks into another. Harmonics past
    the usable band, and windows past the signal, are NaN.
    """
    out = np.full((len(centres), most), np.nan)
    twice_cos, last, before = np.zeros(most + 16), np.zeros(most + 16), np.zeros(most + 16)
    windowed = np.empty(int(4 * periods.max()) + 8)
    for row in range(len(centres)):
        centre, period = centres[row], periods[row]
        first, end = int(np.ceil(centre - 2 * period)), int(centre + 2 * period) + 1
        if first < 0 or end > len(signal):
            continue
        count = min(most, int(USABLE_BAND * period))
        spin = harmonic = np.exp(2j * np.pi / period)
        for k in range(count):
            twice_cos[k], last[k], before[k] = 2 * harmonic.real, 0, 0
            harmonic *= spin
        turn = np.exp(0.5j * np.pi / period)
        angle = np.exp(0.5j * np.pi * (first - centre) / period)
        windowed[: end - first + 3] = 0
        for n in range(end - first):
            windowed[n] = signal[first + n] * (1 + angle.real)
            angle *= turn
        for n in range(0, end - first, 4):  # four samples share each load and store
            a, b, c, d = windowed[n], windowed[n + 1], windowed[n + 2], windowed[n + 3]
            for k in range((count + 15) // 16 * 16):
                one = a + twice_cos[k] * last[k] - before[k]
                two = b + twice_cos[k] * one - last[k]
                before[k] = c + twice_cos[k] * two - one
                last[k] = d + twice_cos[k] * before[k] - two
        for k in range(count):
            power = last[k] ** 2 + before[k] ** 2 - twice_cos[k] * last[k] * before[k]
            out[row, k] = np.sqrt(max(power, 1e-60)) / (2 * period)
    return out


def harmonic_levels(
    signal: np.ndarray, rate: float, times: np.ndarray, f0: np.ndarray
) -> np.ndarray:
    """Level in dB of every harmonic at each time, as (times, harmonics), padded with NaN."""
    most = max(4, int(USABLE_BAND * rate / f0.min(initial=rate)))
    return 20 * np.log10(_amplitudes(signal, times * rate, rate / f0, most))


def drop_to(levels: np.ndarray, harmonic: np.ndarray | int) -> np.ndarray:
    """H1 minus the level of a harmonic, whose number may differ from frame to frame."""
    column = np.broadcast_to(np.round(harmonic).astype(np.int64) - 1, len(levels))
    inside = column < levels.shape[1]
    return np.where(inside, levels[:, 0] - levels[np.arange(len(levels)), column * inside], np.nan)


def richness(levels: np.ndarray, f0: np.ndarray) -> np.ndarray:
    """HRF in dB: the summed amplitudes of harmonics 2 and up, over the first."""
    counted = np.arange(2, levels.shape[1] + 1) * f0[:, None] <= _HRF_TOP_HZ
    return 20 * np.log10((10 ** (levels[:, 1:] / 20)).sum(axis=1, where=counted)) - levels[:, 0]


def subharmonic_ratio(
    speech: np.ndarray, rate: float, times: np.ndarray, f0: np.ndarray
) -> np.ndarray:
    """SHR (Sun, 2002): summed amplitudes halfway between the harmonics, over those at them."""
    counts = 2 * np.maximum(_SHR_TOP_HZ // f0, 1).astype(np.int64)
    halves = _amplitudes(speech, times * rate, 2 * rate / f0, int(counts.max(initial=2)))
    halves = np.where(np.arange(halves.shape[1]) < counts[:, None], halves, 0)
    return halves[:, 0::2].sum(axis=1) / halves[:, 1::2].sum(axis=1)


def formants(poles: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies and bandwidths in Hz of each inverse filter's resonances, padded with NaN."""
    frequencies, bandwidths = centres_and_widths(poles, rate)
    bandwidths = np.abs(bandwidths)
    resonant = (
        (frequencies > _LOWEST_FORMANT_HZ) & (poles.imag > 0) & (bandwidths < _WIDEST_FORMANT_HZ)
    )
    frequencies = np.where(resonant, frequencies, np.nan)
    rising = np.argsort(frequencies, axis=1)[:, : poles.shape[1] // 2]
    return np.take_along_axis(frequencies, rising, 1), np.take_along_axis(bandwidths, rising, 1)


def formant_gain(
    hz: np.ndarray, frequencies: np.ndarray, bandwidths: np.ndarray, rate: float
) -> np.ndarray:
    """Iseli's correction: the gain in dB of each frame's two-pole resonators, relative to 0 Hz."""
    radius, centre = np.exp(-np.pi * bandwidths / rate), 2 * np.pi * frequencies / rate
    at = 2 * np.pi * hz[:, None] / rate

    def squared_distance(angle: np.ndarray) -> np.ndarray:
        return 1 - 2 * radius * np.cos(angle) + radius**2

    gains = squared_distance(centre) ** 2 / (
        squared_distance(centre + at) * squared_distance(centre - at)
    )
    return np.nansum(10 * np.log10(gains), axis=1)
