"""The findings and `report.html` of the recipe `tongue_flaps`."""

from typing import Any

from matplotlib.figure import Figure

from glottalml.report.pages import figure_uris, render_page
from glottalml.report.style import colour, new_figure, styled

DIRECT, ROUNDED = "direct", "direct, rounded to on or off"
# The share of the error that the paper's forest removes, by schedule and test flaps.
_PAPER = {("random, focused", "focused"): 20, ("random, general", "general"): 50}
_PAPER |= {("wavelet, focused", "focused"): 20}

Row = dict[str, Any]


def flap_sentences(metrics: dict[str, Any]) -> dict[str, Any]:
    rows, counts = metrics["comparison"], metrics["counts"]
    least, most = (pick(row["noise"] for row in rows) for pick in (min, max))
    (direct,), (rounded,) = (
        _matching(rows, method=name, noise=most, flaps="general") for name in (DIRECT, ROUNDED)
    )
    learned = [row for row in _matching(rows, noise=most, flaps="general") if row["schedule"]]
    finding = (
        f"At strain noise {most:g}, locating a flap directly removes "
        f"{direct['removed_percent']:.0f}% of the error of assuming none, and the best trained "
        f"regressor {max(row['removed_percent'] for row in learned):.0f}%."
    )
    notes = [
        f"Rounding each element to on or off removes {rounded['removed_percent']:.0f}%, but only "
        "because these flaps are wholly off."
    ]
    for (schedule, flaps), published in _PAPER.items():
        last = _matching(rows, method="forest", schedule=schedule, flaps=flaps, noise=least)
        best = max(last, key=lambda row: row["size"])
        verdict = "reproduced" if best["removed_percent"] >= 0.9 * published else "not reached"
        notes.append(
            f"The paper's {published}% from the schedule “{schedule}” is {verdict}: its forest "
            f"removes {best['removed_percent']:.0f}% on {flaps} flaps, with {best['size']} samples."
        )
    notes.append(f"{counts['not_converged']} solves did not converge, and were left out.")
    return {"finding": finding, "warnings": [], "notes": notes}


def render_flaps(metrics: dict[str, Any], settings: str) -> str:
    rows = metrics["comparison"]
    tests = dict.fromkeys((row["flaps"], row["noise"]) for row in rows)
    drawn = {
        f"{flaps} flaps, noise {noise:g}": _error_by_size(_matching(rows, flaps=flaps, noise=noise))
        for flaps, noise in tests
    }
    largest = max(row["size"] for row in rows)
    shown = [row for row in rows if row["size"] in (0, largest)]
    images = figure_uris(drawn, True)
    return render_page("flaps.html", m=metrics, images=images, rows=shown, settings=settings)


def _matching(rows: list[Row], **cells: object) -> list[Row]:
    return [row for row in rows if cells.items() <= row.items()]


@styled
def _error_by_size(rows: list[Row]) -> Figure:
    figure, forests = new_figure(3.8), _matching(rows, method="forest")
    axes = figure.subplots()
    for k, name in enumerate(dict.fromkeys(row["schedule"] for row in forests)):
        points = sorted(
            (row["size"], row["error_percent"]) for row in _matching(forests, schedule=name)
        )
        axes.plot(*zip(*points, strict=True), "o-", color=colour(k), label=name)
    (direct,) = _matching(rows, method=DIRECT)
    axes.axhline(direct["no_flap_error_percent"], color="black", ls=":", label="assuming no flap")
    axes.axhline(direct["error_percent"], color="black", ls="--", label="direct, untrained")
    figure.legend(loc="outside lower center", ncols=2)
    axes.set(
        title=f"The forest on {direct['flaps']} flaps, noise {direct['noise']:g}",
        xlabel="training samples beside the seed",
        ylabel="error of the activations (%)",
        ylim=(0, None),
    )
    return figure
