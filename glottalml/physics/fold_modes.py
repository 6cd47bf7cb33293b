"""The vibration modes of a three-dimensional body–cover vocal fold, by Ritz's method.

x runs laterally from the medial face, y backward from the anterior end, and z upward. The top is
flat, the inferior face slopes, and the lateral face and both ends are fixed. Units are SI.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import legendre
from scipy import linalg

DENSITY = 1030.0
ROWS, COLUMNS = 10, 16  # of cells on the medial face
USUAL_BASIS = 8, 6, 6  # functions along x, z and y

# Each of εx, εy, εz, γxz, γxy and γyz from the derivative (last axis) of each displacement.
_STRAINS = np.zeros((6, 3, 3))
for _strain, (_one, _other) in enumerate(((0, 0), (1, 1), (2, 2), (0, 2), (0, 1), (1, 2))):
    _STRAINS[_strain, _one, _other] = _STRAINS[_strain, _other, _one] = 1


@dataclass(frozen=True)
class Fold:
    length: float
    thickness: float  # of the medial face
    cover_depth: float
    body_depth: float
    transverse_modulus: float  # Young's, in both layers
    cover_shear: float  # along the fold
    body_shear: float
    slope: float = 1.0  # of the inferior face


@dataclass(frozen=True)
class Modes:
    """The modes of one symmetry about mid-length, each of unit modal mass."""

    squared_frequencies: np.ndarray  # ω²
    medial: np.ndarray  # (modes, terms): the medial face's lateral displacement
    cells: np.ndarray  # (cells, terms): those terms at the cells of the posterior half, row by row
    loads: np.ndarray  # (modes, 2): the force of 1 Pa on the inferior face, and on the top


def fold_modes(
    fold: Fold, count: int = 100, basis: tuple[int, int, int] = USUAL_BASIS
) -> tuple[Modes, Modes]:
    """The lowest `count` modes: those even about mid-length, and those odd."""
    stiffness, medial, faces = _assemble(fold, basis)
    # Every eigenvalue is cheap once the matrix is tridiagonal, and only a few vectors are needed.
    reduced = [
        linalg.lapack.dsytrd(matrix, lower=True, lwork=64 * len(matrix)) for matrix in stiffness
    ]
    spectra = [linalg.lapack.dsterf(diagonal, beside)[0] for _, diagonal, beside, *_ in reduced]
    highest = np.sort(np.concatenate(spectra))[count - 1]
    heights = legendre.legvander((np.arange(ROWS) + 0.5) * 2 / ROWS - 1, basis[1] - 1)
    _, at_cells, integrals = _along(basis[2])
    modes = []
    for parity, (reflectors, diagonal, beside, factors, _) in enumerate(reduced):
        terms = np.eye(basis[2] // 2)
        wanted = np.vstack(
            [
                np.kron([[1, 0, 0]], np.kron(medial, terms)),
                np.kron(faces.reshape(2, -1), integrals[parity] * fold.length / 2),
            ]
        ).T
        wanted[1:] = linalg.lapack.dormqr(
            "L", "T", reflectors[1:, :-1], factors, wanted[1:], 64 * len(wanted)
        )[0]
        values = spectra[parity][spectra[parity] <= highest]
        one_block = np.ones(len(diagonal), np.int32), np.full(len(diagonal), len(diagonal))
        vectors = linalg.lapack.dstein(diagonal, beside, values, *one_block)[0]
        seen = vectors.T @ wanted / np.sqrt(DENSITY * fold.length / 2)
        modes.append(
            Modes(values / DENSITY, seen[:, :-2], np.kron(heights, at_cells[parity]), seen[:, -2:])
        )
    return modes[0], modes[1]


def _assemble(
    fold: Fold, basis: tuple[int, int, int]
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """The stiffness of each symmetry in an orthonormal basis, and `_section`'s faces."""
    section, medial, faces = _section(fold, *basis[:2])
    moduli = np.array([_moduli(fold, shear) for shear in (fold.cover_shear, fold.body_shear)])
    stretch = np.array([1, 2 / fold.length, 1])
    across = np.einsum("lcdef,d,f,ldfij->cedfij", moduli, stretch, stretch, section, optimize=True)
    size = 3 * section.shape[-1] * basis[2] // 2
    return (
        [
            np.einsum("cedfij,cedfkm->cikejm", across, along, optimize=True).reshape(size, size)
            for along in _along(basis[2])[0]
        ],
        medial,
        faces,
    )


def _moduli(fold: Fold, shear: float) -> np.ndarray:
    """The elasticity of a nearly incompressible layer that is stiffer along the fold."""
    along = 4 * shear
    across = 1 / (4 / fold.transverse_modulus - 1 / along)
    patterns = np.vstack([[[1, 1, 1], [1, 0, -1], [-1, 2, -1]] @ np.eye(3, 6), np.eye(6)[3:]])
    weights = [100 * fold.transverse_modulus, across, along / 9, across, shear, shear]
    strains = np.tensordot(patterns, _STRAINS, 1)
    return np.einsum("s,scd,sef->cdef", weights, strains, strains)


def _section(fold: Fold, across: int, upward: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Integrals over the cross-section, in functions that are orthonormal on it.

    Gives (layer, derivative, derivative, function, function), where a derivative in y leaves the
    function as it is; the functions' Legendre terms on the medial face; and (face, displacement,
    function) for the work of a pressure on the inferior face and on the top.
    """
    points, weights, profiles, slopes, heights, rises = _section_tables(across, upward)
    depths = np.array([[fold.cover_depth], [fold.body_depth]])
    x = depths * (points + 1) / 2 + [[0], [fold.cover_depth]]
    height = (fold.thickness + fold.slope * x)[..., None]

    def product(along_x: np.ndarray, along_z: np.ndarray) -> np.ndarray:
        return np.einsum("lpa,qb->lpqab", along_x, along_z).reshape(2, len(points), len(points), -1)

    value, by_z = product(profiles, heights), product(profiles, rises) * 2 / height[..., None]
    by_x = product(slopes * 2 / depths[..., None], heights)
    by_x += by_z * fold.slope * (1 - points[:, None]) / 2  # η depends on x too
    area = (depths * weights / 2)[..., None] * height / 2 * weights
    samples = (np.stack([by_x, value, by_z], 1) * np.sqrt(area)[:, None, ..., None]).reshape(
        2, 3, len(points) ** 2, -1
    )
    mass = (samples[:, 1].swapaxes(1, 2) @ samples[:, 1]).sum(axis=0)
    basis = np.linalg.inv(np.linalg.cholesky(mass)).T
    samples = samples @ basis
    widths = np.einsum("lp,lpa->a", depths * weights / 2, profiles)
    below, above = (np.kron(widths, end ** np.arange(upward)) @ basis for end in (-1.0, 1.0))
    faces = np.array([np.outer([fold.slope, 0, 1], below), np.outer([0, 0, -1], above)])
    return samples.swapaxes(2, 3)[:, :, None] @ samples[:, None], basis[:upward], faces


@cache
def _section_tables(across: int, upward: int) -> tuple[np.ndarray, ...]:
    """Gauss points and weights, then values and slopes there of the functions of x and of z.

    Those of x are a hat at the medial face, one at the layers' border, and bubbles in each layer.
    """
    bubbles = across // 2 - 1
    points, weights = legendre.leggauss(max(bubbles + 5, upward + 2))
    falling, rising, none = (legendre.Legendre(terms) for terms in ([0.5, -0.5], [0.5, 0.5], [0]))
    inner = [falling * rising * legendre.Legendre.basis(k) for k in range(bubbles)]
    layers = (
        [falling, rising, *inner, *[none] * bubbles],
        [none, falling, *[none] * bubbles, *inner],
    )
    heights = [legendre.Legendre.basis(k) for k in range(upward)]
    return (
        points,
        weights,
        *(np.array([_table(layer, points, order) for layer in layers]) for order in (0, 1)),
        *(_table(heights, points, order) for order in (0, 1)),
    )


@cache
def _along(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each symmetry, of orthonormal functions of s = 2y/L − 1 that vanish at both ends.

    Gives integrals as (displacement, displacement, derivative, derivative, function, function),
    the values at the cells of the posterior half, and each function's own integral.
    """
    points, weights = legendre.leggauss(count + 3)
    ends = 1 - legendre.Legendre([0, 1]) ** 2
    centres = (np.arange(COLUMNS // 2) + 0.5) * 2 / COLUMNS
    tables, at_cells = [], []
    for parity in (0, 1):
        functions = [ends * legendre.Legendre.basis(k) for k in range(parity, count, 2)]
        values = _table(functions, points, 0)
        basis = np.linalg.inv(np.linalg.cholesky(values.T * weights @ values)).T
        tables.append([_table(functions, points, order) @ basis for order in (0, 1, 0)])
        at_cells.append(_table(functions, centres, 0) @ basis)
    # A displacement along the fold has the other parity.
    fields = np.array(tables)[[[0, 1, 0], [1, 0, 1]]]
    products = np.einsum("scdpk,p,sefpm->scedfkm", fields, weights, fields)
    return products, np.array(at_cells), weights @ fields[:, 0, 0]


def _table(functions: list[legendre.Legendre], points: np.ndarray, order: int) -> np.ndarray:
    return np.column_stack([function.deriv(order)(points) for function in functions])
