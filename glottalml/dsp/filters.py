"""Checks, resampling and the fixed filters that every analysis starts from."""

import numpy as np
import soxr
from numpy.typing import ArrayLike
from scipy import fft

from glottalml.dsp.jit import kernel
from glottalml.errors import InputError

MIN_RATE_HZ = 4000
RUMBLE_HZ = 45.0
USABLE_BAND = 0.475  # of a rate: above this, anti-aliasing filters lower the level


def as_signal(samples: ArrayLike, rate: float, least_rate: float = MIN_RATE_HZ) -> np.ndarray:
    """Return `samples` as a float32 vector, or say why they cannot be analysed."""
    signal = np.ascontiguousarray(samples, dtype=np.float32)
    if signal.ndim != 1:
        raise InputError(f"expected one channel, got an array of shape {signal.shape}")
    if not rate >= least_rate:
        raise InputError(f"a rate of {rate} Hz is too low: it needs {least_rate} or more")
    if not np.isfinite(signal).all():
        raise InputError("the samples hold NaN or infinite values")
    return signal


def resample(signal: np.ndarray, rate: float, new_rate: float) -> np.ndarray:
    """Change the rate without delay."""
    return signal if rate == new_rate else soxr.resample(signal, rate, new_rate)


def sounding_span(signal: np.ndarray) -> slice:
    """The part between the digital silence that editors and recorders add at either end."""
    sounding = signal != 0
    if not sounding.any():
        return slice(0, 0)
    return slice(int(sounding.argmax()), len(signal) - int(sounding[::-1].argmax()))


def highpass(signal: np.ndarray, rate: float, cutoff_hz: float = RUMBLE_HZ) -> np.ndarray:
    """Fourth-order Butterworth, run both ways so that the pulse shape keeps its phase."""
    warped = np.tan(np.pi * cutoff_hz / rate)
    damping = 2 * np.cos(np.pi * np.array([1, 3]) / 8)
    gain = 1 / (1 + damping * warped + warped**2)
    sections = np.stack(
        [gain, 2 * (warped**2 - 1) * gain, (1 - damping * warped + warped**2) * gain], axis=1
    )
    # Mirroring keeps the local mean, which an odd extension of a cut-off vowel would not.
    margin = max(0, min(len(signal) - 1, round(3 * rate / cutoff_hz)))
    padded = np.pad(np.asarray(signal, np.float32), margin, mode="reflect")
    if len(padded):
        padded -= padded.mean(dtype=np.float64)
        _filter_both_ways(padded, sections)
    return padded[margin : margin + len(signal)]


@kernel
def _filter_both_ways(signal: np.ndarray, sections: np.ndarray) -> None:
    g, a1, a2 = sections[0, 0], sections[0, 1], sections[0, 2]
    h, b1, b2 = sections[1, 0], sections[1, 1], sections[1, 2]
    count = len(signal)
    for first, step in ((0, 1), (count - 1, -1)):
        x1 = x2 = y1 = y2 = z1 = z2 = 0.0
        for n in range(count):
            at = first + step * n
            x = float(signal[at])
            y = g * (x - 2 * x1 + x2) - a2 * y2 - a1 * y1
            z = h * (y - 2 * y1 + y2) - b2 * z2 - b1 * z1
            x1, x2, y1, y2, z1, z2 = x, x1, y, y1, z, z1
            signal[at] = z


@kernel
def integrate(rows: np.ndarray, leak: float) -> np.ndarray:
    """Filter each row by 1 / (1 − leak·z⁻¹)."""
    out = np.empty_like(rows)
    for row in range(rows.shape[0]):
        total = 0.0
        for n in range(rows.shape[1]):
            total = leak * total + rows[row, n]
            out[row, n] = total
    return out


def lowpass(signal: np.ndarray, rate: float, cutoff_hz: float, order: int) -> np.ndarray:
    """The magnitude of a Butterworth filter run both ways, without delay."""
    margin = min(len(signal) - 1, round(order * rate / cutoff_hz))
    size = fft.next_fast_len(len(signal) + 2 * margin, real=True)
    gain = 1 / (1 + (fft.rfftfreq(size, 1 / rate) / cutoff_hz) ** (2 * order))
    spectrum = fft.rfft(np.pad(signal, margin, mode="reflect"), size) * gain
    return fft.irfft(spectrum, size)[margin : margin + len(signal)].astype(np.float32)


def envelope(signal: np.ndarray, length: int) -> np.ndarray:
    """The RMS over `length` samples around each sample."""
    energy = np.cumsum(
        np.pad(signal.astype(float) ** 2, (length // 2 + 1, length - length // 2 - 1))
    )
    return np.sqrt(np.maximum(energy[length:] - energy[:-length], 0) / length).astype(np.float32)


def fit_length(signal: np.ndarray, length: int) -> np.ndarray:
    """Cut or zero-pad the end, to undo the rounding of a resampler."""
    return np.pad(signal[:length], (0, max(0, length - len(signal))))
