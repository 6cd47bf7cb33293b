"""The six-mass kernel beside a scalar loop, and the shipped weights on other kinds of video."""

import sys

import numba
import numpy as np
import soxr

import glottalml as gm
from benchmarks.common import cpu_seconds
from glottalml.physics.rest_positions import RestPositions
from glottalml.physics.six_mass import oscillates


@numba.njit(fastmath=True)
def _bend(shift, length):
    return np.sign(shift) * (np.sqrt(shift**2 + length**2) - length)


@numba.njit(fastmath=True)
def slopes(state, q, rest, out):
    """The published forces. `state` is (position or speed, level, side, section)."""
    x, v = state[0], state[1]
    lower = upper = 0.0
    for n in range(3):
        lower += max(x[0, 0, n] + x[0, 1, n], 0.0)
        upper += max(x[1, 0, n] + x[1, 1, n], 0.0)
    pressure = 0.008 * q[12] * (1 - (min(lower, upper) / lower) ** 2) if lower > 0 else 0.0
    for level in range(2):
        mass, spring = (0.125 / 3, 0.08 / 3) if level == 0 else (0.025 / 3, 0.008 / 3)
        for side in range(2):
            for n in range(3):
                here, edge = x[level, side, n], 3 * side + n
                k, u, gap = spring * q[6 + edge], here - rest[edge], here + x[level, 1 - side, n]
                force = -k * u * (1 + 100 * u * u) - 0.02 / 3 * v[level, side, n]
                force -= (
                    0.1 * _bend(here - x[1 - level, side, n], 0.2) + q[13] * k * min(gap, 0.0) / 2
                )
                for step in (-1, 1):
                    inside = 0 <= n + step < 3
                    there = x[level, side, n + step] if inside else 0.005 * (step < 0)
                    force += (
                        0.2
                        * (k + (spring * q[6 + edge + step] if inside else k))
                        * _bend(there - here, 0.5)
                    )
                if level == 0 and gap > 0:
                    force += pressure * 0.5 * 0.25
                out[0, level, side, n], out[1, level, side, n] = (
                    v[level, side, n],
                    force * q[edge] / mass,
                )


@numba.njit(fastmath=True)
def scalar_folds(q, rest_mm):
    """One larynx in double precision, as (6, 1000) in mm."""
    rest, edges = rest_mm / 10, np.empty((6, 1000))
    state, trial, k = np.zeros(24), np.empty(24), np.empty((4, 24))
    state[:6], state[6:12] = 0.1, rest
    trial_view, k_view = trial.reshape(2, 2, 2, 3), k.reshape(4, 2, 2, 2, 3)
    k[:] = 0
    for step in range(1000):
        for stage, ahead in enumerate((0.0, 0.125, 0.125, 0.25)):
            for n in range(24):
                trial[n] = state[n] + ahead * k[stage - 1, n]
            slopes(trial_view, q, rest, k_view[stage])
        for n in range(24):
            state[n] += 0.25 / 6 * (k[0, n] + 2 * k[1, n] + 2 * k[2, n] + k[3, n])
        for n in range(6):
            edges[n, step] = 10 * min(state[n], state[6 + n])
    return edges


def draws(count, seed):
    rng = np.random.default_rng(seed)
    return 5 ** rng.uniform(-1, 1, (count, 14)), RestPositions().draw(rng, count)


def speed(count=200):
    q, rest = draws(count, 0)
    jobs = {
        "lanes": lambda: gm.simulate_folds(q, rest),
        "scalar": lambda: [scalar_folds(*each) for each in zip(q, rest, strict=True)],
    }
    ours, theirs = (1e6 * seconds / count for seconds in cpu_seconds(jobs, 5).values())
    print(f"simulation: {ours:.0f} µs, {theirs / ours:.1f}× the scalar loop ({theirs:.0f} µs)")


def video(count=400):
    q, rest = draws(count, 12345)
    edges, rng = gm.simulate_folds(q, rest), np.random.default_rng(1)
    q, edges = q[oscillates(edges)], np.maximum(edges[oscillates(edges)], 0)
    kinds = {
        "4,000 frames a second, 175 ms": (edges, 4000),
        "40 ms": (edges[..., :160], 4000),
        "2,000 frames a second": (edges[..., ::2], 2000),
        "10,000 frames a second": (
            np.array([soxr.resample(x.T, 4000, 10000).T[:, 50:-50] for x in edges]),
            10000,
        ),
        "tracing noise of 0.02 mm": (edges + 0.02 * rng.standard_normal(edges.shape), 4000),
        "pixels of 0.05 mm": (edges, 4000),
        "a scale that is 10% too large": (1.1 * edges, 4000),
    }
    for name, (filmed, rate) in kinds.items():
        noisy = filmed + 0.1 * filmed.std(axis=2, keepdims=True) * rng.standard_normal(filmed.shape)
        if "pixels" in name:
            noisy = np.round(noisy / 0.05) * 0.05
        usable = oscillates(np.maximum(noisy, 0)[..., -len(noisy[0, 0]) // 2 :])
        rows, truth = (
            [gm.estimate_folds(each, rate).row for each in noisy[usable]],
            800 * q[usable, 12],
        )
        value, low, high = (
            np.array([row[f"pressure_pa{end}"] for row in rows]) for end in ("", "_low", "_high")
        )
        flagged = np.mean([bool(row["flag"]) for row in rows])
        print(
            f"{name}: {np.abs(value - truth).mean():.0f} Pa, covered "
            f"{np.mean((low <= truth) & (truth <= high)):.0%}, flagged {flagged:.0%}"
        )


if __name__ == "__main__":
    for part in (speed, video):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
