"""Synthetic vowels whose glottal flow is known, for the benchmarks and the tests."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.signal import resample_poly

from glottalml.physics import two_mass
from glottalml.physics.tract import VOWELS, Tract, radiate, resonate

SOURCE_RATE = two_mass.RATE_HZ


@dataclass(frozen=True)
class Vowel:
    speech: np.ndarray
    flow: np.ndarray
    rate: int
    source: str
    vowel: str
    quality: str


def lf_cycle(rd):
    """One period of the Liljencrants–Fant flow, from Fant's (1995) shape parameter Rd."""
    ra, rk = (-1 + 4.8 * rd) / 100, (22.4 + 11.8 * rd) / 100
    peak = 2 * (0.11 * rd / (0.5 + 1.2 * rk) - ra) / rk
    closure = peak * (1 + rk)
    t = np.linspace(0, 1, 2000)
    decay = brentq(lambda e: e * ra - 1 + np.exp(-e * (1 - closure)), 1, 1e4)
    tail = (np.exp(-decay * (1 - closure)) - np.exp(-decay * (t - closure))) / (decay * ra)

    def derivative(growth):
        opening = -np.exp(growth * (t - closure)) * np.sin(np.pi * t / peak)
        return np.where(t <= closure, opening / np.sin(np.pi * closure / peak), tail)

    return np.cumsum(derivative(brentq(lambda g: derivative(g).sum(), -10, 100))), closure


def pulse_flow(f0, rd, rng, seconds=0.8, wander=0.004):
    """LF pulses with a slowly wandering pitch, and the instants of their closures."""
    t = np.arange(round(seconds * SOURCE_RATE)) / SOURCE_RATE
    knots = np.arange(0, seconds + 0.04, 0.04)
    pitch = f0 * (1 + wander * np.interp(t, knots, rng.standard_normal(len(knots))))
    phase = np.cumsum(pitch) / SOURCE_RATE
    cycle, closure = lf_cycle(rd)
    flow = np.interp(phase % 1, np.linspace(0, 1, len(cycle)), cycle) / cycle.max()
    return 4e-4 * flow, np.interp(np.arange(int(phase[-1])) + closure, phase, t)


def fold_flow(quality, tension, inertance, rng, seconds=0.8):
    """Flow of the two-mass model, which feels the tract's inertance."""
    count = round((seconds + 0.2) * SOURCE_RATE)
    larynx = replace(two_mass.QUALITIES[quality], tension=tension)
    pressure = np.full(count, rng.uniform(700, 1100) * max(tension, 0.8))
    onset = np.clip(1 - np.arange(count) / 800, 0, 1)
    return two_mass.phonate(larynx, pressure, inertance, rng, onset).glottal[SOURCE_RATE // 5 :]


def speak(flow, vowel, rng, rate=16000, snr_db=45, scale=1.0):
    """The sound of `flow` through five formants, and the flow itself, both at `rate`."""
    formants = np.array([*VOWELS[vowel].formants_hz, 3500, 4500]) * scale
    bandwidths = np.array([70, 90, 130, 200, 250]) * rng.uniform(0.8, 1.4, 5)
    tract = Tract(tuple(formants * rng.uniform(0.95, 1.05, 5)), 0.0, tuple(bandwidths))
    speech = resample_poly(
        radiate(resonate(flow, SOURCE_RATE, tract), SOURCE_RATE), rate, SOURCE_RATE
    )
    speech += rng.standard_normal(len(speech)) * speech.std() * 10 ** (-snr_db / 20)
    return 0.5 * speech / np.abs(speech).max(), resample_poly(
        flow, rate, SOURCE_RATE, padtype="line"
    )


def vowel_grid(seed, rate=16000, pitches=(80, 110, 150, 200, 250, 320, 400)):
    """/a i u/ from pressed to breathy at each pitch, from pulses and from the two-mass model."""
    rng = np.random.default_rng(seed)
    shapes = {"strained": 0.5, "modal": 1.1, "breathy": 2.2}
    for nominal, vowel, quality in product(pitches, VOWELS, shapes):
        f0 = nominal * rng.uniform(0.95, 1.05)
        scale = np.interp(f0, [110, 250], [1.0, 1.17])  # higher voices have shorter tracts
        flows = {
            "pulses": pulse_flow(f0, shapes[quality] * rng.uniform(0.9, 1.1), rng)[0],
            "two-mass": fold_flow(quality, f0 / 168, VOWELS[vowel].inertance, rng),
        }
        for source, flow in flows.items():
            yield Vowel(*speak(flow, vowel, rng, rate, scale=scale), rate, source, vowel, quality)
