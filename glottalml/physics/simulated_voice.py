"""One voice from the continuum model, to look at and listen to."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from glottalml.errors import InputError
from glottalml.physics.continuum import RATE_HZ, Conditions, oscillate, source_sound, turbulence
from glottalml.physics.fold_modes import Fold, fold_modes
from glottalml.physics.larynges import TO_SI
from glottalml.physics.speaking import full_tract
from glottalml.physics.tract import VOWELS, resonate


@dataclass(frozen=True)
class SimulatedVoice:
    flow_ml_s: np.ndarray  # without turbulence
    area_mm2: np.ndarray
    sound_pa: np.ndarray  # at 0.3 m
    oral_flow_ml_s: np.ndarray  # what a mask would record
    rate: int = RATE_HZ


def simulate_voice(
    pressure_pa: float = 800,
    angle_deg: float = 1.6,
    length_mm: float = 12,
    thickness_mm: float = 3,
    cover_depth_mm: float = 1.25,
    body_depth_mm: float = 6,
    transverse_modulus_kpa: float = 2,
    cover_shear_kpa: float = 10,
    body_shear_kpa: float = 15,
    *,
    seconds: float = 1.0,
    vowel: str | None = "a",
    seed: int = 0,
    **constants: Any,
) -> SimulatedVoice:
    """A synthetic voice from the nine controls. `vowel` is "a", "i", "u", or None for no tract.

    `constants` are `loss`, `separation`, `contact`, `inertance` and `leak`, in SI units.
    """
    sizes = length_mm, thickness_mm, cover_depth_mm, body_depth_mm
    moduli = transverse_modulus_kpa, cover_shear_kpa, body_shear_kpa
    pressure, angle, *rest = np.array([pressure_pa, angle_deg, *sizes, *moduli]) * TO_SI
    if not (min(rest) > 0 and pressure >= 0 and 0.01 <= seconds <= 60):
        raise InputError("sizes, moduli and the pressure must be positive, and seconds 0.01 to 60")
    if 16 * min(moduli[1:]) <= moduli[0]:
        raise InputError("no tissue has a transverse modulus of 16 times its shear modulus or more")
    if vowel is not None and vowel not in VOWELS:
        raise InputError(f"unknown vowel {vowel!r}: use {', '.join(VOWELS)} or None")
    fold = Fold(*rest)
    flow, area = oscillate(
        fold, fold_modes(fold), Conditions(pressure, angle, **constants), seconds
    )
    if not np.abs(flow).max() < 0.1:
        raise InputError("the simulation diverges at these controls")
    oral = (flow + turbulence(flow, fold.length, np.random.default_rng(seed)))[0]
    if vowel:
        oral = resonate(oral, RATE_HZ, full_tract(VOWELS[vowel].formants_hz, RATE_HZ))
    return SimulatedVoice(1e6 * flow[0], 1e6 * area[0], source_sound(oral, 0.3), 1e6 * oral)
