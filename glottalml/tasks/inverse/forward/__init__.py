"""Forward models for the simulate-and-invert pipeline. Each is a module here with a `Forward`."""

import pkgutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
from pydantic import ValidationError

from glottalml.errors import InputError
from glottalml.models.settings import Settings


@dataclass(frozen=True)
class Control:
    name: str  # ends in its unit
    logarithmic: bool = True
    weight: float = 1.0  # in the training's loss
    reported: bool = True  # False if it only serves to simulate an estimate again
    highest: float = 0.0  # that an estimate may reach, if that is above all of training


class ForwardModel(Settings, ABC):
    """The fields of a subclass are the recipe's `options`. Arrays have a row for each case."""

    batch: ClassVar[int] = 100  # draws that are simulated together, from one seed
    batches_per_chunk: ClassVar[int] = 50  # of the cache: some seconds of work
    refines: ClassVar[bool] = False
    rejection: ClassVar[str] = "did not oscillate steadily"  # why a draw may be unusable

    @property
    @abstractmethod
    def controls(self) -> list[Control]:
        """The first is the headline."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The controls and the clean signals of those of `count` draws that are usable."""

    @abstractmethod
    def record(self, signals: np.ndarray, rng: np.random.Generator, varied: bool) -> np.ndarray:
        """The signals as a test measures them, or in the `varied` ways of training.

        A case that cannot be measured is all NaN.
        """

    @abstractmethod
    def describe(self, recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Features, and for each case the order in which they see the controls.

        A model with a symmetry describes a case and its mirror image alike, and so halves the task.
        """

    def simulate_training(
        self, rng: np.random.Generator, draws: range
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `simulate`, for a model whose training draws differ from its tests'."""
        return self.simulate(rng, len(draws))

    def perturb(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Training's features with those errors of measurement that are drawn anew at each use."""
        return features

    def setups(self, recorded: np.ndarray) -> dict[str, np.ndarray]:
        """The recordings as each set of instruments sees them. Each gets its own intervals."""
        return {"": recorded}

    def refine(self, recorded: np.ndarray, controls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """If the model `refines`: one case's better controls, and the sizes of their errors."""
        raise NotImplementedError

    @property
    def error_name(self) -> str:
        return f"mean absolute error of {self.controls[0].name}"

    def error(self, truth: np.ndarray, estimate: np.ndarray) -> float:
        """The headline figure."""
        return float(np.abs(estimate - truth)[:, 0].mean())

    def further_tests(self) -> dict[str, "ForwardModel"]:
        """Other models to test on, by name."""
        return {}

    def baselines(self, seed: int) -> dict[str, Any]:
        """Unfitted scikit-learn regressors from the features to the controls, to compare with."""
        return {}

    def mismatches(self, recorded: np.ndarray, controls: np.ndarray) -> dict[str, np.ndarray]:
        """How far a simulation of `controls` is from what was recorded, by name."""
        return {}

    def rival(self) -> Any:
        """A published torch network to compare with, which reads what `record` gives."""
        raise InputError("this model has no published network; set simulations.rival_epochs=0")

    def adapted_to(self, path: str) -> "ForwardModel":
        """The model with its sampling fitted to a user's recordings."""
        raise InputError("this model takes no --data", path)


def forward_model(name: str, options: dict[str, Any]) -> ForwardModel:
    if name not in (names := [each.name for each in pkgutil.iter_modules(__path__)]):
        raise InputError(f"unknown model {name!r}; the models are {', '.join(names)}")
    kind = import_module(f"{__name__}.{name}").Forward
    try:
        return kind.model_validate(options)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"options.{fault['loc'][0]}: {fault['msg']}; the options are "
            f"{', '.join(kind.model_fields)}"
        ) from error
