"""Finding where in one recording a stretch of another was made."""

import numpy as np
from scipy import fft

from glottalml.dsp.filters import envelope, highpass, lowpass
from glottalml.dsp.frames import FRAME_RATE_HZ, cut

_STEP = 40  # samples between the values of an envelope


def coarse_offset(one: np.ndarray, other: np.ndarray) -> int:
    """How many samples later the sounds of 8 kHz `one` come in `other`, by their loudness."""
    first, second = (
        np.sqrt(envelope(highpass(x, FRAME_RATE_HZ, 80), 256)[::_STEP]) for x in (one, other)
    )
    products = _correlate(first - first.mean(), np.pad(second - second.mean(), len(first)))
    return _STEP * (int(products.argmax()) - len(first))


def fine_offset(
    one: np.ndarray, other: np.ndarray, part: slice, near: int, reach: int
) -> tuple[int, float]:
    """The offset within `reach` of `near` at which `part` of `one` best matches `other`.

    Also gives that match's correlation, of either sign. Only the lowest harmonics count, and soft
    stretches count as much as loud ones.
    """
    length = part.stop - part.start
    around = cut(other, np.array([part.start + near - reach]), length + 2 * reach)[0]
    first, second = _levelled(one[part]), _levelled(around)
    products = np.abs(_correlate(first, second))
    best = int(products.argmax())
    scale = np.linalg.norm(first) * np.linalg.norm(second[best : best + length])
    return near - reach + best, float(products[best] / max(scale, 1e-30))


def _levelled(signal: np.ndarray) -> np.ndarray:
    low = lowpass(highpass(signal, FRAME_RATE_HZ, 80), FRAME_RATE_HZ, 250, order=2)
    level = envelope(low, 256)
    return low / (level + 0.03 * level.max() + 1e-30)


def _correlate(short: np.ndarray, long: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(long), real=True)
    return fft.irfft(fft.rfft(long, size) * fft.rfft(short, size).conj(), size)[
        : len(long) - len(short) + 1
    ]
