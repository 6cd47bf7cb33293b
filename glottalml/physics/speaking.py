"""A glottal flow as it reaches a lab's sensors: through a vocal tract, and with their errors."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from glottalml.dsp.filters import resample
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.physics.tract import Tract, radiate, resonate

_OPEN_SHARE = 0.8


@dataclass(frozen=True)
class Sensed:
    microphone: np.ndarray  # Pa
    mask: np.ndarray  # mL/s, at 8 kHz


def draw_tract(rng: np.random.Generator, rate: float) -> Tract:
    """An adult's tract, mostly for an open vowel. Its resonances go on up to half the rate."""
    spacing = rng.uniform(950, 1250)
    if rng.random() < _OPEN_SHARE:
        lowest = rng.uniform(0.55, 0.78), rng.uniform(1.0, 1.55), rng.uniform(2.25, 2.75)
    else:
        lowest = rng.uniform(0.3, 0.55), rng.uniform(0.85, 2.1), rng.uniform(2.3, 2.8)
    count = round(rate / 2 / spacing)
    higher = (np.arange(3, count) + rng.uniform(0.3, 0.7, count - 3)) * rate / 2 / count
    formants = np.append(spacing * np.array(lowest), higher)
    widths = _bandwidths(formants) * 2 ** rng.uniform(-0.4, 1.2, count)
    return Tract(tuple(formants), 0.0, tuple(widths))


def full_tract(lowest_hz: tuple[float, ...], rate: float) -> Tract:
    """Three formants, and above them those of an even tube, without which a voice sounds dull."""
    formants = np.append(lowest_hz, np.arange(3500, rate / 2, 1000))
    return Tract(tuple(formants), 0.0, tuple(_bandwidths(formants)))


def _bandwidths(formants: np.ndarray) -> np.ndarray:
    return 55 + 0.03 * formants + 6e-6 * formants**2


def sense(flow: np.ndarray, rate: float, distance_m: float, rng: np.random.Generator) -> Sensed:
    """One random vowel, room, microphone and mask for a `flow` in m³/s, rightly calibrated."""
    oral = resonate(flow - flow[0], rate, draw_tract(rng, rate)) + flow[0]
    size = fft.next_fast_len(len(flow) + round(0.05 * rate), real=True)
    s = 1j * fft.rfftfreq(size, 1 / rate)

    def filtered(signal: np.ndarray, response: np.ndarray) -> np.ndarray:
        return fft.irfft(fft.rfft(signal, size) * response, size)[: len(signal)]

    bass, band = np.exp(rng.uniform(np.log(5), np.log(70))), rng.uniform(1500, 4000)
    echo = 1 + rng.uniform(0, 0.15) * np.exp(-2 * np.pi * s * rng.uniform(0.002, 0.02))
    sound = filtered(
        radiate(oral, rate, distance_m), echo * s**2 / (s**2 + 1.4 * bass * s + bass**2)
    )
    sound += sound.std() * 10 ** (-rng.uniform(25, 60) / 20) * rng.standard_normal(len(sound))
    sound *= rng.choice([-1, 1])
    masked = filtered(oral - oral[0], band**2 / (s**2 + 1.4 * band * s + band**2)) + oral[0]
    mask = resample(1e6 * masked, rate, FRAME_RATE_HZ)
    mask += rng.normal(0, 5) + rng.uniform(0.5, 4) * rng.standard_normal(len(mask))
    return Sensed(sound.astype(np.float32), mask.astype(np.float32))
