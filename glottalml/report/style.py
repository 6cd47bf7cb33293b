"""The look of every figure, and turning figures into files."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glottalml.dsp.stretches import Sound

Arguments = ParamSpec("Arguments")
GREY = "#6b7280"
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999933")
_STYLE: Any = {
    "font.size": 10,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "text.parse_math": False,  # a user's label may hold dollar signs
    "svg.fonttype": "none",  # the browser has fonts for every script
    "svg.hashsalt": "glottalml",
}


def colour(number: int) -> str:
    """From Okabe and Ito's palette, which colour-blind readers can tell apart."""
    return _COLOURS[number % len(_COLOURS)]


def short(name: str, most: int = 24) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return printable if len(printable) <= most else printable[: most - 1] + "…"


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in the house style, without touching the caller's Matplotlib settings."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with matplotlib.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return in_style


def new_figure(height: float, width: float = 4.8) -> Figure:
    return Figure((width, height), layout="constrained")


def draw_waveform(
    axes: Axes, sound: Sound, rate: float, shade: str = GREY, label: str = ""
) -> None:
    """A signal's range in each of some thousand columns."""
    starts = range(0, len(sound), max(1, len(sound) // 2000))
    columns = (sound[start : start + starts.step] for start in starts)
    low, high = zip(*((column.min(), column.max()) for column in columns), strict=True)
    axes.fill_between(
        [start / rate for start in starts], low, high, color=shade, lw=0.5, label=label
    )


def figure_bytes(figure: Figure, kind: str, synthetic: bool = False) -> bytes:
    """The figure as "svg" or "png". A synthetic result says so on the figure itself."""
    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        if synthetic:
            figure.suptitle("synthetic", x=0.99, ha="right", size=8, color=GREY)
        figure.savefig(
            file, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else None
        )
    return file.getvalue()
