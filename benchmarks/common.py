"""Where the recordings are, and timing side by side."""

import os
import sys
import time
from pathlib import Path

import numpy as np


def data_folder():
    if "GLOTTALML_DATA" not in os.environ:
        sys.exit("Set GLOTTALML_DATA to the folder of corpora that docs/development.md describes.")
    return Path(os.environ["GLOTTALML_DATA"])


def cpu_seconds(jobs, rounds=3):
    """The least CPU time of each job over interleaved rounds, after one round to warm up."""
    times = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.process_time()
            job()
            times[name].append(time.process_time() - start)
    return {name: float(np.min(values[1:])) for name, values in times.items()}
