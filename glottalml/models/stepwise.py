"""Stepwise linear regression by F tests, with the thresholds of MATLAB's `stepwisefit`."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

_ENTER, _LEAVE = 0.05, 0.10


class Stepwise:
    """Regressions of one target on any of the same features, from one covariance matrix."""

    def __init__(self, features: np.ndarray, target: np.ndarray) -> None:
        table = np.column_stack([features, target])
        self._count, self._centre, self._spread = (
            len(table),
            table.mean(axis=0),
            table.std(axis=0) + 1e-30,
        )
        standard = (table - self._centre) / self._spread
        self._products = standard.T @ standard / len(table) + 1e-10 * np.eye(table.shape[1])
        self._residuals: dict[frozenset[int], float] = {}

    def p_value(self, kept: Sequence[int], extra: int) -> float:
        """Of the F test that `extra` adds nothing to the features `kept`."""
        without, with_it = self._residual(kept), self._residual([*kept, extra])
        freedom = self._count - len(kept) - 2
        return (
            float(fdtrc(1, freedom, max(without / with_it - 1, 0) * freedom))
            if freedom > 0
            else 1.0
        )

    def screen(self, base: Sequence[int], candidates: Sequence[int]) -> list[int]:
        """The candidates that each improve on `base` alone."""
        return [each for each in candidates if self.p_value(base, each) < _ENTER]

    def select(self, base: Sequence[int], candidates: Sequence[int]) -> list[int]:
        """`base` and the candidates that remain when none can enter or leave."""
        chosen: list[int] = []
        for _ in range(4 * len(candidates)):
            entering = {
                each: self.p_value([*base, *chosen], each)
                for each in candidates
                if each not in chosen
            }
            if entering and min(entering.values()) < _ENTER:
                chosen.append(min(entering, key=entering.__getitem__))
                continue
            leaving = {each: self.p_value([*base, *set(chosen) - {each}], each) for each in chosen}
            if not leaving or max(leaving.values()) <= _LEAVE:
                break
            chosen.remove(max(leaving, key=leaving.__getitem__))
        return [*base, *chosen]

    def predict(self, kept: Sequence[int], features: np.ndarray) -> np.ndarray:
        columns = list(kept)
        standard = (features[:, columns] - self._centre[columns]) / self._spread[columns]
        return self._centre[-1] + self._spread[-1] * (standard @ self._weights(columns))

    def _weights(self, kept: list[int]) -> np.ndarray:
        return np.linalg.solve(self._products[np.ix_(kept, kept)], self._products[kept, -1])

    def _residual(self, kept: Sequence[int]) -> float:
        if (key := frozenset(kept)) not in self._residuals:
            columns = sorted(key)
            self._residuals[key] = self._products[-1, -1] - self._products[
                columns, -1
            ] @ self._weights(columns)
        return self._residuals[key]
