"""`glottalml tongue`: from a file of strains to tables, a page and files for ParaView."""

from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError, blaming
from glottalml.io.meshes import write_mesh, write_series
from glottalml.io.strains import read_strains
from glottalml.physics.tongue_mesh import TongueMesh
from glottalml.report.tongue import render_tongue, tongue_sentences
from glottalml.tasks.inverse.forward.tongue import Forward
from glottalml.tasks.inverse.model import InverseModel
from glottalml.tasks.inverse.tongue import TongueEstimate, estimate_tongue
from glottalml.tasks.run_folder import Results, as_table, column_table, run_header, write_run


def write_tongue(
    model: InverseModel, path: Path, folder: Path, frame: int | None, flap: bool, jobs: int | None
) -> dict[str, Any]:
    """Write the folder, and return its metrics."""
    strains = read_strains(path)
    with blaming(path):
        found = estimate_tongue(model, strains.values, frame, flap, jobs)
        rows, times = found.rows, np.arange(1.0, len(found.rows) + 1)
        if strains.times_s is not None:
            if (times := strains.times_s.ravel()).shape != (len(rows),):
                raise InputError(f"has {len(times)} times for {len(rows)} frames")
            rows = [{"frame": 0, "time_s": at} | row for at, row in zip(times, rows, strict=True)]
        if (shown := found.states[found.frame - 1]) is None:
            raise InputError(f"frame {found.frame}: {rows[found.frame - 1]['status']}")
    assert isinstance(model.forward, Forward)
    mesh = model.forward.tongue.mesh
    metrics: dict[str, Any] = run_header(model.recipe) | {
        "trained_on": "simulations",
        "counts": {
            "frames": len(rows),
            "not_converged": found.states.count(None),
            "flagged": sum(row.get("flag", "").startswith("the model") for row in rows),
        },
        "calibration": {"frame": found.frame, "scale": found.scale},
        "strain_error_percent": rows[found.frame - 1]["strain_error_percent"],
    }
    tables = {"activation.csv": as_table([row | {"trained_on": "simulations"} for row in rows])}
    if found.flap is not None:
        metrics["flap_elements"] = 1 + np.flatnonzero(found.flap > 0.5)
        places = dict(zip(("x_mm", "y_mm", "z_mm"), mesh.centres.T, strict=True))
        numbers = np.arange(1, len(found.flap) + 1)
        tables["flap.csv"] = column_table({"element": numbers, "loss": found.flap} | places)
    metrics |= tongue_sentences(metrics)
    _write_vtk(folder, mesh, found, times)
    page, picture = render_tongue(metrics, str(path), mesh, shown, rows)
    write_run(folder, Results(metrics, tables, page, files={"tongue.png": picture}))
    return metrics


def _write_vtk(folder: Path, mesh: TongueMesh, found: TongueEstimate, times: np.ndarray) -> None:
    def per_cell(name: str, values: np.ndarray, elsewhere: float) -> dict[str, np.ndarray]:
        pairs = np.full((len(mesh.cells), 2), elsewhere)
        pairs[mesh.contractile] = values.reshape(-1, 2)
        return {f"{name}_{k + 1}": pairs[:, k] for k in (0, 1)}

    for stale in folder.glob("vtk/frame_*.vtu"):
        stale.unlink()
    anatomy = {f"fibre_{k + 1}": mesh.fibres[:, k] for k in (0, 1)}
    anatomy |= {f"muscle_{k + 1}": mesh.labels[:, k] for k in (0, 1)}
    write_mesh(folder / "vtk/rest.vtu", mesh.nodes, mesh.cells, {"fixed": mesh.fixed * 1}, anatomy)
    files = {}
    for number, (state, measured) in enumerate(zip(found.states, found.strains, strict=True)):
        if state:
            fields = per_cell("activation", state.activation, 0.0)
            fields["activation"] = np.maximum(*fields.values())
            fields |= per_cell("strain", state.strains, np.nan)
            fields |= per_cell("measured_strain", measured, np.nan)
            name, moved = f"vtk/frame_{number + 1:04d}.vtu", state.nodes - mesh.nodes
            write_mesh(folder / name, state.nodes, mesh.cells, {"displacement_mm": moved}, fields)
            files[name] = times[number]
    write_series(folder / "tongue.pvd", files)
