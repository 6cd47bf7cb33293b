"""The further trials that a recipe can ask for: vowel subsets, variants and permuted labels."""

from itertools import combinations

import numpy as np

from glottalml.errors import InputError
from glottalml.evaluation.metrics import speaker_cases
from glottalml.evaluation.splits import speaker_folds
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.streams.dataset import Dataset, Listing
from glottalml.tasks.streams.trials import Trial

MOST_VOWELS = 6


def check_vowels(listing: Listing) -> None:
    vowels = {recording.columns.get("vowel", "") for recording, _ in listing.usable} - {""}
    if not 2 <= len(vowels) <= MOST_VOWELS:
        raise InputError(
            f"comparing subsets needs 2 to {MOST_VOWELS} vowels in the column 'vowel', "
            f"not {len(vowels)}",
            listing.source,
        )


def subset_trials(dataset: Dataset, main: Trial) -> dict[str, Trial]:
    """A trial for each non-empty subset of the vowels, on the speakers who have them all."""
    spoken = np.array(dataset.column("vowel"))
    vowels = sorted(set(spoken.tolist()) - {""})
    _, case = speaker_cases(dataset.speakers, dataset.labels)
    complete = np.all([np.isin(case, case[spoken == vowel]) for vowel in vowels], axis=0) & (
        spoken != ""
    )
    folds = np.full(len(spoken), -2)
    try:
        folds[complete] = speaker_folds(
            dataset.speakers[complete],
            dataset.labels[complete],
            main.recipe.evaluation.folds,
            main.seed,
            dataset.classes,
        )
    except InputError as error:
        raise InputError(
            f"among speakers with all of {', '.join(vowels)}: {error.reason}"
        ) from error
    return {
        "+".join(subset): Trial(
            main.recipe, main.labels, np.where(np.isin(spoken, subset), folds, -2), main.seed
        )
        for size in range(1, len(vowels) + 1)
        for subset in combinations(vowels, size)
    }


def variant_trials(main: Trial) -> dict[str, Trial]:
    """The recipe's own network, then each variant, on the same folds."""
    recipes = [main.recipe, *map(main.recipe.as_variant, main.recipe.variants)]
    return {each.title: Trial(each, main.labels, main.folds, main.seed) for each in recipes}


def permutation_trials(dataset: Dataset, recipe: Recipe) -> dict[str, Trial]:
    trials = {}
    for number in range(recipe.evaluation.permutations):
        labels = shuffled_labels(dataset, [recipe.seed, number + 1])
        folds = speaker_folds(
            dataset.speakers, labels, recipe.evaluation.folds, recipe.seed, dataset.classes
        )
        trials[str(number)] = Trial(recipe, labels, folds, recipe.seed)
    return trials


def shuffled_labels(dataset: Dataset, seed: list[int]) -> np.ndarray:
    """Labels dealt out again among the speakers, so that a speaker's recordings share one."""
    first, case = speaker_cases(dataset.speakers, dataset.labels)
    return np.random.default_rng(seed).permutation(dataset.labels[first])[case]
