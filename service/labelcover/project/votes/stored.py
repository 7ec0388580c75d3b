"""Reading and writing the rows of votes and guesses, as one kind of thing."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any

import sqlalchemy as sa

from labelcover.labels import sets
from labelcover.labels.guesses import Said
from labelcover.labels.votes import VOTE_STATUSES, Vote
from labelcover.project.guesses.tables import GuessRow
from labelcover.project.votes.tables import VoteRow
from labelcover.runtime.storage.statements import among, gathered, parameters, upsert
from labelcover.runtime.storage.store import UnitOfWork

TABLES: dict[str, Any] = {"person": VoteRow, "model": GuessRow}
Where = Callable[[Any], sa.ColumnElement[bool]]
"""Gives a condition on either table."""

_FIELDS = Vote._fields[: Vote._fields.index("place")]
_graph, _nodes = parameters("graph", "nodes")


def _select(graph_id: Any, where: Where, sources: Iterable[str] = TABLES) -> sa.CompoundSelect:
    def part(source: str) -> sa.Select:
        table = TABLES[source]
        lacking: dict[str, Any] = {
            "source": sa.literal(source),
            "annotation_id": sa.literal(0),
            "final": sa.false(),
        }
        columns = (getattr(table, name, lacking.get(name, sa.null())).label(name) for name in _FIELDS)
        return sa.select(*columns).where(table.graph_id == graph_id, where(table))

    return sa.union_all(*map(part, sources))


_ON_NODES = _select(_graph, lambda table: among(table.node, _nodes))


def in_order(votes: Iterable[Vote]) -> list[Vote]:
    """By node, and then in the order of time."""
    return sorted(votes, key=lambda vote: (vote.node, vote.updated_at, vote.annotation_id))


def _read(work: UnitOfWork, statement: sa.CompoundSelect, **given: Any) -> list[Vote]:
    return in_order(Vote(*row) for row in work.session.connection().execute(statement, given))


def on_nodes(work: UnitOfWork, graph_id: str, nodes: Collection[str]) -> list[Vote]:
    return _read(work, _ON_NODES, graph=graph_id, nodes=nodes)


def where(work: UnitOfWork, graph_id: str, which: Where = lambda _: sa.true()) -> list[Vote]:
    return _read(work, _select(graph_id, which))


def of_people(work: UnitOfWork, graph_id: str, which: sa.ColumnElement[bool]) -> list[Vote]:
    return _read(work, _select(graph_id, lambda _: which, ["person"]))


def shared(work: UnitOfWork, graph_id: str, disputed: bool = False) -> list[Vote]:
    """People's votes on the nodes that have several labelled ones or, if `disputed`, several labels."""
    nodes = sa.select(VoteRow.node).filter_by(graph_id=graph_id, status="labelled").group_by(VoteRow.node)
    several = sa.func.count(VoteRow.label.distinct() if disputed else VoteRow.label) > 1
    return of_people(work, graph_id, VoteRow.node.in_(nodes.having(several).correlate(None)))


def guesses(work: UnitOfWork, graph_id: str) -> list[Said]:
    columns = GuessRow.annotator, GuessRow.label
    groups = sa.select(*columns, gathered(GuessRow.node), gathered(GuessRow.confidence)).group_by(*columns)
    counting = GuessRow.graph_id == graph_id, GuessRow.label.is_not(None), ~GuessRow.outdated
    return [tuple(row) for row in work.session.execute(groups.where(*counting))]  # type: ignore[misc]


def guess_count(work: UnitOfWork, graph_id: str) -> int:
    return work.session.scalar(sa.select(sa.func.count()).where(GuessRow.graph_id == graph_id)) or 0


def guessed_by(work: UnitOfWork, graph_id: str, name: str, some: Collection[str] | None = None) -> list[str]:
    """Give the nodes, of some or of all, on whose present text a model has a guess or has abstained."""
    theirs = nodes_of(graph_id, name, GuessRow).where(~GuessRow.outdated)
    theirs = theirs if some is None else theirs.where(among(GuessRow.node, some))
    return work.session.scalars(theirs.with_only_columns(gathered(GuessRow.node))).one()


def nodes_of(graph_id: Any, annotator: Any, table: Any = VoteRow) -> sa.Select:
    """The nodes on which someone has a vote of any kind."""
    theirs = table.graph_id == graph_id, table.annotator == annotator, table.status.in_(VOTE_STATUSES)
    return sa.select(table.node).where(*theirs)


def has_class(label: Any, name: str) -> sa.ColumnElement[bool]:
    """Whether a column of labels has this class, perhaps among others. LIKE would ignore case on SQLite."""
    padded = sets.SEPARATOR + label + sets.SEPARATOR
    return sa.func.replace(padded, sets.SEPARATOR + name + sets.SEPARATOR, "") != padded


def counts(work: UnitOfWork, graph_id: str, *columns: str, **matching: str) -> Counter[Any]:
    """How many votes and guesses have each combination of values in these columns."""

    def part(table: Any) -> sa.Select:
        keys = [getattr(table, name) for name in columns]
        return sa.select(sa.func.count(), *keys).filter_by(graph_id=graph_id, **matching).group_by(*keys)

    found: Counter[Any] = Counter()
    for count, *key in work.session.execute(sa.union_all(*map(part, TABLES.values()))):
        found[tuple(key)] += count
    return found


def class_counts(work: UnitOfWork, graph_id: str) -> Counter[str]:
    return sets.by_class((label, count) for [label], count in counts(work, graph_id, "label").items())


def write(work: UnitOfWork, graph_id: str, written: list[Vote], deleted: list[Vote]) -> None:
    connection, owner = work.session.connection(), {"graph_id": graph_id, "workspace": work.workspace}
    for source, table in TABLES.items():
        key = [column.name for column in table.__table__.primary_key]
        if gone := _rows(deleted, source, key, owner):
            connection.execute(sa.delete(table).filter_by(**{name: sa.bindparam(name) for name in key}), gone)
        if new := _rows(written, source, table.__table__.columns.keys(), owner):
            connection.execute(upsert(connection.dialect.name, table), new)


def _rows(votes: list[Vote], source: str, columns: list[str], owner: dict[str, str]) -> list[dict[str, Any]]:
    places = {name: Vote._fields.index(name) for name in columns if name not in owner}
    return [
        owner | {name: vote[at] for name, at in places.items()} for vote in votes if vote.source == source
    ]
