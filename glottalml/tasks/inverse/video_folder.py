"""`pressure video` over many recordings, into a folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError
from glottalml.evaluation.columns import as_numbers
from glottalml.evaluation.errors import error_summary
from glottalml.io.atomic import write_bytes
from glottalml.io.manifest import locate
from glottalml.io.tables import read_table
from glottalml.io.trajectories import Trajectories, read_trajectories, trajectory_files
from glottalml.report.folds import plot_folds, render_folds, video_finding
from glottalml.report.style import figure_bytes
from glottalml.tasks.inverse.model import InverseModel
from glottalml.tasks.inverse.video import FoldEstimate, estimate_folds
from glottalml.tasks.parallel import failure_reason, map_jobs
from glottalml.tasks.run_folder import Results, as_table, run_header, write_run

_FACTS = ("pressure_pa", "scale_mm", "frame_rate")


@dataclass(frozen=True)
class _Job:
    number: int
    recording: Trajectories
    facts: dict[str, float]


def estimate_videos(
    paths: Sequence[Path],
    folder: Path,
    model: InverseModel,
    given: dict[str, float],
    table: Path | None,
    jobs: int | None,
) -> tuple[str, list[dict[str, Any]]]:
    """Write the folder, and return the finding and the rows.

    `given` may hold `scale_mm` and `frame_rate` for all. A `table` may give those and a reference
    `pressure_pa` for each recording.
    """
    facts, rows, queue = _read_facts(table) if table else {}, [], []
    for recording in _recordings(paths, table):
        if isinstance(recording, dict):
            rows.append(recording)
            continue
        own = facts.get(Path(recording.name).resolve(), {})
        queue.append(_Job(len(rows) + 1, recording, given | own))
        rows.append({"path": recording.name})
    if table and not any(Path(row["path"]).resolve() in facts for row in rows):
        raise InputError(f"names none of the recordings, such as {rows[0]['path']}", table)
    shown = []
    for job, found in zip(
        queue, map_jobs(partial(_estimate, model, folder), queue, jobs, "Estimating"), strict=True
    ):
        row = rows[job.number - 1]
        row |= (
            {"status": found}
            if isinstance(found, str)
            else {"status": "ok"} | found.row | {"plot": _plot_name(job)}
        )
        if not isinstance(found, str):
            shown.append((row, found.recorded, found.simulated))
            if "pressure_pa" in job.facts:
                row["reference_pa"] = job.facts["pressure_pa"]
    metrics = run_header(model.recipe) | {"trained_on": "simulations", **_summary(rows)}
    metrics["finding"] = video_finding(metrics)
    write_run(
        folder,
        Results(metrics, {"parameters.csv": as_table(rows)}, render_folds(metrics, rows, shown)),
    )
    return metrics["finding"], rows


def _recordings(
    paths: Sequence[Path], table: Path | None
) -> Iterator[Trajectories | dict[str, Any]]:
    """Each recording, or the row of a file that cannot be read."""
    for path in paths:
        files = [
            file
            for file in trajectory_files(path)
            if not (table and file.resolve() == table.resolve())
        ]
        if not files:
            yield {"path": str(path), "status": "holds no trajectories"}
        for file in files:
            try:
                yield from read_trajectories(file)
            except InputError as error:
                yield {"path": str(file), "status": error.reason}


def _read_facts(table: Path) -> dict[Path, dict[str, float]]:
    facts = {}
    for row in read_table(table, ("path",)):
        if not set(_FACTS) & set(row.cells):
            raise InputError(f"has none of the columns {', '.join(_FACTS)}", table)
        numbers = {
            name: float(as_numbers([cell])[0]) for name in _FACTS if (cell := row.cells.get(name))
        }
        for name, value in numbers.items():
            if not value > 0 or (name == "pressure_pa" and not 50 < value < 20_000):
                raise InputError(
                    f"row {row.line} has {name} {row.cells[name]!r}; check the number and its unit",
                    table,
                )
        facts[locate(row.cells["path"], table.parent).resolve()] = numbers
    return facts


def _plot_name(job: _Job) -> str:
    return f"plots/{job.number}-{Path(job.recording.name).stem}.png"


def _estimate(model: InverseModel, folder: Path, job: _Job) -> FoldEstimate | str:
    try:
        edges = job.recording.in_mm(job.facts.get("scale_mm", 0))
        if not (frame_rate := job.recording.frame_rate or job.facts.get("frame_rate")):
            raise InputError("has no frame rate; give --frame-rate")
        found = estimate_folds(edges, frame_rate, model)
        plot = plot_folds(found.recorded, found.simulated, found.row["mismatch"])
        write_bytes(folder / _plot_name(job), figure_bytes(plot, "png"))
    except Exception as error:
        return failure_reason(error)
    return found


def _summary(rows: list[dict[str, Any]]) -> dict[str, Any]:
    good = [row for row in rows if row["status"] == "ok"]
    summary: dict[str, Any] = {
        "counts": {
            "recordings": len(rows),
            "estimated": len(good),
            "flagged": sum(bool(row["flag"]) for row in good),
        },
        "median_pressure_pa": np.median([row["pressure_pa"] for row in good]) if good else np.nan,
    }
    if scored := [row for row in good if "reference_pa" in row]:
        truth, estimate, low, high = (
            np.array([row[name] for row in scored])
            for name in ("reference_pa", "pressure_pa", "pressure_pa_low", "pressure_pa_high")
        )
        summary["error"] = error_summary(truth, estimate) | {
            "constant_mae": np.abs(truth - np.median(truth)).mean(),
            "coverage": np.mean((low <= truth) & (truth <= high)),
        }
    return summary
