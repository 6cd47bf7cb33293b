"""From the units of a file to pascals and millilitres per second."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from glottalml.dsp.filters import highpass
from glottalml.dsp.frames import hann
from glottalml.dsp.voice import Voice
from glottalml.errors import InputError
from glottalml.measures.quality import clipped_percent

_AIR_DENSITY = 1.14  # kg/m³, warm and moist
REFERENCE_PA = 20e-6


def sound_level(rms_pa: np.ndarray) -> np.ndarray:
    return 20 * np.log10(rms_pa / REFERENCE_PA)


def pascals_per_unit(tone: np.ndarray, rate: float, level_db: float) -> float:
    """A microphone's calibration, from a steady tone, with or without pauses around it."""
    length = round(0.1 * rate)
    frames = highpass(tone, rate)[: len(tone) // length * length].reshape(-1, length)
    levels = frames.std(axis=1)
    # The level that most of the loud frames share, so that fitting the calibrator does not count.
    usual = np.median(levels[levels >= 0.3 * np.percentile(levels, 90)]) if len(levels) else 0
    steady = frames[np.abs(levels - usual) < 0.03 * usual]
    power = np.abs(fft.rfft(steady * hann(length))) ** 2
    if len(steady) < 3 or np.sort(power.sum(axis=0))[-5:].sum() < 0.9 * power.sum():
        raise InputError("holds no steady, pure tone of 0.3 s or more")
    # A sine spans 2.83 standard deviations, and may well repeat its top sample.
    if clipped_percent(tone) > 1 and np.ptp(steady) < 2.75 * steady.std():
        raise InputError("its tone is clipped")
    return float(REFERENCE_PA * 10 ** (level_db / 20) / steady.std(dtype=float))


@dataclass(frozen=True)
class Calibration:
    """What a sample value of 1 means: for a microphone at a distance, or for an airflow mask.

    A microphone gives SPL, and the flow of a point source. It cannot give the mean flow. A mask
    gives the flow with its mean, and no SPL.
    """

    pascal_per_unit: float | None = None
    distance_m: float | None = None
    ml_per_s_per_unit: float | None = None

    def __post_init__(self) -> None:
        values = (self.pascal_per_unit, self.distance_m, self.ml_per_s_per_unit)
        if [value is not None for value in values] not in (
            [True, True, False],
            [False, False, True],
        ):
            raise InputError(
                "a calibration is either pascals per unit with the microphone's distance, "
                "or mL/s per unit for an airflow mask"
            )
        if not all(value is None or 0 < value < np.inf for value in values):
            raise InputError("calibration factors and distances must be positive numbers")

    @property
    def columns(self) -> tuple[str, ...]:
        level = "mean_flow_ml_s" if self.ml_per_s_per_unit else "spl_db"
        return "acfl_ml_s", "mfdr_l_s2", "mfar_l_s2", level

    def to_sound(self, signal: np.ndarray, rate: float) -> np.ndarray:
        """A signal whose inverse-filtered integral is the glottal flow in mL/s."""
        if self.ml_per_s_per_unit:
            return np.diff(signal, prepend=signal[:1]) * np.float32(rate * self.ml_per_s_per_unit)
        assert self.pascal_per_unit and self.distance_m
        return signal * np.float32(
            self.pascal_per_unit * 4e6 * np.pi * self.distance_m / _AIR_DENSITY
        )

    def pulse_sizes(
        self, acfl: np.ndarray, mfdr: np.ndarray, mfar: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Name and scale the sizes of pulses from a flow in mL/s."""
        return {"acfl_ml_s": acfl, "mfdr_l_s2": mfdr / 1000, "mfar_l_s2": mfar / 1000}

    def level(self, signal: np.ndarray, voice: Voice) -> dict[str, float]:
        """The mean flow or the SPL of the recorded `signal` over the voiced stretches."""
        edges = np.round((voice.track.stretches() + voice.start) * voice.rate).astype(np.int64)
        if self.ml_per_s_per_unit:
            flow = np.concatenate([signal[first:end] for first, end in edges])
            return {"mean_flow_ml_s": abs(float(flow.mean(dtype=float))) * self.ml_per_s_per_unit}
        assert self.pascal_per_unit
        sound = highpass(signal, voice.rate)
        rms = np.concatenate([sound[first:end] for first, end in edges]).std(dtype=float)
        return {"spl_db": float(sound_level(rms * self.pascal_per_unit))}
