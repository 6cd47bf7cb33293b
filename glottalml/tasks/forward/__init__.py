"""Forward models for the simulate-and-invert pipeline. Each is a module here with a `Forward`."""

import pkgutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from typing import Any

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


class ForwardModel(Settings, ABC):
    """The fields of a subclass are the recipe's `options`. Arrays have a row for each case."""

    @property
    @abstractmethod
    def controls(self) -> list[Control]:
        """The first is the headline."""

    @abstractmethod
    def simulate(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The controls and the clean signals of those of `count` draws that are usable."""

    @abstractmethod
    def record(self, signals: np.ndarray, rng: np.random.Generator, varied: bool) -> np.ndarray:
        """The signals as a test measures them, or in the `varied` ways of training."""

    @abstractmethod
    def describe(self, recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Features, and for each case the order in which they see the controls.

        A model with a symmetry describes a case and its mirror image alike, and so halves the task.
        """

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
