"""The sentences, the picture and the page of pressure from the voice."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.report.findings import number
from glottalml.report.pages import figure_uris, render_page
from glottalml.report.regression import agreement_figures
from glottalml.report.style import colour, draw_waveform, figure_bytes, new_figure, styled

UNMEASURED = (
    "The model learned from simulations, and its error on people is unmeasured. Zhang (2022) found "
    "290 Pa on one speaker, twice the error on his simulations."
)


@dataclass(frozen=True)
class Traces:
    """At 8 kHz, in Pa and mL/s."""

    microphone: np.ndarray
    flow: np.ndarray | None = None
    pressure: np.ndarray | None = None


def voice_sentences(metrics: dict[str, Any]) -> dict[str, Any]:
    counts, notes = metrics["counts"], []
    finding = f"All {counts['windows']} windows of voice are outside the model's range."
    if metrics["medians"]:
        value, low, high = metrics["medians"]["pressure_pa"]
        finding = (
            f"Median pressure {value:.0f} Pa (90% interval {low:.0f} to {high:.0f}), from the "
            f"{metrics['setup']}. Of {counts['windows']} windows, {counts['flagged']} are flagged "
            "and left out of it."
        )
    if error := metrics.get("error"):
        notes.append(
            f"Against the /p/ pulses around {error['vowels']} vowels: mean absolute error "
            f"{error['mae']['value']:.0f} Pa or {error['mape_percent']:.1f}%, slope "
            f"{number(error['slope'])}, R² {number(error['r2'])}."
        )
    if reason := metrics.get("no_reference"):
        notes.append(f"The intraoral pressure gives no reference: {reason}.")
    if names := metrics["not_estimated"]:
        notes.append(f"Not estimated, since a voice does not reveal them: {', '.join(names)}.")
    return {"finding": finding, "notes": notes, "warnings": [UNMEASURED]}


def render_voice(
    metrics: dict[str, Any], name: str, columns: dict[str, np.ndarray], traces: Traces
) -> tuple[str, bytes]:
    """The page, and its picture as PNG."""
    picture, drawn = figure_bytes(_plot_voice(columns, traces), "png"), {}
    if "error" in metrics:
        known = np.isfinite(columns["reference_pa"])
        truth, estimate = columns["reference_pa"][known], columns["pressure_pa"][known]
        drawn = agreement_figures(
            truth, estimate, np.full(len(truth), ""), "pressure_pa", metrics["error"]
        )
    images = figure_uris(drawn, False)
    return render_page("voice.html", m=metrics, name=name, picture=picture, images=images), picture


@styled
def _plot_voice(columns: dict[str, np.ndarray], traces: Traces) -> Figure:
    shown = {"pressure_pa": "pressure (Pa)", "angle_deg": "glottal angle (°)"}
    shown = {name: label for name, label in shown.items() if name in columns}
    figure = new_figure(2.1 * (1 + len(shown)), 9)
    top, *panels = figure.subplots(1 + len(shown), sharex=True)
    draw_waveform(top, traces.microphone if traces.flow is None else traces.flow, FRAME_RATE_HZ)
    top.set_ylabel("sound (Pa)" if traces.flow is None else "oral flow (mL/s)")
    top.set_title("Estimates with 90% intervals, by a model that has met only simulations")
    times, flagged = columns["time_s"], columns["outside"] != ""
    if traces.pressure is not None:
        draw_waveform(panels[0], traces.pressure, FRAME_RATE_HZ, "black", "intraoral")
    if "reference_pa" in columns:
        panels[0].plot(times, columns["reference_pa"], "_", color="black", label="between the /p/s")
    for k, (axes, name) in enumerate(zip(panels, shown, strict=True)):
        ends = columns[f"{name}_low"], columns[f"{name}_high"]
        axes.vlines(times, *ends, color=colour(k), alpha=0.25)
        for rows, marker, label in ((~flagged, "Ds"[k], "estimate"), (flagged, "x", "flagged")):
            if rows.any():
                axes.plot(times[rows], columns[name][rows], marker, ms=3, c=colour(k), label=label)
        axes.set_ylabel(shown[name])
    panels[0].legend(ncols=4, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    panels[-1].set_xlabel("time (s)")
    return figure
