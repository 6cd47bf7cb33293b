"""The six-mass folds as high-speed video shows them."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from glottalml.io.trajectories import read_trajectories
from glottalml.measures.trajectories import LONGEST, SHORTEST, compare_motion, motion_features
from glottalml.physics import six_mass
from glottalml.physics.rest_positions import RestPositions
from glottalml.tasks.inverse.forward import Control, ForwardModel

_CONTROLS = [
    Control("pressure_pa", weight=8),
    *(Control(f"mass_{edge}_g") for edge in six_mass.SECTIONS),
    *(Control(f"stiffness_{edge}_n_m") for edge in six_mass.SECTIONS),
    Control("collision_factor", weight=0.5),
    *(
        Control(f"rest_{edge}_mm", logarithmic=False, weight=0.5, reported=False)
        for edge in six_mass.SECTIONS
    ),
]
_MOST_NOISE_MM, _PIXELS_MM = 0.04, (0.01, 0.08)
_SWAP = np.array([3, 4, 5, 0, 1, 2])
_MIRRORED = np.concatenate([[0], 1 + _SWAP, 7 + _SWAP, [13], 14 + _SWAP])


class Forward(ForwardModel):
    noise: float = Field(default=0.1, ge=0)  # as a share of each edge's standard deviation
    scale_mm: float = Field(default=0, ge=0)  # of a unit in `--data`, if its files name none
    rest: RestPositions = RestPositions()

    @property
    def controls(self) -> list[Control]:
        return _CONTROLS

    def simulate(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        q, rest = (
            six_mass.FACTOR_RANGE ** rng.uniform(-1, 1, (count, 14)),
            self.rest.draw(rng, count),
        )
        edges = six_mass.simulate_folds(q, rest)
        sizes = (
            six_mass.PRESSURE_PA * q[:, 12],
            six_mass.MASS_G / q[:, :6],
            six_mass.STIFFNESS_N_M * q[:, 6:12],
        )
        kept = six_mass.oscillates(edges)
        return np.column_stack([*sizes, q[:, 13], rest])[kept], edges[kept]

    def record(self, signals: np.ndarray, rng: np.random.Generator, varied: bool) -> np.ndarray:
        """A random window with noise. A camera sees no edge cross the midline."""
        length = int(rng.integers(SHORTEST, LONGEST)) if varied and rng.random() < 0.2 else LONGEST
        windows = np.lib.stride_tricks.sliding_window_view(signals, length, axis=2)
        edges = windows[
            np.arange(len(signals)), :, rng.integers(windows.shape[2], size=len(signals))
        ]
        noise, each = self.noise * edges.std(axis=2, keepdims=True), (len(edges), 1, 1)
        if varied:
            noise *= rng.uniform(0, 2, each)
            if rng.random() < 0.3:  # a tracer's noise is alike on all edges, and follows contact
                noise, edges = (
                    np.hypot(noise, rng.uniform(0, _MOST_NOISE_MM, each)),
                    np.maximum(edges, 0),
                )
        edges = edges + np.float32(noise) * rng.standard_normal(edges.shape, np.float32)
        if varied and rng.random() < 0.2:
            pixel = np.float32(rng.uniform(*_PIXELS_MM, each))
            edges = np.round(edges / pixel) * pixel
        return np.maximum(edges, 0)

    def describe(self, recorded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spreads = recorded.std(axis=2)
        mirrored = spreads[:, :3].sum(axis=1) < spreads[:, 3:].sum(axis=1)
        features = motion_features(np.where(mirrored[:, None, None], recorded[:, _SWAP], recorded))
        return features, np.where(mirrored[:, None], _MIRRORED, np.arange(len(_MIRRORED)))

    def mismatches(self, recorded: np.ndarray, controls: np.ndarray) -> dict[str, np.ndarray]:
        return compare_motion(recorded, resimulate(controls))[0]

    def rival(self) -> Any:
        from glottalml.models.inverse import RecurrentNetwork

        return RecurrentNetwork(len(_CONTROLS))

    def adapted_to(self, path: str) -> "Forward":
        means = [each.in_mm(self.scale_mm).mean(axis=1) for each in read_trajectories(Path(path))]
        return self.model_copy(update={"rest": RestPositions.fit(np.array(means))})


def resimulate(controls: np.ndarray) -> np.ndarray:
    """The edges of larynges with these controls, as a camera sees them."""
    factors = six_mass.MASS_G / controls[:, 1:7], controls[:, 7:13] / six_mass.STIFFNESS_N_M
    q = np.column_stack([*factors, controls[:, 0] / six_mass.PRESSURE_PA, controls[:, 13]])
    return np.maximum(six_mass.simulate_folds(q, controls[:, 14:]), 0)
