"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

_OPTIONS: dict[str, Any] = {"nogil": True, "forceinline": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial function: numba's thread pool does not survive a fork. See `threads` instead.

    Inlining lets numba drop the reference counts of the arrays that one kernel passes to another.
    numba keys its disk cache on the function's own file, so after editing a kernel that kernels in
    other files call, delete the `*.nbi` files.
    """
    return _cached(function)


def bare(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that makes and returns no array, and so needs no reference counts at all.

    Those are atomic, and can cost more than the search of a small ball.
    """
    return _cached(function, _nrt=False)


def _cached(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    try:
        return numba.njit(cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # No cache folder is writable, so each process compiles for itself.
        return numba.njit(**_OPTIONS, **options)(function)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that only kernels can call. With no wrapper for Python, it compiles in far less time."""
    return numba.extending.register_jitable(**_OPTIONS)(function)


@inner
def zero() -> Any:
    """An int64 0. For a literal one, numba would compile each kernel that is given it a second time."""
    return np.int64(0)
