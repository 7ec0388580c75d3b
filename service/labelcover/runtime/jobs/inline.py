"""What computes and runs jobs where the service is one process. Nothing can be stopped at a time limit."""

import pickle
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

from labelcover.runtime import device
from labelcover.runtime.errors import Refusal
from labelcover.runtime.jobs.pool import Caller, Pool
from labelcover.runtime.jobs.runner import Runner, Tasks
from labelcover.runtime.storage.base import UNFINISHED, new_id
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow, WorkerRow


class InlinePool(Pool):
    """Computes on the caller's thread, so `engine="igraph"` works only for requests on the main one."""

    def __init__(self) -> None:
        self.is_warm = True

    def call(self, caller: Caller, function: Callable[..., Any], *args: Any) -> Any:
        """Pass copies in and out, as a child process would."""
        function, args = pickle.loads(pickle.dumps((function, args)))
        return pickle.loads(pickle.dumps(function(*args)))

    call_warm = call

    def call_once(self, caller: Caller, function: Callable[..., Any], *args: Any) -> Any:
        return function(*args)


@contextmanager
def worker(store: Store, tasks: Tasks, sweep: Callable[[Store], object]) -> Iterator[None]:
    """Run the store's jobs in turn on a thread. `sweep` runs after each group, and each idle second."""
    row = WorkerRow(id=new_id(), queues=["cpu"], trains=device.can_train())
    runner = Runner(store, tasks, row.id, threading.Event())
    groups: queue.SimpleQueue[list[str] | None] = queue.SimpleQueue()
    with store.session() as session:
        session.add(row)
        groups.put(list(session.scalars(sa.select(JobRow.id).where(JobRow.status.in_(UNFINISHED)))))

    def work() -> None:
        while True:
            with suppress(queue.Empty):
                job_ids = groups.get(timeout=1)
                if job_ids is None:
                    return
                runner.run_all(job_ids)
            with suppress(Refusal):
                sweep(store)

    thread = threading.Thread(target=work, daemon=True)
    store.run_jobs = groups.put
    thread.start()
    try:
        yield
    finally:
        groups.put(None)
        thread.join()
        with store.session() as session:
            session.delete(row)
