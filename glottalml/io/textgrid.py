"""Praat TextGrid files."""

import numpy as np

from glottalml.io.atomic import PathLike, write_text


def write_textgrid(
    path: PathLike, duration: float, voiced: np.ndarray, closures: np.ndarray
) -> None:
    """Write an interval tier "voicing" from (n, 2) starts and ends, and a point tier "closures"."""
    edges = np.concatenate([[0], np.clip(voiced.ravel(), 0, duration), [duration]])
    intervals = [
        f'xmin = {edges[k]:.6f}\nxmax = {edges[k + 1]:.6f}\ntext = "{"voiced" if k % 2 else ""}"'
        for k in np.flatnonzero(np.diff(edges) > 0)
    ]
    points = [f'number = {time:.6f}\nmark = ""' for time in closures]
    span = f"xmin = 0\nxmax = {duration:.6f}"
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", span]
    lines += ["tiers? <exists>", "size = 2", "item []:"]
    tiers = [
        ("IntervalTier", "voicing", "intervals", intervals),
        ("TextTier", "closures", "points", points),
    ]
    for number, (kind, name, unit, items) in enumerate(tiers, 1):
        lines += [f"item [{number}]:", f'class = "{kind}"', f'name = "{name}"', span]
        lines.append(f"{unit}: size = {len(items)}")
        lines += [f"{unit} [{k}]:\n{item}" for k, item in enumerate(items, 1)]
    write_text(path, "\n".join(lines) + "\n")
