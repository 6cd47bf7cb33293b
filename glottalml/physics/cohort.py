"""Synthetic speakers from the two-mass model, for trying a recipe without data."""

from dataclasses import replace

import numpy as np

from glottalml.dsp.filters import resample
from glottalml.physics import two_mass
from glottalml.physics.tract import VOWELS, radiate, resonate

RATE_HZ = 16000
_SECONDS, _PAUSE_S = 1.2, 0.25


def synthesise_speaker(asymmetric: bool, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """/a/, /i/ and /u/ of one speaker, with a pause on either side.

    Pitch, tract, breathiness and room noise are drawn alike for everyone. Only the ratio of the
    two folds' tensions depends on `asymmetric`.
    """
    tension, tract_scale = rng.uniform(0.7, 1.4), rng.uniform(0.9, 1.15)
    ratio = rng.uniform(0.6, 0.78) if asymmetric else rng.uniform(0.95, 1.0)
    larynx = two_mass.Larynx(
        rest_gap_m=rng.uniform(0.7e-4, 1.4e-4),
        leak_m2=rng.uniform(0.2e-6, 2e-6),
        damping=rng.uniform(0.013, 0.019),
        asymmetry=ratio,
        flow_noise=rng.uniform(0.005, 0.025),
        tension_noise=rng.uniform(0.005, 0.03),
    )
    pressure, snr_db = rng.uniform(700, 1200), rng.uniform(32, 48)
    t = np.arange(round(_SECONDS * two_mass.RATE_HZ)) / two_mass.RATE_HZ
    effort = np.interp(t, [0, 0.04, _SECONDS - 0.08, _SECONDS - 0.03], [0, 1, 1, 0])
    sounds = {}
    for vowel, tract in VOWELS.items():
        # Dividing by the ratio's root keeps the two groups' mean tension alike.
        folds = replace(larynx, tension=tension * rng.uniform(0.95, 1.05) / np.sqrt(ratio))
        drift = 1 + 0.03 * np.interp(t, np.linspace(0, _SECONDS, 6), rng.standard_normal(6))
        flow = two_mass.phonate(folds, pressure * effort * drift, tract.inertance, rng).glottal
        formants = np.array(tract.formants_hz) * tract_scale * rng.uniform(0.95, 1.05, 3)
        oral = resonate(flow, two_mass.RATE_HZ, replace(tract, formants_hz=tuple(formants)))
        sound = resample(radiate(oral, two_mass.RATE_HZ), two_mass.RATE_HZ, RATE_HZ)
        noise_level = sound.std() * 10 ** (-snr_db / 20)
        sound = np.pad(sound, round(_PAUSE_S * RATE_HZ))
        sound += noise_level * rng.standard_normal(len(sound))
        sounds[vowel] = 0.7 * rng.choice([-1, 1]) * sound / np.abs(sound).max()
    return sounds
