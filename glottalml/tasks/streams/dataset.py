"""A labelled corpus, read, checked and extracted: what detectors are trained and tested on."""

import difflib
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from glottalml.errors import InputError, blaming
from glottalml.evaluation.splits import speaker_folds
from glottalml.io.corpora import read_recordings
from glottalml.io.labels import class_numbers, label_key
from glottalml.io.manifest import Recording
from glottalml.io.tables import column_key
from glottalml.tasks.parallel import map_jobs
from glottalml.tasks.recipe import Recipe
from glottalml.tasks.run_folder import Skipped
from glottalml.tasks.streams.copies import copied_pairs, joined_speakers
from glottalml.tasks.streams.examples import BUILT_IN_STREAMS, extra_channels
from glottalml.tasks.streams.extraction import Extract, extract
from glottalml.tasks.streams.store import Arrays, Store
from glottalml.tasks.synthetic import is_synthetic


@dataclass(frozen=True)
class Entry:
    recording: Recording
    label: int
    extract: Extract
    group: str  # the speaker, or the first of several names that share audio


@dataclass(frozen=True)
class Dataset:
    entries: list[Entry]
    classes: list[str]
    skipped: list[Skipped]

    @cached_property
    def labels(self) -> np.ndarray:
        return np.array([entry.label for entry in self.entries], np.int64)

    @cached_property
    def speakers(self) -> np.ndarray:
        return np.array([entry.group for entry in self.entries])

    @property
    def synthetic(self) -> bool:
        return any(is_synthetic(entry.recording) for entry in self.entries)

    @property
    def examples(self) -> Arrays:
        return Arrays([entry.extract.example for entry in self.entries])

    def column(self, name: str) -> list[str]:
        return [entry.recording.columns.get(name, "") for entry in self.entries]

    def folds(self, count: int, seed: int) -> np.ndarray:
        return speaker_folds(self.speakers, self.labels, count, seed, self.classes)

    def without(self, reasons: dict[int, str]) -> "Dataset":
        """The dataset with some entries, by their number, moved to the skipped."""
        left = [
            Skipped(self.entries[k].recording.path, why, self.entries[k].label)
            for k, why in sorted(reasons.items())
        ]
        kept = [entry for k, entry in enumerate(self.entries) if k not in reasons]
        return Dataset(kept, self.classes, self.skipped + left)

    def relabelled(self, labels: np.ndarray) -> "Dataset":
        entries = [
            replace(entry, label=int(label))
            for entry, label in zip(self.entries, labels, strict=True)
        ]
        return replace(self, entries=entries)


@dataclass(frozen=True)
class Listing:
    """A corpus's recordings with their classes, before any audio is read."""

    source: str
    usable: list[tuple[Recording, int]]
    classes: list[str]
    skipped: list[Skipped]
    distinct: bool = False  # known to hold no copies


def list_corpus(source: str, recipe: Recipe, fewest: int) -> Listing:
    """Read and check a manifest or corpus, which needs `fewest` speakers in each class."""
    data, column = recipe.data, column_key(recipe.data.label)
    recordings = read_recordings(source, column)
    check_columns(recordings, recipe, source)
    ignored, recordings = {label_key(name) for name in data.ignore}, of_vowels(recordings, recipe)
    words = [each.columns.get(column, "") for each in recordings]
    wanted = [word for word in words if word and label_key(word) not in ignored]
    with blaming(source):
        numbers = class_numbers(wanted, data.positive, data.negative, data.classes)
    listing = Listing(source, [], list(data.classes) or _class_names(numbers), [])
    for recording, word in zip(recordings, words, strict=True):
        if recording.problem or word not in numbers:
            reason = recording.problem or (
                f"its label {word!r} is ignored" if word else "has no label"
            )
            listing.skipped.append(Skipped(recording.path, reason, numbers.get(word)))
        else:
            listing.usable.append((recording, numbers[word]))
    speakers = [(recording.speaker, label) for recording, label in listing.usable]
    _check_size(speakers, listing.classes, listing.skipped, fewest, source)
    return listing


def load_dataset(
    listing: Listing, recipe: Recipe, fewest: int, store: Store, jobs: int | None
) -> Dataset:
    """Extract every recording, and set aside those that cannot be used or are copies."""
    recordings = [recording for recording, _ in listing.usable]
    extracts = map_jobs(partial(extract, recipe=recipe), recordings, jobs, "Reading voices")
    entries, skipped = [], list(listing.skipped)
    for (recording, label), found in zip(listing.usable, extracts, strict=True):
        if isinstance(found, str):
            skipped.append(Skipped(recording.path, found, label))
        else:
            kept = replace(found, example=store.keep(found.example), bins=store.keep(found.bins))
            entries.append(Entry(recording, label, kept, recording.speaker))
    dataset = Dataset(entries, listing.classes, skipped)
    if not listing.distinct:
        dataset = _without_copies(dataset, jobs)
    speakers = [(entry.group, entry.label) for entry in dataset.entries]
    _check_size(speakers, dataset.classes, dataset.skipped, fewest, listing.source)
    return dataset


def unseen_part(test: Dataset, training: Dataset, jobs: int | None) -> Dataset:
    """`test` without the speakers whose name or audio is also in `training`."""
    count = len(training.entries)
    known = {entry.recording.speaker.casefold() for entry in training.entries}
    copies = _copies(training.entries + test.entries, jobs, count)
    heard = {
        test.entries[later - count].group for earlier, later in copies if earlier < count <= later
    }
    reasons = {}
    for number, entry in enumerate(test.entries):
        if entry.group in heard:
            reasons[number] = "its speaker has audio that is also in the training data"
        elif entry.recording.speaker.casefold() in known:
            reasons[number] = (
                "its speaker's name is also in the training data; rename another person"
            )
    return test.without(reasons)


def of_vowels(recordings: list[Recording], recipe: Recipe) -> list[Recording]:
    vowels = [vowel.casefold() for vowel in recipe.data.vowels]
    return [each for each in recordings if not vowels or each.columns.get("vowel") in vowels]


def _class_names(numbers: dict[str, int]) -> list[str]:
    """The user's own word for each class if there is just one, or else negative and positive."""
    names = []
    for label, plain in enumerate(("negative", "positive")):
        words = {label_key(word) for word, number in numbers.items() if number == label}
        own = (
            len(words) == 1 and len(word := min(words)) > 2 and word not in ("yes", "true", "false")
        )
        names.append(word if own else plain)
    return names if names[0] != names[1] else ["negative", "positive"]


def check_columns(recordings: list[Recording], recipe: Recipe, source: str) -> None:
    present = sorted({name for recording in recordings for name in recording.columns})
    for name in extra_channels(recipe):
        if column_key(name) not in present:
            close = difflib.get_close_matches(name, [*BUILT_IN_STREAMS, *present], 1)
            hint = f"did you mean {close[0]!r}?" if close else f"use {', '.join(BUILT_IN_STREAMS)}"
            raise InputError(f"has no column for the stream {name!r}; {hint}", source)
    needed = [
        column_key(recipe.data.target or recipe.data.label),
        *["scale"] * bool(recipe.frames.keep_level),
        *recipe.evidence.inputs,
        *["vowel"][: len(recipe.data.vowels)],
    ]
    if missing := [name for name in needed if name not in present]:
        raise InputError(f"has no column {missing[0]!r}; found {', '.join(present)}", source)


def _check_size(
    speakers: list[tuple[str, int]],
    classes: list[str],
    skipped: list[Skipped],
    fewest: int,
    source: str,
) -> None:
    counts = np.bincount(
        np.array([label for _, label in set(speakers)], int), minlength=len(classes)
    )
    if counts.min() < fewest:
        small = int(counts.argmin())
        whose = f"the class {classes[small]!r}" if classes[1:] else "it"
        lost = [each for each in skipped if each.label == small]
        why = (
            f"; {len(lost)} of its files were skipped, as {lost[0].path}: {lost[0].reason}"
            if lost
            else ""
        )
        raise InputError(
            f"too few speakers: {whose} has {counts[small]} with usable "
            f"recordings, and needs at least {fewest}{why}",
            source,
        )


def _copies(entries: list[Entry], jobs: int | None, split: int = 0) -> list[tuple[int, int]]:
    files, extracts = [e.recording.file for e in entries], [e.extract for e in entries]
    return copied_pairs(files, extracts, split, jobs)


def _without_copies(dataset: Dataset, jobs: int | None) -> Dataset:
    """Keep one of each sound, and treat the names that shared it as one speaker."""
    entries, reasons = dataset.entries, {}
    copies = _copies(entries, jobs)
    for earlier, later in copies:
        one, other = entries[earlier].recording, entries[later].recording
        reasons[later] = f"a duplicate: the same audio as {one.path} (speaker {one.speaker})"
        if entries[earlier].label != entries[later].label:
            reasons[earlier] = (
                f"a duplicate: the same audio as {other.path}, which has another label"
            )
    groups = joined_speakers([entry.group for entry in entries], copies)
    joined = [replace(entry, group=group) for entry, group in zip(entries, groups, strict=True)]
    return replace(dataset, entries=joined).without(reasons)
