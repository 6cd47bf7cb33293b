"""The findings and `report.html` of a simulate-and-invert run."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glottalml.evaluation.errors import error_summary
from glottalml.report.pages import figure_uris, render_page
from glottalml.report.regression import agreement_figures
from glottalml.report.regression_findings import amount
from glottalml.report.style import colour, new_figure, styled


def inversion_sentences(metrics: dict[str, Any]) -> dict[str, Any]:
    (main, *further), counts = metrics["tests"], metrics["counts"]
    default, *_, constant = main["errors"].values()
    finding = (
        f"The {metrics['error_name']} is {amount(default)} on {counts['test']} held-out "
        f"simulations, where a constant guess gives {amount(constant)}."
    )
    coverage = [each["coverage"] for each in metrics["targets"]]
    notes = [
        f"The 90% intervals cover {min(coverage):.0%} to {max(coverage):.0%}, depending on the "
        f"target."
    ]
    if unlearned := [each["name"] for each in metrics["targets"] if not each["learned"]]:
        notes.append(f"Hardly better than a constant guess: {', '.join(unlearned)}.")
    if further:
        worst = max(further, key=lambda test: test["errors"]["default"])
        title = ", ".join(filter(None, (worst["name"], worst["setup"])))
        notes.append(
            f"In the hardest further test ({title}) it is {amount(worst['errors']['default'])}."
        )
    usable = (
        f"Learned from {counts['training']:,} simulations. Another "
        f"{counts['draws'] - counts['training']:,} {metrics['rejection']}, and were left out."
    )
    return {"finding": finding, "warnings": [], "notes": [*notes, usable]}


def render_inversion(
    metrics: dict[str, Any], truth: np.ndarray, estimate: np.ndarray, settings: str
) -> str:
    """`truth` and `estimate` are those of the first target."""
    target = metrics["targets"][0]["name"]
    drawn = agreement_figures(
        truth, estimate, np.full(len(truth), ""), target, error_summary(truth, estimate)
    )
    drawn["sizes"] = _error_by_size(metrics["networks"], metrics["error_name"])
    return render_page(
        "inversion.html", m=metrics, images=figure_uris(drawn, True), settings=settings
    )


@styled
def _error_by_size(networks: list[dict[str, Any]], error_name: str) -> Figure:
    figure = new_figure(3.2)
    axes = figure.subplots()
    for k, name in enumerate(dict.fromkeys(each["network"] for each in networks)):
        points = sorted(
            (each["draws"], each["error"]) for each in networks if each["network"] == name
        )
        axes.plot(*zip(*points, strict=True), "o-", color=colour(k), label=name)
    axes.legend()
    axes.set(
        title=f"The {error_name.rstrip(',')}",
        xlabel="simulations drawn for training",
        xscale="log",
        ylim=(0, None),
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    return figure
