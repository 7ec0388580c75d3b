"""The one way that hot loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a serial function: numba's thread pool does not survive a fork.

    Inlining lets numba drop the reference counts of the arrays that one kernel passes to another.
    numba keys its disk cache on the function's own file, so after editing a kernel that kernels in
    other files call, delete the `__pycache__` folders.
    """
    try:
        return numba.njit(nogil=True, cache=True, forceinline=True)(function)
    except RuntimeError:  # No cache folder is writable, so each process compiles for itself.
        return numba.njit(nogil=True, forceinline=True)(function)
