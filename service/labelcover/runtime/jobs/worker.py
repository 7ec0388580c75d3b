"""The worker process: takes jobs from the queue, and takes over those of workers that died.

DBOS does not notice a dead worker. So each holds a lock for as long as it lives, and a peer that can
take the lock knows that the holder is gone.
"""

import logging
import multiprocessing
import os
import signal
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import NoReturn

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer

from labelcover.runtime.errors import Broken, Unavailable, full_disk_as_refusal
from labelcover.runtime.jobs.child import Child
from labelcover.runtime.jobs.durable import APPLICATION_VERSION, WORKFLOW, change, put_on_queue
from labelcover.runtime.jobs.runner import ChildRunner, Runner, Tasks, attempting
from labelcover.runtime.jobs.warm import WarmChildren
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import database
from labelcover.runtime.storage.base import new_id
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow, WorkerRow

log = logging.getLogger(__name__)

SWEEP_SECONDS = 1.0
TIDY_SECONDS = 3600
TIDY_AT_ONCE = 10_000
"""Finished workflows to delete in one sweep. A statement takes only so many parameters."""


def run(
    settings: Settings,
    tasks: Tasks,
    queues: Sequence[str],
    warm_up: Callable[[], None] | None,
    sweep: Callable[[Store], bool],
) -> NoReturn:
    """Work until SIGTERM or until the database is lost.

    `warm_up` loads torch, where it is installed. `sweep` runs each second, and says whether to do that now.
    """
    store, worker_id, stopping = Store(settings), new_id(), threading.Event()
    warm = WarmChildren(settings.idle_seconds)
    Child().stop()  # Loads the kernels now, and not on the first job's time.
    store.keep_cache_clean()
    try:
        with database.outage_as_refusal(), store.engine.connect() as mine, database.lock(mine, worker_id):
            database.lift_time_limits(mine)
            _launch(store, worker_id, queues, partial(ChildRunner, store, tasks, worker_id, stopping, warm))
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: stopping.set())
            with store.session() as session:
                session.add(WorkerRow(id=worker_id, queues=list(queues), trains=bool(warm_up)))
            log.info("Worker %s takes jobs from: %s", worker_id, ", ".join(queues))
            get_warm = partial(warm.prepare, warm_up) if warm_up else None
            sweeps = ThreadPoolExecutor(1).submit(_keep_sweeping, store, worker_id, stopping, sweep, get_warm)
            _watch(store, worker_id, mine, stopping, sweeps)
            _hand_back(store, worker_id)
            os._exit(0)  # DBOS would wait for its threads. The children exit when this process does.
    except Unavailable as error:
        # Without its lock this worker counts as dead, so it must die. Its supervisor starts a new one.
        log.error("Worker %s stops: %s", worker_id, error)
        stopping.set()
        _hand_back(store, worker_id)
    except Exception:
        log.exception("Worker %s stops", worker_id)
    finally:
        os._exit(1)


def _launch(store: Store, worker_id: str, queues: Sequence[str], runner: Callable[[], Runner]) -> None:
    DBOS(
        config={
            "name": "labelcover",
            "system_database_url": store.engine.url.render_as_string(hide_password=False),
            "application_version": APPLICATION_VERSION,
            "executor_id": worker_id,
            "serializer": DBOSPortableJSONSerializer(),
            "sys_db_pool_size": 5,
            "enable_otlp": False,
            "run_migrations": False,
            "log_level": "WARNING",
        }
    )

    # Each job counts its own attempts, so that one which keeps dying does not take its group with it.
    @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=None)
    def run_jobs(job_ids: list[str]) -> None:
        runner().run_all(job_ids)

    DBOS.listen_queues(queues)
    DBOS.launch()
    for queue in queues:
        # DBOS offers a free slot to the workspaces in random order. No one of them can fill the spare too.
        each, spare = (store.settings.job_slots, 1) if queue == "cpu" else (1, 0)
        DBOS.register_queue(
            queue,
            worker_concurrency=each + spare,
            partition_worker_concurrency=each,
            polling_interval_sec=0.25,
        )


def _watch(
    store: Store, worker_id: str, mine: sa.Connection, stopping: threading.Event, sweeps: Future
) -> None:
    """The sweeps have a thread of their own, since DBOS's calls wait for as long as an outage lasts."""
    while not stopping.is_set():
        mine.execute(sa.select(1))  # Fails if the connection, and with it the lock, was lost.
        if _lock_is_free(store, worker_id):
            raise Unavailable("database_unavailable")
        if wait([sweeps], SWEEP_SECONDS).done:
            sweeps.result()


def _keep_sweeping(
    store: Store,
    worker_id: str,
    stopping: threading.Event,
    sweep: Callable[[Store], bool],
    get_warm: Callable[[], None] | None,
) -> None:
    tidied = 0.0
    while not stopping.is_set():
        with suppress(Broken, Unavailable), database.outage_as_refusal(), full_disk_as_refusal():
            _take_over(store, worker_id)
            _queue_again(store)
            if sweep(store) and get_warm:
                get_warm()
            store.headroom.keep()
            if time.time() - tidied > TIDY_SECONDS:
                store.forget_old()
                done = DBOS.list_workflows(
                    status="SUCCESS", limit=TIDY_AT_ONCE, load_input=False, load_output=False
                )
                DBOS.delete_workflows([workflow.workflow_id for workflow in done])
                tidied = time.time() if len(done) < TIDY_AT_ONCE else 0.0
        time.sleep(SWEEP_SECONDS)


def _lock_is_free(store: Store, worker_id: str) -> bool:
    """After a failover, the connection that holds the lock may still answer from the former primary."""
    with (
        suppress(Unavailable),
        store.session() as session,
        database.lock(session.connection(), worker_id, wait=False) as free,
    ):
        return free
    return False


def _take_over(store: Store, own_id: str) -> None:
    pending = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    with store.session() as session:
        workers = {*session.scalars(sa.select(WorkerRow.id)), *(flow.executor_id for flow in pending)}
    for worker_id in filter(None, workers - {own_id}):
        with store.session() as session, database.lock(session.connection(), worker_id, wait=False) as dead:
            if dead:
                log.info("Worker %s is gone: its jobs go back on the queue", worker_id)
                DBOS.recover_workflows([worker_id])
                session.execute(sa.delete(WorkerRow).where(WorkerRow.id == worker_id))


def _queue_again(store: Store) -> None:
    """Give new workflows to the jobs of those that ended in an error, which DBOS never runs again."""
    for flow in DBOS.list_workflows(status="ERROR", limit=100, load_output=False):
        if flow.input and flow.queue_name:
            log.warning("Workflow %s ended in an error: its jobs go back on the queue", flow.workflow_id)
            [job_ids] = flow.input["args"]
            successor = uuid.uuid5(uuid.NAMESPACE_OID, flow.workflow_id).hex  # Peers arrive at the same id.
            with store.session() as session:
                workspace = flow.queue_partition_key or "-"
                put_on_queue(session.connection(), workspace, job_ids, flow.queue_name, successor)
        DBOS.delete_workflows([flow.workflow_id])


def _hand_back(store: Store, worker_id: str) -> None:
    """Stop the jobs, and give them their attempts back once the database takes changes.

    Neither a planned stop nor an outage is their fault. A peer may have taken them over by then.
    """
    interrupted = JobRow.id.in_(attempting.copy())
    for process in multiprocessing.active_children():
        process.kill()
    mine = (JobRow.worker_id == worker_id) & (JobRow.status == "running")
    while True:
        with suppress(Unavailable):
            with store.session() as session:
                change(session, interrupted, attempts=JobRow.attempts - 1)
                change(session, mine, status="queued", progress=0.0)
                session.execute(sa.delete(WorkerRow).where(WorkerRow.id == worker_id))
            return
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)  # The wait must not hold up a shutdown.
        time.sleep(SWEEP_SECONDS)
