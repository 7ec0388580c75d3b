"""Seeing one job through to its end, in a child process: its attempts, its time limit and its cancelling."""

import logging
import pkgutil
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from labelcover.runtime import logs
from labelcover.runtime.errors import Refusal, Unavailable
from labelcover.runtime.jobs.child import Child, Died
from labelcover.runtime.jobs.durable import Superseded, change
from labelcover.runtime.jobs.warm import Warm
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.base import UNFINISHED
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow

log = logging.getLogger(__name__)

Tasks = Mapping[str, str]
"""For each kind of job, the `module:function` that takes a unit of work, the job and a `Progress`."""

MOST_ATTEMPTS = 4
POLL_SECONDS = 0.5
WARM_KINDS = ("run",)
"""The jobs that need torch, which takes seconds to load, and so get a child that has."""
KEEP_SECONDS = 30
"""A child that worked longer on one may hold much memory, and is not kept."""


class Runner:
    """Runs a group of jobs in turn, in one child for as long as that lives."""

    def __init__(
        self, store: Store, tasks: Tasks, worker_id: str, stopping: threading.Event, warm: Warm
    ) -> None:
        self.store, self.tasks, self.worker_id, self.stopping = store, tasks, worker_id, stopping
        self.warm = warm
        self.child: Child | None = None
        self.is_warm = self.keeps_warm = False

    def run_all(self, job_ids: Sequence[str]) -> None:
        try:
            for job_id in job_ids:
                with logs.about(job_id=job_id):
                    while not self._try(job_id):
                        time.sleep(POLL_SECONDS)
        finally:
            self._release_child(keep=self.keeps_warm)

    def _try(self, job_id: str) -> bool:
        """Make one attempt. Returns whether the job has ended."""
        try:
            if self.stopping.is_set():
                return False
            return not self._claim(job_id) or self._attempt(job_id)
        except Unavailable:
            self._release_child()
            return False

    def _claim(self, job_id: str) -> bool:
        with self.store.session() as session:
            job = session.get(JobRow, job_id)
            if job is None:
                return False
            if not self.child:
                self.is_warm = job.kind in WARM_KINDS
            if job.attempts >= MOST_ATTEMPTS:
                cause = job.error or "Its worker stopped while running it."
                error = f"Gave up after {job.attempts} attempts. {cause}"
                change(session, JobRow.id == job_id, status="failed", error=error)
                return False
            running = {"status": "running", "progress": 0.0, "error": None, "worker_id": self.worker_id}
            return change(session, JobRow.id == job_id, attempts=job.attempts + 1, **running)

    def _attempt(self, job_id: str) -> bool:
        limit = self.store.settings.job_seconds
        try:
            if not (self.child and self.child.alive):
                self._release_child()
                self.child = self.warm.take() if self.is_warm else Child()
                if self.child.busy:
                    self.child.result()  # It was still loading.
            deadline = (started := time.monotonic()) + limit
            self.child.start(_execute, self.store.settings, self.tasks, job_id)
            while not self.child.wait(POLL_SECONDS):
                if time.monotonic() > deadline:
                    self._release_child()
                    raise Refusal(f"Stopped at its time limit of {limit:,} s (LABELCOVER_JOB_SECONDS).")
                if self._ended(job_id) and not self.child.wait(0.1):
                    self._release_child()
                    return True
            self.child.result()
            self.keeps_warm = time.monotonic() - started < KEEP_SECONDS
            log.info("The job ended")
            return True
        except Died as death:
            log.warning("The job's process %s", death)
            self._change(job_id, error=f"Its process {death}.")
            return False
        except Unavailable:
            raise
        except Refusal as refusal:
            error = str(refusal)
        except Exception:
            log.exception("The job met a fault")
            error = f"labelcover met a fault of its own. The worker's log has it under the job id {job_id}."
        self._change(job_id, status="failed", error=error)
        return True

    def _ended(self, job_id: str) -> bool:
        with self.store.session() as session:
            job = session.get(JobRow, job_id)
            return job is None or job.status not in UNFINISHED

    def _change(self, job_id: str, **values: object) -> None:
        with self.store.session() as session:
            change(session, JobRow.id == job_id, **values)

    def _release_child(self, keep: bool = False) -> None:
        if self.child and self.is_warm:
            self.warm.give_back(self.child, keep)
        elif self.child:
            self.child.stop()
        self.child = None


_store = cache(Store)


def _execute(settings: Settings, tasks: Tasks, job_id: str) -> None:
    """The child's side. An outage is waited out, and shown as the job's error meanwhile."""
    store = _store(settings)
    last_report = time.monotonic()

    def report(**values: object) -> None:
        with suppress(Unavailable), store.session() as session:
            change(session, JobRow.id == job_id, **values)

    def progress(share: float) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > POLL_SECONDS:
            last_report = time.monotonic()
            report(progress=min(float(share), 0.99), error=None)

    pause = 1.0
    while True:
        try:
            with store.session() as session:
                job = session.get(JobRow, job_id)
            if job is not None:
                with logs.about(job_id=job_id), suppress(Superseded), store.work(job.workspace) as work:
                    pkgutil.resolve_name(tasks[job.kind])(work, job, progress)
            return
        except Unavailable as outage:
            report(error=f"Waiting to try again. {outage}")
            time.sleep(pause)
            pause = min(2 * pause, 30)
