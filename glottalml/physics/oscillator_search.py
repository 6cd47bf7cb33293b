"""Levenberg–Marquardt over many frames, each taking a lane until it converges."""

import numpy as np

from glottalml.dsp.jit import kernel
from glottalml.physics.lanes import LANES
from glottalml.physics.oscillator_kernel import (
    APART_Y,
    APART_Z,
    BETA,
    COLUMNS,
    DELTA,
    KAPPA,
    MU,
    PARAMETERS,
    PHASE,
    RESIDUAL,
    SIZE,
    Y_L,
    Y_R,
    Z_L,
    Z_R,
    multiply_columns,
    run_pass,
    velocity,
)

# Bounds on μ, β, κ and Δ. They keep α positive, both stiffnesses positive and the steps stable.
LOWER = np.array([-0.02, 0.04, 1e-3, -1.95])
UPPER = np.array([2.0, 2.0, 50.0, 1.95])


@kernel
def search(
    frames: np.ndarray,
    strides: np.ndarray,
    fitted: np.ndarray,
    floor: float,
    tolerance: float,
    most_passes: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Improve the parameters in `fitted` in place, on every `strides`-th sample of each frame.

    A frame is done when two steps in a row lower its cost by less than the share `tolerance`.
    Returns z_r + z_l at every sample, and each frame's mean squared residual.
    """
    count, length = frames.shape
    motion = np.zeros((count, length), np.float32)
    costs = np.full(count, np.inf)
    trial = np.zeros((PARAMETERS, LANES), np.float32)
    targets, lengths = np.zeros((length, LANES), np.float32), np.zeros((1, LANES), np.float32)
    jacobian = np.empty((length * COLUMNS, LANES), np.float32)
    gram = np.empty((COLUMNS * COLUMNS, LANES), np.float32)
    path, best_path = np.empty((2 * length, LANES), np.float32), np.zeros((LANES, 2 * length))
    best_gram, factor = np.zeros((LANES, COLUMNS * COLUMNS)), np.zeros((COLUMNS, COLUMNS))
    frame_of, passes, stalls = np.full(LANES, -1), np.zeros(LANES), np.zeros(LANES)
    damping = np.zeros(LANES)
    waiting = 0
    while True:
        for lane in range(LANES):
            if frame_of[lane] < 0 and waiting < count:
                frame_of[lane], passes[lane], stalls[lane], damping[lane] = waiting, 0, 0, 0.03
                lengths[0, lane] = (length - 1) // strides[waiting] + 1
                for n in range(int(lengths[0, lane])):
                    targets[n, lane] = frames[waiting, n * strides[waiting]]
                for k in range(PARAMETERS):
                    trial[k, lane] = fitted[waiting, k]
                waiting += 1
        if frame_of.max() < 0:
            return motion, costs
        run_pass(trial, targets, lengths, floor, jacobian, path)
        multiply_columns(jacobian, int(lengths.max()), gram)
        for lane in range(LANES):
            frame, steps = frame_of[lane], int(lengths[0, lane])
            if frame < 0:
                continue
            cost = gram[RESIDUAL * COLUMNS + RESIDUAL, lane] / steps
            if cost < costs[frame]:
                stalls[lane] = stalls[lane] + 1 if cost > (1 - tolerance) * costs[frame] else 0
                costs[frame] = cost
                damping[lane] = max(damping[lane] / 5, 1e-7)
                for k in range(PARAMETERS):
                    fitted[frame, k] = trial[k, lane]
                for k in range(COLUMNS * COLUMNS):
                    best_gram[lane, k] = gram[k, lane]
                for k in range(2 * steps):
                    best_path[lane, k] = path[k, lane]
            else:
                damping[lane] *= 6
            passes[lane] += 1
            if stalls[lane] == 2 or passes[lane] == most_passes or damping[lane] > 1e3:
                _interpolate(best_path[lane], steps, strides[frame], motion[frame])
                frame_of[lane], lengths[0, lane] = -1, 0
            else:
                _solve(best_gram[lane], fitted[frame], damping[lane], factor)
                _propose(fitted[frame], factor[RESIDUAL], trial, lane)


@kernel
def _solve(gram: np.ndarray, current: np.ndarray, damping: float, factor: np.ndarray) -> None:
    """Cholesky solve of the damped normal equations. The step ends up in `factor[RESIDUAL]`."""
    # Damping is in the parameters' own units, so that those the frame hardly determines stay put.
    least = gram[PHASE * COLUMNS + PHASE] * 0.25 + 1e-9
    for j in range(PARAMETERS):
        pivot = gram[j * COLUMNS + j] + damping * least
        if j <= DELTA:
            downhill = gram[RESIDUAL * COLUMNS + j]
            if current[j] <= LOWER[j] + 1e-6 if downhill < 0 else current[j] >= UPPER[j] - 1e-6:
                pivot = 1e30  # held at its bound
        for k in range(j):
            pivot -= factor[j, k] ** 2
        factor[j, j] = 1 / np.sqrt(max(pivot, damping * least))
        for i in range(j + 1, COLUMNS):
            total = gram[i * COLUMNS + j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * factor[j, j]
    step = factor[RESIDUAL]
    for j in range(PARAMETERS - 1, -1, -1):
        for i in range(j + 1, PARAMETERS):
            step[j] -= factor[i, j] * step[i]
        step[j] *= factor[j, j]


@kernel
def _propose(current: np.ndarray, step: np.ndarray, trial: np.ndarray, lane: int) -> None:
    for k in range(Z_R):
        moved = current[k] + step[k]
        trial[k, lane] = min(max(moved, LOWER[k]), UPPER[k]) if k <= DELTA else moved
    start = current[Z_R], current[Y_R], current[Z_L], current[Y_L]
    alpha = 0.5 * (current[MU] + current[BETA])
    along = velocity(start, alpha, current[BETA], current[KAPPA], current[DELTA])
    apart = step[APART_Z], step[APART_Y], -step[APART_Z], -step[APART_Y]
    for k in range(4):
        trial[Z_R + k, lane] = start[k] * (1 + step[SIZE]) + step[PHASE] * along[k] + apart[k]


@kernel
def _interpolate(path: np.ndarray, steps: int, stride: int, out: np.ndarray) -> None:
    """Cubic Hermite curve through the values and slopes of the integration's steps."""
    for step in range(steps - 1):
        value, slope, next_value, next_slope = path[2 * step : 2 * step + 4]
        square = 3 * (next_value - value) - 2 * slope - next_slope
        cube = 2 * (value - next_value) + slope + next_slope
        for k in range(stride if step < steps - 2 else len(out) - step * stride):
            u = k / stride
            out[step * stride + k] = value + u * (slope + u * (square + u * cube))
