"""A learned inverse of a forward model, with intervals sized on held-out simulations."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from glottalml.io.atomic import PathLike
from glottalml.models.settings import Training
from glottalml.tasks.forward import ForwardModel, forward_model
from glottalml.tasks.model import save_model
from glottalml.tasks.recipe import InversionRecipe

COVERAGE = 0.9


@dataclass(frozen=True)
class Scale:
    """Between controls and the standardised values that a network learns."""

    logarithmic: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    bounds: np.ndarray  # the lowest and highest standardised value in training

    @classmethod
    def of(cls, model: ForwardModel, controls: np.ndarray) -> "Scale":
        logarithmic = np.array([each.logarithmic for each in model.controls])
        values = cls(logarithmic, np.zeros(1), np.ones(1), np.empty(0)).standardise(controls)
        centre, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
        return cls(
            logarithmic,
            centre,
            spread,
            (np.array([values.min(axis=0), values.max(axis=0)]) - centre) / spread,
        )

    def standardise(self, controls: np.ndarray) -> np.ndarray:
        values = np.where(self.logarithmic, np.log(np.maximum(controls, 1e-30)), controls)
        return ((values - self.centre) / self.spread).astype(np.float32)

    def restore(self, standard: np.ndarray) -> np.ndarray:
        values = standard.clip(*self.bounds) * self.spread + self.centre
        return np.where(self.logarithmic, np.exp(values * self.logarithmic), values)


@dataclass(frozen=True)
class Estimates:
    """Each array is (cases, controls), in the controls' units."""

    values: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class InverseModel:
    """Made by `train` or `load_model`. It has met nothing but simulations."""

    recipe: InversionRecipe
    forward: ForwardModel
    network: Any
    scale: Scale
    reach: np.ndarray  # of each control's interval, in the network's own error sizes
    usual: dict[str, np.ndarray] = field(
        default_factory=dict
    )  # the range of features, and of mismatches
    synthetic = True

    @classmethod
    def fit(
        cls,
        recipe: InversionRecipe,
        features: np.ndarray,
        controls: np.ndarray,
        training: Training,
        device: str,
        on_step: Callable[[float], object] | None = None,
    ) -> "InverseModel":
        from glottalml.models.inverse import FeatureNetwork, train_inverse

        forward = forward_model(recipe.model, recipe.options)
        scale, weights = (
            Scale.of(forward, controls),
            np.array([each.weight for each in forward.controls]),
        )
        network = train_inverse(
            lambda: FeatureNetwork(recipe.network, features.shape[1], len(weights)),
            *(
                features,
                scale.standardise(controls),
                weights,
                training,
                recipe.seed,
                device,
                on_step,
            ),
        )
        usual = {"features": np.array([features.min(axis=0), features.max(axis=0)], np.float32)}
        # Rounded as it is saved, so that what is scored is what is kept.
        return cls(recipe, forward, network.half().float(), scale, np.ones(len(weights)), usual)

    def calibrated(self, controls: np.ndarray, recorded: np.ndarray) -> "InverseModel":
        """With intervals and usual mismatches from simulations that training did not see."""
        standard, sizes, order = self._raw(recorded)
        errors = np.abs(self.scale.standardise(np.take_along_axis(controls, order, 1)) - standard)
        mismatches = self.forward.mismatches(recorded, self.estimate(recorded).values)
        usual = self.usual | {
            name: np.quantile(values, [0, 0.99]) for name, values in mismatches.items()
        }
        return replace(self, reach=np.quantile(errors / sizes, COVERAGE, axis=0), usual=usual)

    def estimate(self, recorded: np.ndarray) -> Estimates:
        standard, sizes, order = self._raw(recorded)
        ends = (self.scale.restore(standard + side * self.reach * sizes) for side in (0, -1, 1))
        return Estimates(*(np.take_along_axis(end, order.argsort(axis=1), 1) for end in ends))

    def beyond_training(self, recorded: np.ndarray) -> np.ndarray:
        """Whether any feature of each case is clearly outside all of training's."""
        (low, high), features = self.usual["features"], self.forward.describe(recorded)[0]
        return (np.maximum(low - features, features - high) > 0.05 * (high - low) + 1e-3).any(
            axis=1
        )

    def _raw(self, recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        from glottalml.models.inverse import apply_inverse

        features, order = self.forward.describe(recorded)
        return *apply_inverse(self.network, features), order

    def save(self, path: PathLike) -> None:
        parts = {
            "network": {
                name: value.half().numpy() for name, value in self.network.state_dict().items()
            },
            "scale": vars(self.scale),
            "usual": self.usual,
        }
        arrays = {
            f"{part}/{name}": array for part, some in parts.items() for name, array in some.items()
        }
        save_model(path, self.recipe, True, arrays | {"reach": self.reach})

    @classmethod
    def from_arrays(cls, recipe: InversionRecipe, arrays: dict[str, np.ndarray]) -> "InverseModel":
        import torch

        from glottalml.models.inverse import FeatureNetwork
        from glottalml.models.training import seeded

        def part(prefix: str) -> dict[str, np.ndarray]:
            return {
                name.removeprefix(prefix): array
                for name, array in arrays.items()
                if name.startswith(prefix)
            }

        with seeded(0):
            network = FeatureNetwork(
                recipe.network, arrays["usual/features"].shape[1], len(arrays["reach"])
            )
        network.load_state_dict(
            {name: torch.tensor(array) for name, array in part("network/").items()}
        )
        forward = forward_model(recipe.model, recipe.options)
        return cls(
            recipe,
            forward,
            network.eval(),
            Scale(**part("scale/")),
            arrays["reach"],
            part("usual/"),
        )
