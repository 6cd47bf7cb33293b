"""A finite-element tongue: its shape under any activation, and how its strains respond."""

from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, sparse

from glottalml.errors import InputError
from glottalml.physics.tongue_elements import assemble, shape_gradients
from glottalml.physics.tongue_mesh import TongueMesh, built_in_mesh

ACTIVE_STRESS_KPA = 15.0
TOLERANCE_MM = 1e-4
_LARGEST_STEP, _MOST_ITERATIONS, _MOST_HALVINGS = 0.2, 25, 6


class NotConverged(InputError):
    """No stable equilibrium was found."""


@dataclass(frozen=True)
class Deformed:
    activation: np.ndarray  # of each fibre
    nodes: np.ndarray  # (nodes, 3), in mm
    strains: np.ndarray  # of each fibre: Green's, as the mean over its cell
    pressures: np.ndarray  # of each cell
    factor: np.ndarray | None = None  # the tangent's banded Cholesky factor


class Tongue:
    """`stiffness` multiplies the passive tissue's, in all cells or in each."""

    def __init__(self, mesh: TongueMesh | None = None, stiffness: ArrayLike = 1.0) -> None:
        self.mesh = mesh = mesh or built_in_mesh()
        self._stiffness = np.broadcast_to(stiffness, len(mesh.cells)).astype(float)
        self._gradients, self._volumes = shape_gradients(mesh.nodes[mesh.cells])
        if not (upright := (self._volumes > 0).all(axis=1)).all():
            raise InputError(f"cell {upright.argmin() + 1} of the mesh is flat or inside out")
        self._cells = cells = mesh.contractile
        self.volumes = self._volumes[cells].sum(axis=1)  # of the contractile cells
        # Σ w gα gβᵀ gives any fibre's active stiffness, and the mean strain tensor.
        gradients = self._gradients[cells].reshape(-1, 8, 24)
        moments = (gradients * self._volumes[cells, :, None]).swapaxes(1, 2) @ gradients
        self._moments = moments.reshape(-1, 3, 8, 3, 8)
        self._fibres = mesh.fibres[cells]
        self._pulls = self._between(self._fibres, self._fibres)
        numbers = _number_unknowns(mesh)
        self._free, self._numbers = numbers >= 0, numbers[numbers >= 0]
        self._unknowns = numbers[mesh.cells].swapaxes(1, 2).reshape(-1, 24)
        lowest = np.where(self._unknowns < 0, numbers.size, self._unknowns).min(axis=1)
        self.band_shape = len(self._numbers), int((self._unknowns.max(axis=1) - lowest).max()) + 1
        none = np.zeros(2 * len(cells))
        self.rest = Deformed(none, mesh.nodes, none, np.zeros(len(mesh.cells)))

    def solve(self, activation: ArrayLike, start: Deformed | None = None) -> Deformed:
        """The equilibrium under an activation from 0 to 1 of each muscle, or of each fibre."""
        wanted = np.ravel(activation).astype(float)
        if len(wanted) == len(self.mesh.names):
            wanted = self.mesh.membership @ wanted
        if len(wanted) != len(self.rest.strains) or not ((wanted >= 0) & (wanted <= 1)).all():
            raise InputError(
                f"expected activations from 0 to 1 of {len(self.mesh.names)} muscles or "
                f"{len(self.rest.strains)} fibres"
            )
        state, halvings = start or self.rest, 0
        left = max(1, int(np.ceil(np.abs(wanted - state.activation).max() / _LARGEST_STEP - 1e-9)))
        while left:
            if reached := self._newton(
                wanted - (wanted - state.activation) * (1 - 1 / left), state
            ):
                state, left = reached, left - 1
            elif halvings == _MOST_HALVINGS:
                raise NotConverged("the tongue's solve did not converge")
            else:
                left, halvings = 2 * left, halvings + 1
        return state

    def dispersed(self, share: float) -> "Tongue":
        """The mean of tongues whose fibres stray, so that `share` of each one lies across it."""
        across = (np.einsum("ciaib->cab", self._moments)[:, None] - self._pulls) / 2
        blurred = copy(self)
        blurred._pulls = (1 - share) * self._pulls + share * across
        return blurred

    def tensors(self, state: Deformed) -> np.ndarray:
        """Each contractile cell's mean Green strain, as (cells, 3, 3)."""
        corners = state.nodes[self.mesh.cells[self._cells]]
        squares = np.einsum("ciajb,cab->cij", self._moments, corners @ corners.swapaxes(1, 2))
        return (squares / self.volumes[:, None, None] - np.eye(3)) / 2

    def sensitivity(self, state: Deformed, patterns: np.ndarray) -> np.ndarray:
        """How the strains change with each column of `patterns`, a change of the activations."""
        pulls = self._forces(state, self._pulls)
        return self._response(state, pulls, pulls @ patterns)

    def turning_sensitivity(self, state: Deformed) -> tuple[np.ndarray, np.ndarray]:
        """How the strains change as each cell's fibres turn about each axis, per radian.

        First through the deformation, then through measuring along the turned fibres.
        """
        count = len(self._cells)
        swings = np.cross(np.eye(3)[:, None, None], self._fibres)
        changes = np.einsum(
            "cf,xcfab->cxab",
            state.activation.reshape(-1, 2),
            np.array([self._between(swing, self._fibres) for swing in swings]),
        )
        loads = self._forces(state, changes + changes.swapaxes(2, 3))
        moved = self._response(state, self._forces(state, self._pulls), loads.toarray())
        seen = np.zeros((count, 2, count, 3))
        seen[np.arange(count), :, np.arange(count)] = 2 * np.einsum(
            "xcfi,cij,cfj->cfx", swings, self.tensors(state), self._fibres
        )
        return moved, seen.reshape(moved.shape)

    def _between(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Σ w (one·gα)(other·gβ) for (cells, fibres, 3) directions."""
        return np.einsum("cfi,ciajb,cfj->cfab", one, self._moments, other, optimize=True)

    def _forces(self, state: Deformed, pulls: np.ndarray) -> sparse.csc_array:
        """(unknowns, cells × k): the nodal forces of (cells, k, 8, 8) active stiffnesses."""
        forces = (pulls @ state.nodes[self.mesh.cells[self._cells]][:, None]).swapaxes(2, 3)
        rows = np.repeat(self._unknowns[self._cells], pulls.shape[1], axis=0)
        column, place = np.nonzero(rows >= 0)
        entries = forces.reshape(rows.shape)[column, place], (rows[column, place], column)
        return sparse.csc_array(entries, shape=(self.band_shape[0], len(rows)))

    def _response(self, state: Deformed, pulls: sparse.csc_array, loads: np.ndarray) -> np.ndarray:
        assert state.factor is not None
        moved = _solve_banded(state.factor, loads)
        return -ACTIVE_STRESS_KPA / np.repeat(self.volumes, 2)[:, None] * (pulls.T @ moved)

    def _newton(self, activation: np.ndarray, start: Deformed) -> Deformed | None:
        nodes, carried = start.nodes.copy(), start.pressures
        active, band = np.zeros((len(carried), 8, 8)), np.empty(self.band_shape)
        active[self._cells] = np.einsum(
            "cf,cfab->cab", ACTIVE_STRESS_KPA * activation.reshape(-1, 2), self._pulls
        )
        for _ in range(_MOST_ITERATIONS):
            band[:], corners = 0, nodes[self.mesh.cells].swapaxes(1, 2).copy()
            residual, pressures, swelling = assemble(
                corners,
                self._gradients,
                self._volumes,
                self._stiffness,
                active,
                carried,
                self._unknowns,
                band,
            )
            if np.isnan(pressures).any():
                return None
            factor, step, failed = linalg.lapack.dpbsv(band.T, -residual, lower=1, overwrite_ab=1)
            if failed:
                return None
            nodes[self._free] += step[self._numbers]
            # Carrying the pressure along its tangent, as mixed methods do, saves most iterations.
            carried = pressures + (swelling * np.append(step, 0)[self._unknowns]).sum(axis=1)
            if np.abs(step).max() < TOLERANCE_MM:
                corners = nodes[self.mesh.cells[self._cells]]
                squares = np.einsum("cfab,cab->cf", self._pulls, corners @ corners.swapaxes(1, 2))
                strains = (squares / self.volumes[:, None] - 1).ravel() / 2
                return Deformed(activation, nodes, strains, carried, factor)
        return None


def _number_unknowns(mesh: TongueMesh) -> np.ndarray:
    """(nodes, 3), with −1 where fixed, in whichever order gives the narrower band."""
    count = len(mesh.nodes)
    pairs = np.repeat(mesh.cells, 8, axis=1).ravel(), np.tile(mesh.cells, 8).ravel()
    neighbours = sparse.csr_matrix((np.ones(len(pairs[0])), pairs), shape=(count, count))
    moving = ~np.broadcast_to(mesh.fixed.reshape(count, -1), (count, 3))
    moving = moving & np.isin(np.arange(count), mesh.cells)[:, None]
    lengthwise = np.argsort(mesh.nodes[:, np.ptp(mesh.nodes, axis=0).argmax()], kind="stable")
    orders = np.arange(count), lengthwise, sparse.csgraph.reverse_cuthill_mckee(neighbours, True)
    order = min(orders, key=lambda each: np.ptp(each.argsort()[mesh.cells], axis=1).max())
    numbers = np.cumsum(moving[order]).reshape(-1, 3)[order.argsort()] - 1
    return np.where(moving, numbers, -1)


def _solve_banded(factor: np.ndarray, loads: np.ndarray) -> np.ndarray:
    """LAPACK's banded solve takes one load at a time, so many go through dense blocks."""
    width, count = factor.shape
    if loads.shape[1] < 32:
        return linalg.cho_solve_banded((factor, True), loads, check_finite=False)
    blocks, out = [], np.array(loads, order="C")
    for first in range(0, count, width):
        size = min(width, count - first)
        skewed = np.zeros((size, 2 * width + 1))
        skewed[:, :width] = factor[:, first : first + size].T
        panel = skewed.ravel()[: size * 2 * width].reshape(size, -1).T
        own, following = slice(first, first + size), slice(first + size, first + size + width)
        inverse = linalg.lapack.dtrtri(panel[:size], lower=1)[0]
        blocks.append((own, following, inverse, panel[size : size + len(out[following])]))
    for own, following, inverse, below in blocks:
        out[own] = inverse @ out[own]
        out[following] -= below @ out[own]
    for own, following, inverse, below in reversed(blocks):
        out[own] = inverse.T @ (out[own] - below.T @ out[following])
    return out
