"""How the processes of one service share its cores.

A process that computes holds a seat: a lock on one byte of a file that they all know. So each can count the
others, and the system frees the seat of one that is killed. Outside a service, a process has every core.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from labelcover.runtime import machine

_VARIABLE = "_SEATS_OF_LABELCOVER"
"""Not a setting: it tells the service's own processes where the file is."""
_cores = cache(machine.cores)
_seats: int | None = None
"""The open file, while this process holds a seat."""


def arrange(folder: Path) -> None:
    """Make the processes that this one starts from now on share the cores."""
    os.environ[_VARIABLE] = str(folder / "seats")
    os.environ.setdefault("OMP_NUM_THREADS", str(_cores()))  # torch, faiss and BLAS would count the host's.


@contextmanager
def seat() -> Iterator[None]:
    """Count as one of those that compute. Nobody waits for a seat: with none free, one thread each is due."""
    global _seats
    with suppress(KeyError, OSError):
        _seats = os.open(os.environ[_VARIABLE], os.O_RDWR | os.O_CREAT, 0o600)
        any(_lock(_seats, place, os.F_TLOCK) for place in _places())
    try:
        yield
    finally:
        if _seats is not None:
            os.close(_seats)
            _seats = None


def threads() -> int:
    """This process's share of the cores at this moment."""
    others = 0 if _seats is None else sum(not _lock(_seats, place, os.F_TEST) for place in _places())
    return max(1, _cores() // (1 + others))


def _places() -> range:
    return range(2 * _cores())


def _lock(file: int, place: int, command: int) -> bool:
    """False where another process holds this byte."""
    try:
        os.lseek(file, place, os.SEEK_SET)
        os.lockf(file, command, 1)
    except OSError:
        return False
    return True
