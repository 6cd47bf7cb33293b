"""The one seeded training loop, and running a trained network."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch

from glottalml.errors import InputError
from glottalml.models.attention import AttentionNetwork, RegressionNetwork, Trace
from glottalml.models.settings import Architecture, Training

Network = TypeVar("Network", bound=torch.nn.Module)
_CHUNK = 40  # frames


def choose_device(name: str) -> torch.device:
    """A torch device from "auto", "cpu", "cuda" or "cuda:N"."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (number or "0").isdecimal()):
        raise InputError(f"unknown device {name!r}: use auto, cpu, cuda or cuda:N")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise InputError(f"the device {name!r} is not available here; use cpu")
    return torch.device(name)


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums are then taken in one order, so that results do not depend on the number of cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def train_network(
    recordings: Sequence[np.ndarray],
    labels: np.ndarray,
    architecture: Architecture,
    training: Training,
    seed: int = 0,
    device: str = "cpu",
    on_step: Callable[[float], object] | None = None,
) -> AttentionNetwork:
    """Train on recordings of shape (frames, streams, time), labelled 0 or 1.

    With floats as `labels` it trains a regressor.

    Neighbouring frames are nearly alike, so a batch takes single frames of different recordings,
    from both classes equally. `on_step` gets the share of the work that each step adds.
    """
    rng, where = np.random.default_rng(seed), choose_device(device)
    steps = max(10, training.epochs * max(len(recordings), 64) // training.batch_size)
    regress = labels.dtype.kind == "f"
    if regress and not np.ptp(labels):
        raise InputError("the target is the same in all the training recordings")
    classes = np.zeros(len(labels), np.int64) if regress else labels
    order = _balanced_order(classes, steps * training.batch_size, rng).reshape(steps, -1)
    targets = torch.tensor(labels, dtype=torch.float32)
    with seeded(seed):
        kind = RegressionNetwork if regress else AttentionNetwork
        network = kind(architecture, *recordings[0].shape[1:])
        sample = np.stack([recordings[k][len(recordings[k]) // 2] for k in order.ravel()[:512]])
        network.adapt_to(torch.as_tensor(sample).float(), targets)
        network.to(where)

        def loss(step: int) -> torch.Tensor:
            frames = np.stack(
                [recordings[k][rng.integers(len(recordings[k]))] for k in order[step]]
            )
            output = network(torch.as_tensor(frames, device=where).float())
            return network.loss(output, targets[order[step]].to(where))

        descend(network, loss, steps, training, on_step)
    return network


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Repeatable torch, which leaves the caller's random state and threads as they were."""
    with torch.random.fork_rng(devices=[]), one_thread():
        torch.manual_seed(seed)
        yield


def restore_network(build: Callable[[], Network], arrays: dict[str, np.ndarray]) -> Network:
    with seeded(0):
        network = build()
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return network.eval()


def descend(
    network: torch.nn.Module,
    loss: Callable[[int], torch.Tensor],
    steps: int,
    training: Training,
    on_step: Callable[[float], object] | None = None,
) -> None:
    """AdamW on each step's `loss`, with a rate that rises for a tenth of the way and then falls."""
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=training.weight_decay, fused=True
    )
    for step in range(steps):
        done = (step + 1) / steps
        optimiser.param_groups[0]["lr"] = training.learning_rate * min(10 * done, (1 - done) / 0.9)
        optimiser.zero_grad()
        loss(step).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        if on_step:
            on_step(1 / steps)
    network.eval()


def _balanced_order(labels: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` recordings that alternate between the classes, each class in shuffled rounds."""
    order, classes = np.empty(count, np.int64), labels.max() + 1
    for label in range(classes):
        members, wanted = np.flatnonzero(labels == label), len(order[label::classes])
        rounds = [rng.permutation(members) for _ in range(wanted // len(members) + 1)]
        order[label::classes] = np.concatenate(rounds)[:wanted]
    return order


def trace_frames(network: AttentionNetwork, frames: np.ndarray) -> dict[str, np.ndarray]:
    """The fields of `Trace` for (frames, streams, time) as arrays, with the output as `score`."""
    where = next(network.parameters()).device
    with torch.no_grad(), one_thread():
        chunks = torch.tensor(frames, dtype=torch.float32).split(_CHUNK)
        traces = [network.trace(chunk.to(where)) for chunk in chunks]
    fields = zip(Trace._fields, zip(*traces, strict=True), strict=True)
    joined = {name: torch.cat(parts).cpu() for name, parts in fields}
    joined["score"] = network.score(joined.pop("output").double())
    return {name: values.numpy() for name, values in joined.items()}


def frame_scores(network: AttentionNetwork, frames: np.ndarray) -> np.ndarray:
    """The probability of class 1, or the estimate, for each of (frames, streams, time)."""
    return trace_frames(network, frames)["score"]
