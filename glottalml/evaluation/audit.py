"""The confound audit: what everything but the voice achieves, and what is left without it."""

import re
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from glottalml.evaluation.columns import as_numbers, interpret
from glottalml.evaluation.matching import age_and_sex_strata, matched_auc, strata_of
from glottalml.evaluation.metrics import Scored, auc_summary, known_mean, speaker_cases

PAUSES = "the non-voiced parts"
_FALSE_ALARM_RATE, _LEAST_AUC = 0.01, 0.6
_LABEL_NAMES = re.compile(
    r"diagnos|patholog|disease|disorder|label|class|group|cohort|status|outcome|result|target"
    r"|condition$|severity|covid|health|sick|patient$|^dx$|^case$|^y$"
)
_CONFOUND_NAMES = re.compile(r"mic|device|room|record|site|noise|quality|(^|_)age")
_LABEL_WORDS = re.compile(r"^(healthy|controls?|normal|positive|negative|pathological|hc)$")


def audit(
    recordings: Scored, folds: np.ndarray, columns: Mapping[str, Sequence[str]], pauses: np.ndarray
) -> dict[str, Any]:
    """Audit out-of-fold scores against `columns` of text and the spectra of the `pauses`.

    Each confound gets its own model, fitted on the detector's folds. It is `flagged` if it
    separates the classes beyond chance, and `explains` the result if the detector is no longer
    clear of chance among speakers matched on it.
    """
    first, _ = speaker_cases(recordings.speakers, recordings.labels)
    speakers = recordings.by_speaker()
    values = {name: interpret(cells) for name, cells in columns.items()}
    varied = {name: column for name, column in values.items() if len(np.unique(column)) > 1}
    restating = [
        name for name, column in varied.items() if _restates(name, column[first], speakers.labels)
    ]
    candidates = {name: [column] for name, column in varied.items() if name not in restating}
    if "age" in candidates and "sex" in candidates:
        candidates["age and sex"] = [values["age"], values["sex"]]
    has_pause = np.isfinite(pauses).any(axis=1)
    pause_count = len(np.unique(recordings.speakers[has_pause]))
    if pause_count >= 10:
        candidates[PAUSES] = [pauses]

    confounds = []
    for name, parts in candidates.items():
        alone = _alone(parts, recordings, folds)
        row = {"name": name, **auc_summary(alone), "splits_exactly": False}
        row["flagged"] = bool(row["auc"] >= max(_LEAST_AUC, _chance_limit(alone, len(candidates))))
        if len(parts) == 1 and name != PAUSES:
            row["splits_exactly"] = _splits_exactly(parts[0][first], speakers.labels)
            strata = strata_of(parts[0][first])
        else:
            strata = strata_of(1 - alone.scores[:, 0])
        row["detector_matched"] = matched_auc(speakers, strata)
        row["explains"] = row["flagged"] and not row["detector_matched"]["interval"][0] > 0.5
        confounds.append(row)
    return {
        "flagged": any(row["flagged"] for row in confounds),
        "confounds": sorted(confounds, key=lambda row: -row["auc"]),
        "restates_label": restating,
        "constant": [name for name in values if name not in varied],
        "speakers_with_pauses": pause_count,
        **_by_age_and_sex(
            speakers,
            {name: np.array(columns[name])[first] for name in ("age", "sex") if name in varied},
        ),
    }


def _by_age_and_sex(speakers: Scored, known: dict[str, np.ndarray]) -> dict[str, Any]:
    ages = as_numbers(known["age"].tolist()) if "age" in known else None
    sexes = known.get("sex")
    matched = None
    if known:
        matched = matched_auc(speakers, age_and_sex_strata(ages, sexes)) | {
            "on": " and ".join(known)
        }
    within = (
        {}
        if sexes is None
        else {
            str(sex): auc_summary(speakers.take(sexes == sex))
            for sex in np.unique(sexes)[:8]
            if sex
        }
    )
    return {"matched": matched, "within_sex": within}


def _chance_limit(cases: Scored, tries: int) -> float:
    """The AUC that the best of `tries` useless predictors rarely passes."""
    count, rarest = len(cases.labels), np.bincount(cases.labels).min()
    error = np.sqrt((count + 1) / (12 * rarest * (count - rarest)))
    return float(0.5 + NormalDist().inv_cdf(1 - _FALSE_ALARM_RATE / tries) * error)


def _determines(cause: np.ndarray, effect: np.ndarray) -> bool:
    """Whether each value of `cause` all but always goes with one value of `effect`."""
    codes = [np.unique(column, return_inverse=True)[1] for column in (cause, effect)]
    pairs, counts = np.unique(codes, axis=1, return_counts=True)
    commonest = np.zeros(codes[0].max() + 1)
    np.maximum.at(commonest, pairs[0], counts)
    return bool(commonest.sum() >= 0.98 * len(cause))


def _splits_exactly(column: np.ndarray, labels: np.ndarray) -> bool:
    recur = len(np.unique(column)) <= max(labels.max() + 1, len(labels) / 4)
    return recur and _determines(column, labels)


def _restates(name: str, column: np.ndarray, labels: np.ndarray) -> bool:
    """A clinic's own microphone splits the classes as exactly as a diagnosis. Only words differ."""
    distinct = np.unique(column)
    worded = _LABEL_NAMES.search(name) or any(_LABEL_WORDS.match(str(x)) for x in distinct)
    if not worded or _CONFOUND_NAMES.search(name) or not 1 < len(distinct) <= 0.6 * len(labels):
        return False
    return _determines(column, labels) or _determines(labels, column)


def _alone(parts: list[np.ndarray], recordings: Scored, folds: np.ndarray) -> Scored:
    """Each speaker's out-of-fold scores from `parts` and nothing else."""
    from sklearn.linear_model import LogisticRegression

    _, case = speaker_cases(recordings.speakers, recordings.labels)
    weight, scores = 1 / np.bincount(case)[case], np.zeros(recordings.scores.shape)
    for fold in np.unique(folds):
        kept = folds != fold
        features = np.hstack([_features(part, kept) for part in parts])
        labels = recordings.labels[kept]
        balance = (
            weight[kept].sum() / np.bincount(labels, weight[kept])[labels] / (labels.max() + 1)
        )
        model = LogisticRegression(max_iter=500).fit(features[kept], labels, weight[kept] * balance)
        # Rounding keeps numerical noise from ranking cases that the model cannot tell apart.
        scores[np.ix_(~kept, model.classes_)] = model.predict_proba(features[~kept]).round(3)
    return Scored(scores, recordings.labels, recordings.speakers).by_speaker()


def _features(values: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Categories one-hot, a number as overlapping bumps, a spectrum scaled: all from `kept`."""
    if values.ndim == 2:
        centred = values - known_mean(values[kept])
        spread = np.sqrt(known_mean(centred[kept] ** 2)) + 0.5  # dB
        return np.column_stack([np.nan_to_num(centred / spread), np.isnan(values).all(axis=1)])
    distinct, counts = np.unique(values[kept], return_counts=True, equal_nan=True)
    if values.dtype.kind != "f":
        return (values[:, None] == distinct[np.argsort(-counts, kind="stable")[:200]]).astype(float)
    known = values[kept & np.isfinite(values)]
    if not len(known):
        return np.zeros((len(values), 1))
    knots = np.unique(
        np.quantile(known, np.linspace(0, 1, min(12, 3 + len(known) // 20)), method="nearest")
    )
    bumps = [np.interp(values, knots, unit) for unit in np.eye(len(knots))]
    trend = np.interp(values, knots, np.linspace(-2, 2, len(knots)))
    return np.column_stack([np.nan_to_num(np.column_stack([*bumps, trend])), np.isnan(values)])
