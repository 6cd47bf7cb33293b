"""A synthetic lab session: /pV/ strings from loud to soft, as four sensors would record them.

Lung pressure drives the two-mass model. No measure is computed from it by formula.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from glottalml.dsp.filters import resample
from glottalml.physics import two_mass
from glottalml.physics.neck import neck_acceleration
from glottalml.physics.tract import VOWELS, radiate, resonate
from glottalml.units import PA_PER_CM_H2O

LAB_RATE_HZ, SENSOR_RATE_HZ = 20_000, 11_025
SENSOR_LEAD_S, SENSOR_CLOCK = 0.3137, 1 + 20e-6
PITCHES = {"low": 0.85, "comfortable": 1.0, "high": 1.2}
CONDITIONS = [
    (quality, vowel, pitch)
    for quality, vowel, pitch in product(two_mass.QUALITIES, VOWELS, PITCHES)
    if quality != "rough" or pitch == "comfortable"
]
SYLLABLE_S, _SYLLABLES, _PLATEAU_S = 0.45, 8, 0.15


@dataclass(frozen=True)
class Speaker:
    tension: float = 1.0
    neck: tuple[float, ...] = (1.7, 0.8, 1.4, 1.07, 0.93)  # Q1 to Q5
    wall: float = 0.4  # the inverse filter always assumes 0.4

    @classmethod
    def draw(cls, number: int, rng: np.random.Generator) -> "Speaker":
        """A low or a high voice in turn, with a neck of its own."""
        neck = np.array(cls.neck) * np.append(rng.uniform(0.75, 1.3, 3), rng.uniform(0.93, 1.07, 2))
        return cls(
            (0.8, 1.25)[number % 2] * rng.uniform(0.94, 1.06), tuple(neck), rng.uniform(0.4, 0.55)
        )


@dataclass(frozen=True)
class SyllableString:
    microphone: np.ndarray  # Pa, at `LAB_RATE_HZ` like the next two
    flow: np.ndarray  # mL/s
    pressure: np.ndarray  # Pa, in the mouth
    accelerometer: np.ndarray  # cm/s², on its own clock
    glottal_flow: np.ndarray  # mL/s, the truth, at the two-mass model's rate
    plateaus_pa: np.ndarray  # the lung pressure at each /p/


def speak_string(
    speaker: Speaker, quality: str, vowel: str, pitch: str, rng: np.random.Generator
) -> SyllableString:
    """Eight syllables and a last /p/, from 20 down to 3 cmH2O."""
    usual = two_mass.QUALITIES[quality]
    larynx = replace(
        usual,
        tension=speaker.tension * PITCHES[pitch] * rng.uniform(0.95, 1.05),
        rest_gap_m=usual.rest_gap_m + rng.uniform(-2e-5, 2e-5),
        leak_m2=usual.leak_m2 * rng.uniform(0.7, 1.3),
        damping=usual.damping * rng.uniform(0.85, 1.15),
    )
    plateaus = (
        PA_PER_CM_H2O
        * np.geomspace(20, 3, _SYLLABLES + 1)
        * rng.uniform(0.95, 1.05, _SYLLABLES + 1)
    )
    air, rate = blow_string(larynx, plateaus, VOWELS[vowel].inertance, rng), two_mass.RATE_HZ
    oral = resonate(air.lips, rate, VOWELS[vowel])
    skin = np.pad(
        neck_acceleration(1e6 * air.glottal, rate, speaker.neck, speaker.wall),
        (round(SENSOR_LEAD_S * rate), 0),
    )

    def recorded(signal: np.ndarray, noise: float, new_rate: float = LAB_RATE_HZ) -> np.ndarray:
        sampled = resample(signal, rate, new_rate)
        return sampled + noise * rng.standard_normal(len(sampled))

    return SyllableString(
        recorded(radiate(oral, rate), 0.001),
        recorded(1e6 * oral, 2.0),
        recorded(air.oral_pressure, 0.02 * PA_PER_CM_H2O),
        recorded(skin, 0.5, SENSOR_RATE_HZ * SENSOR_CLOCK),
        1e6 * air.glottal,
        plateaus,
    )


def blow_string(
    larynx: two_mass.Larynx, plateaus_pa: np.ndarray, inertance: float, rng: np.random.Generator
) -> two_mass.Airflow:
    """The airflow of a syllable between each two plateaus of lung pressure."""
    onsets = SYLLABLE_S * np.arange(len(plateaus_pa))
    end = onsets[-1] + _PLATEAU_S
    t = np.arange(round(end * two_mass.RATE_HZ)) / two_mass.RATE_HZ

    def gate(times: np.ndarray, corners: list[float]) -> np.ndarray:
        return np.sin(np.pi / 2 * np.interp(times, corners, [0, 1, 1, 0])) ** 2

    lungs = np.interp(t, np.add.outer(onsets, [0, _PLATEAU_S]).ravel(), np.repeat(plateaus_pa, 2))
    lungs *= gate(t, [0, 0.03, end - 0.05, end - 0.02])
    lips = 3e-4 * gate(t % SYLLABLE_S, [0.13, 0.15, 0.43, 0.45])
    abduction = 1 - gate(t % SYLLABLE_S, [0.14, 0.16, 0.43, 0.45])
    return two_mass.phonate(larynx, lungs, inertance, rng, abduction, lips)
