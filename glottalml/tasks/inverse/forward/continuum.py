"""The continuum folds as their voice shows them."""

from typing import Any, Literal

import numpy as np
from pydantic import Field

from glottalml.measures import source_features, spoken_source
from glottalml.measures.source_features import DISTANCE_M, steady_pitch
from glottalml.physics import larynges
from glottalml.physics.continuum import RATE_HZ, TOGETHER, Conditions, source_sound
from glottalml.physics.fold_modes import USUAL_BASIS
from glottalml.physics.speaking import sense
from glottalml.tasks.inverse.forward import Control, ForwardModel

WITH_MASK, WITHOUT_MASK = "microphone and mask", "microphone alone"
LEVEL_ERROR_DB, GAIN_ERROR = 2.0, 0.15  # standard deviations; the mask's is of its gain's logarithm
_CONTROLS = [
    Control("pressure_pa", logarithmic=False, weight=8),
    Control("angle_deg", logarithmic=False, weight=3),
    *(Control(name, logarithmic=False) for name in ("length_mm", "thickness_mm")),
    *(Control(name, logarithmic=False, weight=0.3) for name in ("cover_depth_mm", "body_depth_mm")),
    Control("transverse_modulus_kpa", logarithmic=False),
    *(Control(name, logarithmic=False) for name in ("cover_shear_kpa", "body_shear_kpa")),
]
CHANGES: dict[str, dict[str, Any]] = {
    "contact three times as stiff": {"contact_pa_m": 3e7},
    "a basis of 12 × 8 × 8 functions": {"basis": (12, 8, 8)},
    "half the damping": {"loss": 0.2},
    "separation at the smallest area": {"separation": 1.0},
}
_LEAST_AC_ML_S, _SETTLED_S, _MASKLESS_SHARE = 5.0, 0.2, 0.35
_SIZES = ("_ml_s", "_l_s2")
_UNIT = 5.0  # sizes are linear below this, since a mask's flow can be negative


class Forward(ForwardModel):
    physics: Literal["fixed", "varied"] = "fixed"
    sensors: bool = False  # through a tract, a microphone and a mask; or else the bare source
    # The constants of the fixed physics.
    loss: float = Field(default=0.4, gt=0, le=2)
    separation: float = Field(default=1.2, ge=1, le=3)
    contact_pa_m: float = Field(default=1e7, ge=0, le=1e8)
    basis: tuple[Literal[8, 10, 12], Literal[6, 8], Literal[6, 8]] = USUAL_BASIS  # type: ignore[assignment]

    batch, batches_per_chunk = 5 * TOGETHER, 10

    @property
    def controls(self) -> list[Control]:
        return _CONTROLS

    @property
    def columns(self) -> tuple[str, ...]:
        """Of what `record` gives."""
        return spoken_source.COLUMNS if self.sensors else source_features.FEATURES

    def simulate(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        constants = Conditions(
            loss=self.loss, separation=self.separation, contact=self.contact_pa_m
        )
        folds = [
            larynges.varied_larynx(rng)
            if self.physics == "varied"
            else larynges.paper_larynx(rng, constants, self.basis)
            for _ in range(count // TOGETHER)
        ]
        controls, flows = map(np.concatenate, zip(*folds, strict=True))
        kept = phonates(1e6 * flows[:, 0])
        return controls[kept], flows[kept]

    def record(self, signals: np.ndarray, rng: np.random.Generator, varied: bool) -> np.ndarray:
        if not self.sensors:
            return bare_features(signals[:, 0], signals[:, 1])
        rows, centre = [], np.array([0.55 * _SETTLED_S])
        for flow in signals[:, 1]:
            sensed = sense(flow.astype(float), RATE_HZ, DISTANCE_M, rng)
            rows.append(
                spoken_source.measure_source(sensed.microphone, RATE_HZ, sensed.mask, centre)
            )
        return np.vstack(rows) if varied else self._miscalibrated(np.vstack(rows), rng)

    def describe(self, recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        features = np.where(self._named(*_SIZES), np.arcsinh(recorded / _UNIT), recorded)
        features[:, 0] = np.log(recorded[:, 0] / 200)
        if self.sensors:
            features = np.column_stack([np.nan_to_num(features), np.isfinite(recorded[:, -1])])
        return features, np.tile(np.arange(len(_CONTROLS)), (len(features), 1))

    def measures(self, features: np.ndarray) -> np.ndarray:
        """The inverse of `describe`."""
        recorded = features[:, : len(self.columns)].astype(float)
        sizes = self._named(*_SIZES)
        recorded[:, sizes] = _UNIT * np.sinh(recorded[:, sizes])
        recorded[:, 0] = 200 * np.exp(recorded[:, 0])
        return recorded

    def perturb(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not self.sensors:
            return features
        recorded = self._miscalibrated(self.measures(features), rng)
        recorded[np.ix_(rng.random(len(recorded)) < _MASKLESS_SHARE, spoken_source.MASK)] = np.nan
        return self.describe(recorded)[0]

    def setups(self, recorded: np.ndarray) -> dict[str, np.ndarray]:
        if not self.sensors:
            return super().setups(recorded)
        return {WITH_MASK: recorded, WITHOUT_MASK: np.where(spoken_source.MASK, np.nan, recorded)}

    def further_tests(self) -> dict[str, ForwardModel]:
        changes: dict[str, Any] = {"the fixed model": {}} if self.physics == "varied" else {}
        return {
            name: self.model_copy(update={"physics": "fixed", **change})
            for name, change in (changes | CHANGES).items()
        }

    def baselines(self, seed: int) -> dict[str, Any]:
        from glottalml.models.baselines import polynomial_of, tanh_network

        found = {"a regression on SPL alone": polynomial_of(self.columns.index("spl_db"))}
        return found if self.sensors else found | {"the paper's network": tanh_network(seed)}

    def _named(self, *endings: str) -> np.ndarray:
        return np.array([name.endswith(endings) for name in self.columns])

    def _miscalibrated(self, recorded: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        level, gain = rng.standard_normal((2, len(recorded), 1))
        factors = np.where(
            spoken_source.MASK, np.exp(GAIN_ERROR * gain), 10 ** (LEVEL_ERROR_DB * level / 20)
        )
        scaled = np.where(self._named(*_SIZES), recorded * factors, recorded)
        return scaled + self._named("spl_db") * LEVEL_ERROR_DB * level


def phonates(flows_ml_s: np.ndarray) -> np.ndarray:
    large = np.ptp(flows_ml_s, axis=1) >= _LEAST_AC_ML_S
    return large & np.isfinite(steady_pitch(flows_ml_s, RATE_HZ))


def bare_features(flows: np.ndarray, noisy_flows: np.ndarray) -> np.ndarray:
    """The paper's 14 features of settled, phonating flows in m³/s, without and with turbulence."""
    centres, in_ml = (np.arange(len(flows)) + 0.5) * _SETTLED_S, 1e6 * flows
    sound, f0 = source_sound(noisy_flows, DISTANCE_M).ravel(), steady_pitch(in_ml, RATE_HZ)
    table = np.column_stack(
        [
            source_features.sound_features(sound, RATE_HZ, centres, _SETTLED_S, f0),
            source_features.flow_features(in_ml, RATE_HZ),
        ]
    )
    return np.where(np.isfinite(table).all(axis=1, keepdims=True), table, np.nan)
