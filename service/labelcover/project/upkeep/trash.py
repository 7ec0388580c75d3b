"""Removing the blobs that were kept for as long as something needed them."""

import time

import sqlalchemy as sa

from labelcover.project.items.tables import GraphRow
from labelcover.project.runs.tables import RunRow
from labelcover.runtime.storage.base import UNFINISHED
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow, TrashRow


def empty(store: Store) -> None:
    owner, unfinished = TrashRow.after_owner_id, JobRow.status.in_(UNFINISHED)
    is_recent = TrashRow.created_at > time.time() - store.settings.request_seconds
    # Requests and jobs may still be reading an earlier version of a graph.
    is_read = sa.or_(
        sa.exists().where(GraphRow.id == owner, is_recent),
        sa.exists().where(JobRow.graph_id == owner, unfinished),
        sa.exists().where(RunRow.graph_id == owner, RunRow.graph_blob == TrashRow.folder),
    )
    needed = sa.or_(
        sa.exists().where(JobRow.owner_id == owner, unfinished),
        TrashRow.folder.startswith("graphs/") & is_read,  # An upload has its graph's id.
    )
    store.empty_trash(~needed)
