"""Running many jobs on worker processes or a cluster, in order and with a progress bar."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import chdir, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from glottalml.errors import InputError
from glottalml.io import cache
from glottalml.tasks import cluster

Item = TypeVar("Item")
Result = TypeVar("Result")
_WORTH_WORKERS_S = 4.0  # starting them costs about two seconds
_CLIENT: ContextVar[Any] = ContextVar("client", default=None)
_ONE_AT_A_TIME = threading.RLock()


def progress(total: float, title: str, **options: Any) -> tqdm:
    """A bar on standard error that appears only if the step takes a while."""
    pause = 0.2 if sys.stderr.isatty() else 15
    return tqdm(total=total, desc=title, delay=1.5, mininterval=pause, leave=False, **options)


@contextmanager
def share_progress(title: str) -> Iterator[Callable[[float], object]]:
    """A bar, as a function that takes each further share of the work."""
    with progress(1.0, title, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        yield lambda share: bar.update(min(share, 1 - bar.n))


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, `map_jobs` uses the Dask scheduler at `address`, if one is given."""
    with cluster.connect(address) if address else nullcontext(_CLIENT.get()) as client:
        token = _CLIENT.set(client)
        try:
            yield
        finally:
            _CLIENT.reset(token)


def map_jobs(
    work: Callable[[Item], Result],
    items: Sequence[Item] | np.ndarray,
    jobs: int | None,
    title: str,
    slow: bool = False,
) -> Iterator[Result]:
    """`work` on each item, on `jobs` processes or on all cores. Results do not depend on where.

    Unless the items are known to be `slow`, they start in this process, which also compiles the
    kernels once, and move to workers only when those would finish sooner.
    """
    client = _CLIENT.get()
    with progress(len(items), title) as bar, threadpool_limits(1):
        done, since = 0, 0.0
        while done < len(items) and not client:
            left = len(items) - done
            long = done > 1 and (time.perf_counter() - since) / (done - 1) * left > _WORTH_WORKERS_S
            if jobs != 1 and left > 1 and (slow or long):
                break
            yield work(items[done])
            bar.update()
            done += 1
            since = since or time.perf_counter()
        if done < len(items):
            moved = partial(_as_if_here, work, os.getcwd(), cache.setting(), cache.code_digest())
            rest = items[done:]
            for result in (
                cluster.map_on_cluster(client, moved, rest)
                if client
                else _map_locally(moved, rest, jobs)
            ):
                bar.update()
                yield result


def _map_locally(work: Callable[[Any], Result], items: Any, jobs: int | None) -> Iterator[Result]:
    from joblib import Parallel, cpu_count, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(min(jobs or cpu_count(), len(items)), return_as="generator")
    try:
        yield from pool(delayed(work)(item) for item in items)
    except BrokenExecutor as error:
        raise InputError(
            "a worker process died, perhaps for lack of memory; run the same command with fewer "
            "--jobs to resume"
        ) from error


def _as_if_here(
    work: Callable[[Item], Result], folder: str, cache_setting: str, code: str, item: Item
) -> Result:
    """A worker may have started elsewhere. Its threads take turns, as they share torch's seed."""
    if cache.code_digest() != code:
        raise InputError("a worker has another version of glottalml, NumPy, SciPy, Numba or soxr")
    if not os.path.isdir(folder):
        raise InputError("a worker cannot see this folder; run from a shared disk", folder)
    with _ONE_AT_A_TIME, chdir(folder):
        os.environ[cache.VARIABLE] = cache_setting
        return work(item)


def failure_reason(error: Exception) -> str:
    """One line on why a file failed. Whatever the cause, one file never ends a batch."""
    return (
        getattr(error, "reason", None) or f"could not be analysed ({type(error).__name__}: {error})"
    )
