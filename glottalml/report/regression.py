"""`report.html` of a regression run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glottalml.report import figures
from glottalml.report.detection import Case
from glottalml.report.pages import figure_uris, render_page
from glottalml.report.panels import plot_panels
from glottalml.report.style import GREY, colour, new_figure, short, styled

Rows = Sequence[Mapping[str, Any]]
HALVES = ("lower half", "upper half")


def render_regression(
    metrics: dict[str, Any], rows: Rows, skipped: Rows, settings: str, cases: Sequence[Case] = ()
) -> str:
    """`rows` are those of `predictions.csv`, and may have a `quality`."""
    truth, estimate = (np.array([row[name] for row in rows]) for name in ("truth", "estimate"))
    kinds, target = np.array([row.get("quality", "") for row in rows]), short(metrics["target"])
    drawn = agreement_figures(truth, estimate, kinds, target, metrics["error"])
    for base, curves in metrics.get("neck", {}).get("rmse_by_count", {}).items():
        drawn[base] = _error_by_count(curves, base)
    drawn |= figures.attention_checks(metrics, HALVES)
    drawn |= {case.title: plot_panels(case.panels) for case in cases if case.panels is not None}
    images = figure_uris(drawn, metrics["synthetic"])
    return render_page(
        "regression.html", m=metrics, images=images, cases=cases, skipped=skipped, settings=settings
    )


def agreement_figures(
    truth: np.ndarray, estimate: np.ndarray, kinds: np.ndarray, target: str, error: dict[str, Any]
) -> dict[str, Figure]:
    return {
        "agreement": _agreement(truth, estimate, kinds, target),
        "bland_altman": _bland_altman(truth, estimate, kinds, target, error),
    }


def _dots(x: np.ndarray, y: np.ndarray, kinds: np.ndarray, **labels: str) -> tuple[Figure, Any]:
    figure, names = new_figure(4.2), np.unique(kinds)
    axes, dots = figure.subplots(), []
    groups = [kinds == name for name in names] if len(names) <= 8 else [np.ones(len(x), bool)]
    for k, rows in enumerate(groups):
        dots.append(
            axes.scatter(
                x[rows],
                y[rows],
                9 if len(x) > 50 else 30,
                colour(k),
                alpha=0.55,
                lw=0,
                rasterized=len(x) > 300,
            )
        )
    if len(dots) > 1:
        axes.legend(
            dots, [short(name) for name in names], markerscale=2, handletextpad=0, loc="upper left"
        )
    axes.set(**labels)
    return figure, axes


@styled
def _agreement(truth: np.ndarray, estimate: np.ndarray, kinds: np.ndarray, target: str) -> Figure:
    figure, axes = _dots(
        truth,
        estimate,
        kinds,
        title="Estimate against truth",
        xlabel=f"true {target}",
        ylabel="estimate",
    )
    axes.axline((truth.mean(), truth.mean()), slope=1, color=GREY, lw=0.8)
    return figure


@styled
def _bland_altman(
    truth: np.ndarray, estimate: np.ndarray, kinds: np.ndarray, target: str, error: dict[str, Any]
) -> Figure:
    title = "Bland–Altman plot, with the bias and 95% limits"
    figure, axes = _dots(
        (truth + estimate) / 2,
        estimate - truth,
        kinds,
        title=title,
        xlabel=f"mean of the two ({target})",
        ylabel="estimate − truth",
    )
    for level, dashes in zip(
        (error["bias"], *error["limits_of_agreement"]), ("-", "--", "--"), strict=True
    ):
        axes.axhline(level, color=GREY, lw=0.8, ls=dashes)
    return figure


@styled
def _error_by_count(curves: dict[str, np.ndarray], base: str) -> Figure:
    figure = new_figure(3.2)
    axes = figure.subplots()
    for k, (flow, errors) in enumerate(curves.items()):
        axes.plot(errors, "o-", color=colour(k), label=flow)
    axes.legend()
    axes.set(
        title=f"Stepwise regression from {base}",
        xlabel="flow features offered",
        ylabel="mean held-out RMSE (Pa)",
    )
    return figure
