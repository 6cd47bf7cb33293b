"""The detectors and the attention regressor as scikit-learn estimators."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from glottalml.errors import InputError
from glottalml.evaluation.metrics import decide, two_classes
from glottalml.measures.descriptors import DESCRIPTORS
from glottalml.models.evidence import train_evidence
from glottalml.models.faithfulness import trace_panels
from glottalml.models.panels import Panels
from glottalml.models.settings import Architecture, Training
from glottalml.models.training import frame_scores, train_network

_NETWORK, _TRAINING = Architecture(), Training()


class _AttentionEstimator(BaseEstimator):
    """The CNN with two-step attention, for any aligned streams.

    A sample of `X` is one frame, (streams, time), or one recording, (frames, streams, time).
    Recordings of different lengths go in a list.
    """

    def __init__(
        self,
        layers: int = _NETWORK.layers,
        kernel: int = _NETWORK.kernel,
        filters: int = _NETWORK.filters,
        pooling: Literal["2ap", "s2ap"] = _NETWORK.pooling,
        epochs: int = _TRAINING.epochs,
        batch_size: int = _TRAINING.batch_size,
        learning_rate: float = _TRAINING.learning_rate,
        random_state: int = 0,
        device: str = "cpu",
    ) -> None:
        self.layers, self.kernel, self.filters, self.pooling = layers, kernel, filters, pooling
        self.epochs, self.batch_size, self.learning_rate = epochs, batch_size, learning_rate
        self.random_state, self.device = random_state, device

    def _train(self, recordings: list[np.ndarray], labels: np.ndarray) -> Self:
        network = Architecture(
            layers=self.layers, kernel=self.kernel, filters=self.filters, pooling=self.pooling
        )
        training = Training(
            epochs=self.epochs, batch_size=self.batch_size, learning_rate=self.learning_rate
        )
        self.frame_shape_ = recordings[0].shape[1:]
        self.network_ = train_network(
            recordings, labels, network, training, self.random_state, self.device
        )
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        recordings = _as_recordings(X, self.frame_shape_)
        return np.array([frame_scores(self.network_, frames).mean() for frames in recordings])

    def explain(
        self, frames: ArrayLike, names: Sequence[str] = (), gradients: bool = False
    ) -> Panels:
        """The panels of (frames, streams, time), with integrated gradients if asked."""
        check_is_fitted(self)
        (checked,) = _as_recordings([frames], self.frame_shape_)
        names = names or [f"stream {k + 1}" for k in range(checked.shape[1])]
        return trace_panels(self.network_, checked, tuple(names), gradients)


class AttentionClassifier(ClassifierMixin, _AttentionEstimator):
    """For two classes. A sample is (streams, time) or (frames, streams, time), at unit variance."""

    def fit(self, X: Any, y: ArrayLike) -> "AttentionClassifier":
        recordings = _as_recordings(X)
        self.classes_, labels = _as_classes(y, len(recordings))
        if len(self.classes_) != 2:
            raise InputError(f"the attention network takes two classes, not {len(self.classes_)}")
        return self._train(recordings, labels)

    def predict_proba(self, X: Any) -> np.ndarray:
        """A recording's probabilities are the mean of its frames'."""
        return two_classes(self._scores(X))

    def predict(self, X: Any) -> np.ndarray:
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]


class AttentionRegressor(RegressorMixin, _AttentionEstimator):
    """For a number. Samples are as for `AttentionClassifier`, and may keep their level."""

    def fit(self, X: Any, y: ArrayLike) -> "AttentionRegressor":
        recordings, targets = _as_recordings(X), np.asarray(y, float)
        if targets.shape != (len(recordings),) or not np.isfinite(targets).all():
            raise InputError(f"expected {len(recordings)} finite targets")
        return self._train(recordings, targets)

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)


class EvidenceClassifier(ClassifierMixin, BaseEstimator):
    """The detector of the `pathology` recipe. A row of `X` comes from `glottalml.describe`."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
    ) -> "EvidenceClassifier":
        """`groups` names each row's speaker, for the weights and the calibration's inner folds."""
        rows = _as_descriptors(X)
        self.classes_, labels = _as_classes(y, len(rows))
        speakers = np.arange(len(rows)) if groups is None else np.asarray(groups)
        families, _, wide = zip(*DESCRIPTORS, strict=True)
        self.detector_ = train_evidence(
            rows, labels, speakers, families, np.array(wide), self.random_state
        )
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.detector_.probabilities(_as_descriptors(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Decisions at the threshold for the best balanced accuracy."""
        chosen = decide(self.predict_proba(X), self.detector_.thresholds)
        return self.classes_[chosen]


def _as_classes(y: ArrayLike, count: int) -> tuple[np.ndarray, np.ndarray]:
    classes, labels = np.unique(np.asarray(y), return_inverse=True)
    if labels.shape != (count,) or len(classes) < 2:
        raise InputError(f"expected {count} labels of at least two classes")
    return classes, labels


def _as_descriptors(X: ArrayLike) -> np.ndarray:
    rows = np.asarray(X, float)
    if rows.shape[1:] != (len(DESCRIPTORS),):
        raise InputError(f"expected rows of {len(DESCRIPTORS)} descriptors, got shape {rows.shape}")
    return rows


def _as_recordings(X: Any, shape: tuple[int, ...] | None = None) -> list[np.ndarray]:
    recordings = [np.array(sample, np.float32, ndmin=3, copy=None) for sample in X]
    for number, frames in enumerate(recordings):
        if (
            frames.ndim != 3
            or not frames.size
            or frames.shape[1:] != (shape or recordings[0].shape[1:])
        ):
            raise InputError(
                f"sample {number} has shape {frames.shape}; "
                "each needs frames of one (streams, time) shape"
            )
        if not np.isfinite(frames).all():
            raise InputError(f"sample {number} holds NaN or infinite values")
    return recordings
