"""A trained detector with its recipe: scoring, explaining, saving and loading."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from glottalml import __version__
from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.io.audio import Decoded
from glottalml.io.model_file import read_model, write_model
from glottalml.models.evidence import EvidenceDetector
from glottalml.tasks.detectors import Detector, restore_detector, score_cells
from glottalml.tasks.examples import Subject, descriptor_list
from glottalml.tasks.insight import family_logits, family_pushes, log_odds
from glottalml.tasks.recipe import Recipe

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
        """`score` and `decision`. Give `channels`, `age` or `sex` if the model takes them."""
        return self.predict_subject(Subject.from_samples(samples, rate, channels, facts))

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

    def predict_subject(self, subject: Subject) -> dict[str, Any]:
        probabilities = self.detector.probabilities(subject.example(self.recipe)).mean(axis=0)
        return score_cells(probabilities, self.detector.thresholds, self.classes)

    def explain_subject(self, subject: Subject, gradients: bool = False) -> "Explanation":
        from glottalml.report.explanation import Explanation

        recipe, detector = self.recipe, self.detector
        common = self.predict_subject(subject), self.classes, float(1 - detector.thresholds[0])
        if isinstance(detector, EvidenceDetector):
            row = subject.example(recipe)[0]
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
        recipe = self.recipe.changed("data", path="", test_path="")
        description = {
            "made_by": f"glottalml {__version__}",
            "recipe": recipe.model_dump(mode="json"),
            "classes": self.classes,
            "synthetic": self.synthetic,
        }
        write_model(path, description, self.detector.to_arrays())


def load_model(path: PathLike, device: str = "cpu") -> Model:
    """Open a saved model. This runs no code from the file."""
    description, arrays = read_model(path)
    try:
        recipe = Recipe.model_validate(description["recipe"])
        detector = restore_detector(recipe, arrays, device)
        return Model(recipe, tuple(description["classes"]), detector, description["synthetic"])
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError("is not a detector that this release can open", path) from error
