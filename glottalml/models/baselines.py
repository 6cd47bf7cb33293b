"""The plain and the published regressors that a learned inverse is compared with."""

from operator import itemgetter
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler


def polynomial_of(column: int) -> Any:
    """A cubic in one feature."""
    chosen = FunctionTransformer(itemgetter(np.s_[:, [column]]))
    return make_pipeline(chosen, StandardScaler(), PolynomialFeatures(3), LinearRegression())


def tanh_network(seed: int) -> Any:
    """After Zhang (2022): z-scores, squared error, and early stopping on 15% of the rows."""
    network = MLPRegressor(
        hidden_layer_sizes=(150, 150, 150),
        activation="tanh",
        batch_size=128,
        max_iter=60,
        early_stopping=True,
        validation_fraction=0.15,
        n_iter_no_change=5,
        random_state=seed,
    )
    return TransformedTargetRegressor(
        make_pipeline(StandardScaler(), network), transformer=StandardScaler()
    )


def forest(seed: int) -> Any:
    """The tongue paper's 30 trees, with MATLAB's third of the features at each split."""
    return RandomForestRegressor(30, min_samples_leaf=5, max_features=1 / 3, random_state=seed)


def ridge() -> Any:
    return RidgeCV(np.logspace(-6, 2, 17))


def forest_per_target(seed: int) -> Any:
    return MultiOutputRegressor(forest(seed))


class ElementForests:
    """A forest for each element, from two strains to two activations, averaged per muscle."""

    def __init__(self, membership: np.ndarray, seed: int) -> None:
        self.membership, self.seed = membership, seed

    def fit(self, strains: np.ndarray, muscles: np.ndarray) -> None:
        pairs = zip(_by_element(strains), _by_element(muscles @ self.membership.T), strict=True)
        self.forests = [forest(self.seed).fit(*pair) for pair in pairs]

    def predict(self, strains: np.ndarray) -> np.ndarray:
        pairs = zip(self.forests, _by_element(strains), strict=True)
        fibres = np.hstack([each.predict(own) for each, own in pairs])
        return fibres @ self.membership / self.membership.sum(axis=0)


def _by_element(fibres: np.ndarray) -> np.ndarray:
    return fibres.reshape(len(fibres), -1, 2).swapaxes(0, 1)
