"""Several detectors on the same speakers, without mistaking the best of them for a finding."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from glottalml.evaluation.metrics import Scored, auc, bootstrap_aucs, interval, joint_margins


def compare(entries: Mapping[str, Scored], reference: str | None = None) -> list[dict[str, Any]]:
    """A row for each entry, best first, with its AUC's difference from `reference`'s or the best's.

    The entries score the same cases. The differences are paired over speakers, and their intervals
    hold for all pairs at once. `differs` also needs the better of the two to beat chance by an
    interval that holds for all entries at once.
    """
    names = list(entries)
    areas = np.array([auc(cases) for cases in entries.values()])
    draws = np.column_stack([bootstrap_aucs(cases) for cases in entries.values()])
    margins = np.zeros((len(names), len(names)))
    if len(names) > 1:
        one, other = np.array(list(combinations(range(len(names)), 2))).T
        margins[one, other] = joint_margins(
            areas[one] - areas[other], draws[:, one] - draws[:, other]
        )
        margins += margins.T
    beats_chance = areas - joint_margins(areas, draws) > 0.5
    base = names.index(reference) if reference else int(areas.argmax())
    rows = []
    for k in np.argsort(-areas, kind="stable"):
        gap, margin, (low, high) = areas[k] - areas[base], margins[k, base], interval(draws[:, k])
        row = {"name": names[k], "auc": areas[k], "auc_low": low, "auc_high": high}
        row |= {"compared_with": names[base], "difference": gap}
        row |= {"difference_low": gap - margin, "difference_high": gap + margin}
        rows.append(
            row | {"differs": bool(abs(gap) > margin and beats_chance[k if gap > 0 else base])}
        )
    return rows
