"""Where a unit of work sends what it does not do in its own transaction, and how long it may wait."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from labelcover.runtime.waiting import never_gone

Compute = Callable[..., Any]
"""Calls its first argument with the rest, wherever heavy work belongs."""
Task = Callable[[Any], None]
"""Takes a unit of work, and makes something that is stored, unless it finds that done."""


def compute_here(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args)


@dataclass(frozen=True)
class Dispatch:
    """The defaults suit a process that is itself meant for heavy work, such as a job's."""

    compute: Compute = compute_here
    compute_warm: Compute = compute_here
    """For what needs an encoder, which takes seconds to load."""
    share: Callable[[str, Task], None] | None = None
    """Has a named task done elsewhere. Without it, the work does the task itself."""
    afterwards: dict[str, Task] = field(default_factory=dict)
    """Tasks that nobody waits for. Only the web process starts them, so none may be the only way."""
    lock_seconds: float = math.inf
    check: Callable[[], None] = never_gone
    """Raises if nobody waits for the work any more."""
