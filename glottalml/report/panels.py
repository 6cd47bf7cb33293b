"""The paper's five panels for one frame."""

import numpy as np
from matplotlib.figure import Figure

from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.errors import InputError
from glottalml.models.panels import Panels
from glottalml.report.style import GREY, colour, new_figure, short, styled


@styled
def plot_panels(
    panels: Panels,
    classes: tuple[str, ...] = ("negative", "positive"),
    rate: float = FRAME_RATE_HZ,
    width: float = 4.8,
) -> Figure:
    """Draw one frame, as in `plot_panels(panels[panels.most_decisive])`."""
    if panels.streams.ndim != 2:
        raise InputError("choose one frame, as in panels[panels.most_decisive]")
    figure = new_figure(6.8, width)
    streams, first, pooled, second, decision = figure.subplots(
        5, height_ratios=[3, 1.5, 1.5, 2, 0.5]
    )
    length = len(panels.pooled)
    size = panels.streams.std() if panels.span else 1  # a calibrated level may be in any unit
    ms, names = 1000 * np.arange(length) / rate, [short(name, 12) for name in panels.names]
    lines = [
        streams.plot(ms, stream / size, color=colour(k), lw=1.2)[0]
        for k, stream in enumerate(panels.streams)
    ]
    streams.legend(lines, names, ncols=4, loc="upper right", borderaxespad=0, handlelength=1)
    streams.set(title="1  Streams")
    streams.set_ylim(top=(panels.streams.max() + 0.35 * np.ptp(panels.streams)) / size)

    image = first.imshow(
        panels.stream_attention,
        aspect="auto",
        extent=(0, ms[-1], len(names) - 0.5, -0.5),
        cmap="Purples",
        vmin=0,
        vmax=1,
        interpolation="nearest",
    )
    figure.colorbar(image, cax=first.inset_axes((1.01, 0, 0.02, 1)), ticks=[0, 1])
    first.set(title="2  First attention, over streams", yticks=range(len(names)), yticklabels=names)
    pooled.plot(ms, panels.pooled, color=GREY, lw=1.2)
    pooled.set(title="3  Its output")
    second.fill_between(
        ms, panels.time_attention * length, color=colour(2), alpha=0.7, lw=0, label="attention"
    )
    if panels.relevance is not None:
        second.plot(
            ms, panels.relevance * length, color="black", lw=0.8, label="integrated gradients"
        )
        second.legend(ncols=2, loc="upper right", borderaxespad=0, handlelength=1)
        second.margins(y=0.4)
    second.set(
        title="4  Second attention, over time (1 is even)",
        xlabel="time in the frame (ms)",
        ylim=(0, None),
    )
    for axes in (streams, first, pooled, second):
        axes.set_xlim(0, ms[-1])
        axes.tick_params(labelbottom=axes is second)

    score, (low, high) = float(panels.score), panels.span or (0, 1)
    middle = (low + high) / 2
    decision.barh(0, score - middle, left=middle, color=colour(int(score >= middle)))
    decision.axvline(middle, color=GREY, lw=0.8)
    decision.set(xlim=(low, high), yticks=[])
    if panels.span:
        decision.set_title(f"5  Estimate for this frame: {score:.4g}")
    else:
        decision.set_title(f"5  Decision for this frame: {score:.2f}")
        decision.set_xticks([0, 0.5, 1], [short(classes[0], 12), "0.5", short(classes[1], 12)])
    return figure
