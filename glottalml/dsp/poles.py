"""The resonances of inverse filters, and keeping them to what a vocal tract can have."""

import numpy as np

_NARROWEST_HZ = 65.0


def find_poles(polynomials: np.ndarray) -> np.ndarray:
    """The roots of each row."""
    companions = np.tile(np.eye(polynomials.shape[1] - 1, k=-1), (len(polynomials), 1, 1))
    companions[:, 0] = -polynomials[:, 1:] / polynomials[:, :1]
    return np.linalg.eigvals(companions).astype(complex)


def centres_and_widths(poles: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequency and bandwidth in Hz. A growing pole has a negative bandwidth."""
    return np.abs(np.angle(poles)) * rate / (2 * np.pi), -np.log(
        np.abs(poles) + 1e-12
    ) * rate / np.pi


def without_source(poles: np.ndarray, rate: float, largest_real: float) -> np.ndarray:
    """Replace the poles that fit the glottal pulse and not the tract.

    A breathy voice has no closed phase, so prediction spends poles on its first harmonic, and the
    inverse filter would take 10 dB and more from it. Such poles are real, or too narrow, or a low
    pair under two more resonances than any vowel has there.
    """
    centres, widths = centres_and_widths(poles, rate)
    paired = poles.imag != 0
    lowest = paired & (centres == np.where(paired, centres, np.inf).min(axis=1, keepdims=True))

    def pairs_below(hz: float) -> np.ndarray:
        return (paired & (centres < hz)).sum(axis=1, keepdims=True) // 2

    crowded = (pairs_below(1600) > 2) | ((pairs_below(1100) > 1) & (widths > 0.7 * centres))
    glottal = lowest & ((centres < 180) | ((centres < 500) & crowded))
    widened = np.exp(1j * np.angle(poles) - np.pi * _NARROWEST_HZ / rate)
    poles = np.where(paired & (widths < _NARROWEST_HZ), widened, poles)
    return np.where(glottal | (~paired & (poles.real > largest_real)), largest_real, poles)


def from_poles(poles: np.ndarray) -> np.ndarray:
    """The polynomials with these roots, scaled to unit gain at 0 Hz."""
    polynomials = np.zeros((len(poles), poles.shape[1] + 1), complex)
    polynomials[:, 0] = 1
    for pole in poles.T:
        polynomials[:, 1:] -= pole[:, None] * polynomials[:, :-1]
    return polynomials.real / polynomials.real.sum(axis=1, keepdims=True)
