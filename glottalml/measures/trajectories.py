"""The motion of six fold edges in numbers. Edges are (recordings, 6, samples) at 4,000 a second."""

import numpy as np
from scipy import fft

from glottalml.dsp.frames import hann
from glottalml.dsp.peaks import spectral_shift
from glottalml.physics.six_mass import RATE_HZ

LONGEST, SHORTEST = 512, 160
_SIZE, _LOWEST_BIN, _HIGHEST_BIN = 1024, 10, 200  # 39 to 780 Hz
_HARMONICS, _LAGS = np.arange(1, 6), (1, 3, 6, 11)
_OTHERS = ~np.eye(6, dtype=bool)


def frequency(edges: np.ndarray) -> np.ndarray:
    """The strongest frequency in Hz of each recording."""
    return _peak(_power(_spectra(edges - edges.mean(axis=2, keepdims=True)))) * RATE_HZ / _SIZE


def motion_features(edges: np.ndarray) -> np.ndarray:
    """A row for each recording of up to `LONGEST` samples in mm, whatever its starting phase.

    Harmonics describe periodic motion with little noise. Lagged correlations and a second peak
    describe folds that do not lock to one frequency.
    """
    count, _, length = edges.shape
    means = edges.mean(axis=2, keepdims=True)
    centred = edges - means
    spreads = np.sqrt(np.einsum("nct,nct->nc", centred, centred) / length)[..., None] + np.float32(
        1e-3
    )
    spectra = _spectra(centred)
    power = _power(spectra)
    first = _peak(power)
    harmonics = _at(spectra, first[:, None] * _HARMONICS, length)
    turn = np.exp(-1j * np.angle(harmonics[..., 0].sum(axis=1)))
    harmonics *= turn[:, None, None] ** _HARMONICS / spreads

    multiples = np.arange(power.shape[1], dtype=np.float32) / first[:, None].astype(np.float32)
    apart = (
        np.abs(multiples - np.maximum(multiples.round(), 1)) * first[:, None] > 2.5 * _SIZE / length
    )
    second = _peak(power * apart)
    rival = _at(spectra, second[:, None], length) / spreads
    rival *= np.exp(-1j * np.angle(rival.sum(axis=1, keepdims=True)))

    unit = centred / spreads
    lagged = [unit[..., lag:] @ unit[..., :-lag].swapaxes(1, 2) / (length - lag) for lag in _LAGS]
    squares = unit * unit
    parts = (
        *(
            means,
            spreads,
            np.log(spreads),
            edges.max(axis=2),
            edges.min(axis=2),
            (edges <= 0).mean(axis=2),
        ),
        *(np.log(first / 40), np.log(second / 40), np.full(count, np.log(length / LONGEST))),
        *(
            harmonics.real,
            harmonics.imag,
            np.abs(harmonics[..., :3]),
            rival.real,
            rival.imag,
            np.abs(rival),
        ),
        *(
            lagged[0],
            *(each[:, _OTHERS] for each in lagged[1:]),
            *(np.einsum("ncc->nc", each) for each in lagged[1:]),
        ),
        np.einsum("nct,nct->nc", squares, unit).clip(-3 * length, 3 * length) / length,
    )
    return np.column_stack([part.reshape(count, -1) for part in parts]).astype(np.float32)


def _spectra(centred: np.ndarray) -> np.ndarray:
    window = hann(centred.shape[2])
    return fft.rfft(centred * (window / window.sum()), _SIZE)


def _power(spectra: np.ndarray) -> np.ndarray:
    return (np.abs(spectra[..., : _HIGHEST_BIN + 1]) ** 2).sum(axis=1)


def _peak(power: np.ndarray) -> np.ndarray:
    """The highest peak's place, in bins."""
    top = _LOWEST_BIN + power[:, _LOWEST_BIN:-1].argmax(axis=1)
    return top + spectral_shift(power + 1e-20, top)


def _at(spectra: np.ndarray, places: np.ndarray, length: int) -> np.ndarray:
    """The spectra between their bins, phased at the window's centre. Zero past their end."""
    nearest = places.round().astype(np.int64).clip(1, _SIZE // 2 - 1)
    shift = (places - nearest) * (places < _SIZE // 2 - 1)
    total = np.zeros((*spectra.shape[:2], places.shape[1]), complex)
    for side, weight in (
        (-1, shift * (shift - 1) / 2),
        (0, 1 - shift**2),
        (1, shift * (shift + 1) / 2),
    ):
        centring = np.exp(1j * np.pi * (nearest + side) * (length - 1) / _SIZE)
        total += (
            np.take_along_axis(spectra, (nearest + side)[:, None], 2) * (weight * centring)[:, None]
        )
    return total * (places < _SIZE // 2 - 1)[:, None]


def compare_motion(
    recorded: np.ndarray, simulated: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """How far simulated edges are from recorded ones, and the simulated `SHORTEST` that match best.

    `mismatch` is their RMS difference over the first 40 ms, in the recording's standard deviations.
    """
    start = recorded[..., :SHORTEST]
    windows = np.lib.stride_tricks.sliding_window_view(simulated, SHORTEST, axis=2)
    distances = np.einsum("ncst,ncst->ns", windows, windows) - 2 * np.einsum(
        "ncst,nct->ns", windows, start
    )
    best = windows[np.arange(len(start)), :, distances.argmin(axis=1)]
    amplitudes = [edges.max(axis=2).mean(axis=1) for edges in (recorded, simulated)]
    return {
        "mismatch": np.sqrt(
            ((best - start) ** 2).mean(axis=(1, 2)) / (start.var(axis=2).mean(axis=1) + 1e-12)
        ),
        "frequency_error_hz": np.abs(frequency(recorded) - frequency(simulated[..., :LONGEST])),
        "amplitude_error_mm": np.abs(amplitudes[0] - amplitudes[1]),
    }, best
