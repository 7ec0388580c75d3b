"""What the supervisor runs as a worker. The arguments are its queues."""

import logging
import sys

import sqlalchemy as sa

from labelcover.project import PRELOAD, TASKS
from labelcover.project.upkeep import trash
from labelcover.project.votes.tables import EventRow
from labelcover.runtime import device, logs
from labelcover.runtime.jobs import child
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store
from labelcover.runtime.supervisor import stop_with_supervisor


def _usual_queues() -> list[str]:
    if not device.has_driver():
        return ["cpu"]
    if fault := child.call(device.gpu_fault):  # Only a child imports torch.
        logging.getLogger("labelcover.worker").warning("This worker trains on the CPU, because %s.", fault)
    return ["cpu"] if fault else ["cpu", "gpu"]


class _Sweep:
    """Empties the trash, and says whether a vote has come since the last time. Training follows labelling."""

    last_event: int | None = None

    def __call__(self, store: Store) -> bool:
        trash.empty(store)
        with store.session() as session:
            votes = sa.select(EventRow.id).where(EventRow.details.is_(None)).order_by(EventRow.id.desc())
            latest = session.scalar(votes.limit(1)) or 0
        before, self.last_event = self.last_event, latest
        return before not in (None, latest)


if __name__ == "__main__":
    logs.configure()
    stop_with_supervisor()
    child.preload(PRELOAD)
    from labelcover.runtime.jobs import worker

    worker.run(
        Settings.from_env(),
        TASKS,
        sys.argv[1:] or _usual_queues(),
        device.warm_up if device.can_train() else None,
        _Sweep(),
    )
