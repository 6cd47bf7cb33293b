"""Gaussian process regression, tuned and calibrated by leaving out whole groups of cases."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from glottalml.dsp.frames import spread_evenly
from glottalml.evaluation.errors import COVERAGE

_MOST_CASES = 1500
_LENGTHS, _BENDS, _NOISES = (1.0, 2.0, 4.0), (0.1, 1.0), (0.003, 0.03, 0.3)


@dataclass(frozen=True)
class GaussianProcess:
    """A linear trend plus a smooth bend, on standardised features."""

    cases: np.ndarray
    targets: np.ndarray
    shape: np.ndarray  # the bend's length and size, and the noise
    reach: np.ndarray  # in predictive SDs, for `COVERAGE`; then the largest held-out SD

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.inv(self._covariance(self.cases) + self.shape[2] * np.eye(len(self.cases)))

    def _covariance(self, features: np.ndarray) -> np.ndarray:
        one, other = self._standard(features), self._standard(self.cases)
        products = one @ other.T
        distances = (one**2).sum(axis=1)[:, None] + (other**2).sum(axis=1) - 2 * products
        return 1 + products + self.shape[1] * np.exp(-distances / (2 * self.shape[0] ** 2))

    def _standard(self, features: np.ndarray) -> np.ndarray:
        spread = self.cases.std(axis=0)
        return (
            (features - self.cases.mean(axis=0))
            / np.where(spread > 1e-9, spread, np.inf)
            / np.sqrt(features.shape[1])
        )

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The estimates, their intervals' half-widths, and whether each is unlike all the cases."""
        weights = (covariance := self._covariance(features)) @ self._inverse
        prior = 1 + (self._standard(features) ** 2).sum(axis=1) + self.shape[1:].sum()
        spread = np.sqrt(np.maximum(prior - (weights * covariance).sum(axis=1), self.shape[2]))
        centre = self.targets.mean()
        return (
            centre + weights @ (self.targets - centre),
            self.reach[0] * spread,
            spread > self.reach[1],
        )

    def held_out(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each case's error and predictive SD when its group is left out, in closed form."""
        pulls = self._inverse @ (self.targets - self.targets.mean())
        errors, spreads = np.empty((2, len(groups)))
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            covariance = np.linalg.inv(self._inverse[np.ix_(rows, rows)])
            errors[rows], spreads[rows] = covariance @ pulls[rows], np.sqrt(np.diag(covariance))
        return errors, spreads


def fit_process(features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> GaussianProcess:
    """The process with the least error on left-out groups, whose errors also size its intervals."""
    rows = spread_evenly(len(targets), _MOST_CASES)
    features, targets, groups = features[rows], targets[rows], groups[rows]
    results = {
        shape: GaussianProcess(features, targets, np.array(shape), np.ones(2)).held_out(groups)
        for shape in product(_LENGTHS, _BENDS, _NOISES)
    }
    shape = min(results, key=lambda shape: np.abs(results[shape][0]).mean())
    errors, spreads = results[shape]
    # Errors within a group go together, so it is groups that limit how well a quantile is known.
    level = min(1.0, COVERAGE * (1 + 0.5 / len(np.unique(groups))))
    reach = np.quantile(np.abs(errors) / spreads, level), 1.1 * spreads.max()
    return GaussianProcess(features, targets, np.array(shape), np.array(reach))
