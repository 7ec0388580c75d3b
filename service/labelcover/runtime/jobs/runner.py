"""Seeing one job through to its end: its attempts, its time limit and its cancelling."""

import logging
import pkgutil
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from labelcover.messages import Message
from labelcover.runtime import logs
from labelcover.runtime.errors import Refusal, Unavailable
from labelcover.runtime.jobs import shards
from labelcover.runtime.jobs.child import Child
from labelcover.runtime.jobs.durable import Superseded, change
from labelcover.runtime.jobs.warm import WarmChildren
from labelcover.runtime.storage.base import UNFINISHED
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow, use_of

log = logging.getLogger(__name__)

Tasks = Mapping[str, str]
"""For each kind of job, the `module:function` that takes a unit of work, the job and a `Progress`.

That of `failure` takes a session and a job, in the transaction that marks the job as failed."""

MOST_ATTEMPTS = 4
POLL_SECONDS = 0.5
WARM_KINDS = ("run", "upload_shard", "scoring_shard")
"""The jobs that need torch or an encoder, which take seconds to load, and so get a child that has."""
KEEP_SECONDS = 30
"""A child that worked longer on one may hold much memory, and is not kept."""

attempting: set[str] = set()
"""The jobs that this process is running, or was when it began to stop."""


class Runner:
    """Runs a group of jobs in turn, in this process."""

    def __init__(self, store: Store, tasks: Tasks, worker_id: str, stopping: threading.Event) -> None:
        self.store, self.tasks, self.worker_id, self.stopping = store, tasks, worker_id, stopping

    def run_all(self, job_ids: Sequence[str]) -> None:
        for job_id in job_ids:
            with logs.about(job_id=job_id):
                while not self._try(job_id):
                    time.sleep(POLL_SECONDS)

    def _run(self, job: JobRow) -> None:
        _execute(self.store, self.tasks, job.id)

    def _try(self, job_id: str) -> bool:
        """Make one attempt, and say whether the job has ended."""
        if self.stopping.is_set():
            return False
        try:
            job = self._claim(job_id)
        except Unavailable:
            return False
        if job is None:
            return True
        attempting.add(job_id)
        try:
            return self._attempt(job)
        finally:
            if not self.stopping.is_set():
                attempting.discard(job_id)

    def _claim(self, job_id: str) -> JobRow | None:
        with self.store.session() as session:
            job, which = session.get(JobRow, job_id), JobRow.id == job_id
            if job is None:
                return None
            if job.attempts >= MOST_ATTEMPTS:
                cause = job.error or Message("worker_stopped")
                self._fail(session, job, Message("job_gave_up", attempts=job.attempts, cause=cause))
                return None
            running: dict[str, Any] = {"status": "running", "error": None, "worker_id": self.worker_id}
            running |= {"progress": 0.0} if job.attempts else {}
            return job if change(session, which, attempts=job.attempts + 1, **running) else None

    def _attempt(self, job: JobRow) -> bool:
        try:
            self._run(job)
            log.info("The job ended")
            return True
        except Unavailable as death:
            if not self.stopping.is_set():
                log.warning("%s", death)
                _report_when_possible(self.store, job.id, error=death.message)
            return False
        except Refusal as refusal:
            error = refusal.message
        except Exception:
            log.exception("The job met a fault")
            error = Message("job_fault", job_id=job.id)
        _when_possible(self.store, partial(self._fail, job=job, error=error))
        return True

    def _fail(self, session: Session, job: JobRow, error: Message) -> bool:
        if is_ours := change(session, JobRow.id == job.id, status="failed", error=error):
            pkgutil.resolve_name(self.tasks["failure"])(session, job)
            if job.kind.endswith(shards.SUFFIX):
                change(session, JobRow.owner_id == job.owner_id, status="failed", error=error)
        return is_ours


class ChildRunner(Runner):
    """Runs them in one child for as long as that lives, so that a job can be stopped, and crashes alone."""

    def __init__(
        self, store: Store, tasks: Tasks, worker_id: str, stopping: threading.Event, warm: WarmChildren
    ) -> None:
        super().__init__(store, tasks, worker_id, stopping)
        self.warm = warm
        self.child: Child | None = None
        self.is_warm = self.keeps_warm = False

    def run_all(self, job_ids: Sequence[str]) -> None:
        try:
            super().run_all(job_ids)
        finally:
            self._release_child(keep=self.keeps_warm)

    def _run(self, job: JobRow) -> None:
        if not (self.child and self.child.alive):
            self._release_child()
            self.is_warm = job.kind in WARM_KINDS
            self.child = self.warm.take() if self.is_warm else Child()
            if self.child.busy:
                self.child.result()  # It was still loading.
        started, limit = time.monotonic(), self.store.settings.job_seconds
        self.child.start(_execute, self.store, self.tasks, job.id)
        try:
            while not self.child.wait(POLL_SECONDS):
                if time.monotonic() > started + limit:
                    raise Refusal("job_out_of_time", seconds=limit)
                if self._ended(job.id) and not self.child.wait(0.1):
                    return
            self.child.result()
            self.keeps_warm = time.monotonic() - started < KEEP_SECONDS
        finally:
            if self.child.busy:
                self._release_child()

    def _ended(self, job_id: str) -> bool:
        """Say whether the job was cancelled or deleted. It goes on while the database cannot tell."""
        with suppress(Unavailable), self.store.session() as session:
            job = session.get(JobRow, job_id)
            return job is None or job.status not in UNFINISHED
        return False

    def _release_child(self, keep: bool = False) -> None:
        if self.child and self.is_warm:
            self.warm.give_back(self.child, keep)
        elif self.child:
            self.child.stop()
        self.child = None


def _report_when_possible(store: Store, job_id: str, **values: object) -> bool:
    return _when_possible(store, lambda session: change(session, JobRow.id == job_id, **values))


def _when_possible(store: Store, write: Callable[[Session], bool]) -> bool:
    while True:
        with suppress(Unavailable), store.session() as session:
            return write(session)
        time.sleep(POLL_SECONDS)


def _execute(store: Store, tasks: Tasks, job_id: str) -> None:
    """Do a job's work. An outage is waited out, and shown as the job's error meanwhile."""
    last_report = time.monotonic()

    def progress(share: float) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > POLL_SECONDS:
            last_report = time.monotonic()
            with suppress(Unavailable), store.session() as session:
                if not change(session, JobRow.id == job_id, progress=min(float(share), 0.99), error=None):
                    raise Superseded

    pause = 1.0
    while True:
        try:
            with store.session() as session:
                job = session.get(JobRow, job_id)
            if job is not None:
                with logs.about(job_id=job_id), suppress(Superseded), store.work(job.workspace) as work:
                    if job.graph_id:
                        work.lock(use_of(job.graph_id), shared=True)
                    pkgutil.resolve_name(tasks[job.kind])(work, job, progress)
            return
        except Unavailable as outage:
            if not _report_when_possible(store, job_id, error=Message("job_waiting", cause=outage.message)):
                return
            time.sleep(pause)
            pause = min(2 * pause, 30)
