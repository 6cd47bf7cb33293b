"""Pressure and the folds' other controls over time, from a calibrated voice."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.filters import as_signal, resample
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.errors import InputError
from glottalml.measures.quality import clipped_percent
from glottalml.measures.source_features import DISTANCE_M
from glottalml.measures.spoken_source import COLUMNS, LEAST_RATE_HZ, MASK, WINDOW_S, measure_source
from glottalml.tasks.inverse.model import InverseModel, shipped_inverse
from glottalml.tasks.parallel import map_jobs
from glottalml.units import PA_PER_CM_H2O

STEP_S = 0.025
_STRETCH_S, _OVERLAP_S = 20.0, 0.3
_PLAUSIBLE_DB, _MOST_DISAGREEMENT = (30, 115), 8.0

Stretch = tuple[np.ndarray, np.ndarray | None, np.ndarray]


def shipped_model() -> InverseModel:
    return shipped_inverse("continuum", "pressure_voice_shipped")


def estimate_voice(
    sound_pa: ArrayLike,
    rate: float,
    distance_m: float,
    flow_ml_s: ArrayLike | None = None,
    flow_rate: float | None = None,
    model: InverseModel | None = None,
    jobs: int | None = 1,
) -> dict[str, np.ndarray]:
    """The columns of `estimates.csv`, with a row every 25 ms of steady voice.

    `flow_ml_s` is a mask's oral flow that starts with the sound, at `flow_rate` or else at `rate`.
    Controls that the model could not learn are left out. `model` defaults to the shipped weights.
    """
    sound = as_signal(sound_pa, rate)
    if rate < LEAST_RATE_HZ:
        raise InputError(f"a rate of {rate:g} Hz is too low: H1–H5k needs {LEAST_RATE_HZ} or more")
    if not 0.01 <= distance_m <= 5:
        raise InputError(f"a distance of {distance_m:g} m is not plausible; give it in metres")
    mask = None if flow_ml_s is None else _mask(flow_ml_s, flow_rate or rate, len(sound) / rate)
    times, table = _measure(sound, rate, distance_m / DISTANCE_M, mask, jobs)
    _check_sizes(dict(zip(COLUMNS, np.median(table, axis=0), strict=True)))
    model, setup = model or shipped_model(), int(mask is None)
    if not getattr(model.forward, "sensors", False):
        raise InputError("the model knows no vocal tract; train it with options.sensors=true")
    found, columns = model.estimate(table, setup), {"time_s": times}
    for k in np.flatnonzero(model.learned(setup)):
        name = model.forward.controls[k].name
        for suffix, values in (("", found.values), ("_low", found.low), ("_high", found.high)):
            columns[name + suffix] = values[:, k]
    if "pressure_pa" not in columns:
        raise InputError("the model did not learn the pressure; train it on more simulations")
    columns["pressure_cmh2o"] = columns["pressure_pa"] / PA_PER_CM_H2O
    columns["outside"] = np.where(_clipped(sound, rate, times), "clipped", outside(model, table))
    kept = np.flatnonzero(~MASK | (mask is not None))
    return columns | {COLUMNS[k]: table[:, k] for k in kept}


def outside(model: InverseModel, table: np.ndarray) -> np.ndarray:
    """For each row, the feature furthest beyond 99.9% of the training's, or "" if none is."""
    low, high = model.usual["typical"][:, : len(COLUMNS)]
    features = model.forward.describe(table)[0][:, : len(COLUMNS)]
    beyond = np.where(
        np.isnan(table), 0, np.maximum(low - features, features - high) / (high - low)
    )
    return np.where(beyond.max(axis=1) > 0, np.array(COLUMNS)[beyond.argmax(axis=1)], "")


def _mask(flow_ml_s: ArrayLike, rate: float, seconds: float) -> np.ndarray:
    flow = as_signal(flow_ml_s, rate)
    if abs(len(flow) / rate - seconds) > 0.05:
        raise InputError("the microphone and the flow differ in length, so they cannot be aligned")
    return resample(flow, rate, FRAME_RATE_HZ)


def _measure(
    sound: np.ndarray, rate: float, gain: float, mask: np.ndarray | None, jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    centres = np.arange(0.6 * WINDOW_S, len(sound) / rate - 0.7 * WINDOW_S, STEP_S).round(3)
    stretches: list[Stretch] = []
    for start in np.unique(centres // _STRETCH_S) * _STRETCH_S:
        first, end = max(0, start - _OVERLAP_S), start + _STRETCH_S + _OVERLAP_S
        in_mask = slice(round(first * FRAME_RATE_HZ), round(end * FRAME_RATE_HZ))
        stretches.append(
            (
                sound[round(first * rate) : round(end * rate)],
                None if mask is None else mask[in_mask],
                centres[(start <= centres) & (centres < start + _STRETCH_S)] - first,
            )
        )
    parts = map_jobs(partial(_measure_stretch, rate, gain), stretches, jobs, "Measuring")
    table = np.vstack([np.empty((0, len(COLUMNS))), *parts])
    if not (voiced := np.isfinite(table[:, 0])).any():
        raise InputError(f"holds no {1000 * WINDOW_S:.0f} ms of steady, periodic voice")
    return centres[voiced], table[voiced]


def _measure_stretch(rate: float, gain: float, stretch: Stretch) -> np.ndarray:
    sound, mask, centres = stretch
    table = measure_source(sound * np.float32(gain), rate, mask, centres)
    # Air leaves the mouth in a vowel, whichever way the transducer is connected.
    if mask is not None and np.nansum(table[:, COLUMNS.index("mask_mean_flow_ml_s")]) < 0:
        return measure_source(sound * np.float32(gain), rate, -mask, centres)
    return table


def _check_sizes(usual: dict[str, float]) -> None:
    if not _PLAUSIBLE_DB[0] <= usual["spl_db"] <= _PLAUSIBLE_DB[1]:
        raise InputError(
            f"the voice would be {usual['spl_db'] + usual['tract_gain_db']:.0f} dB at 30 cm, where "
            "speech has 50 to 100; check the microphone's calibration and distance"
        )
    masked, heard = usual["mask_ac_flow_ml_s"], usual["ac_flow_ml_s"]
    if masked > _MOST_DISAGREEMENT * heard or heard > _MOST_DISAGREEMENT * masked:
        raise InputError(
            f"the flow varies by {masked:.3g} mL/s in the mask but by {heard:.3g} to judge from "
            "the microphone; check the channels and both calibrations"
        )


def _clipped(sound: np.ndarray, rate: float, times: np.ndarray) -> np.ndarray:
    if not clipped_percent(sound):
        return np.zeros(len(times), bool)
    at_limit = np.flatnonzero((sound == sound.max()) | (sound == sound.min())) / rate
    edges = np.searchsorted(at_limit, times[:, None] + [-WINDOW_S / 2, WINDOW_S / 2])
    return np.diff(edges)[:, 0] > 0.005 * WINDOW_S * rate
