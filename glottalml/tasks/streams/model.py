"""A trained detector with its recipe: scoring, explaining and saving."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from glottalml.io.atomic import PathLike
from glottalml.io.decoding import Decoded
from glottalml.models.evidence import EvidenceDetector
from glottalml.tasks.model_files import save_model
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.streams.detectors import Detector, outputs, score_cells
from glottalml.tasks.streams.examples import Subject, descriptor_list
from glottalml.tasks.streams.insight import family_logits, family_pushes, log_odds

if TYPE_CHECKING:
    from glottalml.report.explanation import Explanation

_MOST_EXPLAINED = 1200  # frames: 30 s of phonation


@dataclass(frozen=True)
class Model:
    """Made by `train` or `load_model`. A sound with no voice to judge raises `InputError`."""

    recipe: Recipe
    classes: tuple[str, ...]
    detector: Detector
    synthetic: bool  # whether it was trained on synthetic voices

    def predict(
        self,
        samples: ArrayLike,
        rate: float,
        channels: Mapping[str, Decoded] | None = None,
        **facts: object,
    ) -> dict[str, Any]:
        """`score` and `decision`, or a regressor's estimate as `score` and its `target`.

        Give `channels`, `age`, `sex` or `scale` if the model takes them.
        """
        subject = Subject.from_samples(samples, rate, channels, facts)
        return self.predict_example(subject.example(self.recipe))

    def explain(
        self,
        samples: ArrayLike,
        rate: float,
        channels: Mapping[str, Decoded] | None = None,
        gradients: bool = False,
        **facts: object,
    ) -> "Explanation":
        """The prediction with its reasons. `gradients` adds integrated gradients to the panels."""
        return self.explain_subject(Subject.from_samples(samples, rate, channels, facts), gradients)

    def predict_example(self, example: np.ndarray) -> dict[str, Any]:
        found = outputs(self.detector, example).mean(axis=0)
        if self.recipe.data.target:
            return {"score": float(found[0]), "target": self.recipe.data.target}
        return score_cells(found, self.detector.thresholds, self.classes)

    def explain_subject(self, subject: Subject, gradients: bool = False) -> "Explanation":
        from glottalml.report.explanation import Explanation

        recipe, detector = self.recipe, self.detector
        example = subject.example(recipe)
        common = self.predict_example(example), self.classes, float(1 - detector.thresholds[0])
        if isinstance(detector, EvidenceDetector):
            row = example[0]
            pushes, standard = (
                log_odds(detector.contributions(row)),
                detector.model_for(row).standardise(row),
            )
            listed = descriptor_list(recipe.evidence.inputs)
            descriptors = [
                {
                    "name": listed[k].name,
                    "family": listed[k].family,
                    "standard_score": standard[k],
                    "log_odds": pushes[k],
                }
                for k in np.argsort(-np.abs(pushes))
            ]
            return Explanation(
                *common,
                families=family_pushes(family_logits(detector, recipe, row)),
                descriptors=descriptors,
            )
        from glottalml.models.faithfulness import trace_panels

        frames, pair = subject.frames(
            recipe.frames, recipe.frames.streams, subject.chosen_starts(_MOST_EXPLAINED)
        )
        return Explanation(
            *common,
            pair.times,
            trace_panels(detector.network, frames, recipe.frames.streams, gradients),
        )

    def save(self, path: PathLike) -> None:
        """One file, with no audio, speaker names or paths in it."""
        save_model(
            path, self.recipe, self.synthetic, self.detector.to_arrays(), classes=self.classes
        )
