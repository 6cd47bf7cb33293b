"""From the units of a file to pascals and millilitres per second."""

from dataclasses import dataclass

import numpy as np

from glottalml.dsp.filters import highpass
from glottalml.dsp.voice import Voice
from glottalml.errors import InputError

_AIR_DENSITY = 1.14  # kg/m³, warm and moist
_REFERENCE_PA = 20e-6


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
        return {"spl_db": float(20 * np.log10(rms * self.pascal_per_unit / _REFERENCE_PA))}
