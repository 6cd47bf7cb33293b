"""How every Numba kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Serial, because parallel work uses processes. The fast-math flags let loops vectorise, and
    leave out "nnan" and "ninf" so that a diverging simulation still shows as NaN."""
    options: Any = {"fastmath": {"contract", "reassoc", "arcp", "nsz"}, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(function, error_model="numpy", **options)
    with suppress(RuntimeError):  # neither the installation nor the home folder can be written
        compiled.enable_caching()
    return compiled
