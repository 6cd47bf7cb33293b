"""Muscle activation over time, from a tongue's strains."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glottalml.errors import InputError
from glottalml.evaluation.errors import relative_error
from glottalml.io.strains import by_element
from glottalml.physics.tongue import Deformed, NotConverged, Tongue
from glottalml.physics.tongue_fit import LEAST_NOISE, calibration_scale, find_flap, fit_muscles
from glottalml.tasks.inverse.forward.tongue import Forward
from glottalml.tasks.inverse.model import InverseModel
from glottalml.tasks.parallel import map_jobs

_POOR_FIT_PERCENT = 60.0


@dataclass(frozen=True)
class TongueEstimate:
    rows: list[dict[str, Any]]  # as in `activation.csv`
    states: list[Deformed | None]  # each frame simulated again; None where it did not converge
    strains: np.ndarray  # (frames, fibres), as measured
    frame: int  # of the calibration, from 1
    scale: float
    flap: np.ndarray | None  # each contractile element's loss of activation, if asked for


def estimate_tongue(
    model: InverseModel,
    strains: ArrayLike,
    frame: int | None = None,
    flap: bool = False,
    jobs: int | None = 1,
) -> TongueEstimate:
    """Each muscle's activation in each frame of Green strains along the fibres, or of tensors.

    The scale, and a `flap` if asked for, are found on `frame`, which counts from 1. By default that
    is the most deformed frame.
    """
    if not isinstance(model.forward, Forward):
        raise InputError("is not a tongue model; `glottalml train tongue_activation` makes one")
    tongue = model.forward.tongue
    measured = _along_fibres(tongue, np.asarray(strains, float))
    frame = frame or 1 + int(np.linalg.norm(measured, axis=1).argmax())
    if not 1 <= frame <= len(measured):
        raise InputError(f"has no frame {frame}, only 1 to {len(measured)}")
    chosen, starts = measured[frame - 1], model.unrefined(measured)
    if np.abs(chosen).max() < LEAST_NOISE:
        raise InputError(f"frame {frame} shows no deformation to calibrate on")
    patterns, losses, start = tongue.mesh.membership, None, starts[frame - 1]
    if flap:
        losses = find_flap(tongue, chosen, patterns, start, None)
        patterns = patterns * (1 - losses.repeat(2))[:, None]
    fit = fit_muscles(tongue, chosen, patterns, start)
    if np.abs(fit.state.strains).max() < LEAST_NOISE:
        raise InputError(f"no activation explains frame {frame}; check the strains' sign and order")
    scale = calibration_scale(fit, chosen)
    work = partial(_estimate_frame, tongue, patterns, scale, np.atleast_2d(model.reach)[0])
    found = list(map_jobs(work, list(zip(measured, starts, strict=True)), jobs, "Fitting"))
    rows = [{"frame": number} | row for number, (row, _) in enumerate(found, 1)]
    return TongueEstimate(rows, [state for _, state in found], measured, frame, scale, losses)


def _along_fibres(tongue: Tongue, values: np.ndarray) -> np.ndarray:
    mesh = tongue.mesh
    strains = by_element(values, (len(mesh.contractile), len(mesh.cells)))
    if strains.shape[1] == len(mesh.cells):
        strains = strains[:, mesh.contractile]
    return mesh.along_fibres(strains) if strains.ndim == 4 else strains.reshape(len(strains), -1)


def _estimate_frame(
    tongue: Tongue,
    patterns: np.ndarray,
    scale: float,
    reach: np.ndarray,
    frame: tuple[np.ndarray, np.ndarray],
) -> tuple[dict[str, Any], Deformed | None]:
    strains, start = frame
    try:
        fit = fit_muscles(tongue, strains, patterns, start)
        levels = np.minimum(scale * fit.levels, 1)
        state = fit.tongue.solve(patterns @ levels, fit.state)
    except NotConverged as error:
        return {"status": error.reason}, None
    at_rest = np.abs(strains).max() < LEAST_NOISE
    error_percent = np.nan if at_rest else float(relative_error(strains, state.strains))
    flag = "the model explains little of the strain" * (error_percent > _POOR_FIT_PERCENT)
    row = {"status": "ok", "flag": "at rest, so no relative error" if at_rest else flag}
    row_levels: dict[str, Any] = dict(zip(tongue.mesh.names, levels, strict=True))
    for end, side in (("low", -1), ("high", 1)):
        ends = (levels + side * scale * reach * fit.errors).clip(0, 1)
        row_levels |= {f"{name}_{end}": ends[k] for k, name in enumerate(tongue.mesh.names)}
    row_levels |= {"strain_error_percent": error_percent, "fibre_scatter_deg": fit.scatter_deg}
    return row | row_levels, Deformed(state.activation, state.nodes, state.strains, state.pressures)
