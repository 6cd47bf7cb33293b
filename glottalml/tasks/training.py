"""Training one model on all of a corpus, to keep."""

import tempfile
from pathlib import Path

from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.tasks.dataset import Skipped, list_corpus, load_dataset
from glottalml.tasks.detectors import check_device, train_detector
from glottalml.tasks.inverse_model import InverseModel
from glottalml.tasks.inversion import train_inverse_model
from glottalml.tasks.model import Model
from glottalml.tasks.neck_model import NeckModel
from glottalml.tasks.neck_run import train_neck
from glottalml.tasks.parallel import share_progress
from glottalml.tasks.recipe import AnyRecipe, FlapRecipe, InversionRecipe, NeckRecipe
from glottalml.tasks.recipe_files import as_recipe
from glottalml.tasks.synthetic import write_cohort
from glottalml.tasks.targets import load_targets

AnyModel = Model | NeckModel | InverseModel
_FEWEST_SPEAKERS = 3  # in each class


def train(
    recipe: AnyRecipe | PathLike,
    data: PathLike | None = None,
    *,
    jobs: int | None = None,
    device: str = "cpu",
) -> AnyModel:
    """Train a recipe's model on every usable recording of `data`, or on synthetic speakers."""
    return train_and_count(as_recipe(recipe, data), jobs, device)[0]


def train_and_count(
    recipe: AnyRecipe, jobs: int | None, device: str
) -> tuple[AnyModel, int, list[Skipped]]:
    """The model, the number of cases that it learned from, and what was skipped."""
    if isinstance(recipe, NeckRecipe):
        return train_neck(recipe, jobs)
    if isinstance(recipe, InversionRecipe):
        return *train_inverse_model(recipe, jobs, device), []
    if isinstance(recipe, FlapRecipe):
        raise InputError("finding a flap needs no training: use `glottalml tongue --flap`")
    recipe = recipe.model_copy(update={"variants": ()})
    check_device(recipe, device)
    with tempfile.TemporaryDirectory() as scratch:
        if recipe.data.target:
            recipe, dataset, labels = load_targets(recipe, Path(scratch), Path(scratch), 1, jobs)
        else:
            source = recipe.data.path or write_cohort(
                Path(scratch), recipe.data.synthetic_speakers, recipe.seed
            )
            dataset = load_dataset(
                list_corpus(str(source), recipe, _FEWEST_SPEAKERS), recipe, _FEWEST_SPEAKERS, jobs
            )
            labels = dataset.labels
    examples = [entry.extract.example for entry in dataset.entries]
    with share_progress("Training") as advance:
        detector = train_detector(
            recipe, examples, labels, dataset.speakers, recipe.seed, device, advance
        )
    classes = () if recipe.data.target else tuple(dataset.classes)
    return Model(recipe, classes, detector, dataset.synthetic), len(examples), dataset.skipped
