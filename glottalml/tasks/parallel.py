"""Running many jobs on worker processes, in order and with a progress bar."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

if TYPE_CHECKING:
    import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_WORKERS_S = 4.0  # starting them costs about two seconds


def progress(total: float, title: str, **options: Any) -> tqdm:
    """A bar on standard error that appears only if the step takes a while."""
    pause = 0.2 if sys.stderr.isatty() else 15
    return tqdm(total=total, desc=title, delay=1.5, mininterval=pause, leave=False, **options)


@contextmanager
def share_progress(title: str) -> Iterator[Callable[[float], object]]:
    """A bar, as a function that takes each further share of the work."""
    with progress(1.0, title, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda share: bar.update(min(share, 1 - bar.n))


def map_jobs(
    work: Callable[[Item], Result],
    items: "Sequence[Item] | np.ndarray",
    jobs: int | None,
    title: str,
    slow: bool = False,
) -> Iterator[Result]:
    """`work` on each item, on `jobs` processes or on all cores. Results do not depend on `jobs`.

    Unless the items are known to be `slow`, they start in this process, which also compiles the
    kernels once, and move to workers only when those would finish sooner.
    """
    with progress(len(items), title) as bar, threadpool_limits(1):
        done, since = 0, 0.0
        while done < len(items):
            left = len(items) - done
            long = done > 1 and (time.perf_counter() - since) / (done - 1) * left > _WORTH_WORKERS_S
            if jobs != 1 and left > 1 and (slow or long):
                break
            yield work(items[done])
            bar.update()
            done += 1
            since = since or time.perf_counter()
        if done < len(items):
            from joblib import Parallel, cpu_count, delayed, parallel_config

            with parallel_config("loky", inner_max_num_threads=1):
                pool = Parallel(min(jobs or cpu_count(), len(items) - done), return_as="generator")
            for result in pool(delayed(work)(item) for item in items[done:]):
                bar.update()
                yield result


def failure_reason(error: Exception) -> str:
    """One line on why a file failed. Whatever the cause, one file never ends a batch."""
    return (
        getattr(error, "reason", None) or f"could not be analysed ({type(error).__name__}: {error})"
    )
