"""The shapes of glottis that simulations start from: a normal copula of gamma distributions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv, ndtr

from glottalml.errors import InputError

_FEWEST, _LEAST_SKEW = 10, 0.1  # a gamma cannot skew to the left


@dataclass(frozen=True)
class RestPositions:
    """The defaults are stand-ins: only their skewness and some correlations follow the paper."""

    shapes: tuple[float, ...] = (7.9, 44.0, 400.0)  # posterior, medial, anterior
    scales_mm: tuple[float, ...] = (0.0889, 0.0256, 0.005)
    shifts_mm: tuple[float, ...] = (-0.103, -0.628, -1.70)
    # The upper triangle of the six edges' correlations, row by row.
    correlations: tuple[float, ...] = (
        0.6,
        0.2,
        0.8,
        0.5,
        0.1,
        0.35,
        0.5,
        0.5,
        0.2,
        0.1,
        0.2,
        0.2,
        0.6,
        0.2,
        0.35,
    )

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """(count, 6) in mm. The correlations are halved, for more variety."""
        covariance = np.eye(6)
        covariance[np.triu_indices(6, 1)] = 0.5 * np.array(self.correlations)
        root = np.linalg.cholesky(covariance + np.triu(covariance, 1).T)
        quantiles = ndtr(rng.standard_normal((count, 6)) @ root.T)
        return gammaincinv(self.shapes * 2, quantiles) * (self.scales_mm * 2) + self.shifts_mm * 2

    @classmethod
    def fit(cls, means_mm: np.ndarray) -> "RestPositions":
        """From (recordings, 6) mean distances to the midline, by moments, both sides pooled."""
        if len(means_mm) < _FEWEST or not means_mm.std(axis=0).min() > 1e-6:
            raise InputError(
                f"fitting the rest positions needs {_FEWEST} or more different recordings, not "
                f"{len(means_mm)}"
            )
        pooled = np.vstack([means_mm[:, :3], means_mm[:, 3:]])
        mean, spread = pooled.mean(axis=0), pooled.std(axis=0)
        shapes = 4 / np.maximum((((pooled - mean) / spread) ** 3).mean(axis=0), _LEAST_SKEW) ** 2
        scales = spread / np.sqrt(shapes)
        parts = (
            shapes,
            scales,
            mean - shapes * scales,
            np.corrcoef(means_mm.T)[np.triu_indices(6, 1)],
        )
        return cls(*(tuple(part.tolist()) for part in parts))
