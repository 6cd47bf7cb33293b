"""AUC and other figures of merit, with intervals from resampling speakers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

DRAWS = 2000


@dataclass(frozen=True)
class Scored:
    """Cases (frames, recordings or speakers), each with a probability for every class."""

    scores: np.ndarray  # (cases, classes)
    labels: np.ndarray
    speakers: np.ndarray

    def take(self, rows: np.ndarray) -> "Scored":
        return Scored(self.scores[rows], self.labels[rows], self.speakers[rows])

    def by_speaker(self) -> "Scored":
        """Mean scores of each speaker. One who was recorded in two classes is a case in each."""
        first, case = speaker_cases(self.speakers, self.labels)
        return Scored(mean_by(case, self.scores), self.labels[first], self.speakers[first])


def speaker_cases(speakers: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first recording of each pair of speaker and label, and each recording's pair."""
    key = np.unique(speakers, return_inverse=True)[1] * (labels.max(initial=0) + 1) + labels
    _, first, case = np.unique(key, return_index=True, return_inverse=True)
    return first, case


def mean_by(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of the rows in each group, without NaNs. Groups are numbered from 0."""
    totals, counts = np.zeros((2, group.max(initial=-1) + 1, *values.shape[1:]))
    np.add.at(totals, group, np.nan_to_num(values))
    np.add.at(counts, group, ~np.isnan(values))
    return totals / np.where(counts > 0, counts, np.nan)


def known_mean(values: np.ndarray) -> np.ndarray:
    """The mean of all the rows, without NaNs."""
    return mean_by(np.zeros(len(values), np.int64), values)[0]


def two_classes(score: np.ndarray) -> np.ndarray:
    """Probabilities of both classes from that of class 1."""
    return np.column_stack([1 - score, score])


def auc(cases: Scored) -> float:
    """Area under the ROC curve: with more than two classes, the mean of each against the rest.

    NaN if a class has no cases.
    """
    return float(weighted_aucs(cases, np.ones((1, len(cases.labels))))[0])


def weighted_aucs(cases: Scored, weights: np.ndarray) -> np.ndarray:
    """The AUC under each row of case weights. Ties count half."""
    classes = cases.scores.shape[1]
    areas = []
    for label in range(classes) if classes > 2 else [1]:
        yes, no = _weights_by_score(cases, label, weights)
        pairs = yes.sum(axis=1) * no.sum(axis=1)
        areas.append(
            (yes * (no.cumsum(axis=1) - no / 2)).sum(axis=1) / np.where(pairs, pairs, np.nan)
        )
    return np.mean(areas, axis=0)


def _weights_by_score(
    cases: Scored, label: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weight inside and outside class `label` at each distinct score, in rising order."""
    if not len(cases.labels):
        return weights, weights
    order = np.argsort(cases.scores[:, label])
    starts = np.unique(cases.scores[order, label], return_index=True)[1]
    ordered, inside = weights[:, order], cases.labels[order] == label
    return np.add.reduceat(ordered * inside, starts, 1), np.add.reduceat(
        ordered * ~inside, starts, 1
    )


def speaker_draws(speakers: np.ndarray, draws: int = DRAWS) -> list[np.ndarray]:
    """Bootstrap weights of cases, in blocks of draws. The same speakers get the same draws."""
    names, speaker = np.unique(speakers, return_inverse=True)
    rng, shares = np.random.default_rng(0), np.full(len(names), 1 / len(names))
    draws = min(draws, max(200, 40_000_000 // len(speakers)))  # bounds time and memory
    return [
        rng.multinomial(len(names), shares, 20).astype(np.uint8)[:, speaker]
        for _ in range(draws // 20)
    ]


def bootstrap_aucs(cases: Scored, weights: np.ndarray | float = 1.0) -> np.ndarray:
    return np.concatenate(
        [weighted_aucs(cases, draw * weights) for draw in speaker_draws(cases.speakers)]
    )


def bootstrap_means(values: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """The mean of the rows of `values`, without NaNs, under each resampling of the speakers."""
    known = np.isfinite(values).astype(float)
    draws = np.concatenate(speaker_draws(speakers))
    counts = draws @ known
    return draws @ np.nan_to_num(values) / np.where(counts > 0, counts, np.nan)


def joint_margins(estimates: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Half-widths of intervals that hold for all the estimates at once in 95% of the draws."""
    draws = draws[np.isfinite(draws).all(axis=1)]
    if len(draws) < 20:
        return np.full(len(estimates), np.nan)
    errors = draws.std(axis=0) + 1e-12
    return errors * np.quantile((np.abs(draws - estimates) / errors).max(axis=1), 0.95)


def interval(draws: np.ndarray) -> list[float]:
    """The central 95% of the draws that could be computed."""
    known = draws[np.isfinite(draws)]
    return np.quantile(known, [0.025, 0.975]).tolist() if len(known) else [np.nan] * 2


def auc_summary(cases: Scored, folds: np.ndarray | None = None) -> dict[str, Any]:
    """The pooled AUC with its 95% interval and, given each case's fold, the spread over folds."""
    summary: dict[str, Any] = {"auc": auc(cases), "interval": interval(bootstrap_aucs(cases))}
    if folds is not None:
        each = np.array([auc(cases.take(folds == fold)) for fold in np.unique(folds)])
        summary |= {"folds": each.tolist(), "fold_mean": each.mean(), "fold_sd": each.std(ddof=1)}
    return summary | {"cases": len(cases.labels)}


def roc_band(cases: Scored, label: int, false_rates: np.ndarray) -> np.ndarray:
    """Sensitivity for `label` at each false positive rate: the curve, then its 95% band."""
    curves = []
    for weights in [np.ones((1, len(cases.labels))), *speaker_draws(cases.speakers, 400)]:
        for yes, no in zip(*_weights_by_score(cases, label, weights.astype(float)), strict=True):
            if yes.sum() and no.sum():
                rates = [np.append(0, part[::-1].cumsum()) / part.sum() for part in (no, yes)]
                curves.append(np.interp(false_rates, *rates))
    return np.vstack([curves[0], np.quantile(curves, [0.025, 0.975], axis=0)])


def decide(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The class whose probability most exceeds its threshold. Thresholds sum to 1."""
    return (scores / thresholds).argmax(axis=-1)


def calibration_summary(cases: Scored) -> dict[str, float]:
    """The Brier score beside that of guessing the class shares, and the calibration error."""
    truth = np.eye(cases.scores.shape[1])[cases.labels]
    columns = slice(1, 2) if truth.shape[1] == 2 else slice(None)
    scores, truth = cases.scores[:, columns], truth[:, columns]
    gaps = np.bincount(np.minimum(scores * 5, 4).astype(int).ravel(), (scores - truth).ravel())
    return {
        "brier": float(((scores - truth) ** 2).sum(axis=1).mean()),
        "brier_of_class_shares": float(truth.var(axis=0).sum()),
        "calibration_error": float(np.abs(gaps).sum() / scores.size),
    }
