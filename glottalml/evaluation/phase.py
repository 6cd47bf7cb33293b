"""From single frames to a cohort: profiles over the phase of the glottal cycle."""

from dataclasses import dataclass

import numpy as np

from glottalml.evaluation.metrics import bootstrap_means, joint_margins, mean_by, speaker_cases

BINS = 20
PHASES = (np.arange(BINS) + 0.5) / BINS


def cycle_phase(closures: list[np.ndarray], times: np.ndarray) -> np.ndarray:
    """Where each time lies from one closure (0) to the next (1). NaN outside the cycles."""
    phase = np.full(times.shape, np.nan)
    for stretch in closures:
        if len(stretch) > 1:
            inside = (times >= stretch[0]) & (times < stretch[-1])
            phase[inside] = np.interp(times[inside], stretch, np.arange(len(stretch))) % 1
    return phase


def phase_bins(phase: np.ndarray) -> np.ndarray:
    """The bin of each phase, and `BINS` for none."""
    return np.where(np.isfinite(phase), phase * BINS, BINS).astype(np.uint8)


def profile(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """The mean of one recording's `values` in each bin of phase."""
    counts = np.bincount(bins.ravel(), minlength=BINS + 1)
    totals = np.bincount(bins.ravel(), values.ravel(), BINS + 1)
    return (totals / np.where(counts, counts, np.nan))[:BINS]


@dataclass(frozen=True)
class PhaseContrast:
    """Two classes' profiles, with 95% intervals over speakers."""

    means: np.ndarray  # (2, BINS)
    bands: np.ndarray  # (2, [low, high], BINS)
    difference: np.ndarray  # class 1 less class 0
    margin: np.ndarray  # of the difference, holding for all bins at once

    @property
    def peak(self) -> int | None:
        """The bin with the largest difference, if the profiles clearly differ anywhere."""
        size = np.abs(self.difference)
        return int(size.argmax()) if (size > self.margin).any() else None


def contrast(
    profiles: np.ndarray, labels: np.ndarray, speakers: np.ndarray
) -> PhaseContrast | None:
    """Compare (recordings, BINS) between two classes. None if one has under 3 speakers."""
    whole = np.isfinite(profiles).all(axis=1)
    first, case = speaker_cases(speakers[whole], labels[whole])
    values, labels, speakers = (
        mean_by(case, profiles[whole]),
        labels[whole][first],
        speakers[whole][first],
    )
    if np.bincount(labels, minlength=2).min() < 3:
        return None
    apart = np.hstack([np.where(labels[:, None] == label, values, np.nan) for label in (0, 1)])
    means, draws = mean_by(labels, values), bootstrap_means(apart, speakers).reshape(-1, 2, BINS)
    bands = np.nanquantile(draws, [0.025, 0.975], axis=0).swapaxes(0, 1)
    difference = means[1] - means[0]
    return PhaseContrast(
        means, bands, difference, joint_margins(difference, draws[:, 1] - draws[:, 0])
    )


def phase_names(flow: np.ndarray) -> list[str]:
    """A word for each bin, from the cohort's mean profile of the glottal flow."""
    top = int(flow.argmax())
    low = flow < flow.min() + 0.25 * np.ptp(flow)

    def name(at: int) -> str:
        if at in (0, BINS - 1):
            return "closure"
        if abs(at - top) <= 1:
            return "peak flow"
        return "closing" if at > top else "the closed phase" if low[at] else "opening"

    return [name(at) for at in range(BINS)]
