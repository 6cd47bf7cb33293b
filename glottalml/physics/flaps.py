"""Patterns of lost activation in the built-in tongue, as a gain for each contractile cell."""

from functools import reduce

import numpy as np

from glottalml.physics.tongue_mesh import MUSCLES, TongueMesh, grid_cells

SEED = np.array([{"T": 0.32, "V": 0.27}.get(name, 0.0) for name in MUSCLES])
_CHECK_CENTRE_MM, _CHECK_CELLS = (34, 9, 24), 14
_IMAGE = 16, 8, 8


def flap(mesh: TongueMesh, centre: np.ndarray, cells: int) -> np.ndarray:
    distances = np.linalg.norm(mesh.centres - centre, axis=1)
    return (distances.argsort(kind="stable").argsort() >= cells) * 1.0


def check_flap(mesh: TongueMesh) -> np.ndarray:
    """One flap on the left of the middle third."""
    return flap(mesh, np.array(_CHECK_CENTRE_MM), _CHECK_CELLS)


def random_flap(mesh: TongueMesh, focused: bool, rng: np.random.Generator) -> np.ndarray:
    """8 to 20 neighbouring cells, anywhere or `focused` on the middle third."""
    along = grid_cells()[mesh.contractile, 0]
    centres = mesh.centres[(abs(along - 5) <= 1) | (not focused)]
    return flap(mesh, rng.choice(centres) + rng.uniform(-3, 3, 3), int(rng.integers(8, 21)))


def wavelet_gains(mesh: TongueMesh, focused: bool, rng: np.random.Generator) -> np.ndarray:
    """Gains with standard normal noise on the seven second-level details of their Haar transform.

    The transform is orthonormal, so that is white noise at half the resolution less its own mean at
    a quarter. The `focused` gains start from the check flap.
    """

    def enlarged(image: np.ndarray) -> np.ndarray:
        return reduce(lambda grown, axis: grown.repeat(2, axis), range(3), image)

    noise = rng.standard_normal([size // 2 for size in _IMAGE])
    blocks = noise.reshape(_IMAGE[0] // 4, 2, _IMAGE[1] // 4, 2, -1, 2).mean(axis=(1, 3, 5))
    image = enlarged(noise - enlarged(blocks)) / np.sqrt(8)
    i, j, k = grid_cells()[mesh.contractile].T
    return ((check_flap(mesh) if focused else 1) + image[i, j + 1, k]).clip(0, 1)
