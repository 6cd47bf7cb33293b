"""The tongue's muscles as tagged MRI shows them: by the strain along each fibre."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field
from scipy import spatial

from glottalml.errors import blaming
from glottalml.evaluation.errors import relative_error
from glottalml.io.meshes import read_mesh
from glottalml.physics.tongue import NotConverged, Tongue
from glottalml.physics.tongue_fit import fit_muscles
from glottalml.physics.tongue_mesh import TongueMesh, built_in_mesh, labelled_mesh
from glottalml.tasks.inverse.forward import Control, ForwardModel

_TURN_DEG = 15.0
_FURTHER: dict[str, dict[str, Any]] = {
    "fibres 15° off, strain along the true ones": {"turn_deg": _TURN_DEG},
    "fibres 15° off, strain along the mesh's": {"turn_deg": _TURN_DEG, "measured_along": "mesh"},
    "smooth noise": {"smooth_noise": True},
    "tissue 30% stiffer": {"stiffness": 1.3},
    "no noise": {"noise": 0.0},
}


class Forward(ForwardModel):
    noise: float = Field(default=0.02, ge=0, le=1)  # of each strain
    levels: int = Field(default=4, ge=2, le=100)  # of each muscle on the training's lattice
    highest: float = Field(default=0.36, gt=0, le=1)  # activation
    # How the true tongue and its measurement differ from what the inverse assumes.
    smooth_noise: bool = False
    turn_deg: float = Field(default=0, ge=0, le=90)
    measured_along: Literal["true", "mesh"] = "true"
    stiffness: float = Field(default=1, gt=0)
    mesh: dict[str, list[Any]] | None = None  # from `--data`

    batch, batches_per_chunk, refines = 8, 16, True
    rejection = "did not converge"

    @cached_property
    def tongue(self) -> Tongue:
        arrays = {name: np.array(values) for name, values in (self.mesh or {}).items()}
        return Tongue(labelled_mesh(**arrays) if arrays else built_in_mesh())

    @property
    def controls(self) -> list[Control]:
        return [Control(name, logarithmic=False, highest=1.0) for name in self.tongue.mesh.names]

    def simulate(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        return self.deform(rng.uniform(0, self.highest, (count, len(self.controls))), rng)

    def simulate_training(
        self, rng: np.random.Generator, draws: range
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.deform(self.lattice(draws), rng)

    def lattice(self, draws: range) -> np.ndarray:
        """Some of the lattice's points in one shuffled order, which repeats when it ends."""
        muscles = len(self.tongue.mesh.names)
        size = self.levels**muscles
        if size > 10**6:  # too many to shuffle, and to draw one twice
            points = np.random.default_rng(draws.start).integers(
                self.levels, size=(len(draws), muscles)
            )
        else:
            numbers = np.random.default_rng(0).permutation(size)[np.array(draws) % size]
            points = np.transpose(np.unravel_index(numbers, (self.levels,) * muscles))
        return points * self.highest / (self.levels - 1)

    def deform(
        self, activations: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The activations whose solve converges, and their strains."""
        mesh, strains = (
            self.tongue.mesh,
            np.full((len(activations), len(self.tongue.rest.strains)), np.nan),
        )
        for row, activation in enumerate(activations):
            truth = self.tongue
            if self.turn_deg or self.stiffness != 1:
                truth = Tongue(mesh.turned(self.turn_deg, rng), self.stiffness)
            with suppress(NotConverged):
                state = truth.solve(activation)
                followed = self.measured_along == "true"
                strains[row] = (
                    state.strains if followed else mesh.along_fibres(truth.tensors(state))
                )
        converged = np.isfinite(strains[:, 0])
        return activations[converged], strains[converged]

    def record(self, signals: np.ndarray, rng: np.random.Generator, varied: bool) -> np.ndarray:
        return signals if varied else self.perturb(signals, rng)

    def perturb(self, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        noise = self.noise * rng.standard_normal(features.shape, np.float32)
        return features + (noise @ _smoothing(self.tongue) if self.smooth_noise else noise)

    def describe(self, recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return recorded, np.tile(np.arange(len(self.controls)), (len(recorded), 1))

    def refine(self, recorded: np.ndarray, controls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        try:
            fit = fit_muscles(self.tongue, recorded, self.tongue.mesh.membership, controls)
        except NotConverged:  # the network's estimate stands, with an interval that says nothing
            return controls, np.ones(len(controls))
        return fit.levels, fit.errors

    @property
    def error_name(self) -> str:
        return "relative error of the activations, in percent,"

    def error(self, truth: np.ndarray, estimate: np.ndarray) -> float:
        return float(relative_error(truth, estimate).mean())

    def further_tests(self) -> dict[str, ForwardModel]:
        return {name: self.model_copy(update=change) for name, change in _FURTHER.items()}

    def baselines(self, seed: int) -> dict[str, Any]:
        from glottalml.models import baselines

        return {
            "the paper's forest": baselines.forest(seed),
            "a forest per muscle": baselines.forest_per_target(seed),
            "a forest per element": baselines.ElementForests(self.tongue.mesh.membership, seed),
            "ridge regression": baselines.ridge(),
        }

    def adapted_to(self, path: str) -> "Forward":
        mesh = {name: array.tolist() for name, array in read_mesh(Path(path)).items()}
        adapted = Forward.model_validate(self.model_dump() | {"mesh": mesh})
        with blaming(path):
            try:
                adapted.tongue.solve(np.full(len(adapted.controls), 0.01))
            except NotConverged as error:
                raise NotConverged("cannot bear a load; is every part of it held?") from error
        return adapted


def _smoothing(tongue: Tongue) -> np.ndarray:
    """Blurs white noise over a Gaussian one cell wide, and keeps its size."""
    mesh: TongueMesh = tongue.mesh
    apart = spatial.distance.cdist(mesh.centres, mesh.centres) / np.cbrt(tongue.volumes.mean())
    weights = np.exp(-(apart**2) / 2)
    return np.kron(weights / np.linalg.norm(weights, axis=0), np.eye(2))
