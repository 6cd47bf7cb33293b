"""How far estimates are from the truth."""

from typing import Any

import numpy as np

from glottalml.evaluation.metrics import bootstrap_means, interval

COVERAGE = 0.9  # of every estimate's interval


def error_summary(
    truth: np.ndarray, estimate: np.ndarray, groups: np.ndarray | None = None
) -> dict[str, Any]:
    """MAE, RMSE, and Bland and Altman's figures. Resampling `groups` gives intervals."""
    error = estimate - truth
    mae, rmse = {"value": np.abs(error).mean()}, {"value": np.sqrt((error**2).mean())}
    if groups is not None:
        draws = bootstrap_means(np.column_stack([np.abs(error), error**2]), groups)
        mae["interval"], rmse["interval"] = interval(draws[:, 0]), interval(np.sqrt(draws[:, 1]))
    limits = error.mean() + np.array([-1.96, 1.96]) * error.std()
    return {
        "cases": len(error),
        "mae": mae,
        "rmse": rmse,
        "bias": error.mean(),
        "limits_of_agreement": limits.tolist(),
    }


def regression_summary(truth: np.ndarray, estimate: np.ndarray) -> dict[str, float]:
    """The percentage error, and the line of estimate on a positive truth, if that varies."""
    (spread, shared), (_, own) = np.cov(truth, estimate, bias=True)
    varies = spread > (0.02 * truth.mean()) ** 2 and own > 0
    return {
        "mape_percent": 100 * np.abs(estimate / truth - 1).mean(),
        "slope": shared / spread if varies else np.nan,
        "r2": shared**2 / (spread * own) if varies else np.nan,
    }


def relative_error(truth: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    """Each row's 100 ‖estimate − truth‖ / ‖truth‖: equation 1 of the tongue paper."""
    return 100 * np.linalg.norm(estimate - truth, axis=-1) / np.linalg.norm(truth, axis=-1)
