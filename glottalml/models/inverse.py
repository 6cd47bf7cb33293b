"""Networks that estimate a forward model's controls, each with the size of its likely error."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from glottalml.models.settings import InverseNetwork, Training
from glottalml.models.training import choose_device, descend, one_thread, seeded


class FeatureNetwork(nn.Module):
    """A residual perceptron on standardised features."""

    def __init__(self, shape: InverseNetwork, features: int, controls: int) -> None:
        super().__init__()
        width, self.coarse = shape.width, shape.bfloat16
        self.first, self.last = nn.Linear(features, width), nn.Linear(width, 2 * controls)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width)
            )
            for _ in range(shape.blocks)
        )
        self.scaling: Tensor
        self.register_buffer("scaling", torch.ones(2, features))

    def adapt_to(self, inputs: Tensor) -> None:
        self.scaling.copy_(torch.stack([inputs.mean(0), inputs.std(0) + 1e-3]).half())

    def forward(self, inputs: Tensor) -> Tensor:
        with torch.autocast(inputs.device.type, torch.bfloat16, self.coarse and self.training):
            hidden = self.first(((inputs - self.scaling[0]) / self.scaling[1]).clamp(-8, 8)).float()
            for block in self.blocks:
                hidden = hidden + block(hidden)
        return self.last(hidden)


class RecurrentNetwork(nn.Module):
    """The network of Donhauser and others (2024), for six trajectories of 512 samples in mm.

    It predicts logarithms, since the paper's softmax cannot give independent factors.
    """

    def __init__(self, controls: int) -> None:
        super().__init__()
        self.compress = nn.Sequential(
            *(nn.Conv1d(6, 60, 3, stride=3, groups=6), nn.ReLU(), nn.MaxPool1d(2)),
            *(nn.Conv1d(60, 30, 3, stride=2, groups=6), nn.ReLU(), nn.MaxPool1d(2)),
        )
        self.start = nn.Sequential(nn.Linear(6, 256), nn.ReLU())
        self.gru = nn.GRU(30, 256, num_layers=2, batch_first=True, bidirectional=True)
        self.attention = nn.Sequential(
            nn.Linear(512, 16), nn.ReLU(), nn.Flatten(), nn.Linear(21 * 16, 16), nn.ReLU()
        )
        self.state = nn.Sequential(nn.Linear(512, 16), nn.ReLU())
        self.last = nn.Linear(32, 2 * controls)

    def forward(self, inputs: Tensor) -> Tensor:
        signed = torch.cat([-inputs[:, :3], inputs[:, 3:]], 1)
        start = self.start(signed.mean(2)).expand(4, -1, -1).contiguous()
        series, state = self.gru(self.compress(signed).transpose(1, 2), start)
        return self.last(
            torch.cat([self.attention(series), self.state(torch.cat(tuple(state[2:]), 1))], 1)
        )


def train_inverse(
    build: Callable[[], nn.Module],
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    training: Training,
    seed: int,
    device: str,
    on_step: Callable[[float], object] | None = None,
    perturb: Callable[[np.ndarray, np.random.Generator], np.ndarray] = lambda inputs, _: inputs,
) -> nn.Module:
    """Minimise the absolute error of standardised `targets`, with `weights` for the controls."""
    rng, where = np.random.default_rng(seed), choose_device(device)
    size = min(training.batch_size, len(targets))
    per_epoch, order = len(targets) // size, np.arange(len(targets))
    emphasis = torch.tensor(weights / weights.mean(), dtype=torch.float32, device=where)
    with seeded(seed):
        network = build()
        if isinstance(network, FeatureNetwork):
            network.adapt_to(torch.tensor(perturb(inputs[:50_000], rng)).float())
        network.to(where)

        def loss(step: int) -> Tensor:
            if not (place := step % per_epoch):
                rng.shuffle(order)
            rows = order[place * size : (place + 1) * size]
            batch = torch.as_tensor(perturb(inputs[rows], rng), device=where).float()
            estimate, log_size = network(batch).chunk(2, 1)
            error = (estimate - torch.as_tensor(targets[rows], device=where)).abs()
            # Laplace's likelihood sizes the error, without letting hard cases count for less.
            sizing = error.detach() * (-log_size.clamp(min=-6)).exp() + log_size.clamp(min=-6)
            return (error * emphasis + 0.03 * sizing).mean()

        descend(network, loss, training.epochs * per_epoch, training, on_step)
    return network.cpu()


def apply_inverse(network: nn.Module, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardised estimates, and the likely sizes of their errors."""
    with torch.no_grad(), one_thread():
        outputs = torch.cat(
            [network(part.float()) for part in torch.tensor(inputs).split(256)]
        ).double()
    estimate, log_size = outputs.chunk(2, 1)
    return estimate.numpy(), log_size.clamp(-6, 2).exp().numpy()
