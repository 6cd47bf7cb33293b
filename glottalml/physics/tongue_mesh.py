"""A tongue's hexahedra, fibres and muscles, in mm. x points forward, y left and z up."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

MUSCLES = ("SL", "IL", "T", "V", "GG", "SG")
PASSIVE = -1
# A hexahedron's corners, in VTK's order.
CORNERS = np.array([(i, j, k) for k in (0, 1) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))])


@dataclass(frozen=True)
class TongueMesh:
    """Activations and strains are of the `contractile` cells in order, two fibres to a cell."""

    nodes: np.ndarray  # (nodes, 3)
    cells: np.ndarray  # (cells, 8)
    fibres: np.ndarray  # (cells, 2, 3), of unit length
    muscles: np.ndarray  # (cells, 2): places in `names`, or `PASSIVE`
    fixed: np.ndarray  # whether each node is held
    numbers: tuple[int, ...] = (1, 2, 3, 4, 5, 6)  # of the muscles, in a file

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(MUSCLES[k - 1] if k <= len(MUSCLES) else f"muscle_{k}" for k in self.numbers)

    @property
    def labels(self) -> np.ndarray:
        """`muscles` by their numbers, with 0 for none."""
        return np.append(self.numbers, 0)[self.muscles]

    @property
    def contractile(self) -> np.ndarray:
        return np.flatnonzero((self.muscles != PASSIVE).any(axis=1))

    @property
    def centres(self) -> np.ndarray:
        """Of the contractile cells."""
        return self.nodes[self.cells[self.contractile]].mean(axis=1)

    @property
    def membership(self) -> np.ndarray:
        """(fibres, muscles), which turns the muscles' activations into the fibres'."""
        return (self.muscles[self.contractile].reshape(-1, 1) == np.arange(len(self.names))) * 1.0

    def turned(self, degrees: float, rng: np.random.Generator) -> "TongueMesh":
        """With each cell's fibres turned about a random axis."""
        axes = rng.standard_normal((len(self.cells), 3))
        axes *= np.radians(degrees) / np.linalg.norm(axes, axis=1, keepdims=True)
        return replace(self, fibres=self.fibres @ Rotation.from_rotvec(axes).as_matrix())

    def along_fibres(self, tensors: np.ndarray) -> np.ndarray:
        """From (…, contractile cells, 3, 3) strain tensors to (…, fibres) strains."""
        fibres = self.fibres[self.contractile]
        strains = np.einsum("cfi,...cij,cfj->...cf", fibres, tensors, fibres)
        return strains.reshape(*tensors.shape[:-3], -1)


def labelled_mesh(
    nodes: np.ndarray, cells: np.ndarray, fibres: np.ndarray, labels: np.ndarray, fixed: np.ndarray
) -> TongueMesh:
    numbers = np.unique(labels[labels > 0])
    muscles = np.where(labels > 0, np.searchsorted(numbers, labels), PASSIVE)
    return TongueMesh(nodes, cells, fibres, muscles, fixed, tuple(numbers.tolist()))


def grid_cells() -> np.ndarray:
    """The built-in tongue's cells as (i, j, k): the 262 contractile ones, then their support."""
    i, j, k = np.array(list(product(range(11), range(6), range(6)))).T
    inside = (i <= 6) | ((i <= 8) & (k >= 3)) | ((k >= 4) & (abs(j - 2.5) < 2))
    cells = np.column_stack([i, j, k])[inside]
    return cells[np.argsort(cells[:, 2] == 0, kind="stable")]


def built_in_mesh() -> TongueMesh:
    """A stand-in for the paper's tongue, with as many contractile cells."""
    grid = grid_cells()
    points, numbers = np.unique(
        (grid[:, None] + CORNERS).reshape(-1, 3), return_inverse=True, axis=0
    )
    s, t, h = points[:, 0] / 11, points[:, 1] / 3 - 1, points[:, 2] / 6
    height = 42 * h * (1 - 0.8 * (s - 0.35) ** 2) * (1 - 0.15 * t**2)
    nodes, cells = (
        np.column_stack([66 * s, 20 * t * (1 - 0.3 * s**2), height]),
        numbers.reshape(-1, 8),
    )
    forward, left = _orthonormal(*np.einsum("na,cnx->acx", 2 * CORNERS[:, :2] - 1, nodes[cells]))
    up, fan = np.cross(forward, left), (nodes[cells].mean(axis=1) - [42, 0, 7]) * [1, 0, 1]
    sloping = forward * np.cos(np.radians(20)) - up * np.sin(np.radians(20))
    i, k, out = grid[:, 0], grid[:, 2], np.floor(abs(grid[:, 1] - 2.5))
    regions = {  # the first that matches counts
        "SL": (k == 5, forward),
        "GG": ((i <= 6) & ((out == 0) | ((out == 1) & (k == 1))), fan),
        "SG": ((i <= 5) & (out == 2) & ((k == 3) | (k == 4)), sloping),
        "IL": ((out >= 1) & (k == 2 + (i >= 7) + (i >= 9)), forward),
        "V": (k >= 0, up),
    }
    where = [rows[:, None] for rows, _ in regions.values()]
    first = np.select(where, [direction for _, direction in regions.values()])
    fibres = np.stack(_orthonormal(first, np.where(where[0], up, left)), axis=1)
    pairs = [[MUSCLES.index(name), MUSCLES.index("V" if name == "SL" else "T")] for name in regions]
    muscles = np.where(k[:, None] > 0, np.select(where, pairs), PASSIVE)
    return TongueMesh(nodes, cells, fibres, muscles, points[:, 2] == 0)


def _orthonormal(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first = first / np.linalg.norm(first, axis=1, keepdims=True)
    second = second - first * (first * second).sum(axis=1, keepdims=True)
    return first, second / np.linalg.norm(second, axis=1, keepdims=True)
