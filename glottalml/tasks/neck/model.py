"""One speaker's calibration: from their neck's acceleration to subglottal pressure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.filters import as_signal, resample
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.dsp.notches import cancel_formants
from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.measures.neck_features import FEATURES, NeckSignal
from glottalml.models.gaussian_process import GaussianProcess, fit_process
from glottalml.physics.neck import neck_flow
from glottalml.physics.neck_fit import SEGMENT, NeckFilter, fit_neck, speaker_filter
from glottalml.tasks.lab import MARGIN, Vowel
from glottalml.tasks.model_files import save_model
from glottalml.tasks.recipe import NeckRecipe
from glottalml.tasks.run_folder import Skipped

STEP_S, WINDOW_S = 0.1, SEGMENT / FRAME_RATE_HZ
FEWEST_VOWELS, FEWEST_STRINGS = 24, 5
_LOGGED = np.isin(FEATURES, ("rms", "f0", "acfl", "mfdr", "sq", "naq"))
_SIZES = np.isin(FEATURES, ("rms", "acfl", "mfdr"))
_RANGE_SLACK = 0.1  # of a feature's calibrated range


@dataclass(frozen=True)
class Measured:
    """A lab vowel with both inverse filters applied. Nothing in it depends on other vowels."""

    vowel: Vowel
    signal: NeckSignal
    fit: NeckFilter
    oral: np.ndarray  # features with the oral flow
    own: np.ndarray  # features with the filter that was fitted to this vowel

    def features(self, neck: NeckFilter) -> np.ndarray:
        return sensed_features(self.signal, neck)[0]


def sensed_features(signal: NeckSignal, neck: NeckFilter) -> np.ndarray:
    return signal.features(neck_flow(neck.sign * signal.signal, FRAME_RATE_HZ, neck.q))


def measure_vowels(vowels: Sequence[Vowel], notches: int) -> tuple[list[Measured], list[Skipped]]:
    measured, skipped = [], []
    for vowel in vowels:
        steady = vowel.steady
        signal = NeckSignal(vowel.acceleration, np.array([[MARGIN, steady.stop]]) / FRAME_RATE_HZ)
        if signal.kept[0]:
            flow, _ = cancel_formants(vowel.flow, steady, notches)
            fit = fit_neck(vowel.acceleration[steady], flow[steady])
            each = Measured(
                vowel, signal, fit, signal.features(flow)[0], sensed_features(signal, fit)[0]
            )
            if np.isfinite([each.oral, each.own]).all():
                measured.append(each)
                continue
        skipped.append(Skipped(vowel.name, "no steady, regular vibration at the neck"))
    return measured, skipped


def too_few(measured: Sequence[Measured], strings: int = FEWEST_STRINGS) -> str | None:
    found = len({each.vowel.string for each in measured})
    if len(measured) < FEWEST_VOWELS or found < strings:
        return (
            f"a calibration needs {FEWEST_VOWELS} usable vowels in {strings} strings, "
            f"and there are {len(measured)} in {found}"
        )
    return None


@dataclass(frozen=True)
class NeckModel:
    """Made by `train("pressure_neck", ...)` or `load_model`."""

    recipe: NeckRecipe
    synthetic: bool
    neck: NeckFilter
    process: GaussianProcess  # of log pressure

    @classmethod
    def calibrate(
        cls, recipe: NeckRecipe, synthetic: bool, measured: Sequence[Measured]
    ) -> tuple["NeckModel", np.ndarray]:
        """The model, and the vowels' features under its filter."""
        neck = speaker_filter([each.fit for each in measured])
        features = np.array([each.features(neck) for each in measured])
        whole = np.isfinite(features).all(axis=1)
        pressures, strings = (
            np.array([getattr(each.vowel, name) for each in measured])[whole]
            for name in ("pressure_pa", "string")
        )
        return cls(
            recipe,
            synthetic,
            neck,
            fit_process(_inputs(features[whole]), np.log(pressures), strings),
        ), features

    def estimate(self, features: np.ndarray) -> dict[str, np.ndarray]:
        """Pressure and its 90% interval for rows of `FEATURES`, and what is `outside` its range."""
        inputs, cases = _inputs(features), self.process.cases
        middle, reach, unlike = self.process.predict(inputs)
        beyond = np.maximum(inputs - cases.max(axis=0), cases.min(axis=0) - inputs) / (
            np.ptp(cases, axis=0) + 1e-9
        )
        outside = np.where(unlike, "the mix of features", "")
        outside = np.where(
            beyond.max(axis=1, initial=0) > _RANGE_SLACK,
            np.array(FEATURES)[beyond.argmax(axis=1)],
            outside,
        )
        # Far from its cases the process can give absurd pressures. The sizes alone do not.
        known, wanted = (np.column_stack([np.ones(len(x)), x[:, _SIZES]]) for x in (cases, inputs))
        plain = wanted @ np.linalg.lstsq(known, self.process.targets)[0]
        middle = np.where(outside == "", middle, plain)
        low, value, high = (np.exp(np.clip(middle + side * reach, 0, 12)) for side in (-1, 0, 1))
        return {"pressure_pa": value, "low_pa": low, "high_pa": high, "outside": outside}

    def track(self, acceleration: ArrayLike, rate: float) -> dict[str, np.ndarray]:
        """Pressure every 0.1 s of steady voice, from an acceleration in cm/s².

        It has `time_s`, `pressure_pa`, `low_pa`, `high_pa`, `outside`, `f0_hz` and `rms_cm_s2`.
        """
        signal = resample(as_signal(acceleration, rate), rate, FRAME_RATE_HZ)
        if len(signal) < 2 * SEGMENT:
            raise InputError(f"too short: {len(signal) / FRAME_RATE_HZ:.2f} s")
        centres = STEP_S * np.arange(1, (len(signal) / FRAME_RATE_HZ - WINDOW_S / 2) // STEP_S + 1)
        softest = np.exp(self.process.cases[:, 0].min())
        sensed = NeckSignal(signal, centres[:, None] + [-WINDOW_S / 2, WINDOW_S / 2], 0.1 * softest)
        features = sensed_features(sensed, self.neck)
        whole = np.isfinite(features).all(axis=1)
        found = self.estimate(features[whole])
        return {
            "time_s": centres[sensed.kept][whole],
            **found,
            "f0_hz": features[whole, 1],
            "rms_cm_s2": features[whole, 0],
        }

    def save(self, path: PathLike) -> None:
        """One file, with the features and pressures of the calibration's vowels and no signals."""
        arrays = {
            name: getattr(self.process, name) for name in GaussianProcess.__dataclass_fields__
        }
        arrays["neck"] = np.array([*self.neck.q, self.neck.sign, self.neck.error])
        save_model(path, self.recipe.changed("data", speaker=""), self.synthetic, arrays)

    @classmethod
    def from_arrays(
        cls, recipe: NeckRecipe, synthetic: bool, arrays: dict[str, Any]
    ) -> "NeckModel":
        *q, sign, error = arrays.pop("neck").tolist()
        return cls(
            recipe, synthetic, NeckFilter(tuple(q), int(sign), error), GaussianProcess(**arrays)
        )


def _inputs(features: np.ndarray) -> np.ndarray:
    return np.where(_LOGGED, np.log(np.maximum(features, 1e-12)), features)
