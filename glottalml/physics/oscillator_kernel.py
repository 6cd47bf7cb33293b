"""One Runge–Kutta pass of the fold oscillator over a frame in each lane, with its sensitivities.

The equations are integrated in Liénard form, with displacement z in the units of the frame:

    z_r' = y_r + α(z_r + z_l) − β z_r − κ z_r³/3        y_r' = −(1 − Δ/2) z_r

and likewise for the left fold with 1 + Δ/2. This is the published model for x = z·√(κ/β), so κ
stands for the unknown gain. The parameters are μ = 2α − β, β and κ, in which the valley of equally
good amplitudes is straight. Six sensitivities are integrated: μ, β, κ, Δ and two directions of the
start. Those for the clock, and for the phase and the size of the start, follow from the symmetries
of time and scale.
"""

import numpy as np

from glottalml.dsp.jit import kernel
from glottalml.physics.lanes import LANES, Lanes, exceeds, load, store

# A frame's parameters. STEP is the τ between two fitted samples, and REST is 2x₀.
MU, BETA, KAPPA, DELTA, STEP, REST, OFFSET, Z_R, Y_R, Z_L, Y_L = range(11)
PARAMETERS = 11
# In the Jacobian, four directions of the start take the place of the last four parameters.
PHASE, SIZE, APART_Z, APART_Y = range(7, 11)
RESIDUAL = PARAMETERS
COLUMNS = PARAMETERS + 1

State = tuple[Lanes, Lanes, Lanes, Lanes]


@kernel
def velocity(s: State, alpha: Lanes, beta: Lanes, kappa: Lanes, delta: Lanes) -> State:
    """The time derivative of the state (z_r, y_r, z_l, y_l), for lanes or for numbers."""
    push, cubic = alpha * (s[0] + s[2]), kappa * (1 / 3)
    return (
        s[1] + push - s[0] * (beta + cubic * s[0] * s[0]),
        (0.5 * delta - 1.0) * s[0],
        s[3] + push - s[2] * (beta + cubic * s[2] * s[2]),
        (-0.5 * delta - 1.0) * s[2],
    )


@kernel
def _moved(s: State, h: Lanes, v: State) -> State:
    return s[0] + h * v[0], s[1] + h * v[1], s[2] + h * v[2], s[3] + h * v[3]


@kernel
def _blend(s: State, h: Lanes, v1: State, v2: State, v3: State, v4: State) -> State:
    end, middle = h * (1 / 6), h * (1 / 3)
    return _moved(_moved(_moved(_moved(s, end, v1), middle, v2), middle, v3), end, v4)


@kernel
def _load_state(rows: np.ndarray, row: int) -> State:
    return load(rows, row), load(rows, row + 1), load(rows, row + 2), load(rows, row + 3)


@kernel
def _tangent_velocity(t: State, by: int, stage: State, alpha: Lanes, delta: Lanes) -> State:
    """The variational equation for sensitivity `by`. `stage` is each fold's z, then its ∂z'/∂z."""
    z_r, z_l, slope_r, slope_l = stage
    push_r, push_l = t[1] + alpha * t[2] + slope_r * t[0], t[3] + alpha * t[0] + slope_l * t[2]
    pull_r, pull_l = (0.5 * delta - 1.0) * t[0], (-0.5 * delta - 1.0) * t[2]
    if by == MU:
        push_r, push_l = push_r + 0.5 * (z_r + z_l), push_l + 0.5 * (z_r + z_l)
    elif by == BETA:
        push_r, push_l = push_r + 0.5 * (z_l - z_r), push_l - 0.5 * (z_l - z_r)
    elif by == KAPPA:
        push_r, push_l = push_r - z_r * z_r * z_r * (1 / 3), push_l - z_l * z_l * z_l * (1 / 3)
    elif by == DELTA:
        pull_r, pull_l = pull_r + 0.5 * z_r, pull_l - 0.5 * z_l
    return push_r, pull_r, push_l, pull_l


@kernel
def _stage(s: State, linear: Lanes, kappa: Lanes) -> State:
    return s[0], s[2], linear - kappa * s[0] * s[0], linear - kappa * s[2] * s[2]


@kernel
def run_pass(
    parameters: np.ndarray,
    targets: np.ndarray,
    lengths: np.ndarray,
    floor: float,
    jacobian: np.ndarray,
    path: np.ndarray,
) -> None:
    """Integrate each lane for its length, with the flow max(floor, REST + z_r + z_l) + OFFSET.

    Row `n * COLUMNS + k` of `jacobian` gets the flow's derivative k at step n, or the residual
    from `targets`. Rows 2n and 2n + 1 of `path` get z_r + z_l and its change per step.
    """
    beta, kappa, delta = load(parameters, BETA), load(parameters, KAPPA), load(parameters, DELTA)
    alpha = 0.5 * (load(parameters, MU) + beta)
    s = _load_state(parameters, Z_R)
    tangents = np.zeros((24, LANES), np.float32)
    tangents[16], tangents[18], tangents[21], tangents[23] = 1, -1, 1, -1
    for n in range(int(lengths.max())):
        running = exceeds(load(lengths, 0), n)
        h = load(parameters, STEP) * running
        v1 = velocity(s, alpha, beta, kappa, delta)
        both, speed, row = s[0] + s[2], v1[0] + v1[2], n * COLUMNS
        store(path, 2 * n, both)
        store(path, 2 * n + 1, speed * h)
        gap = load(parameters, REST) + both
        is_open = exceeds(gap, floor) * running
        for by in range(6):
            change = is_open * (load(tangents, 4 * by) + load(tangents, 4 * by + 2))
            store(jacobian, row + (by if by <= DELTA else by - 4 + APART_Z), change)
        store(jacobian, row + STEP, is_open * speed * n)
        store(jacobian, row + REST, is_open)
        store(jacobian, row + OFFSET, running)
        store(jacobian, row + PHASE, is_open * speed)
        store(jacobian, row + SIZE, is_open * both + 2.0 * kappa * load(jacobian, row + KAPPA))
        flow = is_open * gap + load(parameters, OFFSET)
        store(jacobian, row + RESIDUAL, running * (load(targets, n) - flow))

        s2 = _moved(s, 0.5 * h, v1)
        v2 = velocity(s2, alpha, beta, kappa, delta)
        s3 = _moved(s, 0.5 * h, v2)
        v3 = velocity(s3, alpha, beta, kappa, delta)
        s4 = _moved(s, h, v3)
        at1, at2 = _stage(s, alpha - beta, kappa), _stage(s2, alpha - beta, kappa)
        at3, at4 = _stage(s3, alpha - beta, kappa), _stage(s4, alpha - beta, kappa)
        for by in range(6):
            t = _load_state(tangents, 4 * by)
            w1 = _tangent_velocity(t, by, at1, alpha, delta)
            w2 = _tangent_velocity(_moved(t, 0.5 * h, w1), by, at2, alpha, delta)
            w3 = _tangent_velocity(_moved(t, 0.5 * h, w2), by, at3, alpha, delta)
            w4 = _tangent_velocity(_moved(t, h, w3), by, at4, alpha, delta)
            t = _blend(t, h, w1, w2, w3, w4)
            for k in range(4):
                store(tangents, 4 * by + k, t[k])
        s = _blend(s, h, v1, v2, v3, velocity(s4, alpha, beta, kappa, delta))


@kernel
def multiply_columns(jacobian: np.ndarray, steps: int, gram: np.ndarray) -> None:
    """Put the product of columns i and j ≤ i in row `i * COLUMNS + j`: JᵀJ, Jᵀr and the cost."""
    gram[:] = 0
    for i in range(0, COLUMNS, 2):
        for j in range(0, i + 2, 4):
            # Eight sums at once hide the latency of each addition.
            upper = lower = _load_state(gram, i * COLUMNS + j)
            for row in range(0, steps * COLUMNS, COLUMNS):
                others = _load_state(jacobian, row + j)
                upper = _moved(upper, load(jacobian, row + i), others)
                lower = _moved(lower, load(jacobian, row + i + 1), others)
            for k in range(4):
                store(gram, i * COLUMNS + j + k, upper[k])
                store(gram, (i + 1) * COLUMNS + j + k, lower[k])
