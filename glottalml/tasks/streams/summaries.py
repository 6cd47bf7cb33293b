"""From held-out scores to the sections of `metrics.json`."""

from typing import Any

import numpy as np

from glottalml.evaluation import metrics, phase
from glottalml.evaluation.audit import audit
from glottalml.evaluation.metrics import (
    Scored,
    auc_summary,
    interval,
    known_mean,
    mean_by,
    speaker_cases,
)
from glottalml.io.tables import column_key
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.streams.dataset import Dataset
from glottalml.tasks.streams.examples import extra_channels
from glottalml.tasks.streams.insight import FAMILIES, Insight
from glottalml.tasks.streams.trials import Outcome
from glottalml.tasks.synthetic import SYNTHETIC_COLUMN

Section = dict[str, Any]


def counts(dataset: Dataset) -> Section:
    classes = [
        {
            "name": name,
            "speakers": len(np.unique(dataset.speakers[dataset.labels == label])),
            "recordings": int((dataset.labels == label).sum()),
            "skipped": sum(each.label == label for each in dataset.skipped),
        }
        for label, name in enumerate(dataset.classes)
    ]
    return {
        "speakers": len(np.unique(dataset.speakers)),
        "recordings": len(dataset.entries),
        "skipped": len(dataset.skipped),
        "skipped_without_class": sum(each.label is None for each in dataset.skipped),
        "classes": classes,
    }


def performance(outcome: Outcome, recipe: Recipe) -> Section:
    """AUC at each level, then each speaker's decision and the calibration of their scores."""
    recordings, speakers = outcome.recordings, outcome.recordings.by_speaker()
    first, _ = speaker_cases(recordings.speakers, recordings.labels)
    levels = {"speaker": (speakers, outcome.folds[first]), "recording": (recordings, outcome.folds)}
    if recipe.detector == "attention":
        owner = np.repeat(np.arange(len(outcome.frames)), [len(each) for each in outcome.frames])
        frames = Scored(
            np.concatenate(outcome.frames), recordings.labels[owner], recordings.speakers[owner]
        )
        levels["frame"] = frames, outcome.folds[owner]
    several = outcome.folds.max() > 0
    return {
        "auc": {
            name: auc_summary(cases, folds if several else None)
            for name, (cases, folds) in levels.items()
        },
        "decisions": _decisions(speakers, outcome.thresholds[first]),
        "calibration": metrics.calibration_summary(speakers),
    }


def _decisions(speakers: Scored, thresholds: np.ndarray) -> Section:
    classes = speakers.scores.shape[1]
    chosen = metrics.decide(speakers.scores, thresholds)
    right = np.where(
        speakers.labels[:, None] == np.arange(classes), (chosen == speakers.labels)[:, None], np.nan
    )
    recalls, draws = (
        known_mean(right),
        metrics.bootstrap_means(right, speakers.speakers),
    )
    each = [{"value": recalls[k], "interval": interval(draws[:, k])} for k in range(classes)]
    section: Section = {
        "balanced_accuracy": {"value": recalls.mean(), "interval": interval(draws.mean(axis=1))},
        "recalls": each,
        "confusion": np.bincount(speakers.labels * classes + chosen, minlength=classes**2).reshape(
            classes, -1
        ),
    }
    if classes == 2:
        section |= {
            "threshold": thresholds[:, 1].mean(),
            "sensitivity": each[1],
            "specificity": each[0],
        }
    return section


def confounds(dataset: Dataset, outcome: Outcome, recipe: Recipe) -> Section:
    left_out = {
        column_key(name)
        for name in (recipe.data.label, SYNTHETIC_COLUMN, "egg", *extra_channels(recipe))
    }
    extracts = [entry.extract for entry in dataset.entries]
    names = dict.fromkeys(name for entry in dataset.entries for name in entry.recording.columns)
    columns = {name: [each.facts[name] for each in extracts] for name in extracts[0].facts}
    columns |= {
        f"{name} (manifest)" if name in columns else name: dataset.column(name)
        for name in names
        if name not in left_out
    }
    return audit(
        outcome.recordings, outcome.folds, columns, np.array([each.pauses for each in extracts])
    )


def family_shares(dataset: Dataset, insight: Insight) -> list[Section]:
    """Each family's share of the variance of the held-out logits, and the AUC of its part alone."""
    first, case = speaker_cases(dataset.speakers, dataset.labels)
    parts = mean_by(case, np.array([insight.families[row] for row in range(len(case))]))
    parts -= parts.mean(axis=0)
    total = parts.sum(axis=1)
    return [
        {
            "name": name,
            "share": float((part * total).sum() / (total**2).sum()),
            **auc_summary(Scored(part, dataset.labels[first], dataset.speakers[first])),
        }
        for name, part in zip(FAMILIES, parts.swapaxes(0, 1), strict=True)
        if part.any()
    ]


def cycle_profiles(dataset: Dataset, insight: Insight) -> Section | None:
    """The residual and the held-out attention over the glottal cycle, for two classes."""
    extracts = [entry.extract for entry in dataset.entries]
    profiles = {"residual": np.array([each.residual_profile for each in extracts])}
    if insight.attention:
        profiles["attention"] = np.array([insight.attention[row] for row in range(len(extracts))])
    flow = known_mean(np.array([each.flow_profile for each in extracts]))
    section: Section = {"phase": phase.PHASES, "flow": flow}
    for name, values in profiles.items():
        found = (
            phase.contrast(values, dataset.labels, dataset.speakers)
            if len(dataset.classes) == 2
            else None
        )
        if found is None:
            return None
        peak = None
        if (at := found.peak) is not None:
            peak = {
                "phase": phase.PHASES[at],
                "name": phase.phase_names(flow)[at],
                "difference": found.difference[at],
                "clear": bool(abs(found.difference[at]) > found.margin[at]),
            }
        section[name] = vars(found) | {"peak": peak}
    return section


def faithfulness(dataset: Dataset, insight: Insight, estimates: bool = False) -> Section:
    """Agreement with integrated gradients, and whether masking attended instants hurts more."""
    from glottalml.models.faithfulness import DELETED_SHARES

    rows = sorted(insight.deletion)
    curves = np.array([insight.deletion[row] for row in rows])
    harm = (curves[:, 0, 1:] - curves[:, 1, 1:]).mean(axis=1)
    curves = curves if estimates else 1 - curves
    values = np.column_stack([[insight.agreement[row] for row in rows], harm])
    draws = metrics.bootstrap_means(values, dataset.speakers[rows])
    agreement, extra = (
        {"value": values[:, k].mean(), "interval": interval(draws[:, k])} for k in (0, 1)
    )
    return {
        "recordings": len(rows),
        "agreement": agreement,
        "measure": "absolute error" if estimates else "probability of the true class",
        "masked_shares": DELETED_SHARES,
        "attended": curves[:, 0].mean(axis=0),
        "random": curves[:, 1].mean(axis=0),
        "extra_harm": extra,
        "faithful": bool(interval(draws[:, 1])[0] > 0),
    }
