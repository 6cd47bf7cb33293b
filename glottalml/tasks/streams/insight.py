"""What a fold's detector attended to in the recordings that it had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from glottalml.evaluation.phase import profile
from glottalml.models.evidence import EvidenceDetector
from glottalml.models.panels import Panels
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.streams.detectors import AttentionDetector, Detector, as_columns
from glottalml.tasks.streams.examples import descriptor_list

_CHECKED_PER_CLASS = 24  # recordings in each fold
FAMILIES = ("spectrum", "periodicity", "modulation", "age and sex")


@dataclass
class Insight:
    """Each mapping is keyed by the recording's row in the dataset."""

    attention: dict[int, np.ndarray] = field(default_factory=dict)  # over phase; 1 is even
    agreement: dict[int, float] = field(default_factory=dict)
    deletion: dict[int, np.ndarray] = field(default_factory=dict)  # distance from the truth
    cases: dict[int, tuple[int, Panels]] = field(default_factory=dict)  # a frame and its panels
    families: dict[int, np.ndarray] = field(default_factory=dict)  # (FAMILIES, classes) of logits

    @classmethod
    def merged(cls, parts: list["Insight"]) -> "Insight":
        return cls(
            **{
                name: {k: v for part in parts for k, v in vars(part)[name].items()}
                for name in vars(cls())
            }
        )


def look_inside(
    detector: Detector,
    recipe: Recipe,
    examples: Sequence[np.ndarray],
    bins: Sequence[np.ndarray],
    rows: np.ndarray,
    labels: np.ndarray,
) -> tuple[list[np.ndarray], Insight]:
    """The probabilities of each example's frames, and what lies behind them."""
    if isinstance(detector, EvidenceDetector):
        parts = {
            int(row): family_logits(detector, recipe, each[0])
            for row, each in zip(rows, examples, strict=True)
        }
        return [detector.probabilities(each) for each in examples], Insight(families=parts)
    return _inside_network(detector, recipe, examples, bins, rows.tolist(), labels)


def family_logits(detector: EvidenceDetector, recipe: Recipe, row: np.ndarray) -> np.ndarray:
    """What each of `FAMILIES` adds to each class's logit."""
    families = np.array([each.family for each in descriptor_list(recipe.evidence.inputs)])
    return (families == np.array(FAMILIES)[:, None]) @ detector.contributions(row)


def log_odds(logits: np.ndarray) -> np.ndarray:
    """From parts of each class's logit to parts of the log odds against the first class."""
    return logits[:, 1:].mean(axis=1) - logits[:, 0]


def family_pushes(logits: np.ndarray) -> dict[str, float]:
    """The result of `family_logits` as log odds, for the families that the detector has."""
    return {
        name: float(push) for name, push in zip(FAMILIES, log_odds(logits), strict=True) if push
    }


def _inside_network(
    detector: AttentionDetector,
    recipe: Recipe,
    examples: Sequence[np.ndarray],
    bins: Sequence[np.ndarray],
    rows: list[int],
    labels: np.ndarray,
) -> tuple[list[np.ndarray], Insight]:
    from glottalml.models.faithfulness import agreement, deletion_scores, trace_panels

    network, names, insight = detector.network, recipe.frames.streams, Insight()
    scores, decisive, regress = [], [], bool(recipe.data.target)
    for row, frames, phases in zip(rows, examples, bins, strict=True):
        panels = trace_panels(network, frames, names)
        insight.attention[row] = profile(panels.time_attention * frames.shape[2], phases)
        scores.append(as_columns(panels.score, regress))
        decisive.append(panels.most_decisive)

    rng, means = (
        np.random.default_rng(recipe.seed),
        np.array([each[:, -1].mean() for each in scores]),
    )
    sides = labels > np.median(labels) if regress else labels
    checked = np.concatenate(
        [rng.permutation(np.flatnonzero(sides == k))[:_CHECKED_PER_CLASS] for k in (0, 1)]
    )
    frames = np.array([examples[k][rng.choice(len(examples[k]), 3)] for k in checked], np.float32)
    agreed = agreement(trace_panels(network, frames[:, 0], names, gradients=True))
    for k, some, agrees in zip(checked, frames, agreed, strict=True):
        masked = deletion_scores(network, some, rng).mean(axis=0)
        insight.agreement[rows[k]] = float(agrees)
        insight.deletion[rows[k]] = np.abs(masked - labels[k])

    notable = (
        notable_estimates(means, labels)
        if regress
        else notable_cases(means, labels, np.full(len(means), 0.5))
    )
    for k in set(notable.values()):
        shown = trace_panels(network, examples[k][decisive[k]][None], names, gradients=True)
        insight.cases[rows[k]] = decisive[k], shown[0]
    return scores, insight


def notable_cases(scores: np.ndarray, labels: np.ndarray, thresholds: np.ndarray) -> dict[str, int]:
    """The recordings worth a look, by what each one shows. `scores` is of any class but 0."""
    cases = {
        "Highest score": int(scores.argmax()),
        "Lowest score": int(scores.argmin()),
        "Least confident": int(np.abs(scores - thresholds).argmin()),
    }
    errors = np.where(labels > 0, thresholds - scores, scores - thresholds)
    if errors.max() > 0 and errors.argmax() not in cases.values():
        cases["Most confident mistake"] = int(errors.argmax())
    return cases


def notable_estimates(estimates: np.ndarray, truth: np.ndarray) -> dict[str, int]:
    return {
        "Highest estimate": int(estimates.argmax()),
        "Lowest estimate": int(estimates.argmin()),
        "Largest error": int(np.abs(estimates - truth).argmax()),
    }
