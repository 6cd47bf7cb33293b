"""The folder that a run writes."""

import json
import math
import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from glottalml import __version__
from glottalml.errors import InputError
from glottalml.io.atomic import PathLike, check_output, write_bytes, write_text
from glottalml.io.tables import write_table
from glottalml.tasks.recipe import FORMAT_VERSION, BaseRecipe

Table = tuple[Sequence[str], Sequence[Mapping[str, Any]]]
_FILES = (
    *("metrics.json", "report.html", "recipe.toml", "predictions.csv", "skipped.csv"),
    *("subsets.csv", "ablation.csv", "repeats.csv", "test_predictions.csv"),
    *("vowels.csv", "comparison.csv", "inverse.model", "parameters.csv", "tests.csv"),
    *("estimates.csv", "pressure.png", "activation.csv", "flap.csv", "tongue.png"),
)
_LIBRARIES = ("numpy", "scipy", "numba", "torch", "scikit-learn", "soundfile", "soxr", "captum")


@dataclass(frozen=True)
class Skipped:
    path: str
    reason: str
    label: int | None = None


@dataclass(frozen=True)
class Results:
    metrics: dict[str, Any]
    tables: dict[str, Table]
    report: str
    model: Any = None  # saved in the folder, if the run trained one on all its data
    files: dict[str, bytes] = field(default_factory=dict)


def as_table(rows: Sequence[Mapping[str, Any]]) -> Table:
    return list(dict.fromkeys(name for row in rows for name in row)), rows


def column_table(columns: Mapping[str, np.ndarray], **constant: str) -> Table:
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    return as_table([dict(zip(columns, row, strict=True)) | constant for row in cells])


def skipped_table(skipped: Sequence[Skipped]) -> Table:
    return ["path", "reason"], [vars(each) for each in skipped]


def error_table(metrics: dict[str, Any]) -> Table:
    """A regression's `comparison.csv`."""
    return as_table(
        [
            {key: row[key] for key in ("name", "qualities", "cases") if key in row}
            | {
                "mae": row["mae"]["value"],
                "rmse": row["rmse"]["value"],
                "bias": row["bias"],
                "synthetic": metrics["synthetic"],
            }
            for row in metrics["comparison"]
        ]
    )


def choose_folder(
    out: PathLike | None, name: str, overwrite: bool, inputs: Sequence[PathLike | None] = ()
) -> Path:
    """Check, before any work, that the run can be written and would replace nothing unasked."""
    folder = Path(out) if out else Path("runs", f"{Path(name).name}-{datetime.now():%Y%m%d-%H%M%S}")
    if not overwrite and (present := [file for file in _FILES if (folder / file).exists()]):
        raise InputError(
            f"already holds {present[0]}; choose another --out, or pass --overwrite", folder
        )
    for file in _FILES:
        check_output(folder / file, [each for each in inputs if each])
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError("is not a folder that can be written", nearest)
    return folder


def run_header(recipe: BaseRecipe) -> dict[str, Any]:
    """What every `metrics.json` starts with."""
    versions = {"glottalml": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    return {"format_version": FORMAT_VERSION, "recipe": recipe.name, "versions": versions}


def as_json(value: Any) -> Any:
    """Plain Python values, with None for what is missing."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_run(folder: Path, results: Results, recipe: str = "") -> None:
    """`metrics.json` goes first and comes last, so a folder that has it holds one whole run."""
    texts = {"report.html": results.report} | ({"recipe.toml": recipe} if recipe else {})
    for name in _FILES:
        if name not in results.tables and name not in texts:
            (folder / name).unlink(missing_ok=True)
    for name, table in results.tables.items():
        write_table(folder / name, *table)
    for name, text in texts.items():
        write_text(folder / name, text)
    for name, content in results.files.items():
        write_bytes(folder / name, content)
    if results.model is not None:
        results.model.save(folder / "inverse.model")
    metrics = results.metrics
    write_text(
        folder / "metrics.json", json.dumps(as_json(metrics), indent=1, ensure_ascii=False) + "\n"
    )
