"""The recordings of a corpus that hold the same audio."""

from functools import cache
from pathlib import Path

import numpy as np

from glottalml.dsp.filters import highpass, resample, sounding_span
from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.evaluation.duplicates import MOST_SECONDS, SAME, likely_copies, similarity
from glottalml.io.audio import load_audio
from glottalml.io.cache import cached, digest
from glottalml.tasks.parallel import map_jobs
from glottalml.tasks.streams.extraction import Extract

_PAIRS_PER_JOB = 48


def copied_pairs(
    files: list[Path], extracts: list[Extract], split: int, jobs: int | None
) -> list[tuple[int, int]]:
    """Pairs (earlier, later). With a `split`, only those that lie on both sides of that place."""
    pairs = likely_copies(np.array([each.fingerprint for each in extracts]), split)
    same = {pair for pair in pairs if extracts[pair[0]].content == extracts[pair[1]].content}
    unsure = [pair for pair in pairs if pair not in same]
    work = [
        (
            digest([extracts[k].content for pair in some for k in pair]),
            [(files[a], files[b]) for a, b in some],
        )
        for some in (
            unsure[at : at + _PAIRS_PER_JOB] for at in range(0, len(unsure), _PAIRS_PER_JOB)
        )
    ]
    alike = [value for some in map_jobs(_compare, work, jobs, "Seeking copies") for value in some]
    return sorted(same | {pair for pair, value in zip(unsure, alike, strict=True) if value > SAME})


def joined_speakers(speakers: list[str], copies: list[tuple[int, int]]) -> list[str]:
    """One name for all those that share audio, even through a third."""
    merged_into: dict[str, str] = {}

    def group(name: str) -> str:
        while name in merged_into:
            name = merged_into[name]
        return name

    for earlier, later in copies:
        if (kept := group(speakers[earlier])) != (merged := group(speakers[later])):
            merged_into[merged] = kept
    return [group(name) for name in speakers]


def _compare(job: tuple[str, list[tuple[Path, Path]]]) -> list[float]:
    @cache
    def speech(file: Path) -> np.ndarray:
        samples, rate = load_audio(file)
        sounding = samples[sounding_span(samples)][: MOST_SECONDS * rate]
        narrow = highpass(resample(sounding - sounding.mean(), rate, FRAME_RATE_HZ), FRAME_RATE_HZ)
        return narrow / max(np.abs(narrow).max(), np.float32(1e-30))

    key, pairs = job
    return cached(
        "features", key, lambda: {"alike": [similarity(*map(speech, pair)) for pair in pairs]}
    )["alike"]
