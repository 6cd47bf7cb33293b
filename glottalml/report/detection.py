"""`report.html` of a detection run: one file that works offline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from glottalml.evaluation.metrics import Scored
from glottalml.models.panels import Panels
from glottalml.report import figures
from glottalml.report.pages import figure_uris, render_page
from glottalml.report.panels import plot_panels

_FITTED = ("α, coupling", "β, damping", "|Δ|, asymmetry", "Residual of the fit")


@dataclass
class Case:
    """A recording that the report shows."""

    title: str
    path: str
    speaker: str
    label: str
    score: float
    panels: Panels | None = None
    time_s: float = 0.0
    families: dict[str, float] = field(default_factory=dict)  # what each adds to the log odds
    wav: bytes = b""


def render_report(
    metrics: dict[str, Any],
    recordings: Scored,
    fits: np.ndarray,
    cases: Sequence[Case],
    skipped: Sequence[Mapping[str, Any]],
    settings: str,
) -> str:
    """`fits` has α, β, |Δ| and the residual for each case of `recordings.by_speaker()`."""
    classes, speakers = (
        tuple(each["name"] for each in metrics["counts"]["classes"]),
        recordings.by_speaker(),
    )
    drawn = {
        "roc_speaker": figures.roc(speakers, classes, "per speaker"),
        "roc_recording": figures.roc(recordings, classes, "per recording"),
        "scores": figures.speaker_scores(speakers, classes, metrics["decisions"].get("threshold")),
    }
    for k, title in enumerate(_FITTED):
        drawn[f"fit{k}"] = figures.fitted_parameter(fits[:, k], speakers.labels, classes, title)
    drawn |= figures.attention_checks(metrics, classes)
    for name in {"subsets", "variants"} & set(metrics):
        drawn[name] = figures.comparison(metrics[name])
    drawn |= {
        case.title: plot_panels(case.panels, classes) for case in cases if case.panels is not None
    }
    images = figure_uris(drawn, metrics["synthetic"])
    return render_page(
        "report.html",
        m=metrics,
        classes=classes,
        images=images,
        fitted=_FITTED,
        cases=cases,
        skipped=skipped,
        settings=settings,
    )
