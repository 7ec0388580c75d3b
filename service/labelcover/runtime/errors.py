"""Refusals: errors whose message is written for the user, and names the cause, the place and the remedy."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

from labelcover.messages import Message

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Refusal(Exception):
    """Base of every error that is shown to the user as it stands."""

    status = 400
    retry_after: int | None = None

    def __init__(self, code: str, /, **values: Any) -> None:
        """Takes what a `Message` takes, or one that is ready."""
        self.message = code if isinstance(code, Message) else Message(code, **values)
        super().__init__(self.message)


class BadInput(Refusal, ValueError):
    status = 422


class TooLarge(BadInput):
    """The input is past a limit. The message names the setting that raises it."""

    status = 413


class UnsupportedMedia(Refusal):
    status = 415


class BadRow(TypedDict):
    place: str
    reason: str
    code: str
    values: dict[str, Any]


class BadRows(BadInput):
    """Rows that cannot be used."""

    rows: list[BadRow]


class Unauthorized(Refusal):
    """The key or the invitation is missing, or is not known."""

    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    """The resource is not in a state that allows the request."""

    status = 409


class Gone(Refusal):
    """The caller has hung up."""

    status = 408


class Busy(Refusal):
    """A queue is full."""

    status = 429
    retry_after = 5


class Unavailable(Refusal):
    """The database, the blob store or a process does not answer. The same request may work later."""

    status = 503
    retry_after = 5


class Broken(Refusal):
    """Something on the service's side is wrong until its operator acts, so a job does not wait for it."""

    status = 503


class Damaged(Broken):
    """A stored file is missing, or is not what was stored."""


def disk_full() -> Unavailable:
    return Unavailable("disk_full")


@contextmanager
def full_disk_as_refusal() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise disk_full() from error
        raise
