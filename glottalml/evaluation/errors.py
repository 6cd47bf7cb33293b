"""How far estimates are from the truth."""

from typing import Any

import numpy as np

from glottalml.evaluation.metrics import bootstrap_means, interval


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
