"""The two kinds of detector behind one interface. Torch loads only for the attention network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from glottalml.dsp.frames import FRAME_LENGTH
from glottalml.evaluation.metrics import decide, two_classes
from glottalml.models.evidence import EvidenceDetector, train_evidence
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.streams.examples import descriptor_list

if TYPE_CHECKING:
    from glottalml.models.attention import AttentionNetwork


@dataclass(frozen=True)
class AttentionDetector:
    network: "AttentionNetwork"

    @property
    def thresholds(self) -> np.ndarray:
        """Training draws both classes equally often."""
        return np.array([0.5, 0.5])

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}


Detector = AttentionDetector | EvidenceDetector


def outputs(detector: Detector, example: np.ndarray) -> np.ndarray:
    """Each row's probabilities of the classes, or its estimate as the only column."""
    if isinstance(detector, EvidenceDetector):
        return detector.probabilities(example)
    from glottalml.models.attention import RegressionNetwork
    from glottalml.models.training import frame_scores

    network = detector.network
    return as_columns(frame_scores(network, example), isinstance(network, RegressionNetwork))


def as_columns(scores: np.ndarray, estimates: bool) -> np.ndarray:
    return scores[:, None] if estimates else two_classes(scores)


def train_detector(
    recipe: Recipe,
    examples: Sequence[np.ndarray],
    labels: np.ndarray,
    speakers: np.ndarray,
    seed: int,
    device: str,
    on_step: Callable[[float], object] | None = None,
) -> Detector:
    if recipe.detector == "evidence":
        families, _, wide = zip(*descriptor_list(recipe.evidence.inputs), strict=True)
        return train_evidence(
            np.concatenate(list(examples)), labels, speakers, families, np.array(wide), seed
        )
    from glottalml.models.training import train_network

    return AttentionDetector(
        train_network(examples, labels, recipe.network, recipe.training, seed, device, on_step)
    )


def restore_detector(
    recipe: Recipe, arrays: dict[str, np.ndarray], device: str = "cpu"
) -> Detector:
    """The detector whose `to_arrays` gave `arrays`."""
    if recipe.detector == "evidence":
        return EvidenceDetector.from_arrays(arrays)
    from glottalml.models.attention import AttentionNetwork, RegressionNetwork
    from glottalml.models.training import choose_device, restore_network

    kind = RegressionNetwork if recipe.data.target else AttentionNetwork
    streams = len(recipe.frames.streams)
    network = restore_network(lambda: kind(recipe.network, streams, FRAME_LENGTH), arrays)
    return AttentionDetector(network.to(choose_device(device)))


def score_cells(
    probabilities: np.ndarray, thresholds: np.ndarray, classes: Sequence[str]
) -> dict[str, Any]:
    """`score` is the probability of any class but the first. More than two get a column each."""
    cells = {
        "score": float(probabilities[1:].sum()),
        "decision": classes[int(decide(probabilities, thresholds))],
    }
    if len(classes) > 2:
        cells |= {
            f"score_{name}": float(value)
            for name, value in zip(classes, probabilities, strict=True)
        }
    return cells


def check_device(recipe: Recipe, device: str) -> None:
    """Fail on a device that is not there before any work is done."""
    if recipe.detector == "attention" and device not in ("auto", "cpu"):
        from glottalml.models.training import choose_device

        choose_device(device)
