"""Training one model on all of a corpus, to keep."""

from pathlib import Path

import numpy as np

from glottalml.errors import InputError
from glottalml.io.atomic import PathLike
from glottalml.io.cache import scratch_folder
from glottalml.tasks.inverse.model import InverseModel
from glottalml.tasks.inverse.pipeline import train_inverse_model
from glottalml.tasks.neck.model import NeckModel
from glottalml.tasks.neck.run import train_neck
from glottalml.tasks.parallel import on_cluster, share_progress
from glottalml.tasks.recipe import AnyRecipe, FlapRecipe, InversionRecipe, NeckRecipe, Recipe
from glottalml.tasks.recipe_files import as_recipe
from glottalml.tasks.run_folder import Skipped
from glottalml.tasks.streams.dataset import Dataset, list_corpus, load_dataset
from glottalml.tasks.streams.detectors import check_device, train_detector
from glottalml.tasks.streams.model import Model
from glottalml.tasks.streams.store import Store
from glottalml.tasks.streams.targets import load_targets
from glottalml.tasks.synthetic import write_cohort

AnyModel = Model | NeckModel | InverseModel
_FEWEST_SPEAKERS = 3  # in each class


def train(
    recipe: AnyRecipe | PathLike,
    data: PathLike | None = None,
    *,
    jobs: int | None = None,
    device: str = "cpu",
    scheduler: str | None = None,
) -> AnyModel:
    """Train a recipe's model on every usable recording of `data`, or on synthetic speakers."""
    with on_cluster(scheduler):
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
    check_device(recipe, device)
    with scratch_folder() as scratch:
        recipe, dataset, labels = _load(recipe.model_copy(update={"variants": ()}), scratch, jobs)
        with share_progress("Training") as advance:
            detector = train_detector(
                recipe, dataset.examples, labels, dataset.speakers, recipe.seed, device, advance
            )
    classes = () if recipe.data.target else tuple(dataset.classes)
    return Model(recipe, classes, detector, dataset.synthetic), len(labels), dataset.skipped


def _load(recipe: Recipe, scratch: Path, jobs: int | None) -> tuple[Recipe, Dataset, np.ndarray]:
    if recipe.data.target:
        return load_targets(recipe, scratch, scratch, 1, jobs)
    source = recipe.data.path or write_cohort(scratch, recipe.data.synthetic_speakers, recipe.seed)
    listing = list_corpus(str(source), recipe, _FEWEST_SPEAKERS)
    dataset = load_dataset(listing, recipe, _FEWEST_SPEAKERS, Store(scratch / "frames"), jobs)
    return recipe, dataset, dataset.labels
