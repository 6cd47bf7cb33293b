"""The paper's CNN over streams and time, computed with few multiplications.

Two steps give the result of `Conv2d` layers for less work. With so few rows, most of a square
kernel meets only padding, so the rows are stacked into channels. Along time, Winograd's minimal
filtering turns each layer after the first into a handful of matrix products.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_WHITENING_FLOOR = 1e-5  # of the strongest direction's power
_SCORED_AT_ONCE = 4  # frames whose activations stay in a processor's cache
_POINTS = np.array([0, 1, -1, 2, -2, 0.5, -0.5, 1.5, -1.5, 0.75, -0.75])  # and infinity


class StreamCNN(nn.Module):
    """CNN(layers, kernel, filters) with ReLU, then a 1 × 1 convolution to one filter.

    Maps (batch, streams, time) to the same shape. With no layers it is the identity.
    """

    def __init__(self, layers: int, kernel: int, filters: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.layers = nn.ModuleList(
            nn.Conv2d(filters if layer else 1, filters, kernel, padding=kernel // 2)
            for layer in range(layers)
        )
        self.reduce = nn.Conv2d(filters, 1, 1) if layers else None
        self.whitening: Tensor
        self.register_buffer("whitening", torch.eye(kernel))

    def adapt_to(self, frames: Tensor) -> None:
        """Hold the first layer's taps in a basis that whitens neighbouring samples of `frames`.

        The same kernels can be learned, only sooner: a flow is so smooth that its fine detail,
        where the noise of a poor closure lies, would otherwise get almost no gradient.
        """
        patches = frames.double().unfold(2, self.kernel, 1).reshape(-1, self.kernel)
        powers, directions = torch.linalg.eigh(patches.T @ patches / len(patches))
        scales = (powers.clamp(min=0) + _WHITENING_FLOOR * powers.max() + 1e-30).rsqrt()
        self.whitening.copy_(directions * scales @ directions.T)

    def forward(self, frames: Tensor) -> Tensor:
        if self.reduce is None:
            return frames
        batch, streams, length = frames.shape
        first, *deeper = self.layers
        half = self.kernel // 2
        patches = extend(frames, half).unfold(2, self.kernel, 1).permute(0, 2, 3, 1)
        # With the bias as a column, a patch of padding gives zero, as the next layer expects.
        patches = functional.pad(patches.reshape(batch, length, -1), (0, 1), value=1.0)
        weight, bias = _stack_rows(first, streams)
        opening = torch.cat([torch.tensordot(self.whitening, weight, 1).flatten(0, 1), bias[None]])
        closing, offset = _stack_rows(self.reduce, streams)
        if not deeper:
            return ((patches @ opening).relu_() @ closing[0] + offset).transpose(1, 2)

        spread, lift, gather = (matrix.to(frames) for matrix in _winograd(self.kernel))
        step, size = gather.shape
        stacked = (_stack_rows(layer, streams) for layer in deeper)
        lifted = [(torch.tensordot(lift, weight, 1), bias) for weight, bias in stacked]
        pieces = []
        in_pieces = frames.is_cpu and not torch.is_grad_enabled()
        for some in patches.split(_SCORED_AT_ONCE if in_pieces else batch):
            # The first layer is so cheap that it runs on the overlapping tiles, not before them.
            tiles = (_tile(some, size, step) @ opening).relu_()
            for depth, (weight, bias) in enumerate(lifted, 1):
                spectra = (spread @ tiles.flatten(1)).view(size, -1, tiles.shape[-1])
                out = (gather @ torch.bmm(spectra, weight).flatten(1)).view(step, -1, len(bias))
                out = (out + bias).relu_()
                if depth < len(lifted):
                    tiles = _tile(_untile(out, len(some), length), size, step)
            pieces.append(_untile(out @ closing[0], len(some), length))
        return (torch.cat(pieces) + offset).transpose(1, 2)


def extend(frames: Tensor, samples: int) -> Tensor:
    """Continue both ends with their level and slope. Zeros would be a jump that draws attention."""
    level, mirrored = (
        functional.pad(frames, (samples, samples), mode) for mode in ("replicate", "reflect")
    )
    return 2 * level - mirrored


def _stack_rows(layer: nn.Module | None, streams: int) -> tuple[Tensor, Tensor]:
    """A square kernel as (taps, row × channel in, row × channel out), and its bias."""
    assert isinstance(layer, nn.Conv2d) and layer.bias is not None
    kernel, rows = layer.weight.shape[2], torch.arange(streams)
    meets = (rows[:, None, None] - rows[:, None] + kernel // 2) == torch.arange(kernel)
    stacked = torch.einsum("rsk,oikt->triso", meets.to(layer.weight), layer.weight)
    return stacked.flatten(3).flatten(1, 2), layer.bias.repeat(streams)


def _tile(series: Tensor, size: int, step: int) -> Tensor:
    """(batch, time, channels) as overlapping tiles, (place in tile, batch × tile, channels)."""
    margin = (size - step) // 2
    padded = functional.pad(series, (0, 0, margin, margin + -series.shape[1] % step))
    return padded.unfold(1, size, step).permute(3, 0, 1, 2).flatten(1, 2)


def _untile(tiles: Tensor, batch: int, length: int) -> Tensor:
    return tiles.transpose(0, 1).reshape(batch, -1, tiles.shape[-1])[:, :length]


@cache
def _winograd(kernel: int) -> tuple[Tensor, ...]:
    """Toom–Cook transforms of a tile, of a kernel, and back to the outputs."""
    size = len(_POINTS) + 1
    if kernel >= size:  # too long to gain: one output for each tile
        return torch.eye(kernel), torch.eye(kernel), torch.ones(1, kernel)

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])

    matrices = (
        np.linalg.inv(evaluation(size)).T,
        evaluation(kernel),
        evaluation(size - kernel + 1).T,
    )
    return tuple(torch.tensor(matrix, dtype=torch.float64) for matrix in matrices)
