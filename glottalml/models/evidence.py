"""The evidence detector: logistic regression on families of descriptors, with calibrated scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from glottalml.evaluation.metrics import known_mean, speaker_cases
from glottalml.evaluation.splits import speaker_folds

# A family's total pull does not grow with its size. The spectrum also carries the microphone,
# so it is trusted less.
_TRUST = {"spectrum": 0.6, "modulation": 1.25}
_INVERSE_PENALTY, _CLIP, _INNER_FOLDS = 2.0, 4.0, 5


@dataclass(frozen=True)
class LinearModel:
    """Class logits that are a sum over standardised descriptors. A missing one adds nothing."""

    centre: np.ndarray
    spread: np.ndarray
    weights: np.ndarray  # (descriptors, classes)
    bias: np.ndarray
    shares: np.ndarray  # of the training speakers in each class

    def standardise(self, rows: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.clip((rows - self.centre) / self.spread, -_CLIP, _CLIP))

    def balanced_logits(self, rows: np.ndarray) -> np.ndarray:
        """The logits if all classes were equally common."""
        return self.standardise(rows) @ self.weights + self.bias

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        return softmax(self.balanced_logits(rows) + np.log(self.shares), axis=-1)


@dataclass(frozen=True)
class EvidenceDetector:
    """A model of the band up to 4 kHz, and one of the whole band if training had it throughout."""

    models: tuple[LinearModel, ...]
    wide: np.ndarray  # which descriptors need the band above 4 kHz

    @property
    def thresholds(self) -> np.ndarray:
        """Deciding for the class that most exceeds its share gives the best balanced accuracy."""
        return self.models[0].shares

    def model_for(self, row: np.ndarray) -> LinearModel:
        return self.models[-1 if np.isfinite(row[self.wide]).all() else 0]

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """(recordings, classes) from (recordings, descriptors)."""
        return np.array([self.model_for(row).probabilities(row) for row in rows])

    def contributions(self, row: np.ndarray) -> np.ndarray:
        """What each descriptor adds to each class's logit, as (descriptors, classes)."""
        model = self.model_for(row)
        return model.standardise(row)[:, None] * model.weights

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {
            name: np.stack([vars(model)[name] for model in self.models])
            for name in vars(self.models[0])
        } | {"wide": self.wide}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "EvidenceDetector":
        fields = {name: array for name, array in arrays.items() if name != "wide"}
        count = len(fields["bias"])
        models = (
            LinearModel(**{name: array[k] for name, array in fields.items()}) for k in range(count)
        )
        return cls(tuple(models), arrays["wide"])


def train_evidence(
    rows: np.ndarray,
    labels: np.ndarray,
    speakers: np.ndarray,
    families: Sequence[str],
    wide: np.ndarray,
    seed: int = 0,
) -> EvidenceDetector:
    """Fit (recordings, descriptors) to classes numbered from 0. `families` names each column's."""
    names = np.array(families)
    pull = np.array([_TRUST.get(name, 1.0) / np.sqrt((names == name).sum()) for name in families])
    pulls = [pull * ~wide]
    # With mixed rates the upper band's mere presence could tell the classes apart.
    if wide.any() and np.isfinite(rows[:, wide]).all():
        pulls.append(pull)
    models = (_calibrated(rows.astype(float), labels, speakers, pull, seed) for pull in pulls)
    return EvidenceDetector(tuple(models), wide)


def fit_linear(
    rows: np.ndarray, labels: np.ndarray, speakers: np.ndarray, pull: np.ndarray
) -> LinearModel:
    """Penalised logistic regression in which every class, and every speaker in it, weighs alike."""
    from sklearn.linear_model import LogisticRegression

    first, case = speaker_cases(speakers, labels)
    shares = np.bincount(labels[first]) / len(first)
    centre = known_mean(rows)
    spread = np.sqrt(known_mean((rows - centre) ** 2))
    spread = np.where(spread > 1e-6, spread, np.inf)
    model = LinearModel(np.nan_to_num(centre), spread, np.empty(0), np.empty(0), shares)
    weight = 1 / (np.bincount(case)[case] * shares[labels] * len(shares))
    regression = LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000, tol=1e-5)
    regression.fit(model.standardise(rows) * pull, labels, sample_weight=weight)
    weights, bias = regression.coef_.T * pull[:, None], regression.intercept_
    if len(shares) == 2:
        weights, bias = weights * [-0.5, 0.5], bias * [-0.5, 0.5]
    return replace(model, weights=weights, bias=bias)


def _calibrated(
    rows: np.ndarray, labels: np.ndarray, speakers: np.ndarray, pull: np.ndarray, seed: int
) -> LinearModel:
    """The model with its logits scaled to be right on speakers that inner folds held out."""
    model = fit_linear(rows, labels, speakers, pull)
    first, case = speaker_cases(speakers, labels)
    count = min(_INNER_FOLDS, int(np.bincount(labels[first]).min()))
    if count < 3:
        return model
    folds, logits = (
        speaker_folds(speakers, labels, count, seed),
        np.empty((len(rows), len(model.bias))),
    )
    for fold in range(count):
        kept = folds != fold
        if len(np.unique(labels[kept])) < len(model.bias):
            return model
        logits[~kept] = fit_linear(rows[kept], labels[kept], speakers[kept], pull).balanced_logits(
            rows[~kept]
        )
    scales, weight = np.geomspace(0.05, 4, 200), 1 / np.bincount(case)[case]
    right = (
        softmax(scale * logits + np.log(model.shares), axis=-1)[np.arange(len(rows)), labels]
        for scale in scales
    )
    # A mild pull towards 1 steadies the scale when speakers are few.
    losses = [-weight @ np.log(chance + 1e-12) for chance in right] + np.log(scales) ** 2
    scale = scales[losses.argmin()]
    return replace(model, weights=model.weights * scale, bias=model.bias * scale)
