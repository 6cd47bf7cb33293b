"""Pressure through a day's recording, streamed in stretches."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError, blaming
from glottalml.io.atomic import write_text
from glottalml.io.channels import unit_factor
from glottalml.io.long_recording import LongRecording
from glottalml.io.tables import table_writer
from glottalml.tasks.neck.model import STEP_S, NeckModel
from glottalml.tasks.parallel import map_jobs
from glottalml.units import PA_PER_CM_H2O

COLUMNS = (
    "time_s",
    "pressure_pa",
    "low_pa",
    "high_pa",
    "pressure_cmh2o",
    "low_cmh2o",
    "high_cmh2o",
    "outside",
    "f0_hz",
    "rms_cm_s2",
)
_STRETCH_S, _OVERLAP_S, _STRETCHES_PER_JOB = 30, 1, 10


def write_track(
    model: NeckModel,
    path: Path,
    out: Path,
    page: Path,
    channel: str = "",
    unit: str = "",
    scale: float | None = None,
    jobs: int | None = None,
) -> dict[str, Any]:
    """Write the table and the page, and return the day's summary.

    The recording is read like the calibration's accelerometer, except for what is given here.
    """
    from glottalml.report.pressure_day import render_day, summarise_day

    usual = model.recipe.lab.accelerometer
    recording = LongRecording.open(path, channel, usual.source, usual.rate)
    if not (unit := unit or recording.unit or usual.unit):
        raise InputError(
            "its unit is unknown, as the calibration's files differed; give --unit and --scale",
            path,
        )
    factor = unit_factor("accelerometer", unit) * (
        scale or (1.0 if recording.unit else usual.scale)
    )
    duration, kept = recording.length / recording.rate, []
    starts = np.arange(0, duration, _STRETCH_S * _STRETCHES_PER_JOB)
    work = partial(_track_from, model, recording, factor)
    extra = {"trained_on": "synthetic voices"} if model.synthetic else {}
    with table_writer(out, (*COLUMNS, *extra)) as write:
        # Workers would each need a copy of samples that are not on disk.
        for parts in map_jobs(
            work, starts.tolist(), jobs if recording.samples is None else 1, "Tracking"
        ):
            for track in parts:
                for row in _rows(track):
                    write(row | extra)
                kept.append(
                    np.array(
                        [
                            track["time_s"],
                            track["pressure_pa"],
                            track["low_pa"],
                            track["high_pa"],
                            track["outside"] != "",
                        ],
                        np.float32,
                    )
                )
        day = np.concatenate(kept, axis=1)
        if not day.size:
            raise InputError(
                "holds no steady voice at a level near the calibration's; check --channel, --unit "
                "and --scale",
                path,
            )
        if day[4].mean() > 0.9:
            raise InputError(
                "is unlike the calibration nearly throughout; check the speaker, --channel, "
                "--unit and --scale",
                path,
            )
    summary = summarise_day(day, duration, STEP_S)
    write_text(page, render_day(day, summary, str(path), model.synthetic))
    return summary


def _track_from(
    model: NeckModel, recording: LongRecording, factor: float, first_s: float
) -> list[dict[str, np.ndarray]]:
    tracks, end = (
        [],
        min(first_s + _STRETCH_S * _STRETCHES_PER_JOB, recording.length / recording.rate),
    )
    for start in np.arange(first_s, end, _STRETCH_S):
        lead = max(0.0, start - _OVERLAP_S)
        with blaming(recording.path):
            track = model.track(
                recording.read(lead, start + _STRETCH_S + _OVERLAP_S) * np.float32(factor),
                recording.rate,
            )
        track["time_s"] = (track["time_s"] + lead).round(3)
        own = (track["time_s"] >= start) & (track["time_s"] < start + _STRETCH_S)
        tracks.append({name: values[own] for name, values in track.items()})
    return tracks


def _rows(track: dict[str, np.ndarray]) -> Iterator[dict[str, Any]]:
    table = {
        name: values.round(1) if values.dtype.kind == "f" else values
        for name, values in track.items()
    }
    table |= {
        f"{name}_cmh2o": (track[f"{name}_pa"] / PA_PER_CM_H2O).round(2)
        for name in ("pressure", "low", "high")
    }
    for values in zip(*(column.tolist() for column in table.values()), strict=True):
        yield dict(zip(table, values, strict=True))
