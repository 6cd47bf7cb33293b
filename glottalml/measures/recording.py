"""Every measure of a whole recording. A long one is measured in stretches."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.filters import as_signal
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.dsp.stretches import Sound, is_long, overview, stretches
from glottalml.dsp.voice import Method, Voice, check_method
from glottalml.measures.analysis import Analysis, columns, explain_gaps, measure_voice, summary
from glottalml.measures.calibration import Calibration
from glottalml.measures.quality import empty_reason, noise_level, unvoiced_reason


def analyze(
    samples: ArrayLike, rate: float, method: Method = "qcp", calibration: Calibration | None = None
) -> dict[str, Any]:
    """Glottal and clinical measures of a voice, as a mapping from column to value.

    `status` is "ok", or says why the voice could not be measured. `notes` says why a single
    measure is missing from a good row. A missing value is NaN.
    """
    return analyze_in_detail(samples, rate, method, calibration).row


def analyze_in_detail(
    samples: ArrayLike, rate: float, method: Method = "qcp", calibration: Calibration | None = None
) -> Analysis:
    """As `analyze`, with the measures of each frame and cycle, closures and voiced stretches."""
    return analyze_sound(as_signal(samples, rate), rate, method, calibration)


def analyze_sound(
    sound: Sound, rate: float, method: Method, calibration: Calibration | None
) -> Analysis:
    check_method(method)
    if is_long(sound, rate):
        result = _in_stretches(sound, rate, method, calibration)
    else:
        signal = as_signal(sound[:], rate)
        voice = Voice(calibration.to_sound(signal, rate) if calibration else signal, rate)
        result = measure_voice(voice, signal, method, calibration)
    if result.row["status"] == "ok":
        explain_gaps(result.row, rate)
    return result


def _in_stretches(
    sound: Sound, rate: float, method: Method, calibration: Calibration | None
) -> Analysis:
    prepare = calibration.to_sound if calibration else as_signal
    whole, span = overview(sound, rate, prepare)
    row: dict[str, Any] = dict.fromkeys(columns(calibration), np.nan)
    row.update(status=empty_reason(whole), notes="", duration_s=len(sound) / rate, voiced_s=0.0)
    if row["status"]:
        return Analysis(row)
    track, loud, sign, start = whole.track, whole.loud, whole.sign, whole.start
    row.update(status=unvoiced_reason(whole) or "ok", noise_db=noise_level(whole))
    row["voiced_s"] = float(np.diff(track.stretches()).sum())
    flow = np.zeros(len(whole.speech()), np.float32)
    del whole
    parts, weights = [], []
    for stretch in stretches(sound, rate, span):
        voice, lead = (
            Voice(prepare(stretch.samples, rate), rate, sign),
            (stretch.first - span.start) / rate,
        )
        voice.follow(track, loud, lead)
        part = measure_voice(voice, stretch.samples, method, calibration)
        own = np.array([stretch.own.start, stretch.own.stop]) / rate
        first, end = np.round(own * FRAME_RATE_HZ).astype(int)
        target = flow[round(lead * FRAME_RATE_HZ) + first :][: len(part.flow[first:end])]
        target[:] = part.flow[first:end][: len(target)] * voice.gain
        parts.append(_within(part, own, start + lead))
        weights.append([own[1] - own[0], np.isfinite(parts[-1].frames.get("f0_hz", [])).sum()])
    frames, cycles = (
        _joined([getattr(part, name) for part in parts]) for name in ("frames", "cycles")
    )
    row |= {
        name: summary(name, values) for name, values in (frames | cycles).items() if name in row
    }
    row |= _pooled([part.row for part in parts], np.array(weights), row)
    if row["status"] != "ok":
        return Analysis(row, frames)
    row.update(f0_sd_hz=float(track.f0[track.voiced].std()), polarity=sign)
    closures = np.concatenate([part.closures for part in parts])
    return Analysis(row, frames, cycles, closures, track.stretches() + start, flow, start)


def _within(part: Analysis, own: np.ndarray, offset: float) -> Analysis:
    """The frames, cycles and closures between the times `own`, and later by `offset`."""

    def inside(times: np.ndarray) -> slice:
        return slice(*np.searchsorted(times, own - 1e-6))

    def trimmed(table: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {
            name: values[inside(table["time_s"])] + offset * (name == "time_s")
            for name, values in table.items()
        }

    closures = part.closures[inside(part.closures)] + offset
    return Analysis(part.row, trimmed(part.frames), trimmed(part.cycles), closures)


def _joined(tables: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """One table, which takes the columns out of `tables` as it grows."""
    gaps = [np.full(len(table.get("time_s", ())), np.nan) for table in tables]
    return {
        name: np.concatenate(
            [table.pop(name, gap) for table, gap in zip(tables, gaps, strict=True)]
        )
        for name in dict.fromkeys(name for table in tables for name in table)
    }


def _pooled(
    rows: list[dict[str, Any]], weights: np.ndarray, whole: dict[str, Any]
) -> dict[str, float]:
    """The measures that have no frames, weighted by each stretch's length or by its voicing."""
    pooled = {}
    for name in {
        "clipped_percent",
        "jitter_percent",
        "shimmer_percent",
        "mean_flow_ml_s",
        "spl_db",
    }:
        if name in whole:
            values = np.array([row[name] for row in rows])
            weight = weights[:, int(name != "clipped_percent")] * np.isfinite(values)
            values = np.nan_to_num(10 ** (values / 10) if name == "spl_db" else values)
            mean = values @ weight / weight.sum() if weight.any() else np.nan
            pooled[name] = float(10 * np.log10(mean) if name == "spl_db" else mean)
    return pooled
