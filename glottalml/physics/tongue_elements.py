"""The forces and stiffness of nearly incompressible hexahedra, in mm, kPa and mN.

The energy density is c₁(Ī − 3) + c₂(Ī − 3)², and each cell has one pressure.
"""

import numpy as np

from glottalml.dsp.jit import kernel
from glottalml.physics.tongue_mesh import CORNERS

C1, C2, BULK = 1.037, 0.486, 100.0


def shape_gradients(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(cells, Gauss point, axis, node) gradients and each point's volume, from (cells, 8, 3)."""
    signs = 2.0 * CORNERS - 1
    factors = 1 + signs[:, None] / np.sqrt(3) * signs
    local = (signs * factors.prod(axis=2, keepdims=True) / factors / 8).swapaxes(1, 2)
    jacobians = local @ corners[:, None]
    volumes = np.linalg.det(jacobians)
    usable = np.where((volumes > 0)[..., None, None], jacobians, np.eye(3))
    return np.linalg.solve(usable, local), volumes


@kernel
def assemble(
    corners: np.ndarray,
    gradients: np.ndarray,
    volumes: np.ndarray,
    stiffness: np.ndarray,
    active: np.ndarray,
    carried: np.ndarray,
    unknowns: np.ndarray,
    band: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add the tangent's lower triangle to `band`, as (unknown, distance below the diagonal).

    `corners` is (cells, 3, 8), `active` each cell's (8, 8) active stiffness, and `carried` the
    pressure that the tangent assumes. `unknowns` numbers each cell's 24 displacements, with −1 for
    a fixed one. Gives the residual, the pressures, and their gradients. A cell that is inside out
    makes its pressure NaN.
    """
    residual, pressures = np.zeros(len(band)), np.empty(len(corners))
    swelling = np.zeros((len(corners), 24))
    f, cofactors, force = np.empty((3, 3)), np.empty((3, 3)), np.empty(24)
    # The tangent is Σ left·rightᵀ, plus Σ crossed·hᵀ with the two nodes' axes exchanged.
    left, right, crossed = np.empty((17, 24)), np.empty((17, 24)), np.empty((8, 24))
    spread, plain = np.empty((24, 8)), np.empty((8, 8))
    tangent, swapped = np.empty((24, 24)), np.empty((24, 24))
    for cell in range(len(corners)):
        force[:] = 0
        now = volume = 0.0
        for point in range(8):
            g, w = gradients[cell, point], volumes[cell, point]
            stretch = 0.0
            for i in range(3):
                for j in range(3):
                    total = 0.0
                    for node in range(8):
                        total += corners[cell, i, node] * g[j, node]
                    f[i, j] = total
                    stretch += total * total
            for i in range(3):
                for j in range(3):
                    a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                    cofactors[i, j] = f[a, c] * f[b, d] - f[a, d] * f[b, c]
            ratio = (
                f[0, 0] * cofactors[0, 0] + f[0, 1] * cofactors[0, 1] + f[0, 2] * cofactors[0, 2]
            )
            shrink = ratio ** (-2 / 3) if ratio > 0 else np.nan
            now, volume = now + w * ratio + 0 * shrink, volume + w
            slope = w * stiffness[cell] * (C1 + 2 * C2 * (shrink * stretch - 3))
            held, firm = w * ratio * carried[cell], slope * shrink * stretch
            for i in range(3):
                for node in range(8):
                    at, x, y, z = 8 * i + node, g[0, node], g[1, node], g[2, node]
                    h = (cofactors[i, 0] * x + cofactors[i, 1] * y + cofactors[i, 2] * z) / ratio
                    q = shrink * (
                        2 * (f[i, 0] * x + f[i, 1] * y + f[i, 2] * z) - 2 / 3 * stretch * h
                    )
                    force[at] += slope * q
                    swelling[cell, at] += w * ratio * h
                    right[point, at], right[8 + point, at] = h, q
                    left[point, at] = (held - 4 / 9 * firm) * h - 2 / 3 * slope * q
                    left[8 + point, at] = 2 * C2 * w * stiffness[cell] * q - 2 / 3 * slope * h
                    crossed[point, at] = (2 / 3 * firm - held) * h
                    spread[3 * point + i, node] = 2 * slope * shrink * g[i, node]
        pressures[cell] = BULK * (now / volume - 1)
        for at in range(24):
            force[at] += pressures[cell] * swelling[cell, at]
            for node in range(8):
                force[at] += active[cell, at % 8, node] * corners[cell, at // 8, node]
            right[16, at] = swelling[cell, at]
            swelling[cell, at] *= BULK / volume
            left[16, at] = swelling[cell, at]
        np.dot(left.T, right, tangent)
        np.dot(crossed.T, right[:8], swapped)
        np.dot(spread.T, gradients[cell].reshape(24, 8), plain)
        for at in range(24):
            column, i, one = unknowns[cell, at], at // 8, at % 8
            if column < 0:
                continue
            residual[column] += force[at]
            for j in range(3):
                for other in range(8):
                    below = unknowns[cell, 8 * j + other] - column
                    if below >= 0:
                        alike = plain[one, other] + active[cell, one, other] if i == j else 0.0
                        band[column, below] += (
                            tangent[at, 8 * j + other] + swapped[8 * j + one, 8 * i + other] + alike
                        )
    return residual, pressures, swelling
