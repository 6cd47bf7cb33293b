"""The vocal tract as formant resonators, and the sound that leaves the lips."""

from dataclasses import dataclass

import numpy as np

from glottalml.dsp.jit import kernel
from glottalml.physics.two_mass import AIR_DENSITY


@dataclass(frozen=True)
class Tract:
    formants_hz: tuple[float, ...]
    inertance: float  # g/cm⁴, the load that the folds feel
    bandwidths_hz: tuple[float, ...] = (70.0, 90.0, 130.0)


VOWELS = {
    "a": Tract((730.0, 1090.0, 2440.0), 0.012),
    "i": Tract((300.0, 2200.0, 3000.0), 0.016),
    "u": Tract((330.0, 870.0, 2240.0), 0.014),
}


def resonate(flow: np.ndarray, rate: float, tract: Tract) -> np.ndarray:
    """Pass a flow through the tract's two-pole resonators, each with unit gain at 0 Hz."""
    out = np.array(flow, np.float64)
    for frequency, bandwidth in zip(tract.formants_hz, tract.bandwidths_hz, strict=True):
        radius = np.exp(-np.pi * bandwidth / rate)
        _two_poles(out, 2 * radius * np.cos(2 * np.pi * frequency / rate), -(radius**2))
    return out


def radiate(
    oral_flow: np.ndarray,
    rate: float,
    distance_m: float = 0.15,
    density: float = 1000 * AIR_DENSITY,
) -> np.ndarray:
    """Sound pressure in Pa from a flow in m³/s, as from a point source."""
    slope = np.diff(oral_flow, prepend=oral_flow[..., :1]) * rate
    return density / (4 * np.pi * distance_m) * slope


@kernel
def _two_poles(signal: np.ndarray, first: float, second: float) -> None:
    last = before = 0.0
    for n in range(len(signal)):
        last, before = (1 - first - second) * signal[n] + first * last + second * before, last
        signal[n] = last
