"""The page that explains one recording's score."""

import base64
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from glottalml.models.panels import Panels
from glottalml.report.pages import render_page

_COLUMNS = 1000  # of the waveform's outline, too coarse to be played


@dataclass(frozen=True)
class Explanation:
    """The attention network fills `times` and `panels`, the evidence detector the last two."""

    prediction: dict[str, Any]  # as `Model.predict` gives it
    classes: tuple[str, ...]
    threshold: float
    times: np.ndarray = field(default_factory=lambda: np.empty(0))  # of each frame's centre
    panels: Panels | None = None
    families: dict[str, float] = field(default_factory=dict)  # what each adds to the log odds
    descriptors: list[dict[str, Any]] = field(default_factory=list)  # the strongest first


def render_explanation(
    explanation: Explanation,
    name: str,
    samples: np.ndarray,
    rate: float,
    detector: str,
    synthetic: bool,
    wav: bytes = b"",
) -> str:
    edges = np.unique(np.linspace(0, len(samples), _COLUMNS, endpoint=False).astype(np.int64))
    outline = np.array([np.maximum.reduceat(samples, edges), np.minimum.reduceat(samples, edges)])
    data: dict[str, Any] = {"duration": len(samples) / rate, "outline": _packed(outline[None])}
    if (panels := explanation.panels) is not None:
        low, high = panels.span or (0, 1)
        second = [panels.time_attention] + ([] if panels.relevance is None else [panels.relevance])
        data |= {
            "times": explanation.times.round(4).tolist(),
            "scores": ((panels.score - low) / (high - low)).clip(0, 1).round(4).tolist(),
            "shown": [f"{score:.4g}" if panels.span else f"{score:.2f}" for score in panels.score],
            "first": panels.most_decisive,
            "streams": _packed(panels.streams),
            "streamAttention": _packed(panels.stream_attention),
            "pooled": _packed(panels.pooled[:, None]),
            "timeAttention": _packed(np.stack(second, axis=1) * panels.pooled.shape[1]),
        }
    return render_page(
        "explanation.html",
        e=explanation,
        name=name,
        data=data,
        detector=detector,
        synthetic=synthetic,
        wav=wav,
    )


def _packed(frames: np.ndarray) -> dict[str, Any]:
    """(frames, rows, time) as a byte a sample, each frame on its own scale."""
    low, high = frames.min(axis=(1, 2), keepdims=True), frames.max(axis=(1, 2), keepdims=True)
    levels = np.round(255 * (frames - low) / np.maximum(high - low, 1e-20)).astype(np.uint8)
    return {
        "shape": frames.shape,
        "low": low.ravel().tolist(),
        "high": high.ravel().tolist(),
        "bytes": base64.b64encode(levels.tobytes()).decode(),
    }
