"""Hexahedral meshes with fibres and muscle labels, through meshio."""

import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError, blaming
from glottalml.io.atomic import replacing, write_text
from glottalml.io.tables import MOST_BYTES, column_key

MOST_CELLS = 3000
_LENGTH_MM = 20, 300


def read_mesh(path: Path) -> dict[str, np.ndarray]:
    """`nodes`, `cells`, unit `fibres`, `labels` of their muscles with 0 for none, and `fixed`."""
    with blaming(path):
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"is larger than the limit of {MOST_BYTES // 10**6} MB for a mesh")
        mesh = _open(path)
        if others := {block.type for block in mesh.cells if block.dim == 3} - {"hexahedron"}:
            raise InputError(f"has cells of the type {min(others)}; only hexahedra are supported")
        cells = mesh.cells_dict.get("hexahedron", np.empty((0, 8), int))
        if not 0 < len(cells) <= MOST_CELLS:
            raise InputError(f"has {len(cells):,} hexahedra, where 1 to {MOST_CELLS:,} are allowed")
        if cells.min() < 0 or cells.max() >= len(mesh.points):
            raise InputError("has cells with nodes that do not exist")
        if not _LENGTH_MM[0] <= (length := np.ptp(mesh.points, axis=0).max()) <= _LENGTH_MM[1]:
            raise InputError(f"is {length:.3g} long, where a tongue is about 70; give it in mm")
        data = {name: kinds.get("hexahedron") for name, kinds in mesh.cell_data_dict.items()}
        fibres = np.stack([_field(data, f"fibre_{k}", (len(cells), 3)) for k in (1, 2)], axis=1)
        labels = np.column_stack([_field(data, f"muscle_{k}", (len(cells),)) for k in (1, 2)])
        fixed = _field(mesh.point_data, "fixed", (len(mesh.points),)) != 0
        lengths = np.linalg.norm(fibres, axis=2, keepdims=True)
        if (labels % 1).any() or labels.min() < 0 or not labels.any():
            raise InputError("its muscles need whole numbers from 1, and passive tissue 0")
        if (lost := (lengths[..., 0] == 0).any(axis=1) & labels.any(axis=1)).any():
            raise InputError(f"cell {lost.argmax() + 1} has a muscle but not two fibre directions")
        if fixed.sum() < 3:
            raise InputError("needs at least three fixed nodes")
    return {
        "nodes": mesh.points.astype(float),
        "cells": cells.astype(np.int64),
        "fibres": fibres / np.where(lengths > 0, lengths, 1),
        "labels": labels.astype(np.int64),
        "fixed": fixed,
    }


def write_mesh(
    path: Path,
    nodes: np.ndarray,
    cells: np.ndarray,
    at_nodes: dict[str, np.ndarray],
    at_cells: dict[str, np.ndarray],
) -> None:
    import meshio

    data: Any = {name: [values] for name, values in at_cells.items()}
    with replacing(path) as scratch:
        meshio.Mesh(nodes, [("hexahedron", cells)], at_nodes, data).write(scratch)


def write_series(path: Path, files: dict[str, float]) -> None:
    """A ParaView collection of files, with their times."""
    entries = "".join(
        f'<DataSet timestep="{at:.9g}" file="{name}"/>\n' for name, at in files.items()
    )
    write_text(
        path, f'<VTKFile type="Collection">\n<Collection>\n{entries}</Collection>\n</VTKFile>\n'
    )


def _open(path: Path) -> Any:
    import meshio

    try:
        # meshio prints and exits when a file is not what its name says.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            return meshio.read(path)
    except (Exception, SystemExit) as error:
        raise InputError("is not a mesh that meshio can read") from error


def _field(data: dict[str, Any], name: str, shape: tuple[int, ...]) -> np.ndarray:
    def plain(key: str) -> str:
        return column_key(key).replace("fiber", "fibre").replace("_", "")

    found = {plain(key): values for key, values in data.items()}.get(plain(name))
    if found is None:
        raise InputError(f"has no field {name!r}; found {', '.join(data) or 'none'}")
    if np.size(found) != np.prod(shape) or not np.isfinite(found).all():
        raise InputError(f"its field {name!r} should be finite, of shape {shape}")
    return np.reshape(found, shape).astype(float)
