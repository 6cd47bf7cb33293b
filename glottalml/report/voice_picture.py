"""One page about one analysed recording."""

import numpy as np
from matplotlib.figure import Figure

from glottalml.dsp.frames import FRAME_RATE_HZ
from glottalml.dsp.stretches import Sound
from glottalml.measures.analysis import Analysis
from glottalml.report.findings import number
from glottalml.report.style import colour, draw_waveform, new_figure, short, styled

_HEADLINE = {
    "f0_hz": "F0 {} Hz",
    "cpps_db": "CPPS {} dB",
    "hnr_db": "HNR {} dB",
    "jitter_percent": "jitter {} %",
    "shimmer_percent": "shimmer {} %",
    "naq": "NAQ {}",
    "qoq": "QOQ {}",
    "h1h2_db": "H1–H2 {} dB",
}


@styled
def plot_analysis(analysis: Analysis, samples: Sound, rate: float, name: str = "") -> Figure:
    """The waveform, a few cycles of the flow, and the main measures over time, on A4."""
    figure, row = new_figure(11.69, 8.27), analysis.row
    waveform, pitch, levels, shape, flow = figure.subplots(5)
    values = [
        text.format(number(row[key], 3 if key == "naq" else 2)) for key, text in _HEADLINE.items()
    ]
    lines = (
        short(name[-80:], 80),
        short(f"status: {row['status']}", 90),
        ",  ".join(values[:5]),
        ",  ".join(values[5:]),
    )
    figure.suptitle("\n".join(lines), x=0.02, ha="left", size=10, linespacing=1.6)

    draw_waveform(waveform, samples, rate)
    stretches = [(start, end - start) for start, end in analysis.voiced]
    waveform.broken_barh(
        stretches,
        (0, 1),
        transform=waveform.get_xaxis_transform(),
        color=colour(2),
        alpha=0.12,
        lw=0,
    )
    waveform.set_title("Waveform, with the voiced stretches")
    tracks = (
        (pitch, "Pitch (Hz)", analysis.frames, {"glottal_f0_hz": "glottal pulses", "f0_hz": "F0"}),
        (
            levels,
            "Periodicity and tilt (dB)",
            analysis.frames,
            {"cpps_db": "CPPS", "hnr_db": "HNR", "h1h2_db": "H1–H2"},
        ),
        (shape, "Shape of each pulse", analysis.cycles, {"naq": "NAQ", "qoq": "QOQ", "oq": "OQ"}),
    )
    for axes, title, table, labels in tracks:
        for k, key in enumerate(key for key in labels if key in table):
            axes.plot(table["time_s"], table[key], ".", ms=3, color=colour(k), label=labels[key])
        if axes.lines:
            axes.legend(
                ncols=3, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, markerscale=2
            )
        axes.set_title(title)
    for axes in (waveform, pitch, levels, shape):
        axes.set(xlim=(0, len(samples) / rate), xlabel="time (s)")

    flow.set(title="Glottal flow, with the closures", xlabel="time (s)", yticks=[])
    if len(analysis.closures) > 1:
        middle = analysis.closures[len(analysis.closures) // 2]
        reach = 3 * np.median(np.diff(analysis.closures))
        ends = (middle - analysis.flow_start_s + np.array([-reach, reach])) * FRAME_RATE_HZ
        near = np.arange(*ends.astype(int).clip(0, len(analysis.flow)))
        flow.plot(
            analysis.flow_start_s + near / FRAME_RATE_HZ, analysis.flow[near], color=colour(0)
        )
        for closure in analysis.closures[np.abs(analysis.closures - middle) < reach]:
            flow.axvline(closure, color=colour(1), lw=0.8)
    return figure
