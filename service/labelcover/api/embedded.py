"""The whole service as a WSGI application in the caller's process, with no child process and no socket."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Flask

from labelcover.api.app import create_app
from labelcover.project import TASKS
from labelcover.project.upkeep import trash
from labelcover.project.upkeep.starting import bring_up_to_date
from labelcover.runtime.jobs import inline
from labelcover.runtime.storage.store import Store


@contextmanager
def embedded_app(store: Store) -> Iterator[Flask]:
    """Migrate the store, and serve it. Leaving the block waits for the jobs that are queued."""
    bring_up_to_date(store)
    with inline.worker(store, TASKS, trash.empty):
        yield create_app(store, inline.InlinePool())
