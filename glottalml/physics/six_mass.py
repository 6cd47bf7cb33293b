"""The six-mass model of the vocal folds (Donhauser and others, 2024), a larynx in each lane.

Each fold has three sections with a lower and an upper mass. A six-vector runs left posterior,
medial, anterior, then the same on the right, and outward is positive. The kernel works in g, cm
and ms.
"""

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.jit import kernel
from glottalml.errors import InputError
from glottalml.physics.lanes import (
    LANES,
    Lanes,
    exceeds,
    larger,
    load,
    root_of_sum,
    smaller,
    store,
    with_sign_of,
)

RATE_HZ, STEPS, SETTLING_STEPS = 4000, 1000, 300
SECTIONS = ("lp", "lm", "la", "rp", "rm", "ra")
MASS_G, STIFFNESS_N_M, PRESSURE_PA = 0.125 / 3, 80 / 3, 800.0  # lower masses, at factors of 1
FACTOR_RANGE = 5.0
_STEP_MS, _LEAST_SD_MM = 1000 / RATE_HZ, 0.01
# Rows of a larynx's constants. The first three have a row per level and section.
_MOBILITY, _STIFFNESS, _REST, _DRIVE, _COLLISION, _CONSTANTS = 0, 12, 24, 36, 37, 38


def simulate_folds(
    factors: ArrayLike = 1.0, rest_mm: ArrayLike = (0.6, 0.5, 0.3) * 2, settled: bool = True
) -> np.ndarray:
    """The six edges' distances from the midline in mm, as (6, samples) at 4,000 a second.

    The 14 `factors` divide the six masses, and multiply the six stiffnesses, the pressure of 800 Pa
    and the collision stiffness. With (n, 14) or (n, 6) arguments there are n larynges. A run lasts
    250 ms, of which `settled` leaves out the first 75. An edge is negative during collision.
    """
    try:
        larynges = np.broadcast_shapes(np.shape(factors)[:-1], np.shape(rest_mm)[:-1])
        q = np.broadcast_to(np.asarray(factors, float), (*larynges, 14)).reshape(-1, 14)
        rest = np.broadcast_to(np.asarray(rest_mm, float), (*larynges, 6)).reshape(-1, 6) / 10
    except ValueError as error:
        raise InputError("expected 14 factors and 6 rest positions for each larynx") from error
    if not ((q > 0).all() and np.isfinite(q).all() and np.isfinite(rest).all()):
        raise InputError("the factors must be positive, and the rest positions finite")
    mobility, stiffness = q[:, :6] / MASS_G, q[:, 6:12] * STIFFNESS_N_M / 1000
    drive = q[:, 12] * PRESSURE_PA * 1e-5 * 0.5 * 0.25  # on a section's length and lower thickness
    constants = np.column_stack(
        [mobility, 5 * mobility, stiffness, stiffness / 10, rest, rest, drive, q[:, 13] / 2]
    )
    groups = np.pad(constants, ((0, -len(q) % LANES), (0, 0)), "edge").reshape(
        -1, LANES, _CONSTANTS
    )
    edges = _integrate(
        np.ascontiguousarray(groups.swapaxes(1, 2), np.float32), SETTLING_STEPS * settled
    )
    return edges[: len(q)].reshape(*larynges, 6, -1)


def oscillates(edges_mm: np.ndarray) -> np.ndarray:
    return edges_mm.std(axis=-1).mean(axis=-1) >= _LEAST_SD_MM


@kernel
def _integrate(groups: np.ndarray, skipped: int) -> np.ndarray:
    """Classical Runge–Kutta. A state's rows are 12 positions and then 12 velocities."""
    out = np.empty((len(groups) * LANES, 6, STEPS - skipped), np.float32)
    state, trial, total = np.zeros((3, 24, LANES), np.float32)
    forces, edges = np.zeros((12, LANES), np.float32), np.empty((6 * STEPS, LANES), np.float32)
    for group in range(len(groups)):
        constants = groups[group]
        state[:6], state[6:12], state[12:] = 0.1, constants[_REST : _REST + 6], 0
        trial[:] = state
        for step in range(STEPS):
            for stage in range(4):
                _add_forces(trial, constants, forces)
                weight, ahead = (
                    _STEP_MS / (3 if 0 < stage < 3 else 6),
                    _STEP_MS / (1 if stage == 2 else 2),
                )
                for mass in range(12):
                    speed, push = (
                        load(trial, 12 + mass),
                        load(forces, mass) * load(constants, _MOBILITY + mass),
                    )
                    for row, slope in ((mass, speed), (12 + mass, push)):
                        summed = load(total if stage else state, row) + weight * slope
                        store(state if stage == 3 else total, row, summed)
                        store(
                            trial, row, summed if stage == 3 else load(state, row) + ahead * slope
                        )
            for edge in range(6):
                store(
                    edges,
                    edge * STEPS + step,
                    10.0 * smaller(load(state, edge), load(state, 6 + edge)),
                )
        for lane in range(LANES):
            for edge in range(6):
                for step in range(skipped, STEPS):
                    out[group * LANES + lane, edge, step - skipped] = edges[
                        edge * STEPS + step, lane
                    ]
    return out


@kernel
def _stretch(sideways: Lanes, length: float) -> Lanes:
    """How far a spring across `length` is stretched, with the sign of its sideways shift."""
    return with_sign_of(root_of_sum(sideways * sideways, length * length) - length, sideways)


@kernel
def _gaps(state: np.ndarray, first: int) -> tuple[Lanes, Lanes, Lanes]:
    return (
        load(state, first) + load(state, first + 3),
        load(state, first + 1) + load(state, first + 4),
        load(state, first + 2) + load(state, first + 5),
    )


@kernel
def _add_forces(state: np.ndarray, constants: np.ndarray, forces: np.ndarray) -> None:
    lower, upper = _gaps(state, 0), _gaps(state, 6)
    inlet = larger(lower[0], 0) + larger(lower[1], 0) + larger(lower[2], 0)
    outlet = larger(upper[0], 0) + larger(upper[1], 0) + larger(upper[2], 0)
    ratio = smaller(inlet, outlet) / larger(inlet, 1e-20)
    drive = load(constants, _DRIVE) * (1.0 - ratio * ratio)
    for first in range(0, 12, 3):
        gaps = lower if first < 6 else upper
        x = load(state, first), load(state, first + 1), load(state, first + 2)
        at = _STIFFNESS + first
        k = load(constants, at), load(constants, at + 1), load(constants, at + 2)
        # The four springs along the fold, from its posterior to its anterior end.
        pulls = (
            0.4 * k[0] * _stretch(x[0] - 0.005, 0.5),
            0.2 * (k[0] + k[1]) * _stretch(x[1] - x[0], 0.5),
            0.2 * (k[1] + k[2]) * _stretch(x[2] - x[1], 0.5),
            0.4 * k[2] * _stretch(0.0 - x[2], 0.5),
        )
        for n in range(3):
            mass = first + n
            u = x[n] - load(constants, _REST + mass)
            spring = u * (1.0 + 100.0 * u * u) + load(constants, _COLLISION) * smaller(gaps[n], 0)
            store(
                forces,
                mass,
                pulls[n + 1] - pulls[n] - k[n] * spring - 0.02 / 3 * load(state, 12 + mass),
            )
    for mass in range(6):
        between = 0.1 * _stretch(load(state, mass) - load(state, 6 + mass), 0.2)
        store(forces, mass, load(forces, mass) - between + drive * exceeds(lower[mass % 3], 0))
        store(forces, 6 + mass, load(forces, 6 + mass) + between)
