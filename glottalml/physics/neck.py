"""From glottal flow to the acceleration of the neck's skin: the airways, the skin and the sensor.

The impedance model of Zañartu and others (2013), on Weibel's airway tree. Inside, units are g, cm
and s, so a flow is in mL/s and an acceleration in cm/s².
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from glottalml.physics.two_mass import AIR_DENSITY

_SOUND_SPEED, _VISCOSITY = 35400.0, 0.000186
_LENGTHS = (
    12,
    4.76,
    1.9,
    0.76,
    1.27,
    1.07,
    0.9,
    0.76,
    0.64,
    0.54,
    0.46,
    0.39,
    0.33,
    0.27,
    0.23,
    0.2,
    0.165,
)
_DIAMETERS = (
    1.8,
    1.22,
    0.83,
    0.56,
    0.45,
    0.35,
    0.28,
    0.23,
    0.186,
    0.154,
    0.13,
    0.109,
    0.095,
    0.082,
    0.074,
    0.066,
    0.06,
)
_SENSOR_DEPTH, _SENSOR_MASS, _SENSOR_AREA = 5.0, 0.28, 0.44
WALL = 0.4  # thickness over radius


def inverse_terms(
    hz: np.ndarray, length: np.ndarray | float, position: np.ndarray | float, wall: float = WALL
) -> np.ndarray:
    """Flow per acceleration is `(Q1, Q2, Q3, 1)` times these four terms, on the first axis.

    Q1 to Q3 scale the skin's resistance, mass and stiffness. `length` (Q4) scales the trachea and
    `position` (Q5) the sensor's distance from the glottis; both broadcast against `hz`.
    """
    s, load = 2j * np.pi * hz, np.zeros(len(hz), complex)
    for generation in range(len(_LENGTHS) - 1, 0, -1):
        load = _seen_through(load, _LENGTHS[generation], *_line(s, generation, wall))
    propagation, impedance = _line(s, 0, wall)
    depth = _SENSOR_DEPTH * position
    below = _seen_through(load, _LENGTHS[0] * length - depth, propagation, impedance)
    above = np.cosh(propagation * depth)
    admittance = np.sinh(propagation * depth) / impedance + above / below
    skin = [admittance * part for part in (2320, 2.4 * s, 491000 / s)]
    sensor = admittance * _SENSOR_MASS / _SENSOR_AREA * s + _SENSOR_AREA * above
    return -np.array([*skin, sensor]) / s


def neck_transfer(hz: np.ndarray, q: Sequence[float], wall: float = WALL) -> np.ndarray:
    """Outward acceleration per glottal flow, at frequencies above 0, for the factors Q1 to Q5."""
    return 1 / (np.array([*q[:3], 1]) @ inverse_terms(hz, q[3], q[4], wall))


def neck_acceleration(
    flow: np.ndarray, rate: float, q: Sequence[float], wall: float = WALL
) -> np.ndarray:
    """What the sensor feels of a glottal flow, fading out from 4 to 5 kHz."""
    return _filter(flow, rate, q, wall, (0, 1, 4000, 5000), 1)


def neck_flow(acceleration: np.ndarray, rate: float, q: Sequence[float]) -> np.ndarray:
    """The glottal flow behind an acceleration, from 60 to 1,100 Hz, where the model is fitted."""
    return _filter(acceleration, rate, q, WALL, (35, 60, 1100, 1300), -1)


def _filter(
    signal: np.ndarray,
    rate: float,
    q: Sequence[float],
    wall: float,
    band: tuple[float, ...],
    power: int,
) -> np.ndarray:
    size = fft.next_fast_len(len(signal) + round(0.1 * rate), real=True)
    hz, knots = fft.rfftfreq(size, 1 / rate), np.arange(1, band[-1] + 4, 4.0)
    response = np.interp(hz, knots, neck_transfer(knots, q, wall) ** power)
    response *= np.sin(np.pi / 2 * np.interp(hz, band, [0, 1, 1, 0])) ** 2
    return fft.irfft(fft.rfft(signal, size) * response, size)[: len(signal)]


def _line(s: np.ndarray, generation: int, wall: float) -> tuple[np.ndarray, np.ndarray]:
    """The propagation constant and characteristic impedance of one generation's parallel tubes."""
    radius, tubes = _DIAMETERS[generation] / 2, 2**generation
    area, perimeter, thickness = np.pi * radius**2, 2 * np.pi * radius, wall * radius
    walls = thickness * (800 / radius**2 + 1.06 * s + 392000 / (radius**2 * s))
    series = (
        s * AIR_DENSITY / area + perimeter / area**2 * np.sqrt(s * AIR_DENSITY * _VISCOSITY)
    ) / tubes
    heat = 0.4 * perimeter * np.sqrt(s * _VISCOSITY / (0.71 * AIR_DENSITY))
    shunt = tubes * ((s * area + heat) / (AIR_DENSITY * _SOUND_SPEED**2) + perimeter / walls)
    return np.sqrt(series) * np.sqrt(shunt), np.sqrt(series) / np.sqrt(shunt)


def _seen_through(
    load: np.ndarray, length: np.ndarray | float, propagation: np.ndarray, impedance: np.ndarray
) -> np.ndarray:
    ratio = np.tanh(propagation * length)
    return impedance * (load + impedance * ratio) / (impedance + load * ratio)
