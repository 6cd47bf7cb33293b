"""The AUC among speakers who are alike in something else."""

from typing import Any

import numpy as np

from glottalml.evaluation.metrics import Scored, bootstrap_aucs, interval, weighted_aucs

AGE_BAND_YEARS = 5
FEWEST_MATCHED = 5  # speakers in each class


def matched_auc(cases: Scored, strata: np.ndarray) -> dict[str, Any]:
    """The AUC when every class is weighted down to the rarest one's count in each stratum.

    This is coarsened exact matching. A negative stratum leaves a case out. The AUC is NaN, with a
    `reason`, if too few speakers have a match.
    """
    _, stratum = np.unique(strata, return_inverse=True)
    counts = np.zeros((stratum.max() + 1, cases.scores.shape[1]))
    np.add.at(counts, (stratum, cases.labels), strata >= 0)
    matched = counts.min(axis=1)
    if matched.sum() < FEWEST_MATCHED:
        reason = f"only {matched.sum():.0f} speakers of a class have a match"
        return {
            "auc": np.nan,
            "interval": [np.nan] * 2,
            "per_class": int(matched.sum()),
            "reason": reason,
        }
    weights = matched[stratum] / np.maximum(counts[stratum, cases.labels], 1)
    return {
        "auc": float(weighted_aucs(cases, weights[None])[0]),
        "interval": interval(bootstrap_aucs(cases, weights)),
        "per_class": int(matched.sum()),
    }


def age_and_sex_strata(ages: np.ndarray | None, sexes: np.ndarray | None) -> np.ndarray:
    """Strata of one sex within a band of age, by whichever of the two is given."""
    given = [] if ages is None else [np.where(ages >= 0, np.nan_to_num(ages) // AGE_BAND_YEARS, -1)]
    if sexes is not None:
        given.append(np.where(sexes != "", np.unique(sexes, return_inverse=True)[1], -1))
    keys = np.column_stack(given)
    return np.where(
        (keys >= 0).all(axis=1), np.unique(keys, axis=0, return_inverse=True)[1].ravel(), -1
    )


def strata_of(values: np.ndarray) -> np.ndarray:
    """Categories as they are, and numbers in up to ten bins of equal count."""
    distinct, category = np.unique(values, return_inverse=True)
    bins = min(10, max(3, len(values) // 12))
    if values.dtype.kind != "f" or len(distinct) <= bins:
        return category
    edges = np.nanquantile(values, np.linspace(0, 1, bins + 1)[1:-1])
    return np.where(np.isnan(values), -1, np.searchsorted(edges, values))
