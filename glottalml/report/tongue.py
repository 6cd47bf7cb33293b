"""The sentences, the pictures and the page of a tongue's activation."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib import cm, colors
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from glottalml.physics.tongue import Deformed
from glottalml.physics.tongue_mesh import TongueMesh
from glottalml.report.pages import figure_uris, render_page
from glottalml.report.style import colour, figure_bytes, new_figure, styled

UNTRIED = (
    "The model is a simulated tongue, and no real scan has been tried. Stiffer tissue looks like "
    "weaker activation, and a stiff patch like a flap."
)
_FACES = [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]


def tongue_sentences(metrics: dict[str, Any]) -> dict[str, Any]:
    counts, calibration, notes = metrics["counts"], metrics["calibration"], []
    finding = (
        f"On frame {calibration['frame']} of {counts['frames']} the calibration scale is "
        f"{calibration['scale']:.3f}, and the strain simulated again errs by "
        f"{metrics['strain_error_percent']:.1f}%."
    )
    if "flap_elements" in metrics:
        notes.append(
            f"{len(metrics['flap_elements'])} elements have lost over half their activation."
        )
    if counts["not_converged"]:
        notes.append(f"{counts['not_converged']} frames did not converge, and have no estimate.")
    if counts["flagged"]:
        notes.append(
            f"Flagged frames: {counts['flagged']}. The model explains little of them: they are "
            "mostly noise, or the elements' order, the axes or the mesh are not the model's."
        )
    return {"finding": finding, "notes": notes, "warnings": [UNTRIED]}


def render_tongue(
    metrics: dict[str, Any],
    name: str,
    mesh: TongueMesh,
    state: Deformed,
    rows: list[dict[str, Any]],
) -> tuple[str, bytes]:
    """The page, and the deformed tongue as PNG."""
    picture = figure_bytes(plot_tongue(mesh, state), "png")
    images = figure_uris({"activation": _plot_activation(mesh.names, rows)}, False)
    return render_page("tongue.html", m=metrics, name=name, picture=picture, images=images), picture


@styled
def plot_tongue(mesh: TongueMesh, state: Deformed) -> Figure:
    """The whole tongue and one half, coloured by the activation of each of an element's fibres."""
    both = np.full((len(mesh.cells), 2), np.nan)
    both[mesh.contractile] = state.activation.reshape(-1, 2)
    shades = cm.ScalarMappable(colors.Normalize(0, max(np.nanmax(both), 0.01)), "viridis")
    shades.set_cmap(shades.get_cmap().with_extremes(bad="lightgrey"))
    across, figure = mesh.nodes[mesh.cells, 1].mean(axis=1), new_figure(6.4, 8)
    views = {"": across > -np.inf, ", cut at the midline": across > across.mean()}
    for place, (fibre, (view, kept)) in enumerate(product((0, 1), views.items()), 1):
        axes: Any = figure.add_subplot(2, 2, place, projection="3d", elev=18, azim=-65)
        levels, title = both[:, fibre], f"Fibre {fibre + 1}{view}"
        faces = mesh.cells[kept][:, _FACES].reshape(-1, 4)
        _, first, uses = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
        outer = first[uses == 1]
        painted = shades.to_rgba(np.ma.masked_invalid(levels[kept][outer // 6]))
        axes.add_collection3d(
            Poly3DCollection(state.nodes[faces[outer]], facecolors=painted, edgecolors="k", lw=0.2)
        )
        low, high = state.nodes.min(axis=0), state.nodes.max(axis=0)
        axes.set(title=title, **{f"{x}lim": (low[k], high[k]) for k, x in enumerate("xyz")})
        axes.set_box_aspect(high - low, zoom=1.1)
        axes.set_axis_off()
    figure.colorbar(shades, ax=figure.axes, label="activation", shrink=0.7)
    return figure


@styled
def _plot_activation(muscles: tuple[str, ...], rows: list[dict[str, Any]]) -> Figure:
    figure, clock = new_figure(4.8, 9), "time_s" if "time_s" in rows[0] else "frame"
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 1))

    def column(name: str) -> np.ndarray:
        return np.array([row.get(name, np.nan) for row in rows])

    for k, name in enumerate(muscles):
        top.plot(column(clock), column(name), "o-", ms=3, color=colour(k), label=name)
        ends = column(f"{name}_low"), column(f"{name}_high")
        top.fill_between(column(clock), *ends, color=colour(k), alpha=0.2, lw=0)
    top.legend(ncols=8, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    top.set(ylabel="activation, with 90% interval", ylim=(0, None))
    bottom.plot(column(clock), column("strain_error_percent"), "ko-", ms=3)
    bottom.set(xlabel=clock.replace("_s", " (s)"), ylabel="strain error (%)", ylim=(0, None))
    return figure
