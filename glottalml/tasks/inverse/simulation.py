"""Simulated cases in batches. Each has its own seed, so workers and resuming change nothing."""

from functools import partial

import numpy as np

from glottalml.errors import InputError
from glottalml.io.cache import cached, digest
from glottalml.tasks.inverse.forward import ForwardModel
from glottalml.tasks.parallel import map_jobs

TRAINING, CALIBRATION, TEST = range(3)  # each role has draws of its own

Cases = tuple[np.ndarray, np.ndarray]  # controls and recordings


def batch_count(model: ForwardModel, draws: int) -> int:
    return -(-draws // model.batch)


def recorded_cases(
    model: ForwardModel, seed: int, role: int, draws: int, jobs: int | None = 1
) -> Cases:
    work, batches = partial(_batch, model, seed, role, False), range(batch_count(model, draws))
    return _joined(list(map_jobs(work, batches, jobs, "Simulating")), draws)


def training_cases(
    model: ForwardModel, seed: int, draws: int, jobs: int | None
) -> dict[str, np.ndarray]:
    """`features`, `controls` in the order that those see them, and each case's `batch`."""
    # A sample of the output is in the key, so a change to the code never meets a stale chunk.
    sample = _joined([_batch(model, seed, TRAINING, True, batch) for batch in (0, 1)], draws)
    key = digest(model, seed, model.describe(sample[1])[0])
    batches, size = range(batch_count(model, draws)), model.batches_per_chunk
    chunks = [batches[first : first + size] for first in batches[::size]]
    parts = list(map_jobs(partial(_chunk, model, seed, key), chunks, jobs, "Simulating"))
    return {name: np.concatenate([part[name] for part in parts if part]) for name in parts[0]}


def _batch(model: ForwardModel, seed: int, role: int, varied: bool, batch: int) -> Cases | None:
    rng, first = np.random.default_rng([seed, role, batch]), batch * model.batch
    if role == TRAINING:
        controls, signals = model.simulate_training(rng, range(first, first + model.batch))
    else:
        controls, signals = model.simulate(rng, model.batch)
    if not len(controls):
        return None
    recorded = model.record(signals, rng, varied)
    measured = ~np.isnan(recorded.reshape(len(recorded), -1)[:, 0])
    return (controls[measured], recorded[measured]) if measured.any() else None


def _joined(batches: list[Cases | None], draws: int) -> Cases:
    if not (parts := [part for part in batches if part]):
        raise InputError(f"none of {draws} simulations is usable; check the model's options")
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def _chunk(model: ForwardModel, seed: int, key: str, batches: range) -> dict[str, np.ndarray]:
    def make() -> dict[str, np.ndarray]:
        parts = []
        for batch in batches:
            if cases := _batch(model, seed, TRAINING, True, batch):
                features, order = model.describe(cases[1])
                seen = np.take_along_axis(cases[0], order, 1).astype(np.float32)
                numbers = np.full(len(seen), batch, np.int32)
                parts.append((features.astype(np.float16), seen, numbers))
        columns = map(np.concatenate, zip(*parts, strict=True))
        return dict(zip(("features", "controls", "batch"), columns, strict=False))

    return cached("simulations", digest(key, batches), make)
