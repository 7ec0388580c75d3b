"""How long work tells whoever waits for it how far it is."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""Called now and then with the share that is done, from 0 to 1."""


def silent(share: float) -> None:
    """The `Progress` of work that nobody watches."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of one step, which spans `start` to `end` of the whole."""
    # Work that nobody watches may be sent to another process, as a lambda cannot.
    return silent if progress is silent else lambda share: progress(start + (end - start) * share)
