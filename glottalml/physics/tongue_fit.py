"""Activations that explain measured fibre strains, found through the tongue model itself."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, spatial

from glottalml.physics.tongue import Deformed, Tongue

LEAST_NOISE = 1e-3
_SETTLED, _MOST_STEPS = 1e-3, 8
_SMOOTH_CELLS = 2.0  # how far smooth noise reaches
# A fibre that is measured where it points shortens most there, which gives back part of what its
# straying costs. This share was chosen on simulations.
_FOLLOWED_SHARE = 0.7


@dataclass(frozen=True)
class MuscleFit:
    levels: np.ndarray
    errors: np.ndarray  # their standard errors
    tongue: Tongue  # with the fitted scatter of its fibres
    state: Deformed
    scatter_deg: float  # RMS turn of the fibres


def fit_muscles(
    tongue: Tongue, strains: np.ndarray, patterns: np.ndarray, start: np.ndarray
) -> MuscleFit:
    """The level of each column of `patterns`, by generalised least squares from `start`.

    The misfit's covariance is estimated from the misfit itself, as a sum of white noise, smooth
    noise, and the effect of fibres that point elsewhere than the mesh says. Such fibres also pull
    less on average, which is allowed for.
    """
    count, centres = len(strains), tongue.mesh.centres
    reach = _SMOOTH_CELLS * np.cbrt(tongue.volumes.mean())
    smooth = np.kron(np.exp(-spatial.distance.cdist(centres, centres) / reach), np.eye(2))
    levels, state, slopes = _descend(tongue, strains, patterns, start, None, np.eye(count))
    wanted, sizes, blurred = strains, np.zeros(4), tongue
    for rounds in (4, 3):
        moved, seen = tongue.turning_sensitivity(state)
        followed = moved + seen
        kinds = np.array([np.eye(count), smooth, followed @ followed.T, moved @ moved.T])
        misfit = wanted - state.strains
        if not sizes.any():
            sizes = (misfit @ misfit + 1e-12) / 4 / (np.einsum("kii->k", kinds) + 1e-3)
        sizes = _variance_components(kinds, sizes, misfit, slopes, rounds)
        # Turning about each axis with a variance v leaves 2v of a fibre's square across it.
        straying = np.minimum(2 * sizes[2:], 0.1) * [_FOLLOWED_SHARE, 1]
        spread = np.repeat(np.einsum("cii->c", tongue.tensors(state)), 2) / 2 - 1.5 * state.strains
        # The second kind is measured along the mesh's fibres, so only its pull is blurred.
        wanted, blurred = strains + straying[1] * spread, tongue.dispersed(straying.sum())
        weights = _inverse(np.tensordot(sizes, kinds, 1))
        levels, state, slopes = _descend(blurred, wanted, patterns, levels, state, weights)
    errors = np.sqrt(np.diag(np.linalg.inv(slopes.T @ weights @ slopes + np.eye(len(levels)))))
    return MuscleFit(levels, errors, blurred, state, np.degrees(np.sqrt(3 * sizes[2:].sum())))


def find_flap(
    tongue: Tongue,
    strains: np.ndarray,
    patterns: np.ndarray,
    start: np.ndarray,
    noise: float | None,
) -> np.ndarray:
    """Each contractile cell's loss of activation, from 0 to 1. A flap is where it exceeds 0.5.

    With `noise`, the strains' standard error, `start` is taken as the known levels of `patterns`.
    Without it, both are fitted too.
    """
    losses, levels, state = np.zeros(len(strains) // 2), start, None
    cells = np.repeat(np.eye(len(losses)), 2, axis=0)
    for _ in range(4 if noise is not None else 6):
        full, kept = patterns @ levels, (1 - cells @ losses)[:, None]
        state = tongue.solve(full * kept[:, 0], state)
        changes = [-cells * full[:, None], *[patterns * kept] * (noise is None)]
        slopes, misfit = tongue.sensitivity(state, np.hstack(changes)), strains - state.strains
        size = max(LEAST_NOISE, 1.48 * np.median(np.abs(misfit)) if noise is None else noise)
        now = np.append(losses, levels)[: slopes.shape[1]]
        penalty = size**2 * (np.arange(len(now)) < len(losses))
        found = _bounded_solve(
            slopes.T @ slopes + np.diag(4 * penalty),
            slopes.T @ (misfit + slopes @ now) - 6 * penalty,
        ).clip(max=1)
        losses, levels = found[: len(losses)], found[len(losses) :] if noise is None else levels
    return losses


def calibration_scale(fit: MuscleFit, strains: np.ndarray) -> float:
    """The paper's factor on one frame's activations, by which they best give its strains again."""
    pattern, state, scale = fit.state.activation[:, None], fit.state, np.ones(1)
    return float(_descend(fit.tongue, strains, pattern, scale, state, np.eye(len(strains)))[0][0])


def _descend(
    tongue: Tongue,
    strains: np.ndarray,
    patterns: np.ndarray,
    levels: np.ndarray,
    state: Deformed | None,
    weights: np.ndarray,
) -> tuple[np.ndarray, Deformed, np.ndarray]:
    """Gauss–Newton. Gives the levels, and the state and the slopes of the last step."""
    highest = 1 / np.maximum(patterns.max(axis=0), 1e-3)
    for _ in range(_MOST_STEPS):
        state = tongue.solve((patterns @ levels).clip(0, 1), state)
        slopes = tongue.sensitivity(state, patterns)
        weighted, before = slopes.T @ weights, levels
        target = weighted @ (strains - state.strains + slopes @ levels)
        levels = np.minimum(_bounded_solve(weighted @ slopes, target), highest)
        if np.abs(levels - before).max() < _SETTLED:
            break
    assert state is not None
    return levels, state, slopes


def _variance_components(
    kinds: np.ndarray, sizes: np.ndarray, misfit: np.ndarray, slopes: np.ndarray, rounds: int
) -> np.ndarray:
    """Restricted maximum likelihood, by steps with the average information."""
    for _ in range(rounds):
        weights = _inverse(np.tensordot(sizes, kinds, 1))
        weighted = weights @ slopes
        weights -= weighted @ np.linalg.pinv(slopes.T @ weighted) @ weighted.T
        scores = weights @ misfit
        parts = kinds @ scores
        information = parts @ weights @ parts.T
        gradient = parts @ scores - np.tensordot(kinds, weights, 2)
        sizes = np.maximum(_bounded_solve(information, information @ sizes + gradient), sizes / 10)
    return sizes


def _inverse(covariance: np.ndarray) -> np.ndarray:
    covariance.flat[:: len(covariance) + 1] += LEAST_NOISE**2
    root = linalg.lapack.dtrtri(np.linalg.cholesky(covariance), lower=1)[0]
    return root.T @ root


def _bounded_solve(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Normal equations, for a solution that is nowhere negative."""
    scale = np.sqrt(np.abs(np.diag(matrix))) + 1e-30
    root = np.linalg.cholesky(matrix / np.outer(scale, scale) + 1e-9 * np.eye(len(scale)))
    projected = linalg.solve_triangular(root, target / scale, lower=True)
    return optimize.nnls(root.T, projected, maxiter=30 * len(scale))[0] / scale
