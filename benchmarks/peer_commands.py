"""The peers as the scripts that a user would write: `python -m benchmarks.peer_commands JOB FILE…`.

Each imports only what it needs, and spreads many files over all cores, as glottalml does.
"""

import sys
from multiprocessing import Pool

import numpy as np
import soundfile

from benchmarks import peers


def praat(file):
    return list(peers.praat_measures(*soundfile.read(file)).values())


def egemaps(file):
    """At 16 kHz, where it is fastest."""
    import soxr

    return peers.egemaps(soxr.resample(*soundfile.read(file, dtype="float32"), 16000), 16000)


def each(measure, files):
    if len(files) == 1:
        return np.array([measure(files[0])])
    with Pool() as pool:
        return np.array(pool.map(measure, files, 8))


def detector(files):
    """Three splits of five folds, as in the recipe `pathology`, with no audit and no report."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    rows, folds = each(egemaps, files), RepeatedStratifiedKFold(n_splits=5, n_repeats=3)
    return cross_val_score(model, rows, np.arange(len(rows)) % 2, cv=folds)


if __name__ == "__main__":
    job, *files = sys.argv[1:]
    print(detector(files) if job == "detector" else each(globals()[job], files))
