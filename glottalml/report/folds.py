"""The page and the plots of fold parameters from video."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glottalml.physics.six_mass import RATE_HZ, SECTIONS
from glottalml.report.pages import figure_uris, render_page
from glottalml.report.regression import agreement_figures
from glottalml.report.style import colour, new_figure, styled

_MOST_SHOWN = 20


def video_finding(metrics: dict[str, Any]) -> str:
    counts = metrics["counts"]
    if not counts["estimated"]:
        return "No recording could be used."
    finding = (
        f"Median pressure {metrics['median_pressure_pa']:.0f} Pa over {counts['estimated']} "
        f"recordings, of which {counts['flagged']} are flagged."
    )
    if error := metrics.get("error"):
        finding += (
            f" Against {error['cases']} references the mean absolute error is "
            f"{error['mae']['value']:.0f} Pa; "
            f"their own median gives {error['constant_mae']:.0f} Pa."
        )
    return finding


@styled
def plot_folds(recorded: np.ndarray, simulated: np.ndarray, mismatch: float) -> Figure:
    """Both as (6, samples) in mm. The left fold is drawn below the midline."""
    figure, ms = new_figure(4.6), 1000 * np.arange(recorded.shape[1]) / RATE_HZ
    panels = figure.subplots(3, sharex=True, sharey=True)
    for section, (axes, name) in enumerate(
        zip(panels, ("posterior", "medial", "anterior"), strict=True)
    ):
        lines = [
            axes.plot(ms, edges[[section, 3 + section]].T * [-1, 1], color=shade, lw=1.1)[0]
            for edges, shade in ((recorded, "black"), (simulated, colour(1)))
        ]
        axes.set_ylabel(f"{name} (mm)")
    panels[0].legend(
        lines,
        ["recorded", "simulated again"],
        ncols=2,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0,
        handlelength=1,
        columnspacing=1,
    )
    panels[0].set_title(f"Mismatch {mismatch:.2f}")
    panels[-1].set_xlabel("time (ms); the right fold is above 0")
    return figure


def render_folds(
    metrics: dict[str, Any],
    rows: Sequence[dict[str, Any]],
    shown: Sequence[tuple[dict[str, Any], np.ndarray, np.ndarray]],
) -> str:
    shown = shown[:_MOST_SHOWN]
    drawn = {
        row["plot"]: plot_folds(recorded, simulated, row["mismatch"])
        for row, recorded, simulated in shown
    }
    if scored := [row for row in rows if "reference_pa" in row]:
        truth, estimate = (
            np.array([row[name] for row in scored]) for name in ("reference_pa", "pressure_pa")
        )
        drawn |= agreement_figures(
            truth, estimate, np.full(len(truth), ""), "pressure_pa", metrics["error"]
        )
    failed = [row for row in rows if row["status"] != "ok"]
    return render_page(
        "folds.html",
        m=metrics,
        shown=[each[0] for each in shown],
        failed=failed,
        edges=SECTIONS,
        images=figure_uris(drawn, False),
    )
