"""Whether attention shows what the network uses: integrated gradients, and deletion."""

import numpy as np
import torch

from glottalml.models.attention import AttentionNetwork, RegressionNetwork
from glottalml.models.panels import Panels
from glottalml.models.training import frame_scores, one_thread, trace_frames

DELETED_SHARES = np.array([0, 0.05, 0.1, 0.2, 0.3, 0.5])
_PATH_STEPS, _SMOOTH = 24, 9


def trace_panels(
    network: AttentionNetwork, frames: np.ndarray, names: tuple[str, ...], gradients: bool = False
) -> Panels:
    """The panels of (frames, streams, time), with integrated gradients if `gradients` is set."""
    shown = relevance(integrated_gradients(network, frames)) if gradients else None
    span = tuple(network.span.tolist()) if isinstance(network, RegressionNetwork) else None
    traced = trace_frames(network, frames)
    return Panels(names, frames.astype(np.float32), **traced, relevance=shown, span=span)


def integrated_gradients(network: AttentionNetwork, frames: np.ndarray) -> np.ndarray:
    """What each sample of (frames, streams, time) adds to the output, from a flat frame."""
    from captum.attr import IntegratedGradients

    given = torch.tensor(frames, dtype=torch.float32, device=next(network.parameters()).device)
    explainer = IntegratedGradients(network)
    with one_thread():
        parts = [explainer.attribute(frame[None], n_steps=_PATH_STEPS) for frame in given]
    return torch.cat(parts).detach().cpu().numpy()


def relevance(attributions: np.ndarray) -> np.ndarray:
    """Each instant's share of the attributions' size, as (frames, time).

    Neighbouring samples of a smooth signal get large attributions of opposite sign, so the size is
    taken over about a millisecond.
    """
    size = np.abs(attributions).sum(axis=1)
    smooth = np.array([np.convolve(row, np.hanning(_SMOOTH + 2), "same") for row in size])
    return smooth / np.maximum(smooth.sum(axis=1, keepdims=True), 1e-30)


def agreement(panels: Panels) -> np.ndarray:
    """Rank correlation over time between attention and integrated gradients, for each frame."""
    assert panels.relevance is not None
    one, other = (
        x.argsort().argsort() - (x.shape[1] - 1) / 2
        for x in (panels.time_attention, panels.relevance)
    )
    return (one * other).sum(axis=1) / (one**2).sum(axis=1)


def deletion_scores(
    network: AttentionNetwork, frames: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Scores with `DELETED_SHARES` of the instants masked, as (frames, [attended, random], shares).

    A masked stretch is bridged by a straight line. The random mask is the attended one shifted in
    time, so both have the same stretches and differ only in where they fall.
    """
    unmasked = trace_frames(network, frames)
    ranks = (-unmasked["time_attention"]).argsort().argsort()
    length = ranks.shape[1]
    shifted = np.array([np.roll(row, rng.integers(length)) for row in ranks])
    scores = np.empty((len(frames), 2, len(DELETED_SHARES)))
    scores[:, :, 0] = unmasked["score"][:, None]
    for column, share in enumerate(DELETED_SHARES[1:], 1):
        for row, order in enumerate((ranks, shifted)):
            masked = [
                _bridge(frame, np.flatnonzero(at >= share * length))
                for frame, at in zip(frames, order, strict=True)
            ]
            scores[:, row, column] = frame_scores(network, np.array(masked))
    return scores


def _bridge(frame: np.ndarray, kept: np.ndarray) -> list[np.ndarray]:
    return [np.interp(np.arange(len(stream)), kept, stream[kept]) for stream in frame]
