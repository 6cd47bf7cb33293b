"""A learned inverse of a forward model, with intervals sized on held-out simulations."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib import resources
from typing import Any

import numpy as np

from glottalml.errors import InputError
from glottalml.evaluation.errors import COVERAGE
from glottalml.io.atomic import PathLike
from glottalml.models.settings import Training
from glottalml.tasks.inverse.forward import ForwardModel, forward_model
from glottalml.tasks.model_files import open_model, save_model
from glottalml.tasks.parallel import map_jobs
from glottalml.tasks.recipe import InversionRecipe

LEARNED_BELOW = 0.85  # of a constant guess's error


@dataclass(frozen=True)
class Scale:
    """Between controls and the standardised values that a network learns."""

    logarithmic: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    bounds: np.ndarray  # the lowest and highest standardised value of an estimate

    @classmethod
    def of(cls, model: ForwardModel, controls: np.ndarray) -> "Scale":
        logarithmic = np.array([each.logarithmic for each in model.controls])
        plain = cls(logarithmic, np.zeros(1), np.ones(1), np.empty(0))
        values = plain.standardise(controls)
        centre, spread = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
        highest = np.maximum(controls.max(axis=0), [each.highest for each in model.controls])
        bounds = plain.standardise(np.array([controls.min(axis=0), highest]))
        return cls(logarithmic, centre, spread, (bounds - centre) / spread)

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
    reach: np.ndarray  # (setups, controls): of an interval, in the model's own error sizes
    # Ranges of features and mismatches, and each setup's error over a constant guess's.
    usual: dict[str, np.ndarray] = field(default_factory=dict)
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
        scale = Scale.of(forward, controls)
        weights = np.array([each.weight for each in forward.controls])
        network = train_inverse(
            lambda: FeatureNetwork(recipe.network, features.shape[1], len(weights)),
            features,
            scale.standardise(controls),
            weights,
            training,
            recipe.seed,
            device,
            on_step,
            forward.perturb,
        )
        usual = {
            "features": np.array([features.min(axis=0), features.max(axis=0)], np.float32),
            "typical": np.quantile(features[:100_000].astype(np.float32), [0.001, 0.999], axis=0),
        }
        # Rounded as it is saved, so that what is scored is what is kept.
        return cls(
            recipe, forward, network.half().float(), scale, np.ones((1, len(weights))), usual
        )

    def calibrated(
        self, controls: np.ndarray, recorded: np.ndarray, jobs: int | None = 1
    ) -> "InverseModel":
        """With intervals, skill and usual mismatches from simulations that training did not see."""
        reach, usual = [], dict(self.usual)
        guessed, skill = np.abs(controls - np.median(controls, axis=0)).mean(axis=0), []
        for seen in self.forward.setups(recorded).values():
            standard, sizes, order = self._raw(seen, jobs)
            truth = self.scale.standardise(np.take_along_axis(controls, order, 1))
            reach.append(np.quantile(np.abs(truth - standard) / sizes, COVERAGE, axis=0))
            values = self._restored(standard, order)
            skill.append(np.abs(values - controls).mean(axis=0) / guessed)
            for name, each in self.forward.mismatches(seen, values).items():
                usual.setdefault(name, np.quantile(each, [0, 0.99]))
        return replace(self, reach=np.array(reach), usual=usual | {"skill": np.array(skill)})

    def estimate(self, recorded: np.ndarray, setup: int = 0, jobs: int | None = 1) -> Estimates:
        """`setup` numbers one of the forward model's `setups`."""
        standard, sizes, order = self._raw(recorded, jobs)
        reach = np.atleast_2d(self.reach)[setup] * sizes
        return Estimates(*(self._restored(standard + side * reach, order) for side in (0, -1, 1)))

    def learned(self, setup: int = 0) -> np.ndarray:
        """Whether each control's estimate is clearly better than a constant guess."""
        return self.usual["skill"][setup] < LEARNED_BELOW

    def beyond_training(self, recorded: np.ndarray) -> np.ndarray:
        """Whether any feature of each case is clearly outside all of training's."""
        (low, high), features = self.usual["features"], self.forward.describe(recorded)[0]
        beyond = np.maximum(low - features, features - high)
        return (beyond > 0.05 * (high - low) + 1e-3).any(axis=1)

    def unrefined(self, recorded: np.ndarray) -> np.ndarray:
        """The network's own estimates."""
        standard, _, order = self._apply(recorded)
        return self._restored(standard, order)

    def _restored(self, standard: np.ndarray, order: np.ndarray) -> np.ndarray:
        return np.take_along_axis(self.scale.restore(standard), order.argsort(axis=1), 1)

    def _apply(self, recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        from glottalml.models.inverse import apply_inverse

        features, order = self.forward.describe(recorded)
        return *apply_inverse(self.network, features), order

    def _raw(
        self, recorded: np.ndarray, jobs: int | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Standardised estimates, the sizes of their errors, and their order."""
        standard, sizes, order = self._apply(recorded)
        if not self.forward.refines:
            return standard, sizes, order
        cases = list(zip(recorded, self.scale.restore(standard), strict=True))
        refined = np.array(list(map_jobs(partial(_refine, self.forward), cases, jobs, "Refining")))
        return self.scale.standardise(refined[:, 0]), refined[:, 1] / self.scale.spread, order

    def save(self, path: PathLike) -> None:
        weights = {name: value.half().numpy() for name, value in self.network.state_dict().items()}
        parts = {"network": weights, "scale": vars(self.scale), "usual": self.usual}
        arrays = {
            f"{part}/{name}": array for part, some in parts.items() for name, array in some.items()
        }
        save_model(path, self.recipe, True, arrays | {"reach": self.reach})

    @classmethod
    def from_arrays(cls, recipe: InversionRecipe, arrays: dict[str, np.ndarray]) -> "InverseModel":
        from glottalml.models.inverse import FeatureNetwork
        from glottalml.models.training import restore_network

        def part(prefix: str) -> dict[str, np.ndarray]:
            return {
                name.removeprefix(prefix): array
                for name, array in arrays.items()
                if name.startswith(prefix)
            }

        sizes = arrays["usual/features"].shape[1], arrays["reach"].shape[-1]
        network = restore_network(lambda: FeatureNetwork(recipe.network, *sizes), part("network/"))
        forward, scale = forward_model(recipe.model, recipe.options), Scale(**part("scale/"))
        return cls(recipe, forward, network, scale, arrays["reach"], part("usual/"))


def _refine(forward: ForwardModel, case: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, ...]:
    return forward.refine(*case)


def load_inverse(path: PathLike, model: str, maker: str) -> InverseModel:
    """The saved inverse of the forward `model`. `maker` names a recipe that gives one."""
    with open_model(path) as (recipe, _, arrays):
        if not isinstance(recipe, InversionRecipe) or recipe.model != model:
            raise InputError(f"is another kind of model; `glottalml train {maker}` makes one", path)
        return InverseModel.from_arrays(recipe, arrays)


@cache
def shipped_inverse(model: str, recipe: str) -> InverseModel:
    with resources.as_file(resources.files("glottalml.recipes") / f"{recipe}.model") as path:
        return load_inverse(path, model, recipe)
