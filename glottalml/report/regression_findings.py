"""A regression run's metrics in plain sentences."""

from typing import Any

from glottalml.report.findings import cycle_finding, faithfulness_finding


def amount(value: float) -> str:
    """Three significant digits, without an exponent for the usual sizes."""
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def amount_with_interval(section: dict[str, Any]) -> str:
    return "{} ({} to {})".format(*map(amount, (section["value"], *section["interval"])))


def sentences(metrics: dict[str, Any]) -> dict[str, Any]:
    """The `finding`, `warnings` and `notes` of `metrics.json`."""
    counts, error = metrics["counts"], metrics["error"]
    finding = (
        f"The mean absolute error of {metrics['target']} is {amount_with_interval(error['mae'])} "
        f"on held-out "
        f"{metrics['held_out']}, over {counts['cases']} cases of {counts['speakers']} "
        f"{'synthetic ' * metrics['synthetic']}speaker{'s' * (counts['speakers'] > 1)}."
    )
    rivals = {row["name"]: row["rmse"]["value"] for row in metrics["comparison"][::-1]}
    own, notes, warnings = error["rmse"]["value"], [], []
    for name in dict.fromkeys(
        name for name in (metrics["baseline"], "a constant guess") if name in rivals
    ):
        gain = 1 - own / rivals[name]
        notes.append(
            f"The RMSE is {amount(own)}, {abs(gain):.0%} {'below' if gain > 0 else 'above'} the "
            f"{amount(rivals[name])} of {name}."
        )
        if gain <= 0:
            warnings.append(f"The model does no better than {name}.")
    if "coverage" in metrics:
        notes.append(f"The 90% intervals cover {metrics['coverage']:.0%} of the held-out vowels.")
    if metrics.get("cycle"):
        notes.append(cycle_finding(metrics["cycle"], "attention", "upper half"))
    if "faithfulness" in metrics:
        notes.append(faithfulness_finding(metrics["faithfulness"]))
    return {
        "finding": finding,
        "warnings": warnings,
        "notes": [*notes, f"Skipped {counts['skipped']} files or vowels."],
    }
