"""A self-oscillating two-mass larynx with an inertive tract, for synthetic voices.

Lung pressure drives the folds; nothing about the waveform is prescribed. The kernel works in
g, cm and ms, and everything outside it in SI units.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.jit import kernel

RATE_HZ = 40_000
AIR_DENSITY = 0.00114  # g/cm³
_STEP_MS = 1000 / RATE_HZ
_PA, _M3_PER_S = 1e-5, 1e-3  # one Pa in the kernel's units; the kernel's unit of flow


@dataclass(frozen=True)
class Larynx:
    """Settings of the folds. The defaults give a modal voice near 160 Hz."""

    rest_gap_m: float = 1.0e-4  # of each fold from the midline
    leak_m2: float = 0.5e-6  # area that never closes
    damping: float = 0.015  # g/ms
    tension: float = 1.0  # of the left fold; pitch is roughly proportional to it
    asymmetry: float = 1.0  # the right fold's tension over the left's
    flow_noise: float = 0.01  # turbulence, as a share of the flow
    tension_noise: float = 0.01


QUALITIES = {
    "modal": Larynx(),
    "breathy": Larynx(1.8e-4, 6e-6, 0.016, flow_noise=0.06, tension_noise=0.02),
    "strained": Larynx(0.0, 0.0, 0.030),
    "rough": Larynx(1.2e-4, 2e-6, asymmetry=0.65, flow_noise=0.03, tension_noise=0.12),
}


@dataclass(frozen=True)
class Airflow:
    """Signals at `RATE_HZ`."""

    glottal: np.ndarray  # m³/s
    lips: np.ndarray  # m³/s, before the formants
    oral_pressure: np.ndarray  # Pa


def phonate(
    larynx: Larynx,
    pressure_pa: np.ndarray,
    inertance: float,
    rng: np.random.Generator,
    abduction: ArrayLike = 0.0,
    lip_area_m2: ArrayLike = 3e-4,
) -> Airflow:
    """Blow the folds with a lung pressure given at `RATE_HZ`.

    `inertance` is the tract's, in g/cm⁴. `abduction` (0 to 1) and the lip area may vary in time.
    """
    controls = np.stack(
        np.broadcast_arrays(pressure_pa * _PA, abduction, np.multiply(lip_area_m2, 1e4))
    )
    tensions = larynx.tension * np.array([1, larynx.asymmetry])
    noise = rng.standard_normal((3, len(pressure_pa)))
    noise *= np.array([larynx.flow_noise, larynx.tension_noise, larynx.tension_noise])[:, None]
    gap, leak = larynx.rest_gap_m * 1e2, larynx.leak_m2 * 1e4
    glottal, lips, oral = _simulate(controls, noise, tensions, gap, leak, larynx.damping, inertance)
    return Airflow(glottal * _M3_PER_S, lips * _M3_PER_S, oral / _PA)


@kernel
def _simulate(
    controls: np.ndarray,
    noise: np.ndarray,
    tensions: np.ndarray,
    rest_gap: float,
    leak: float,
    damping: float,
    inertance: float,
) -> np.ndarray:
    masses, stiffnesses, depths = (0.125, 0.025), (0.08, 0.008), (0.25, 0.05)
    memory = np.exp(-2 * np.pi * np.array([2000.0, 50.0, 50.0]) / RATE_HZ)
    smooth, x, v = np.zeros(3), np.zeros((2, 2)), np.zeros((2, 2))  # x[fold, level]
    out = np.empty((3, controls.shape[1]))
    flow = oral = 0.0
    inertia = inertance / _STEP_MS
    for n in range(controls.shape[1]):
        lungs, abduction, lip_area = controls[0, n], controls[1, n], controls[2, n]
        for k in range(3):
            smooth[k] = memory[k] * smooth[k] + np.sqrt(1 - memory[k] ** 2) * noise[k, n]
        rest = 2 * (rest_gap + 0.02 * abduction)
        gaps = rest + x[0, 0] + x[1, 0], rest + x[0, 1] + x[1, 1]
        narrowest = max(min(gaps[0], gaps[1]), 0.0)
        area = 1.4 * narrowest + leak + 0.1 * abduction

        before, flow = flow, 0.0
        if area > 0:
            drive, linear = lungs - oral + inertia * before, inertia + 0.008 * abduction
            flow = (
                2 * drive / (linear + np.sqrt(linear**2 + 2 * AIR_DENSITY * abs(drive) / area**2))
            )
        above = oral + inertia * (flow - before)
        glottal = flow * (1 + smooth[0])

        outlet = lip_area * np.sqrt(2 / AIR_DENSITY) * _STEP_MS / 1000
        filled = max(oral + glottal * _STEP_MS / 1000, 0.0)
        root = (np.sqrt(outlet**2 + 4 * filled) - outlet) / 2
        oral = root**2
        out[0, n], out[1, n], out[2, n] = glottal, lip_area * np.sqrt(2 / AIR_DENSITY) * root, oral

        pressures = (
            lungs - (lungs - above) * (narrowest / gaps[0]) ** 2 if gaps[0] > 0 else 0.0,
            above if narrowest > 0 else 0.0,
        )
        for fold in range(2):
            for level in range(2):
                here, k_level = x[fold, level], stiffnesses[level]
                spring = k_level * (here * (1 + 100 * here**2) + 1.5 * min(gaps[level], 0.0))
                spring += 0.025 * (here - x[fold, 1 - level])
                force = 1.4 * depths[level] * pressures[level]
                force -= damping * (1 + 4 * abduction) * v[fold, level]
                force -= tensions[fold] * (1 + smooth[1 + fold]) * spring
                v[fold, level] += _STEP_MS * force * tensions[fold] / masses[level]
            for level in range(2):
                x[fold, level] += _STEP_MS * v[fold, level]
    return out
