"""Folds that keep each speaker on one side."""

from collections.abc import Sequence

import numpy as np

from glottalml.errors import InputError


def speaker_folds(
    groups: np.ndarray, labels: np.ndarray, count: int, seed: int, names: Sequence[str] = ()
) -> np.ndarray:
    """The fold of each recording, from 0, with each class's speakers dealt out evenly.

    A speaker with recordings in several classes is dealt with the rarest of them. `names` are the
    classes' names, for the error when one has too few speakers.
    """
    _, speaker = np.unique(groups, return_inverse=True)
    holds = np.zeros(
        (speaker.max(initial=-1) + 1, max(len(names), labels.max(initial=0) + 1)), bool
    )
    holds[speaker, labels] = True
    sizes = holds.sum(axis=0)
    if sizes.min() < count:
        small = int(sizes.argmin())
        raise InputError(
            f"too few speakers for {count} folds: the class {names[small] if names else small!r} "
            f"has {sizes[small]} with usable recordings, and needs at least {count}"
        )
    return deal(np.where(holds, sizes, np.inf).argmin(axis=1), count, seed)[speaker]


def deal(strata: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold for each item, with each stratum spread as evenly as it can be."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    folds = np.empty(len(strata), np.int64)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % count
    return folds
