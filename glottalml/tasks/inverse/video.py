"""Fold parameters and pressure from the edge trajectories of one high-speed recording."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from glottalml.dsp.filters import resample
from glottalml.dsp.frames import spread_evenly
from glottalml.errors import InputError
from glottalml.io.trajectories import Trajectories
from glottalml.measures.trajectories import LONGEST, SHORTEST, compare_motion, frequency
from glottalml.physics.six_mass import RATE_HZ, oscillates
from glottalml.tasks.inverse.forward.six_mass import resimulate
from glottalml.tasks.inverse.model import InverseModel, shipped_inverse
from glottalml.units import PA_PER_CM_H2O

_LEAST_FRAME_RATE, _MOST_WINDOWS = 1000, 32


@dataclass(frozen=True)
class FoldEstimate:
    row: dict[str, Any]  # as in `parameters.csv`
    recorded: np.ndarray  # (6, 160): 40 ms in mm, outward positive
    simulated: np.ndarray  # the same from the estimated parameters


def shipped_model() -> InverseModel:
    return shipped_inverse("six_mass", "six_mass_shipped")


def estimate_folds(
    edges_mm: ArrayLike, frame_rate: float, model: InverseModel | None = None
) -> FoldEstimate:
    """The 14 parameters behind (6, frames) distances of the edges from the midline, of either sign.

    The order is left posterior, medial and anterior, then the right. A long recording gives the
    median over windows of 128 ms. `model` defaults to the shipped weights.
    """
    edges, model = np.asarray(edges_mm, float), model or shipped_model()
    if edges.ndim != 2 or len(edges) != 6:
        raise InputError(f"expected edges of shape (6, frames), got {edges.shape}")
    windows = _windows(Trajectories("the edges", edges).in_mm(1.0), frame_rate)
    found = model.estimate(windows)
    values, low, high = (np.median(part, axis=0) for part in (found.values, found.low, found.high))
    typical = windows[[np.abs(found.values[:, 0] - values[0]).argmin()]]
    mismatches, simulated = compare_motion(typical, resimulate(values[None]))
    row: dict[str, Any] = {}
    for k, control in enumerate(model.forward.controls):
        if control.reported:
            row |= {
                control.name: values[k],
                f"{control.name}_low": low[k],
                f"{control.name}_high": high[k],
            }
    row |= {"pressure_cmh2o": values[0] / PA_PER_CM_H2O, "f0_hz": frequency(typical)[0]}
    for name, sides in (
        ("mass", values[1:7]),
        ("stiffness", values[7:13]),
        ("amplitude", typical[0].std(axis=1)),
    ):
        row[f"{name}_asymmetry"] = float((sides[:3].sum() - sides[3:].sum()) / sides.sum())
    row |= {name: float(value[0]) for name, value in mismatches.items()}
    flag = ""
    if model.beyond_training(windows).mean() > 0.5:
        flag = "unlike anything in training"
    elif row["mismatch"] > model.usual["mismatch"][1]:
        flag = "the estimated larynx does not move like the recording"
    elif frame_rate < 8 * row["f0_hz"]:
        flag = "under eight frames a cycle"
    return FoldEstimate({"flag": flag} | row, typical[0, :, :SHORTEST], simulated[0])


def _windows(edges: np.ndarray, frame_rate: float) -> np.ndarray:
    """The oscillating windows, as training saw them."""
    if not frame_rate >= _LEAST_FRAME_RATE:
        raise InputError(
            f"{frame_rate:g} frames a second are too few; the least is {_LEAST_FRAME_RATE}"
        )
    if edges.shape[1] * RATE_HZ < SHORTEST * frame_rate:
        raise InputError(
            f"too short: {1000 * edges.shape[1] / frame_rate:.0f} ms, where 40 are needed"
        )
    if abs(frame_rate - RATE_HZ) > 1:
        margin = round(0.01 * frame_rate)  # keeps the resampler's ringing off the ends
        padded = np.pad(edges, ((0, 0), (margin, margin)), "reflect").T
        edges = resample(np.ascontiguousarray(padded), frame_rate, RATE_HZ).T[
            :, round(margin * RATE_HZ / frame_rate) :
        ]
        edges = edges[:, : max(SHORTEST, edges.shape[1] - RATE_HZ // 100)]
    windows = np.lib.stride_tricks.sliding_window_view(edges, min(LONGEST, edges.shape[1]), axis=1)
    count = min(_MOST_WINDOWS, 1 + windows.shape[1] // (LONGEST // 4))
    chosen = np.maximum(windows[:, spread_evenly(windows.shape[1], count)].swapaxes(0, 1), 0)
    if not (moving := oscillates(chosen)).any():
        raise InputError(
            "the folds do not oscillate: their edges vary by under 0.01 mm; is the scale right?"
        )
    return np.ascontiguousarray(chosen[moving])
