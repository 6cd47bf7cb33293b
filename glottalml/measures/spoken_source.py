"""The voice source behind a recording of a microphone, and of an airflow mask if there is one."""

import numpy as np

from glottalml.dsp.filters import lowpass
from glottalml.dsp.frames import FRAME_RATE_HZ, standardise
from glottalml.dsp.notches import cancel_formants
from glottalml.dsp.voice import WIDE_RATE_HZ, Voice
from glottalml.measures import harmonics
from glottalml.measures.calibration import Calibration
from glottalml.measures.source_features import (
    DISTANCE_M,
    FEATURES,
    FLOW_FEATURES,
    flow_features,
    sound_features,
    steady_pitch,
    windows,
)

WINDOW_S = 0.1
LEAST_RATE_HZ = 11000
# The paper's features take the microphone's flow; a mask adds its own.
COLUMNS = (
    *(name for name in FEATURES if name != "mean_flow_ml_s"),
    *("f1_hz", "tract_gain_db"),
    *(f"mask_{name}" for name in (*FLOW_FEATURES, "least_flow_ml_s")),
)
MASK = np.char.startswith(COLUMNS, "mask_")
_MOST_CHANGE = 1.6  # between a window's halves, as a syllable swells and fades
_FLOW_BAND_HZ, _MARGIN_S = 2500.0, 0.02
_ML_PER_PA_S = Calibration(1.0, DISTANCE_M).to_sound(np.ones(1), 1)[0]


def measure_source(
    sound: np.ndarray, rate: float, mask: np.ndarray | None, centres: np.ndarray
) -> np.ndarray:
    """(centres, `COLUMNS`) from sound in Pa at `DISTANCE_M` and oral flow in mL/s at 8 kHz.

    A window without a steady voice is all NaN. Cancelling the tract corrects the harmonics for the
    formants and the SPL for the tract's gain, in one step.
    """
    voice, table = Voice(sound, rate), np.full((len(centres), len(COLUMNS)), np.nan)
    if not voice.track.voiced.any():
        return table
    times, gain = centres - voice.start, np.float32(voice.gain)
    flow = lowpass(voice.flow("qcp", WIDE_RATE_HZ), WIDE_RATE_HZ, _FLOW_BAND_HZ, 2)
    flows = windows(flow, WIDE_RATE_HZ, times, WINDOW_S) * (gain * _ML_PER_PA_S)
    f0 = steady_pitch(flows, WIDE_RATE_HZ, _MOST_CHANGE)
    if not (voiced := np.isfinite(f0)).any():
        return table
    times, flows, f0 = times[voiced], flows[voiced], f0[voiced]
    # The folds of the model open more sharply than they close, unlike people's, so the usual rule
    # would turn simulations one way up and recordings the other. Pulses pointing up suit both.
    flows *= np.copysign(1, (standardise(flows) ** 3).sum(axis=1, keepdims=True))
    source, speech = voice.derivative("qcp", WIDE_RATE_HZ), voice.speech(WIDE_RATE_HZ)
    spoken, bare = (windows(x, WIDE_RATE_HZ, times, WINDOW_S).std(axis=1) for x in (speech, source))
    poles = voice.tracts("qcp", WIDE_RATE_HZ).poles_at(times)
    parts = [
        sound_features(source * gain, WIDE_RATE_HZ, times, WINDOW_S, f0),
        flow_features(flows, WIDE_RATE_HZ)[:, 1:],
        harmonics.formants(poles, WIDE_RATE_HZ)[0][:, 0],
        20 * np.log10(spoken / bare),
    ]
    table[np.ix_(voiced, ~MASK)] = np.column_stack(parts)
    if mask is not None:
        table[np.ix_(voiced, MASK)] = _mask_features(mask, centres[voiced])
    table[np.isnan(table[:, ~MASK]).any(axis=1)] = np.nan
    return table


def _mask_features(mask: np.ndarray, centres: np.ndarray) -> np.ndarray:
    margin = round(_MARGIN_S * FRAME_RATE_HZ)
    inner = slice(margin, -margin)
    oral = windows(mask, FRAME_RATE_HZ, centres, WINDOW_S + 2 * _MARGIN_S)
    flows = np.array([cancel_formants(each, inner)[0][inner] for each in oral])
    return np.column_stack([flow_features(flows, FRAME_RATE_HZ), flows.min(axis=1)])
