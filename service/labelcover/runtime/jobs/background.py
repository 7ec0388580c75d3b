"""Tasks that a web process runs for everybody who needs them, and that outlast any one caller."""

import logging
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from labelcover.runtime.errors import BadInput, Refusal
from labelcover.runtime.jobs.child import Died
from labelcover.runtime.jobs.pool import Caller, OutOfTime, Pool
from labelcover.runtime.storage.dispatch import Dispatch, Task
from labelcover.runtime.storage.store import Store

log = logging.getLogger(__name__)

SHORTEST_REST, LONGEST_REST = 0.2, 2.0
"""A task that is asked for all the time rests as long as it worked, within these seconds."""
OWN_SHARE = 0.1
"""It also rests until its own thread, which holds up requests, has had only this share of the time."""


class TaskNeeded(Exception):
    """Ends a request's unit of work, so that it holds nothing while it waits for a task."""

    def __init__(self, name: str, task: Task) -> None:
        self.name, self.task = name, task


def wait_for_task(name: str, task: Task) -> None:
    raise TaskNeeded(name, task)


@dataclass
class _Running:
    done: Future = field(default_factory=Future)
    again: Task | None = None
    is_awaited: threading.Event = field(default_factory=threading.Event)


class Background:
    def __init__(self, store: Store, pool: Pool) -> None:
        self._store, self._pool = store, pool
        self._running: dict[tuple[str, str], _Running] = {}
        self._guard = threading.Lock()

    def start(self, workspace: str, name: str, task: Task, awaited: bool = False) -> Future:
        """If it is under way, whoever waits joins it. For anyone else it runs once more afterwards."""
        with self._guard:
            if running := self._running.get((workspace, name)):
                running.again = running.again if awaited else task
            else:
                running = self._running[workspace, name] = _Running()
                threading.Thread(target=self._repeat, args=(workspace, name, task), daemon=True).start()
            if awaited:
                running.is_awaited.set()
            return running.done

    def start_all(self, workspace: str, tasks: Mapping[str, Task]) -> None:
        for name, task in tasks.items():
            self.start(workspace, name, task)

    def _repeat(self, workspace: str, name: str, task: Task) -> None:
        running = self._running[workspace, name]
        while True:
            started, spent = time.monotonic(), time.thread_time()
            error = self._run(workspace, name, task)
            if isinstance(error, Died):
                error = self._run(workspace, name, task)
            with self._guard:
                done, again = running.done, running.again
                running = self._running[workspace, name] = _Running()
                if not again:
                    del self._running[workspace, name]
            done.set_result(error)
            if not again:
                return
            rest = max(time.monotonic() - started, (time.thread_time() - spent) / OWN_SHARE, SHORTEST_REST)
            running.is_awaited.wait(min(rest, LONGEST_REST))
            task = again

    def _run(self, workspace: str, name: str, task: Task) -> Exception | None:
        caller = Caller(workspace, self._store.settings.job_seconds)
        dispatch = Dispatch(partial(self._pool.call, caller), partial(self._pool.call_warm, caller))
        try:
            self._store.run_task(workspace, name, task, dispatch)
        except OutOfTime:
            return BadInput("job_out_of_time", seconds=caller.seconds)
        except Exception as error:
            if not isinstance(error, Refusal):
                log.exception("A background task met a fault")
            return error
        return None
