"""Two-step attention pooling (2AP), and its sandwiched form (S2AP), after a CNN."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from glottalml.models.convolution import StreamCNN
from glottalml.models.settings import Architecture

_MIXING_PACE = 0.05
_SANDWICH_FILTERS, _SANDWICH_KERNEL = 16, 15


class Trace(NamedTuple):
    """What the network computes for a batch of frames."""

    stream_attention: Tensor  # A₁, (batch, streams, time), summing to 1 over streams
    pooled: Tensor  # Z_p1, (batch, time)
    time_attention: Tensor  # A₂, (batch, time), summing to 1 over time
    output: Tensor  # (batch,): the logit of y, or a scaled estimate


class _DenseOverTime(nn.Module):
    """A dense T × T layer, held as a multiple of the identity plus a slowly learning matrix.

    Any matrix can be learned, but training starts from one under which instant t of the attention
    is about instant t of the frame. From a random matrix the attention maps would mean nothing.
    """

    def __init__(self, length: int, gain: float) -> None:
        super().__init__()
        self.gain, self.bias = nn.Parameter(torch.tensor(gain)), nn.Parameter(torch.zeros(()))
        self.mixing = nn.Parameter(torch.zeros(length, length))

    def forward(self, series: Tensor) -> Tensor:
        mixed = series @ self.mixing * (_MIXING_PACE / len(self.mixing))
        return self.gain * series + mixed + self.bias


class AttentionNetwork(nn.Module):
    """Frames of aligned streams, (batch, streams, time), to the probability of class 1."""

    def __init__(self, architecture: Architecture, streams: int, length: int) -> None:
        super().__init__()
        self.cnn = StreamCNN(architecture.layers, architecture.kernel, architecture.filters)
        self.stream_attention, self.stream_value = (nn.Linear(streams, streams) for _ in range(2))
        self.sandwich = None
        if architecture.pooling == "s2ap":
            self.sandwich = nn.Sequential(
                nn.Conv1d(1, _SANDWICH_FILTERS, _SANDWICH_KERNEL, padding="same"),
                nn.ReLU(),
                nn.Conv1d(_SANDWICH_FILTERS, 1, _SANDWICH_KERNEL, padding="same"),
            )
        self.time_attention = _DenseOverTime(length, gain=1.0)
        self.time_value = _DenseOverTime(length, gain=4.0)
        with torch.no_grad():
            self.stream_value.weight.add_(torch.eye(streams) * 2)

    def forward(self, frames: Tensor) -> Tensor:
        return self.trace(frames).output

    def trace(self, frames: Tensor) -> Trace:
        features = self.cnn(frames).transpose(1, 2)
        over_streams = self.stream_attention(features).transpose(1, 2).softmax(1)
        pooled = (over_streams * self.stream_value(features).transpose(1, 2).sigmoid()).sum(1)
        detected = 4 * (pooled - 0.5)  # undoes the sigmoid's offset and slope
        if self.sandwich is not None:
            detected = detected + self.sandwich(detected[:, None])[:, 0]
        log_attention = self.time_attention(detected).log_softmax(1)
        output = self._pool(log_attention, self.time_value(detected))
        return Trace(over_streams, pooled, log_attention.exp(), output)

    def adapt_to(self, frames: Tensor, targets: Tensor) -> None:
        """Set what is fixed from a sample of the training data."""
        self.cnn.adapt_to(frames)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(output, targets)

    def score(self, output: Tensor) -> Tensor:
        return output.sigmoid()

    def _pool(self, log_attention: Tensor, values: Tensor) -> Tensor:
        """log y − log(1 − y) for y = Σ A₂·σ(values), without rounding y to 0 or 1."""
        log_yes = (log_attention + functional.logsigmoid(values)).logsumexp(1)
        log_no = (log_attention + functional.logsigmoid(-values)).logsumexp(1)
        return log_yes - log_no


class RegressionNetwork(AttentionNetwork):
    """The same network without its last sigmoid, on streams that may keep their level."""

    def __init__(self, architecture: Architecture, streams: int, length: int) -> None:
        super().__init__(architecture, streams, length)
        self.usual_levels: Tensor
        self.span: Tensor  # the lowest and the highest target in training
        self.register_buffer("usual_levels", torch.ones(streams, 1))
        self.register_buffer("span", torch.tensor([0.0, 1.0]))

    def trace(self, frames: Tensor) -> Trace:
        return super().trace(frames / self.usual_levels)

    def adapt_to(self, frames: Tensor, targets: Tensor) -> None:
        self.usual_levels.copy_(frames.square().mean((0, 2)).sqrt().clamp(min=1e-30)[:, None])
        self.span.copy_(torch.stack([targets.min(), targets.max()]))
        super().adapt_to(frames / self.usual_levels, targets)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        low, high = self.span
        return functional.smooth_l1_loss(output, 4 * (targets - low) / (high - low) - 2, beta=0.5)

    def score(self, output: Tensor) -> Tensor:
        low, high = self.span.tolist()
        return low + (high - low) * (output + 2) / 4

    def _pool(self, log_attention: Tensor, values: Tensor) -> Tensor:
        return (log_attention.exp() * values).sum(1)
