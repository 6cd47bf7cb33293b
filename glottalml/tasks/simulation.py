"""Simulated cases in chunks. Each has its own seed, so workers and resuming change nothing."""

import hashlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from glottalml.errors import InputError
from glottalml.io.cache import cache_folder, cached_arrays
from glottalml.tasks.forward import ForwardModel
from glottalml.tasks.parallel import map_jobs

TRAINING, CALIBRATION, TEST = range(3)  # each role has draws of its own
BATCH, _BATCHES_PER_CHUNK = 100, 50


def recorded_batches(
    model: ForwardModel, seed: int, role: int, batches: range, varied: bool = False
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The controls and recordings of each batch of `BATCH` draws."""
    for batch in batches:
        rng = np.random.default_rng([seed, role, batch])
        controls, signals = model.simulate(rng, BATCH)
        if len(controls):
            yield controls, model.record(signals, rng, varied)


def recorded_cases(
    model: ForwardModel, seed: int, role: int, draws: int
) -> tuple[np.ndarray, np.ndarray]:
    if not (parts := list(recorded_batches(model, seed, role, range(draws // BATCH)))):
        raise InputError(f"none of {draws} simulations is usable; check the model's options")
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def training_cases(
    model: ForwardModel, seed: int, draws: int, jobs: int | None
) -> dict[str, np.ndarray]:
    """`features`, `controls` in the order that those see them, and each case's `batch`."""
    # A sample of the output names the folder, so a change to the code never meets a stale chunk.
    sample = model.describe(recorded_cases(model, seed, TRAINING, 2 * BATCH)[1])[0]
    name = hashlib.sha256(repr(model).encode() + sample.tobytes()).hexdigest()[:16]
    batches = range(draws // BATCH)
    chunks = [
        batches[first : first + _BATCHES_PER_CHUNK] for first in batches[::_BATCHES_PER_CHUNK]
    ]
    parts = list(
        map_jobs(
            partial(_chunk, model, seed, cache_folder("simulations") / name),
            chunks,
            jobs,
            "Simulating",
        )
    )
    return {key: np.concatenate([part[key] for part in parts if part]) for key in parts[0]}


def _chunk(model: ForwardModel, seed: int, folder: Path, batches: range) -> dict[str, np.ndarray]:
    def make() -> dict[str, np.ndarray]:
        parts = []
        for batch in batches:
            for controls, recorded in recorded_batches(
                model, seed, TRAINING, range(batch, batch + 1), varied=True
            ):
                features, order = model.describe(recorded)
                seen = np.take_along_axis(controls, order, 1).astype(np.float32)
                parts.append(
                    (features.astype(np.float16), seen, np.full(len(seen), batch, np.int32))
                )
        return dict(
            zip(
                ("features", "controls", "batch"),
                map(np.concatenate, zip(*parts, strict=True)),
                strict=False,
            )
        )

    return cached_arrays(folder / f"{batches.start}-{batches.stop}.npz", make)
