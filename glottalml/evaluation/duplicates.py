"""Finding the same audio under two names, even after re-encoding, scaling or trimming."""

import numpy as np
from scipy import fft

from glottalml.dsp.frames import FRAME_LENGTH, blocks, cut, hann, spread_evenly
from glottalml.dsp.prediction import apply_polynomials, fit_polynomials

_NEIGHBOURS, _NEAR_DB, SAME = 3, 2.5, 0.9
MOST_SECONDS = 30  # that are compared


def fingerprint(speech: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The mean spectrum in dB, up to 3 kHz and without its level, of frames of 8 kHz speech."""
    frames = cut(speech, starts[spread_evenly(len(starts), 200)], FRAME_LENGTH)
    power = (np.abs(fft.rfft(frames * hann(FRAME_LENGTH))) ** 2).mean(axis=0)[4:150]
    level = 10 * np.log10(power + 1e-5 * power.max())
    return level - level.mean()


def likely_copies(fingerprints: np.ndarray, split: int = 0) -> list[tuple[int, int]]:
    """Pairs (earlier, later) whose `similarity` is worth measuring. With a `split`, the earlier
    is before that place and the later is not."""
    if not len(fingerprints):
        return []
    pairs, norms = [], (fingerprints**2).sum(axis=1)
    for block in blocks(len(fingerprints)):
        before = slice(split or block.stop)
        distances = (
            norms[block, None] + norms[before] - 2 * fingerprints[block] @ fingerprints[before].T
        )
        for row, to_others in zip(range(block.start, block.stop), distances, strict=True):
            near = np.flatnonzero(to_others[:row] < _NEAR_DB**2 * fingerprints.shape[1])
            nearest = near[np.argsort(to_others[near], kind="stable")[:_NEIGHBOURS]]
            pairs += [(int(other), row) for other in nearest if row >= split]
    return pairs


def similarity(one: np.ndarray, other: np.ndarray) -> float:
    """The best correlation of two waveforms that overlap by most of the shorter, of either sign.

    Both are partly whitened first, or any two steady vowels of the same pitch would match.
    """
    whitener = fit_polynomials(one[None], hann(len(one)), 4, 0.0)
    one, other = (apply_polynomials(x[None], whitener)[0].astype(float) for x in (one, other))
    size = fft.next_fast_len(len(one) + len(other), real=True)
    # A trim or a codec's delay seldom is a whole number of samples, so lags are tried between them.
    cross = fft.rfft(one, size) * fft.rfft(other, size).conj()
    products = 4 * np.abs(fft.irfft(cross, 4 * size)).reshape(size, 4).max(axis=1)
    overlap = int(0.7 * min(len(one), len(other)))
    lags = np.arange(overlap - len(other), len(one) - overlap + 1)
    first, end = np.maximum(lags, 0), np.minimum(len(one), len(other) + lags)
    energy, other_energy = (np.append(0, np.cumsum(x**2)) for x in (one, other))
    scale = (energy[end] - energy[first]) * (other_energy[end - lags] - other_energy[first - lags])
    return float((products[lags] / np.sqrt(scale + 1e-6 * scale.max() + 1e-60)).max())
