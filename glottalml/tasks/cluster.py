"""Running jobs on a Dask cluster."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from glottalml.errors import InputError

_CONNECT_S, _LEAST_AHEAD = 10, 64


@contextmanager
def connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "a scheduler needs Dask; install glottalml with its extra [cluster]"
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError("no Dask scheduler answers at this address", address) from error
    with client:
        yield client


def map_on_cluster(client: Any, work: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """In order. The work of a worker that dies is done again by another.

    joblib's Dask backend scatters large arguments, which are lost with the worker that holds them.
    Here `work` is itself a task, so the scheduler can always make it again.
    """
    import cloudpickle
    from distributed import KilledWorker

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(cloudpickle.loads, cloudpickle.dumps(work), pure=False)
    waiting: deque[Any] = deque()
    left = iter(items)
    try:
        while True:
            if len(waiting) <= _LEAST_AHEAD // 2 or waiting[-1].done():
                ahead = max(_LEAST_AHEAD, 4 * sum(client.nthreads().values()))
                # Dask would look inside lists and tuples for tasks of its own.
                packed = [
                    cloudpickle.dumps(item) for item in islice(left, max(0, ahead - len(waiting)))
                ]
                waiting.extend(client.submit(_call, shared, item, pure=False) for item in packed)
            if not waiting:
                return
            yield waiting.popleft().result()
    except (KilledWorker, CancelledError) as error:
        raise InputError(
            "the cluster lost its scheduler, or one job ended several workers, perhaps for lack "
            "of memory; run the same command again to resume"
        ) from error


def _call(work: Callable[[Any], Any], packed: bytes) -> Any:
    import cloudpickle

    with threadpool_limits(1):
        return work(cloudpickle.loads(packed))
