"""Verifying all that is stored, for `labelcover check`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from labelcover.project.acceptances import acceptances
from labelcover.project.acceptances.tables import AcceptanceRow
from labelcover.project.batches.tables import BatchItemRow
from labelcover.project.finish.tables import LEDGER, FinishRow
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow, UploadRow
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.runs import runs
from labelcover.project.runs.tables import RunRow, ScoringRow
from labelcover.project.votes import labels
from labelcover.runtime.errors import Damaged
from labelcover.runtime.storage.base import UNFINISHED
from labelcover.runtime.storage.blobs import CHECKSUM
from labelcover.runtime.storage.migrate import require_current
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow, ShardRow, TrashRow


class Finding(NamedTuple):
    text: str
    repair: Callable[[], None] | None = None


def verify(store: Store) -> Iterator[Finding]:
    if faults := _database_faults(store):
        yield from (
            Finding(f"The database is damaged: {fault}. Restore it from a backup.") for fault in faults
        )
        return  # What it lacks would pass for files that nothing needs.
    yield from _labels(store)
    yield from _blobs(store)


def _database_faults(store: Store) -> list[str]:
    try:
        with store.session() as session:
            require_current(session.connection())
            if store.engine.dialect.name != "sqlite":
                return []
            return [line for line in session.scalars(sa.text("PRAGMA integrity_check")) if line != "ok"]
    except sa.exc.DatabaseError as error:
        return [str(error.orig)]


def _labels(store: Store) -> Iterator[Finding]:
    def tally_again(workspace: str, id: str) -> None:
        with store.work(workspace) as work:
            labels.tally_again(work, id)

    with store.session() as session:
        every = session.execute(sa.select(GraphRow.workspace, GraphRow.id)).all()
    for workspace, id in every:
        with store.work(workspace) as work:
            agree = labels.agree_with_votes(work, id)
        if not agree:
            yield Finding(
                f"Graph {id}: its labels do not agree with its votes.", partial(tally_again, workspace, id)
            )


def _blobs(store: Store) -> Iterator[Finding]:
    # A folder is in the trash before it has a file, and leaves it only for a row. Hence this order.
    keys = {
        key
        for key in store.blobs.backend.listing()
        if key.startswith(("graphs/", "batches/", "recommendations/", "uploads/"))
    }
    trash = _trash(store)
    needed = _needed(store)
    trash |= _trash(store)  # A version of a graph may have gone there meanwhile.
    broken = [key for key in needed if not _is_sound(store, key)]
    for key in sorted(_needed(store).keys() & broken):  # It may have been deleted meanwhile.
        yield Finding(
            f"{needed[key]}: {key} is {'damaged' if key in keys else 'missing'}. Restore it from a backup."
        )

    kept, orphans = trash | {key.rpartition("/")[0] for key in needed}, set()
    for key in sorted(keys - needed.keys()):
        path = PurePosixPath(key)
        is_derived = path.name.startswith(graphs.DERIVED) and path.suffix != CHECKSUM
        if not kept.intersection(map(str, path.parents)):
            orphans.add(str(path.parent))
        elif is_derived and not _is_sound(store, key):
            yield Finding(
                f"{key} is damaged. It is made again when it is next needed.", partial(store.blobs.drop, key)
            )
    for folder in sorted(orphans - {"graphs", "batches", "recommendations", "uploads"}):
        if not any(other.startswith(f"{folder}/") for other in kept):
            yield Finding(
                f"{folder} belongs to nothing in the database.", partial(store.blobs.remove, folder)
            )


def _trash(store: Store) -> set[str]:
    with store.session() as session:
        return set(session.scalars(sa.select(TrashRow.folder)))


def _needed(store: Store) -> dict[str, str]:
    with store.session() as session:
        return needed_blobs(session)


def needed_blobs(session: Session) -> dict[str, str]:
    """Give each key that a row needs, with its owner."""
    needed = job_inputs(session)
    for run in session.scalars(sa.select(RunRow).execution_options(yield_per=20)):
        needed |= dict.fromkeys(files_of(run), f"Run {run.id}")
    for id, blob in session.execute(sa.select(GraphRow.id, GraphRow.blob)):
        needed[f"{blob}/{graphs.FILE}"] = f"Graph {id}"
    for id, blob in session.execute(sa.select(AcceptanceRow.id, AcceptanceRow.blob)):
        needed[f"{blob}/{acceptances.FILE}"] = f"Acceptance {id}"
    for id, *blobs in session.execute(sa.select(FinishRow.graph_id, FinishRow.blob, FinishRow.previous_blob)):
        needed |= {f"{blob}/{LEDGER}": f"The finish of the graph {id}" for blob in blobs if blob}
    results = sa.select(ScoringRow.id, ShardRow.result).join(ShardRow, ShardRow.owner_id == ScoringRow.id)
    needed |= {key: f"Scoring {id}" for id, key in session.execute(results) if key}
    return needed


def files_of(run: RunRow) -> list[str]:
    names = runs.files(run.portable) if run.blob else []
    return [f"{run.graph_blob}/{graphs.FILE}", *(f"{run.blob}/{name}" for name in names)]


def job_inputs(session: Session) -> dict[str, str]:
    """Give the key of each upload that a job has yet to read, with its owner."""
    waiting, needed = JobRow.status.in_(UNFINISHED), {}
    for item in session.scalars(sa.select(BatchItemRow).where(BatchItemRow.job.has(waiting))):
        needed[item.blob] = f"Batch {item.batch_id}"
    for upload in session.scalars(sa.select(UploadRow).where(UploadRow.job.has(waiting))):
        needed |= {f"{upload.blob}/{field}": f"Upload {upload.id}" for field in upload.files}
    for row in session.scalars(sa.select(RecommendationRow).where(RecommendationRow.job.has(waiting))):
        if row.inline:
            needed[f"{row.inline['blob']}/{graphs.FILE}"] = f"Recommendation {row.id}"
    for scoring in session.scalars(sa.select(ScoringRow).where(ScoringRow.job.has(waiting))):
        needed[scoring.blob] = f"Scoring {scoring.id}"
    for shard in session.scalars(sa.select(ShardRow).join(JobRow).where(waiting)):
        needed[shard.result or shard.source] = f"Job {shard.owner_id}"
    return needed


def _is_sound(store: Store, key: str) -> bool:
    store.blobs.backend.forget(key)
    try:
        store.blobs.path(key)
    except Damaged:
        return False
    return True
