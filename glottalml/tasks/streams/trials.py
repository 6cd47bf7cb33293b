"""Cross-validation: training on some speakers and scoring the others, many times over."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import islice

import numpy as np

from glottalml.evaluation.metrics import Scored
from glottalml.io.cache import cached, digest
from glottalml.tasks.parallel import map_jobs
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.streams.dataset import Dataset
from glottalml.tasks.streams.detectors import Detector, outputs, restore_detector, train_detector
from glottalml.tasks.streams.insight import Insight, look_inside
from glottalml.tasks.streams.store import Arrays


@dataclass(frozen=True)
class Trial:
    """One cross-validation. A recording in fold −1 is only trained on, and one in −2 is unused."""

    recipe: Recipe
    labels: np.ndarray  # classes, or a regression's targets as floats
    folds: np.ndarray
    seed: int
    explain: bool = False

    @property
    def identity(self) -> object:
        """Equal for trials that give the same scores."""
        return self.recipe, self.labels.tobytes(), self.folds.tobytes(), self.seed


@dataclass(frozen=True)
class Outcome:
    """A trial's held-out results, for the recordings `rows`."""

    rows: np.ndarray
    folds: np.ndarray
    recordings: Scored
    frames: list[np.ndarray]  # each recording's (frames, classes)
    thresholds: np.ndarray  # (recordings, classes), from each one's training fold
    insights: list[Insight]  # one for each fold, if the trial asked to explain


@dataclass(frozen=True)
class _Bank:
    """What a worker needs of a dataset."""

    examples: Arrays
    bins: Arrays
    streams: tuple[str, ...]
    speakers: np.ndarray
    content: str

    def take(self, recipe: Recipe, rows: np.ndarray) -> Arrays:
        if recipe.detector == "evidence" or recipe.frames.streams == self.streams:
            return self.examples.take(rows)
        return self.examples.take(
            rows, [self.streams.index(name) for name in recipe.frames.streams]
        )


def run_trials(
    dataset: Dataset, recipe: Recipe, trials: Sequence[Trial], jobs: int | None, device: str
) -> list[Outcome]:
    """Run every fold of every trial. `recipe` is the one that `dataset` was extracted for."""
    extracts = [entry.extract for entry in dataset.entries]
    bins, content = (
        Arrays([each.bins for each in extracts]),
        digest([each.content for each in extracts]),
    )
    bank = _Bank(dataset.examples, bins, recipe.all_streams, dataset.speakers, content)
    folds = [(trial, fold) for trial in trials for fold in range(trial.folds.max() + 1)]
    steps = recipe.training.epochs * len(folds) * max(len(extracts), 64)
    slow = recipe.detector == "attention" and steps > 4000
    results = iter(
        list(map_jobs(partial(_run_fold, bank, device), folds, jobs, "Training folds", slow))
    )
    return [_join(list(islice(results, int(trial.folds.max()) + 1))) for trial in trials]


def _run_fold(bank: _Bank, device: str, job: tuple[Trial, int]) -> Outcome:
    trial, fold = job
    recipe, labels, speakers = trial.recipe, trial.labels, bank.speakers
    held = np.flatnonzero(trial.folds == fold)
    kept = np.flatnonzero((trial.folds != fold) & (trial.folds >= -1))
    detector = _trained(bank, recipe, kept, labels[kept], trial.seed + fold, device)
    examples, insights = bank.take(recipe, held), []
    if trial.explain:
        frames, insight = look_inside(
            detector, recipe, examples, bank.bins.take(held), held, labels[held]
        )
        insights.append(insight)
    else:
        frames = [outputs(detector, example) for example in examples]
    scores = Scored(np.array([each.mean(axis=0) for each in frames]), labels[held], speakers[held])
    thresholds = np.tile(detector.thresholds, (len(held), 1))
    return Outcome(held, np.full(len(held), fold), scores, frames, thresholds, insights)


def _trained(
    bank: _Bank, recipe: Recipe, rows: np.ndarray, labels: np.ndarray, seed: int, device: str
) -> Detector:
    """A network takes minutes, so it is kept for a run that is resumed."""
    train = partial(
        train_detector, recipe, bank.take(recipe, rows), labels, bank.speakers[rows], seed, device
    )
    if recipe.detector == "evidence":
        return train()
    from glottalml.models.training import choose_device

    settings = (
        recipe.frames,
        recipe.network,
        recipe.training,
        choose_device(device),
        version("torch"),
    )
    key = digest(bank.content, rows, labels, seed, settings)
    return restore_detector(recipe, cached("folds", key, lambda: train().to_arrays()), device)


def _join(parts: list[Outcome]) -> Outcome:
    order = np.argsort(np.concatenate([part.rows for part in parts]))

    def joined(arrays: list[np.ndarray]) -> np.ndarray:
        return np.concatenate(arrays)[order]

    scored = [part.recordings for part in parts]
    frames = [each for part in parts for each in part.frames]
    return Outcome(
        joined([part.rows for part in parts]),
        joined([part.folds for part in parts]),
        Scored(
            *(
                joined([getattr(each, name) for each in scored])
                for name in ("scores", "labels", "speakers")
            )
        ),
        [frames[k] for k in order],
        joined([part.thresholds for part in parts]),
        [insight for part in parts for insight in part.insights],
    )
