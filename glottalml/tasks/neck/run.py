"""The recipe `pressure_neck`: cross-validating every speaker, or calibrating one to keep."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.errors import InputError
from glottalml.evaluation.errors import error_summary
from glottalml.io.cache import scratch_folder
from glottalml.io.channels import read_channel
from glottalml.io.manifest import read_manifest
from glottalml.measures.neck_features import FEATURES
from glottalml.report import regression_findings
from glottalml.report.regression import render_regression
from glottalml.tasks.lab import Session, Vowel, channel_of, read_session
from glottalml.tasks.neck.model import NeckModel, measure_vowels, too_few
from glottalml.tasks.neck.study import BASES, DEFAULT, FLOWS, RMS_ALONE, Study, study_speaker
from glottalml.tasks.parallel import map_jobs
from glottalml.tasks.recipe import Channel, Lab, NeckRecipe
from glottalml.tasks.recipe_files import recipe_text
from glottalml.tasks.run_folder import (
    Results,
    Skipped,
    as_table,
    error_table,
    run_header,
    skipped_table,
)
from glottalml.tasks.synthetic import is_synthetic, write_lab

_PREDICTED = (
    "path",
    "speaker",
    "time_s",
    "string",
    "fold",
    "target",
    "truth",
    "estimate",
    "low",
    "high",
    "outside",
)


def run_neck(recipe: NeckRecipe, folder: Path, jobs: int | None) -> Results:
    manifest = recipe.data.path or str(
        write_lab(folder / "synthetic_lab", recipe.data.synthetic_speakers, recipe.seed, jobs)
    )
    session = read_session(manifest, recipe.lab, jobs, recipe.data.speaker)
    speakers: dict[str, list[Vowel]] = {}
    for vowel in session.vowels:
        speakers.setdefault(vowel.recording.speaker, []).append(vowel)
    studies = list(
        map_jobs(
            partial(study_speaker, recipe),
            list(speakers.values()),
            jobs,
            "Calibrating speakers",
            slow=True,
        )
    )
    skipped = session.skipped + [each for study in studies for each in study.skipped]
    rows = sorted(
        (row for study in studies for row in study.rows),
        key=lambda row: (row["speaker"], row["path"], row["time_s"]),
    )
    if not rows:
        raise InputError(skipped[-1].reason, manifest)
    metrics = (
        run_header(recipe)
        | {"synthetic": _synthetic(session)}
        | _metrics([each for each in studies if each.rows], rows, len(skipped))
    )
    metrics |= regression_findings.sentences(metrics)
    tables = {
        "predictions.csv": (_PREDICTED, rows),
        "vowels.csv": as_table(rows),
        "comparison.csv": error_table(metrics),
        "skipped.csv": skipped_table(skipped),
    }
    return Results(
        metrics,
        tables,
        render_regression(metrics, rows, tables["skipped.csv"][1], recipe_text(recipe)),
    )


def train_neck(recipe: NeckRecipe, jobs: int | None) -> tuple[NeckModel, int, list[Skipped]]:
    """One speaker's model, the number of vowels behind it, and what was skipped."""
    with scratch_folder() as scratch:
        manifest = recipe.data.path or str(write_lab(scratch, 1, recipe.seed, jobs))
        names = sorted({each.speaker for each in read_manifest(manifest, ("speaker",))} - {""})
        if len(names) > 1 and not recipe.data.speaker:
            raise InputError(
                f"a calibration is for one speaker, and this has {len(names)}; choose with --set "
                f"data.speaker={names[0]}",
                manifest,
            )
        session = read_session(manifest, recipe.lab, jobs, recipe.data.speaker)
        sensor = _sensor(session, recipe.lab)
    measured, skipped = measure_vowels(session.vowels, recipe.analysis.notches)
    if reason := too_few(measured):
        why = "".join(f"; {each.path}: {each.reason}" for each in (session.skipped + skipped)[:1])
        raise InputError(reason + why, manifest)
    stored = recipe.model_copy(update={"lab": Lab(accelerometer=sensor)})
    return (
        NeckModel.calibrate(stored, _synthetic(session), measured)[0],
        len(measured),
        session.skipped + skipped,
    )


def _sensor(session: Session, lab: Lab) -> Channel:
    """The accelerometer's settings, to read later recordings by. No unit if they differed."""
    recordings = {vowel.recording.path: vowel.recording for vowel in session.vowels}.values()
    (file, channel), *others = (channel_of(each, lab, "accelerometer") for each in recordings)
    if any(other != channel for _, other in others):
        return Channel()
    return channel.model_copy(
        update={"unit": channel.unit or read_channel(file, channel.source, channel.rate).unit}
    )


def _synthetic(session: Session) -> bool:
    return any(is_synthetic(vowel.recording) for vowel in session.vowels)


def _metrics(studies: list[Study], rows: list[dict[str, Any]], skipped: int) -> dict[str, Any]:
    def errors(some: list[Study], key: tuple[str, str]) -> dict[str, Any]:
        cases = [case for study in some for case in study.estimates.get(key, [])]
        return error_summary(*map(np.array, zip(*cases, strict=True)))

    def mean_of(name: str, key: object) -> np.ndarray:
        return np.mean([fold for study in studies for fold in getattr(study, name)[key]], axis=0)

    keys = dict.fromkeys(key for study in studies for key in study.estimates)
    return {
        "target": "pressure_pa",
        "estimator": DEFAULT,
        "baseline": RMS_ALONE,
        "held_out": "syllable strings",
        "counts": {"speakers": len(studies), "cases": len(rows), "skipped": skipped},
        "error": errors(studies, ("all", DEFAULT)),
        "comparison": [
            {"qualities": key[0], "name": key[1], **errors(studies, key)} for key in keys
        ],
        "coverage": np.mean([row["low"] <= row["truth"] <= row["high"] for row in rows]),
        "outside_calibration": np.mean([bool(row["outside"]) for row in rows]),
        "speakers": [
            {
                "name": study.rows[0]["speaker"],
                "error": errors([study], ("all", DEFAULT)),
                "baseline": errors([study], ("all", RMS_ALONE)),
            }
            for study in studies
        ],
        "neck": {
            "fit_error": np.median([row["fit_error"] for row in rows]),
            "features": FEATURES[1:],
            "screened": {flow: mean_of("screened", flow)[1:] for flow in FLOWS},
            "chosen": {flow: mean_of("chosen", flow)[1:] for flow in FLOWS},
            "rmse_by_count": {
                base: {flow: mean_of("curves", (flow, base)) for flow in FLOWS} for base in BASES
            },
        },
    }
