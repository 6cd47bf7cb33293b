"""A body–cover fold and its mirror image, set oscillating by the airflow between them. SI units."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from glottalml.dsp.jit import kernel
from glottalml.physics.fold_modes import COLUMNS, ROWS, Fold, Modes
from glottalml.physics.lanes import LANES, exceeds, larger, load, root_of_sum, smaller, store
from glottalml.physics.tract import radiate

RATE_HZ = 20_000
AIR_DENSITY = 1.2
TOGETHER = 16  # conditions that advance side by side, as the columns of matrix products
_VISCOSITY, _NOISY_REYNOLDS, _NOISE_M3_S, _NOISE_BAND_HZ = 1.8e-5, 1200.0, 1e-12, (300.0, 3000.0)
_RAMP_S, _HALF, _PARTS = 0.002, COLUMNS // 2, TOGETHER // LANES
_ODD = ROWS * _HALF * _PARTS  # where the odd part of the cells starts


@dataclass(frozen=True)
class Conditions:
    """What can change without new modes. Each is a number, or one for each condition."""

    pressure: ArrayLike = 800.0
    angle: ArrayLike = 0.0  # between the two folds at rest
    loss: ArrayLike = 0.4  # of every mode: twice its damping ratio
    separation: ArrayLike = 1.2  # the jet's area over the smallest area
    contact: ArrayLike = 1e7  # Pa/m
    inertance: ArrayLike = 0.0  # kg/m⁴, of the air above the folds
    leak: ArrayLike = 0.0  # the area of a gap behind the folds


def oscillate(
    fold: Fold,
    modes: tuple[Modes, Modes],
    conditions: Conditions,
    seconds: float = 0.4,
    tension: np.ndarray | None = None,
    rate: float = RATE_HZ,
) -> tuple[np.ndarray, np.ndarray]:
    """The flow without turbulence and the glottal area, each as (conditions, samples).

    `tension` multiplies the stiffness of each condition at each sample.
    """
    values = (np.atleast_1d(getattr(conditions, each.name)) for each in fields(conditions))
    table, steps = np.array(np.broadcast_arrays(*values), np.float32), round(seconds * rate)
    count = table.shape[1]
    tension = np.broadcast_to(1.0 if tension is None else tension, (count, steps))
    cell = np.float32(fold.length / COLUMNS * fold.thickness / ROWS)
    even, odd = (
        tuple(
            np.ascontiguousarray(part, np.float32)
            for part in (
                each.squared_frequencies,
                each.medial.T,
                each.cells,
                each.cells.T * cell,
                np.column_stack([each.medial, each.loads]),
            )
        )
        for each in modes
    )
    groups = [
        np.minimum(np.arange(first, first + TOGETHER), count - 1)
        for first in range(0, count, TOGETHER)
    ]
    parts = [
        _advance(
            *(even, odd, np.ascontiguousarray(table[:, group])),
            *(np.ascontiguousarray(tension[group].T, np.float32), fold.length, rate),
        )
        for group in groups
    ]
    flow, area = np.concatenate(parts, axis=2)[..., :count].swapaxes(1, 2).copy()
    return flow, area


def turbulence(flow: np.ndarray, length: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """The noise that adds to each row of `flow`, through folds of that `length`."""
    hz = fft.rfftfreq(flow.shape[1], 1 / RATE_HZ)[1:-1]
    warped, (low, high) = (np.tan(np.pi * np.array(f) / RATE_HZ) for f in (hz, _NOISE_BAND_HZ))
    band = np.pad(1 / np.hypot(1, ((warped**2 - low * high) / (warped * (high - low))) ** 2), 1)
    noise = fft.irfft(
        fft.rfft(rng.standard_normal(flow.shape, np.float32)) * band.astype(np.float32),
        flow.shape[1],
    )
    reynolds = flow * np.float32(AIR_DENSITY / _VISCOSITY / np.reshape(length, (-1, 1)))
    excess = np.maximum(reynolds**2 - _NOISY_REYNOLDS**2, 0)
    return _NOISE_M3_S * excess * noise / noise.std(axis=1, keepdims=True)


def source_sound(flow: np.ndarray, distance_m: float) -> np.ndarray:
    """The sound in Pa that the flow would make without a vocal tract."""
    return radiate(flow, RATE_HZ, distance_m, AIR_DENSITY)


@kernel
def _advance(
    even: tuple, odd: tuple, table: np.ndarray, tension: np.ndarray, length: float, rate: float
) -> np.ndarray:
    """(flow and area, samples, conditions). A mode's shape on the face has few terms, so going
    through those costs less than a product from the modes straight to the cells."""
    out = np.empty((2, len(tension), TOGETHER), np.float32)
    terms = len(even[1])
    even_state = np.zeros((3, len(even[0]), TOGETHER), np.float32)
    odd_state = np.zeros((3, len(odd[0]), TOGETHER), np.float32)
    even_drag, odd_drag = _drag(even[0], table[2], rate), _drag(odd[0], table[2], rate)
    cells = np.zeros((2, ROWS * _HALF, TOGETHER), np.float32)
    even_cells, odd_cells = cells[0], cells[1]
    face = np.zeros((terms + 2, TOGETHER), np.float32)  # then the pressures below and above
    shape, even_position, odd_position = face[:terms], even_state[0], odd_state[0]
    even_force, odd_force = even_state[2], odd_state[2]
    rest = np.outer((np.arange(COLUMNS) + 0.5) * length / COLUMNS, np.tan(table[1] / 2))
    gaps = rest.astype(np.float32)
    areas, air = np.zeros((ROWS, TOGETHER), np.float32), np.zeros((4, TOGETHER), np.float32)
    for step in range(len(tension)):
        np.dot(even[1], even_position, shape)
        np.dot(even[2], shape, even_cells)
        np.dot(odd[1], odd_position, shape)
        np.dot(odd[2], shape, odd_cells)
        _touch(cells, gaps, table, 2 * length / COLUMNS, areas)
        _blow(areas, table, min(1, (step + 1) / (_RAMP_S * rate)), rate, air, cells)
        for k in range(TOGETHER):
            out[0, step, k], out[1, step, k] = air[0, k], air[1, k]
            face[terms, k], face[terms + 1, k] = air[2, k], air[3, k]
        np.dot(even[3], even_cells, shape)
        np.dot(even[4], face, even_force)
        np.dot(odd[3], odd_cells, shape)
        np.dot(odd[4], face, odd_force)
        _move(even_state, even[0], even_drag, tension, step, 1 / rate)
        _move(odd_state, odd[0], odd_drag, tension, step, 1 / rate)
    return out


@kernel
def _drag(squared_frequencies: np.ndarray, loss: np.ndarray, rate: float) -> np.ndarray:
    return (1 / (1 + np.outer(np.sqrt(squared_frequencies), loss) / (2 * rate))).astype(np.float32)


@kernel
def _touch(
    cells: np.ndarray, gaps: np.ndarray, table: np.ndarray, width: float, areas: np.ndarray
) -> None:
    """Replace the even and odd displacements by those parts of the contact pressure."""
    for part in range(_PARTS):
        contact = load(table, 4 * _PARTS + part)
        for row in range(ROWS):
            opening = contact * 0.0
            for column in range(_HALF):
                even = (row * _HALF + column) * _PARTS + part
                shared, opposed = load(cells, even), load(cells, even + _ODD)
                back = load(gaps, (_HALF + column) * _PARTS + part) + shared + opposed
                front = load(gaps, (_HALF - 1 - column) * _PARTS + part) + shared - opposed
                opening = opening + (larger(back, 0) + larger(front, 0))
                back, front = contact * larger(0.0 - back, 0), contact * larger(0.0 - front, 0)
                store(cells, even, back + front)
                store(cells, even + _ODD, back - front)
            store(areas, row * _PARTS + part, width * opening)


@kernel
def _blow(
    areas: np.ndarray,
    table: np.ndarray,
    ramp: float,
    rate: float,
    air: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Add the air's pressure to `cells`. `air` holds flow, area and both outer pressures."""
    for part in range(_PARTS):
        below, separation = ramp * load(table, part), load(table, 3 * _PARTS + part)
        inertia, leak = rate * load(table, 5 * _PARTS + part), load(table, 6 * _PARTS + part)
        smallest = load(areas, part)
        for row in range(1, ROWS):
            smallest = smaller(smallest, load(areas, row * _PARTS + part))
        jet = smaller(separation * smallest, load(areas, (ROWS - 1) * _PARTS + part))
        # The pressure drives the jet, and accelerates the air above the folds.
        held, drive = inertia * (jet + leak), below + inertia * load(air, part)
        speed = (root_of_sum(held * held, 2 * AIR_DENSITY * drive) - held) / AIR_DENSITY
        drop = AIR_DENSITY / 2 * speed * speed
        for row, value in enumerate((speed * (jet + leak), smallest + leak, below, below - drop)):
            store(air, row * _PARTS + part, value)
        narrowing = attached = exceeds(1, below * 0.0)
        for row in range(ROWS):
            area = load(areas, row * _PARTS + part)
            narrowing = narrowing * exceeds(area, smallest)
            attached = attached * larger(narrowing, exceeds(jet, area))
            ratio = jet / larger(area, 1e-20)
            both_sides = 2.0 * (below - drop * (attached * ratio * ratio + (1.0 - attached)))
            for cell in range(row * _HALF, (row + 1) * _HALF):
                store(cells, cell * _PARTS + part, load(cells, cell * _PARTS + part) + both_sides)


@kernel
def _move(
    state: np.ndarray,
    squared_frequencies: np.ndarray,
    drag: np.ndarray,
    tension: np.ndarray,
    step: int,
    seconds: float,
) -> None:
    """One step of the positions and velocities in `state`, under the forces that follow them."""
    size = len(squared_frequencies) * _PARTS
    for row in range(size):
        position, kept = load(state, row), load(drag, row)
        stiffness = squared_frequencies[row // _PARTS] * load(tension, step * _PARTS + row % _PARTS)
        push = seconds * (load(state, 2 * size + row) - stiffness * position)
        velocity = (2.0 * kept - 1.0) * load(state, size + row) + kept * push
        store(state, size + row, velocity)
        store(state, row, position + seconds * velocity)
