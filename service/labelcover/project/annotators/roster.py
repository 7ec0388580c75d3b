"""Who labels a graph. Each name is one person or one model."""

from collections.abc import Mapping

import sqlalchemy as sa

from labelcover.labels.votes import Source
from labelcover.project.annotators.tables import AnnotatorRow
from labelcover.runtime.errors import Conflict
from labelcover.runtime.storage.statements import insert
from labelcover.runtime.storage.store import UnitOfWork


def kinds(work: UnitOfWork, graph_id: str) -> dict[str, Source]:
    chosen = sa.select(AnnotatorRow.name, AnnotatorRow.kind).filter_by(graph_id=graph_id)
    return dict(work.session.execute(chosen).all())


def enrol(work: UnitOfWork, graph_id: str, names: Mapping[str, Source]) -> None:
    """Add those who are new. It refuses a name that is already of the other kind."""
    if not names:
        return
    adding = insert(work.store.engine.dialect.name, AnnotatorRow)
    # An update that changes nothing makes the statement return the rows that were there.
    adding = adding.on_conflict_do_update(
        index_elements=["graph_id", "name"], set_={"kind": AnnotatorRow.kind}
    )
    owner = {"graph_id": graph_id, "workspace": work.workspace}
    rows = [{**owner, "name": name, "kind": names[name]} for name in sorted(names)]
    for name, kind in work.session.connection().execute(
        adding.returning(AnnotatorRow.name, AnnotatorRow.kind), rows
    ):
        if kind != names[name]:
            raise Conflict("annotator_of_other_kind", annotator=name, kind=kind)
