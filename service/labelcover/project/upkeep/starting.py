"""Bringing a store up to this release, which every start of the service does."""

import sqlalchemy as sa

from labelcover.runtime.storage.migrate import migrate
from labelcover.runtime.storage.store import Store

_LEFT_OVER = """SELECT 1 FROM graphs WHERE outdated
    UNION ALL SELECT 1 FROM jobs WHERE status IN ('queued', 'running') LIMIT 1"""


def bring_up_to_date(store: Store) -> None:
    """The numerical stack takes seconds to load, so it is loaded only where there may be files to upgrade."""
    migrate(store)
    with store.session() as session:
        has_work = session.scalar(sa.text(_LEFT_OVER))
    if has_work:
        from labelcover.project.upkeep.upgrade import upgrade

        upgrade(store)
