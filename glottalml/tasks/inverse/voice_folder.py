"""`pressure voice`: from a recording's channels and their calibration to a folder of results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from glottalml.dsp.filters import resample
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.errors import InputError, blaming
from glottalml.evaluation.errors import error_summary, regression_summary
from glottalml.io import channels
from glottalml.io.channels import Signal
from glottalml.measures.calibration import pascals_per_unit
from glottalml.measures.syllables import check_pulses, find_syllables, reference_at
from glottalml.report.voice_pressure import Traces, render_voice, voice_sentences
from glottalml.tasks.inverse.forward.continuum import WITH_MASK, WITHOUT_MASK
from glottalml.tasks.inverse.model import InverseModel
from glottalml.tasks.inverse.voice import estimate_voice, shipped_model
from glottalml.tasks.run_folder import Results, column_table, run_header, write_run

_NEEDS = {
    "microphone": "--pascal-per-unit, or --tone with --tone-db, and --distance-m",
    "flow": "--ml-per-s-per-unit",
    "pressure": "--intraoral-pa-per-unit",
}


@dataclass(frozen=True)
class Source:
    """A channel's number or name, a file, or "file#channel"; and its unit at a sample of 1."""

    channel: str
    factor: float | None = None


def tone_factor(path: Path, level_db: float, channel: str) -> float:
    """Pa at a sample of 1, from a recording of a tone through the microphone's `channel`."""
    signal = channels.read_usual_channel(path, channels.split_source(channel)[1])
    with blaming(path):
        return pascals_per_unit(signal.samples, signal.rate, level_db)


def write_voice(
    path: Path,
    folder: Path,
    sources: dict[str, Source],
    distance_m: float | None,
    model: InverseModel | None,
    jobs: int | None,
) -> dict[str, Any]:
    """Write the folder, and return its metrics. `sources` has the keys of `_NEEDS` that exist."""
    signals = {kind: _calibrated(path, kind, source) for kind, source in sources.items()}
    sound, flow = signals["microphone"], signals.get("flow")
    with blaming(path):
        if distance_m is None:
            raise InputError("pressure needs the microphone's distance; give --distance-m")
        mask, mask_rate = (flow.samples, flow.rate) if flow else (None, None)
        columns = estimate_voice(
            sound.samples, sound.rate, distance_m, mask, mask_rate, model, jobs
        )
    model, trusted = model or shipped_model(), columns["outside"] == ""
    names = [each.name for each in model.forward.controls]
    metrics: dict[str, Any] = run_header(model.recipe) | {
        "trained_on": "simulations",
        "setup": WITH_MASK if flow else WITHOUT_MASK,
        "counts": {"windows": len(trusted), "flagged": int((~trusted).sum())},
        "medians": {
            name: [np.median(columns[name + end][trusted]) for end in ("", "_low", "_high")]
            for name in names
            if name in columns and trusted.any()
        },
        "not_estimated": [name for name in names if name not in columns],
    }
    narrow = {
        kind: resample(each.samples, each.rate, FRAME_RATE_HZ) for kind, each in signals.items()
    }
    if "pressure" in narrow:
        metrics |= _against_reference(columns, narrow["microphone"], narrow["pressure"])
    metrics |= voice_sentences(metrics)
    page, picture = render_voice(metrics, str(path), columns, Traces(**narrow))
    tables = {"estimates.csv": column_table(columns, trained_on="simulations")}
    write_run(folder, Results(metrics, tables, page, files={"pressure.png": picture}))
    return metrics


def _calibrated(path: Path, kind: str, source: Source) -> Signal:
    file, selector = channels.split_source(source.channel)
    signal = channels.read_channel(Path(file) if file else path, selector)
    if not (factor := source.factor or channels.known_factor(kind, signal.unit)):
        raise InputError(
            f"no pressure can be given, as the {kind} channel is not calibrated; it needs "
            f"{_NEEDS[kind]}",
            path,
        )
    return Signal((signal.samples * np.float32(factor)).astype(np.float32), signal.rate)


def _against_reference(
    columns: dict[str, np.ndarray], microphone: np.ndarray, intraoral: np.ndarray
) -> dict[str, Any]:
    """Add `reference_pa` to the columns, and score every window that has one."""
    try:
        if abs(len(microphone) - len(intraoral)) > 0.05 * FRAME_RATE_HZ:
            raise InputError("the microphone and the intraoral pressure differ in length")
        length = min(len(microphone), len(intraoral))
        syllables = find_syllables(microphone[:length], intraoral[:length])
        check_pulses(syllables)
        reference, vowel = reference_at(syllables, columns["time_s"])
        if not (known := np.isfinite(reference)).any():
            faults = [each.reason for each in syllables if each.reason]
            raise InputError(faults[0] if faults else "no vowel lies between two /p/ pulses")
    except InputError as error:
        return {"no_reference": error.reason}
    columns["reference_pa"] = reference
    truth, estimate = reference[known], columns["pressure_pa"][known]
    low, high = columns["pressure_pa_low"][known], columns["pressure_pa_high"][known]
    return {
        "error": error_summary(truth, estimate, vowel[known])
        | regression_summary(truth, estimate)
        | {
            "vowels": len(np.unique(vowel[known])),
            "coverage": np.mean((low <= truth) & (truth <= high)),
        }
    }
