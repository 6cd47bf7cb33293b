"""Random larynges for the continuum model: the paper's, and a wider range that suits people."""

from dataclasses import replace

import numpy as np
from scipy import fft

from glottalml.dsp.filters import integrate
from glottalml.physics.continuum import RATE_HZ, TOGETHER, Conditions, oscillate, turbulence
from glottalml.physics.fold_modes import USUAL_BASIS, Fold, fold_modes

SECONDS, SETTLED = 0.4, slice(-RATE_HZ // 5, None)
# From Pa, degrees, mm and kPa: pressure, angle, then the fields of a `Fold`.
TO_SI = np.array([1, np.pi / 180, *[1e-3] * 4, *[1e3] * 3])
_PAPER = np.array([[50, 0, 6, 1, 1, 4, 1, 1, 1], [2400, 8, 17, 4.5, 1.5, 8, 4, 40, 40]])
_LOW_AND_BREATHY = np.array(
    [[50, 0, 10, 0.7, 1, 4, 0.8, 1, 1], [2400, 10, 20, 4, 1.5, 8, 4, 30, 30]]
)
_LIFELIKE_SHARE = 0.55
_BASES, _BASIS_SHARES = (USUAL_BASIS, (10, 8, 6), (12, 8, 8)), (0.7, 0.15, 0.15)


def paper_larynx(
    rng: np.random.Generator, constants: Conditions, basis: tuple[int, int, int] = USUAL_BASIS
) -> tuple[np.ndarray, np.ndarray]:
    """One fold under 16 pressures and angles: their controls, and (16, 2, samples) of settled
    flow without and with turbulence."""
    controls = _draw(rng, _PAPER)
    return controls, _blow(rng, controls, constants, 100, basis, None, (-6, 6))


def varied_larynx(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """As `paper_larynx`, with the constants drawn at random too, since real folds' are unknown.

    Most also get what the paper's model lacks: the air's inertia, a leak, an unsteady tension and
    a gradual closure. Half of those have folds for a low or breathy voice.
    """
    lifelike = rng.random() < _LIFELIKE_SHARE
    wider = lifelike and rng.random() < 0.5
    controls = _draw(rng, _LOW_AND_BREATHY if wider else _PAPER)
    if wider:  # soft folds give the low voices
        controls[:, 7:] = np.exp(rng.uniform(*np.log(_LOW_AND_BREATHY[:, 7:])))

    def some(low: float, high: float, least: float = 0.0) -> np.ndarray:
        return np.maximum(rng.uniform(low, high, TOGETHER), least)

    constants = Conditions(
        loss=0.16 * 3.1 ** some(0, 1),
        separation=some(0.92, 1.33, 1),
        contact=6e6 * 6 ** some(0, 1),
        inertance=lifelike * some(-100, 1300),
        leak=lifelike * some(-4e-6, 8e-6),
    )
    modes = int(rng.integers(80, 120)), _BASES[rng.choice(len(_BASES), p=_BASIS_SHARES)]
    if not lifelike:
        return controls, _blow(rng, controls, constants, *modes, None, (-8, 8))
    steps = round(SECONDS * RATE_HZ)
    slow = 1 / (1 + (fft.rfftfreq(steps, 1 / RATE_HZ)[:400] / 40) ** 2)
    wander = fft.irfft(slow * rng.standard_normal((TOGETHER, 800)).view(complex), steps)
    tension = 1 + some(0, 0.02)[:, None] * wander / wander.std()
    flows = _blow(rng, controls, constants, *modes, tension, (-24, 4))
    for pair, kept in zip(flows, np.exp(-1 / RATE_HZ / some(-5e-5, 5e-4, 1e-6)), strict=True):
        pair[:] = (1 - kept) * integrate(pair - pair[:, :1], kept) + pair[:, :1]
    return controls, flows


def _draw(rng: np.random.Generator, ranges: np.ndarray) -> np.ndarray:
    controls = rng.uniform(ranges[0], ranges[1], (TOGETHER, ranges.shape[1]))
    controls[:, 2:] = controls[0, 2:]
    return controls


def _blow(
    rng: np.random.Generator,
    controls: np.ndarray,
    constants: Conditions,
    modes: int,
    basis: tuple[int, int, int],
    tension: np.ndarray | None,
    noise_db: tuple[float, float],
) -> np.ndarray:
    pressure, angle, *sizes = (controls * TO_SI).T
    fold = Fold(*(size[0] for size in sizes))
    conditions = replace(constants, pressure=pressure, angle=angle)
    flow = oscillate(fold, fold_modes(fold, modes, basis), conditions, SECONDS, tension)[0]
    flow = flow[:, SETTLED]
    flow[~(np.abs(flow).max(axis=1) < 0.01)] = 0  # what diverged counts as silent
    gain = 10 ** (rng.uniform(*noise_db, (len(flow), 1)) / 20)
    return np.stack([flow, flow + np.float32(gain) * turbulence(flow, fold.length, rng)], axis=1)
