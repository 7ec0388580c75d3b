"""The part of an upgrade that SQL cannot do. A migration marks graphs as `outdated` for it."""

import sqlalchemy as sa

from labelcover.project.items.tables import GraphRow
from labelcover.project.votes import labels
from labelcover.runtime.storage.store import Store


def upgrade(store: Store) -> None:
    """Each graph has a transaction of its own, so an upgrade that was killed goes on where it stopped."""
    with store.session() as session:
        outdated = session.execute(sa.select(GraphRow.workspace, GraphRow.id).filter_by(outdated=True)).all()
    for workspace, id in outdated:
        with store.work(workspace) as work:
            work.lock(f"upgrade {id}")
            graph = work.session.get(GraphRow, id)
            if graph and graph.outdated:  # Another machine may have been quicker.
                labels.tally_again(work, id)
                graph.outdated = False
