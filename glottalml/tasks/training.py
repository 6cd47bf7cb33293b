"""Training one model on all of a corpus, to keep."""

import tempfile
from pathlib import Path

from glottalml.io.atomic import PathLike
from glottalml.tasks.dataset import Skipped, list_corpus, load_dataset
from glottalml.tasks.detectors import check_device, train_detector
from glottalml.tasks.model import Model
from glottalml.tasks.neck_model import NeckModel
from glottalml.tasks.neck_run import train_neck
from glottalml.tasks.parallel import progress
from glottalml.tasks.recipe import AnyRecipe, NeckRecipe
from glottalml.tasks.recipe_files import as_recipe
from glottalml.tasks.synthetic import write_cohort
from glottalml.tasks.targets import load_targets

_FEWEST_SPEAKERS = 3  # in each class


def train(
    recipe: AnyRecipe | PathLike,
    data: PathLike | None = None,
    *,
    jobs: int | None = None,
    device: str = "cpu",
) -> Model | NeckModel:
    """Train a recipe's model on every usable recording of `data`, or on synthetic speakers."""
    return train_and_count(as_recipe(recipe, data), jobs, device)[0]


def train_and_count(
    recipe: AnyRecipe, jobs: int | None, device: str
) -> tuple[Model | NeckModel, int, list[Skipped]]:
    """The model, the number of recordings or vowels that it learned from, and what was skipped."""
    if isinstance(recipe, NeckRecipe):
        return train_neck(recipe, jobs)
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
    with progress(1.0, "Training", bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def advance(share: float) -> None:
            bar.update(min(share, 1 - bar.n))

        detector = train_detector(
            recipe, examples, labels, dataset.speakers, recipe.seed, device, advance
        )
    classes = () if recipe.data.target else tuple(dataset.classes)
    return Model(recipe, classes, detector, dataset.synthetic), len(examples), dataset.skipped
