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
    logit: Tensor  # of y, (batch,)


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
        return self.trace(frames).logit

    def trace(self, frames: Tensor) -> Trace:
        features = self.cnn(frames).transpose(1, 2)
        over_streams = self.stream_attention(features).transpose(1, 2).softmax(1)
        pooled = (over_streams * self.stream_value(features).transpose(1, 2).sigmoid()).sum(1)
        detected = 4 * (pooled - 0.5)  # undoes the sigmoid's offset and slope
        if self.sandwich is not None:
            detected = detected + self.sandwich(detected[:, None])[:, 0]
        log_attention = self.time_attention(detected).log_softmax(1)
        values = self.time_value(detected)
        # log y − log(1 − y) for y = Σ A₂·σ(values), without rounding y to 0 or 1.
        log_yes = (log_attention + functional.logsigmoid(values)).logsumexp(1)
        log_no = (log_attention + functional.logsigmoid(-values)).logsumexp(1)
        return Trace(over_streams, pooled, log_attention.exp(), log_yes - log_no)
