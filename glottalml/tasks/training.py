"""Training one detector on all of a corpus, to keep."""

import tempfile
from pathlib import Path

from glottalml.io.atomic import PathLike
from glottalml.tasks.dataset import Dataset, list_corpus, load_dataset
from glottalml.tasks.detectors import check_device, train_detector
from glottalml.tasks.model import Model
from glottalml.tasks.parallel import progress
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.recipe_files import load_recipe
from glottalml.tasks.synthetic import write_cohort

_FEWEST_SPEAKERS = 3  # in each class


def train(
    recipe: Recipe | PathLike,
    data: PathLike | None = None,
    *,
    jobs: int | None = None,
    device: str = "cpu",
) -> Model:
    """Train a recipe's detector on every usable recording of `data`, or on a synthetic cohort."""
    return train_on_corpus(recipe, data, jobs, device)[0]


def train_on_corpus(
    recipe: Recipe | PathLike, data: PathLike | None, jobs: int | None, device: str
) -> tuple[Model, Dataset]:
    recipe = recipe if isinstance(recipe, Recipe) else load_recipe(recipe)
    recipe = recipe.model_copy(update={"variants": ()})
    check_device(recipe, device)
    with tempfile.TemporaryDirectory() as scratch:
        source = (
            data
            or recipe.data.path
            or write_cohort(Path(scratch), recipe.data.synthetic_speakers, recipe.seed)
        )
        dataset = load_dataset(
            list_corpus(str(source), recipe, _FEWEST_SPEAKERS), recipe, _FEWEST_SPEAKERS, jobs
        )
    examples = [entry.extract.example for entry in dataset.entries]
    with progress(1.0, "Training", bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def advance(share: float) -> None:
            bar.update(min(share, 1 - bar.n))

        detector = train_detector(
            recipe, examples, dataset.labels, dataset.speakers, recipe.seed, device, advance
        )
    return Model(recipe, tuple(dataset.classes), detector, dataset.synthetic), dataset
