"""Every measure of one voice: a row, and the frames and cycles behind it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from glottalml.dsp.filters import resample
from glottalml.dsp.frames import FRAME_RATE_HZ, loud_at
from glottalml.dsp.pitch import STEP_S
from glottalml.dsp.voice import WIDE_RATE_HZ, Method, Voice
from glottalml.measures import cepstrum, harmonics, periodicity
from glottalml.measures.calibration import Calibration
from glottalml.measures.pulses import pulse_measures
from glottalml.measures.quality import clipped_percent, empty_reason, noise_level, unvoiced_reason
from glottalml.physics.dual_flow import fit_frames

_DROPS = ("h1h2_db", "h1h4_db", "h1h2k_db", "h1h5k_db")
COLUMNS = (
    *("f0_hz", "naq", "qoq", "h1h2_db", "cpps_db", "hnr_db", "jitter_percent", "shimmer_percent"),
    *("glottal_f0_hz", "f0_sd_hz", "cpp_db", "shr", "oq", "cq", "sq", "hrf_db", *_DROPS[1:]),
    *(f"speech_{name}" for name in _DROPS),
    *("f1_hz", "f2_hz", "f3_hz", "alpha", "beta", "delta", "fit_residual"),
    *("duration_s", "voiced_s", "clipped_percent", "noise_db", "polarity"),
)
FRAME_COLUMNS = (
    *("time_s", "f0_hz", "glottal_f0_hz", "cpp_db", "cpps_db", "hnr_db", "shr", "hrf_db", *_DROPS),
    *(f"speech_{name}" for name in _DROPS),
    *("f1_hz", "f2_hz", "f3_hz", "alpha", "beta", "delta", "fit_residual"),
)
_FINE_RATE_HZ = 16000  # for waveform matching and the slopes of pulses
_LEAST_RATE_FOR_5K = 11000
_AVERAGED = ("cpp_db", "cpps_db", "hnr_db")  # as in Praat; every other summary is a median


@dataclass
class Analysis:
    """Times are in seconds from the start of the recording. What cannot be measured is NaN."""

    row: dict[str, Any]
    frames: dict[str, np.ndarray] = field(default_factory=dict)  # every 10 ms
    cycles: dict[str, np.ndarray] = field(default_factory=dict)
    closures: np.ndarray = field(default_factory=lambda: np.empty(0))
    voiced: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # starts and ends
    flow: np.ndarray = field(default_factory=lambda: np.empty(0))  # at 8 kHz, in no unit
    flow_start_s: float = 0.0


def columns(calibration: Calibration | None) -> tuple[str, ...]:
    """The keys of a row, in order."""
    return ("status", *COLUMNS, *(calibration.columns if calibration else ()), "notes")


def cycle_columns(calibration: Calibration | None) -> tuple[str, ...]:
    """The keys of `Analysis.cycles`."""
    sizes = calibration.columns[:3] if calibration else ()
    return ("time_s", "period_s", "naq", "oq", "cq", "qoq", "sq", *sizes)


def measure_voice(
    voice: Voice, signal: np.ndarray, method: Method, calibration: Calibration | None
) -> Analysis:
    """`signal` is what was recorded, from which `voice` was made."""
    result = measure_voicing(voice)
    row = result.row = dict.fromkeys(columns(calibration), np.nan) | result.row
    if result.frames:
        row["clipped_percent"] = clipped_percent(signal[voice.span])
        row["noise_db"] = noise_level(voice)
    if row["status"] == "ok":
        _add_flow(result, voice, method, calibration)
        _add_fit(result, voice)
        if calibration:
            row.update(calibration.level(signal, voice))
    return result


def measure_voicing(voice: Voice) -> Analysis:
    """The measures that need no glottal flow: pitch, cepstral peaks, noise and perturbation."""
    row: dict[str, Any] = dict.fromkeys(columns(None), np.nan)
    row.update(status="ok", notes="", duration_s=voice.length / voice.rate, voiced_s=0.0)
    result = Analysis(row)
    if reason := empty_reason(voice):
        row["status"] = reason
        return result

    times = voice.track.times
    result.frames = {"time_s": times + voice.start}
    loud = loud_at(voice.loud, times, cepstrum.REACH_S)
    sound = voice.unfiltered(cepstrum.RATE_HZ)  # a high-pass's deep notch would lower the peak
    prominences = cepstrum.peak_prominences(sound, times[loud], voice.rate)
    _add_frames(result, loud, dict(zip(("cpp_db", "cpps_db"), prominences, strict=True)))

    stretches = voice.track.stretches()
    row["voiced_s"] = float(np.diff(stretches).sum())
    if reason := unvoiced_reason(voice):
        row["status"] = reason
        return result
    result.voiced = stretches + voice.start
    result.closures = np.concatenate(voice.closures) + voice.start
    _add_periodicity(result, voice, loud)
    return result


def _add_frames(result: Analysis, where: np.ndarray, measures: dict[str, np.ndarray]) -> None:
    for name, values in measures.items():
        result.frames[name] = np.full(len(where), np.nan)
        result.frames[name][where] = values
        result.row[name] = summary(name, values)


def summary(name: str, values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    if not len(known):
        return np.nan
    return float(known.mean() if name in _AVERAGED else np.median(known))


def _add_periodicity(result: Analysis, voice: Voice, loud: np.ndarray) -> None:
    track, fine = voice.track, voice.speech(_FINE_RATE_HZ)
    times, f0 = track.times[track.voiced], track.f0[track.voiced]
    pulses = voice.glottal_track.f0[track.voiced]
    shr = harmonics.subharmonic_ratio(voice.speech(), FRAME_RATE_HZ, times, pulses)
    _add_frames(result, track.voiced, {"f0_hz": f0, "glottal_f0_hz": pulses, "shr": shr})
    hnr = periodicity.harmonicity(fine, _FINE_RATE_HZ, track.times[loud], f0)
    _add_frames(result, loud, {"hnr_db": hnr})
    cycles = periodicity.matched_cycles(fine, _FINE_RATE_HZ, track)
    jitter, shimmer = periodicity.perturbation(fine, cycles)
    result.row.update(jitter_percent=jitter, shimmer_percent=shimmer)
    result.row.update(f0_sd_hz=float(f0.std()), polarity=voice.sign)


def _add_flow(
    result: Analysis, voice: Voice, method: Method, calibration: Calibration | None
) -> None:
    # One band for every recording keeps the measures comparable between sample rates.
    flow = voice.flow(method)
    result.flow, result.flow_start_s = flow, voice.start
    _add_harmonics(result, voice, method, flow, FRAME_RATE_HZ)
    if voice.rate >= _LEAST_RATE_FOR_5K:
        _add_harmonics(result, voice, method, voice.flow(method, WIDE_RATE_HZ), WIDE_RATE_HZ)
    fine = resample(flow, FRAME_RATE_HZ, _FINE_RATE_HZ)
    cycles = pulse_measures(fine, _FINE_RATE_HZ, voice.closures)
    sizes = [cycles.pop(name) * voice.gain for name in ("acfl", "mfdr", "mfar")]
    if calibration:
        cycles.update(calibration.pulse_sizes(*sizes))
    cycles["time_s"] += voice.start
    result.cycles = cycles
    result.row.update({name: summary(name, cycles[name]) for name in cycles if name in result.row})


def _add_harmonics(
    result: Analysis, voice: Voice, method: Method, flow: np.ndarray, rate: float
) -> None:
    voiced = voice.track.voiced
    times, f0 = voice.track.times[voiced], voice.glottal_track.f0[voiced]
    of_flow = harmonics.harmonic_levels(flow, rate, times, f0)
    of_speech = harmonics.harmonic_levels(voice.speech(rate), rate, times, f0)
    centres, widths = harmonics.formants(voice.tracts(method, rate).poles_at(times), rate)
    measures = {}
    numbers: dict[str, np.ndarray | int] = {"h1h5k_db": np.round(5000 / f0)}
    if rate == FRAME_RATE_HZ:
        numbers = {"h1h2_db": 2, "h1h4_db": 4, "h1h2k_db": np.round(2000 / f0)}
        measures = {f"f{k + 1}_hz": centres[:, k] for k in range(3)}
        measures["hrf_db"] = harmonics.richness(of_flow, f0)
    first_gain = harmonics.formant_gain(f0, centres, widths, rate)
    for name, number in numbers.items():
        correction = harmonics.formant_gain(number * f0, centres, widths, rate) - first_gain
        measures[name] = harmonics.drop_to(of_flow, number)
        measures[f"speech_{name}"] = harmonics.drop_to(of_speech, number) + correction
    _add_frames(result, voiced, measures)


def _add_fit(result: Analysis, voice: Voice) -> None:
    """The oscillator of the detectors, on IAIF's flow, in frames that do not overlap."""
    starts = voice.starts[::2]
    # A frame of 50 ms is centred within 5 ms of the pitch frame that starts with it.
    nearest = starts // round(STEP_S * FRAME_RATE_HZ)
    voiced = voice.track.voiced[nearest]
    pair = fit_frames(voice, starts[voiced], "iaif", "closure")
    fitted = {"alpha": pair.alpha, "beta": pair.beta, "delta": pair.delta}
    where = np.zeros(len(voice.track.times), bool)
    where[nearest[voiced]] = True
    _add_frames(result, where, {**fitted, "fit_residual": pair.residual})


def explain_gaps(row: dict[str, Any], rate: float) -> None:
    missing = [name for name, value in row.items() if isinstance(value, float) and np.isnan(value)]
    notes = []
    if rate < _LEAST_RATE_FOR_5K:
        notes.append(f"H1–H5k needs a rate of {_LEAST_RATE_FOR_5K} Hz or more")
        missing = [name for name in missing if not name.endswith("h1h5k_db")]
    if row["glottal_f0_hz"] > 1.5 * row["f0_hz"]:
        notes.append("F0, jitter and shimmer follow a subharmonic of glottal_f0_hz")
    if row["f1_hz"] < 2 * row["glottal_f0_hz"]:
        notes.append("F1 is below the second harmonic, where tract and flow are hard to tell apart")
    if missing:
        reason = f"too few regular cycles for {', '.join(missing)}"
        if set(missing) & set(COLUMNS[:8]):
            row["status"] = reason
        else:
            notes.append(reason)
    row["notes"] = "; ".join(notes)
