"""The page about a day's pressure. A day is rows of time, pressure, its interval, and the flag."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glottalml.report.pages import figure_uris, render_page
from glottalml.report.style import GREY, colour, new_figure, styled
from glottalml.units import PA_PER_CM_H2O

_BINS = 240


def summarise_day(day: np.ndarray, duration_s: float, step_s: float) -> dict[str, Any]:
    """The percentiles leave out what is outside the calibration."""
    low, median, high = np.percentile(day[1, day[4] == 0], [5, 50, 95]).tolist()
    voiced_s, outside = day.shape[1] * step_s, float(day[4].mean())
    sentence = (
        f"Median pressure {median:.0f} Pa ({median / PA_PER_CM_H2O:.1f} cmH2O) over "
        f"{_span(voiced_s)} of steady voice "
        f"in {_span(duration_s)}; {outside:.0%} was outside the calibration."
    )
    return {
        "sentence": sentence,
        "duration_s": duration_s,
        "step_s": step_s,
        "percentiles_pa": {"5th": low, "50th": median, "95th": high},
    }


def render_day(day: np.ndarray, summary: dict[str, Any], name: str, synthetic: bool) -> str:
    drawn = {
        "course": _course(day, summary["duration_s"], summary["step_s"]),
        "spread": _spread(day, summary["step_s"]),
    }
    return render_page(
        "pressure_day.html",
        summary=summary,
        name=name,
        synthetic=synthetic,
        images=figure_uris(drawn, synthetic),
        pa_per_cm=PA_PER_CM_H2O,
    )


def _span(seconds: float) -> str:
    unit, size = _time_unit(seconds)
    return f"{seconds / size:.1f} {unit}"


def _time_unit(seconds: float) -> tuple[str, int]:
    return ("h", 3600) if seconds > 7200 else ("min", 60) if seconds > 180 else ("s", 1)


@styled
def _course(day: np.ndarray, duration_s: float, step_s: float) -> Figure:
    figure, (unit, size) = new_figure(4.6, 7.5), _time_unit(duration_s)
    pressure, voicing = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    width = step_s * np.ceil(duration_s / step_s / _BINS)
    edges = np.arange(-step_s / 2, duration_s + width, width)
    parts = np.split(day, np.searchsorted(day[0], edges[1:-1]), axis=1)
    inside = [part[1:4, part[4] == 0] / PA_PER_CM_H2O for part in parts]
    median, low, high = np.array(
        [np.median(part, axis=1) if part.size else [np.nan] * 3 for part in inside]
    ).T
    centres = (edges[:-1] + width / 2) / size
    pressure.bar(
        centres,
        high - low,
        width / size,
        low,
        color=colour(0),
        alpha=0.25,
        label="typical 90% interval",
    )
    pressure.plot(centres, median, ".", color=colour(0), ms=4, label="median")
    pressure.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    pressure.set(title="Subglottal pressure", ylabel="cmH2O", ylim=(0, None))
    pressure.secondary_yaxis(
        "right", functions=(lambda y: y * PA_PER_CM_H2O, lambda y: y / PA_PER_CM_H2O)
    ).set_ylabel("Pa")
    shares = 100 * step_s / width * np.array([[part.shape[1], part[4].sum()] for part in parts])
    voicing.stairs(shares[:, 0], edges / size, fill=True, color=GREY, label="steady voice")
    voicing.stairs(
        shares[:, 1], edges / size, fill=True, color=colour(1), label="outside the calibration"
    )
    voicing.legend(ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    voicing.set(xlabel=f"time ({unit})", ylabel="% of time", xlim=(0, duration_s / size))
    return figure


@styled
def _spread(day: np.ndarray, step_s: float) -> Figure:
    figure, pressures = new_figure(2.8), day[1, day[4] == 0] / PA_PER_CM_H2O
    axes, (unit, size) = figure.subplots(), _time_unit(len(pressures) * step_s / 10)
    axes.hist(pressures, 30, weights=np.full(len(pressures), step_s / size), color=colour(0))
    axes.set(title="Time spent at each pressure", xlabel="cmH2O", ylabel=unit)
    return figure
