"""The figures of a detection report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glottalml.evaluation.metrics import Scored, roc_band
from glottalml.report.style import GREY, colour, new_figure, short, styled

Section = dict[str, Any]


@styled
def roc(cases: Scored, classes: Sequence[str], title: str) -> Figure:
    figure, rates = new_figure(4.0), np.linspace(0, 1, 201)
    axes, lines = figure.subplots(), []
    axes.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls=":")
    for label in range(len(classes)) if len(classes) > 2 else [1]:
        curve, low, high = roc_band(cases, label, rates)
        axes.fill_between(rates, low, high, color=colour(label), alpha=0.2, lw=0)
        lines += axes.plot([0, *rates], [0, *curve], color=colour(label))
    if len(classes) > 2:
        axes.legend(
            lines, [f"{short(name)} against the rest" for name in classes], loc="lower right"
        )
    axes.set(
        title=f"ROC {title}, with its 95% band", xlabel="false positive rate", ylabel="sensitivity"
    )
    return figure


@styled
def speaker_scores(speakers: Scored, classes: Sequence[str], threshold: float | None) -> Figure:
    figure = new_figure(4.0)
    axes = figure.subplots()
    several = len(classes) > 2
    _strip(
        axes,
        speakers.scores[np.arange(len(speakers.labels)), speakers.labels if several else 1],
        speakers.labels,
        classes,
    )
    if threshold is not None:
        axes.axhline(threshold, color=GREY, ls="--", lw=0.8)
    axes.set(
        title="Held-out score of each speaker",
        ylim=(-0.03, 1.03),
        ylabel="probability of the own class" if several else "score",
    )
    return figure


@styled
def fitted_parameter(
    values: np.ndarray, labels: np.ndarray, classes: Sequence[str], title: str
) -> Figure:
    figure = new_figure(2.8)
    axes = figure.subplots()
    _strip(axes, values, labels, classes)
    axes.set(title=title)
    return figure


def _strip(axes: Axes, values: np.ndarray, labels: np.ndarray, classes: Sequence[str]) -> None:
    """A dot for each speaker, over the quartiles of their class."""
    spread, many = np.random.default_rng(0).uniform(-0.22, 0.22, len(values)), len(values) > 300
    colours = [colour(label) for label in labels]
    axes.scatter(
        labels + spread, values, 8 if many else 18, colours, alpha=0.55, lw=0, rasterized=many
    )
    groups = [values[(labels == label) & np.isfinite(values)] for label in range(len(classes))]
    axes.boxplot(
        groups,
        positions=range(len(classes)),
        widths=0.55,
        showfliers=False,
        showcaps=False,
        whis=0,
        medianprops={"color": "black"},
    )
    axes.set_xticks(
        range(len(classes)), [short(name, 18) for name in classes], rotation=30 * (len(classes) > 3)
    )


def attention_checks(metrics: Section, classes: Sequence[str]) -> dict[str, Figure]:
    """The profiles over the glottal cycle and the deletion curve, as far as a run has them."""
    profiles = metrics.get("cycle") or {}
    drawn = {
        name: cycle(profiles, name, classes)
        for name in ("residual", "attention")
        if name in profiles
    }
    if "faithfulness" in metrics:
        drawn["deletion"] = deletion(metrics["faithfulness"])
    return drawn


@styled
def cycle(section: Section, name: str, classes: Sequence[str]) -> Figure:
    figure, phase, found = new_figure(5.2), section["phase"], section[name]
    flow, means, difference = figure.subplots(3, sharex=True, height_ratios=[1, 2.5, 2])
    flow.fill_between(phase, section["flow"], section["flow"].min(), color=GREY, alpha=0.3, lw=0)
    flow.set(title="Mean glottal flow", yticks=[])
    lines = []
    for label in (0, 1):
        means.fill_between(phase, *found["bands"][label], color=colour(label), alpha=0.2, lw=0)
        lines += means.plot(phase, found["means"][label], color=colour(label))
    means.legend(lines, [short(each) for each in classes])
    means.set(
        title="Attention (1 is even)"
        if name == "attention"
        else "Residual (RMS, in SDs of the flow)"
    )
    gap, margin = found["difference"], found["margin"]
    difference.axhline(0, color=GREY, lw=0.8)
    difference.fill_between(phase, gap - margin, gap + margin, color=GREY, alpha=0.25, lw=0)
    difference.plot(phase, gap, color="black")
    difference.set(
        title="Difference, with a band for all phases at once",
        xlim=(0, 1),
        xlabel="phase, from one closure to the next",
    )
    if found["peak"]:
        for axes in (flow, means, difference):
            axes.axvline(found["peak"]["phase"], color=colour(2), lw=1.2)
    return figure


@styled
def deletion(section: Section) -> Figure:
    figure = new_figure(3.2)
    axes = figure.subplots()
    for name, shade in (("attended", colour(2)), ("random", GREY)):
        axes.plot(
            100 * section["masked_shares"],
            section[name],
            "o-",
            color=shade,
            label=f"{name} instants",
        )
    axes.legend()
    axes.set(title="Deletion curve", xlabel="instants masked (%)", ylabel=section["measure"])
    return figure


@styled
def comparison(rows: list[Section]) -> Figure:
    figure = new_figure(1.3 + 0.38 * len(rows))
    areas, gaps = figure.subplots(1, 2, sharey=True)
    for place, row in enumerate(rows):
        shade = colour(1) if row["differs"] else colour(0)
        for axes, key in ((areas, "auc"), (gaps, "difference")):
            axes.plot([row[f"{key}_low"], row[f"{key}_high"]], [place, place], color=shade)
            axes.plot(row[key], place, "o", color=shade)
    gaps.axvline(0, color=GREY, lw=0.8)
    areas.set_yticks(
        range(len(rows)), [short(row["name"], 50).replace(" on ", "\n") for row in rows], size=9
    )
    areas.set(xlabel="speaker AUC", ylim=(len(rows) - 0.5, -0.5))
    gaps.set(xlabel="paired difference")
    return figure
