"""The built-in tongue with each fibre's activation as a control, under a training schedule."""

from functools import cached_property
from typing import Literal

import numpy as np

from glottalml.physics import flaps
from glottalml.tasks.inverse.forward import Control, tongue


class Forward(tongue.Forward):
    schedule: Literal["control", "random", "wavelet"] = "random"
    focused: bool = False

    refines = False

    @cached_property
    def controls(self) -> list[Control]:
        count = len(self.tongue.rest.strains)
        return [Control(f"fibre_{k + 1}", logarithmic=False, highest=1.0) for k in range(count)]

    @property
    def seed_pattern(self) -> np.ndarray:
        return self.tongue.mesh.membership @ flaps.SEED

    def simulate(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        draw = flaps.wavelet_gains if self.schedule == "wavelet" else flaps.random_flap
        gains = np.array([draw(self.tongue.mesh, self.focused, rng) for _ in range(count)])
        return self.deform(self.seed_pattern * gains.repeat(2, axis=1), rng)

    def simulate_training(
        self, rng: np.random.Generator, draws: range
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.schedule == "control":
            return self.deform(self.lattice(draws) @ self.tongue.mesh.membership.T, rng)
        return self.simulate(rng, len(draws))
