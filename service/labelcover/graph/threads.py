"""Running a kernel on several cores.

Kernels release the GIL, so plain threads do. They last for one call, so a fork never meets one, and each call
takes the share of the cores that is due at that moment. Work is cut into pieces by its size alone, never by
the number of threads, so that even a sum of floats is the same on any machine and under any load.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from labelcover.runtime import sharing

Piece = TypeVar("Piece")
Outcome = TypeVar("Outcome")

GRAIN = 400_000
"""Entries in one piece: about half a millisecond's work."""
FEWEST_PIECES = 4
"""Less work is done sooner than another core wakes and fills its cache."""


def each(work: Callable[[Piece], Outcome], pieces: Sequence[Piece]) -> list[Outcome]:
    """`[work(piece) for piece in pieces]`, where no piece writes what another one uses."""
    count = min(len(pieces), sharing.threads()) if len(pieces) > 1 else 1
    if count == 1:
        return list(map(work, pieces))
    outcomes: list[Any] = [None] * len(pieces)
    waiting, errors = iter(range(len(pieces))), list[BaseException]()

    def serve() -> None:
        try:
            for place in waiting:
                if not errors:
                    outcomes[place] = work(pieces[place])
        except BaseException as error:
            errors.append(error)

    helpers = [threading.Thread(target=serve, daemon=True) for _ in range(count - 1)]
    for helper in helpers:
        helper.start()
    serve()
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]
    return outcomes


def over_rows(
    work: Callable[..., Outcome], indptr: np.ndarray, *args: Any, cost: int = 1, grain: int = GRAIN
) -> list[Outcome]:
    """Call `work(*args, first, last)` on ranges of a CSR's rows that have about as many entries each.

    `cost` is the work for one entry, where adding up one number is 1.
    """
    rows, entries = len(indptr) - 1, int(indptr[-1])
    count = (rows + entries) * cost // grain
    if count < FEWEST_PIECES:
        return [work(*args, 0, rows)]
    inner = np.searchsorted(indptr, (np.arange(1, count) * entries // count).astype(indptr.dtype))
    return each(lambda piece: work(*args, *piece), list(pairwise(sorted({0, *inner.tolist(), rows}))))


def over_blocks(work: Callable[[slice], Outcome], rows: int, size: int) -> list[Outcome]:
    """Call `work` on each range of `size` rows. NumPy releases the GIL too."""
    return each(work, [slice(start, start + size) for start in range(0, rows, size)])


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS to the calling thread. Its own threads would round sums by their number, and spin."""
    with _blas().limit(limits=1):
        yield


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  It brings a BLAS of its own, which is found only once it is loaded.

    return ThreadpoolController().select(user_api="blas")
