"""Erasing an annotator: their name gives way to a pseudonym, and their votes may go too."""

import secrets
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from labelcover.ingest.formats.votes.submission import is_storable
from labelcover.labels.votes import ERASED
from labelcover.project.annotators.tables import AnnotatorRow, InvitationRow
from labelcover.project.assignments import leases
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.erasure import traces
from labelcover.project.guesses.tables import GuessRow
from labelcover.project.items.tables import GraphRow, UploadRow
from labelcover.project.llm_runs.tables import LlmRunRow
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.runs.tables import RunRow
from labelcover.project.votes import feed, labels, replacing, rules, stored
from labelcover.project.votes.tables import EventRow, VoteRow
from labelcover.runtime.errors import NotFound
from labelcover.runtime.storage.store import UnitOfWork

_NAMING: tuple[Any, ...] = (
    AnnotatorRow.name,
    VoteRow.annotator,
    GuessRow.annotator,
    EventRow.annotator,
    AssignmentRow.holder,
    LlmRunRow.llm,
)


def erase(work: UnitOfWork, graph_id: str, name: str, with_votes: bool) -> None:
    graph, pseudonym = traces.lock_graph(work, graph_id), ERASED + secrets.token_hex(4)
    if not is_storable(name):
        raise NotFound("annotator_unknown", annotator=ascii(name))
    traces.lock_labelling(work, graph_id)
    work.lock(f"invite {graph_id}")
    connection = work.session.connection()

    leases.give_back(work, graph_id, name)
    connection.execute(sa.update(AssignmentRow).filter_by(graph_id=graph_id, holder=name).values(tab=""))
    connection.execute(sa.delete(InvitationRow).filter_by(graph_id=graph_id, annotator=name))
    found = _rename_in_settings(work, graph, name, pseudonym)
    for column in _NAMING:
        theirs = sa.update(column.class_).where(column.class_.graph_id == graph_id, column == name)
        found += connection.execute(theirs.values({column: pseudonym})).rowcount
    if not found:
        raise NotFound("annotator_unknown", annotator=name)
    rule = rules.of(work, graph_id)
    if rule.stamp:
        rules.save(work, graph_id, rule._replace(weights=rule.weights.renamed(name, pseudonym)))
    traces.clear(work, graph, {name})

    # First, or SQLite would use a cursor again.
    feed.announce(work, graph_id, "erasure", pseudonym=pseudonym)
    if with_votes:
        _drop_votes(work, graph_id, pseudonym)


def _drop_votes(work: UnitOfWork, graph_id: str, name: str) -> None:
    votes = stored.where(work, graph_id, lambda table: table.annotator == name)
    nodes = {*work.session.scalars(sa.select(EventRow.node).filter_by(graph_id=graph_id, annotator=name))}
    before = stored.on_nodes(work, graph_id, {vote.node for vote in votes})
    marks = [replacing.withdrawn(vote) for vote in votes if vote.annotation_id]
    labels.apply(work, graph_id, rules.of(work, graph_id), before, marks, votes, action=None)
    labels.reweigh(work, graph_id)
    feed.forget_earlier_labels(work, graph_id, nodes)
    work.session.execute(sa.delete(AnnotatorRow).filter_by(graph_id=graph_id, name=name))
    work.session.execute(sa.delete(EventRow).filter_by(graph_id=graph_id, annotator=name))
    work.session.execute(sa.delete(AssignmentRow).filter_by(graph_id=graph_id, holder=name, kind="lease"))
    for run in traces.rows_of(work, RunRow, graph_id):
        run.guesses = run.guesses and [one for one in run.guesses if one[0] != name]


def _rename_in_settings(work: UnitOfWork, graph: GraphRow, name: str, pseudonym: str) -> int:
    """Rename them wherever JSON has the name, and count those rows."""
    runs = traces.rows_of(work, RunRow, graph.id)
    signed: list[Any] = [
        row for row in (graph, *runs) if row.recipe.labelling and row.recipe.labelling["annotator"] == name
    ]
    for row in signed:
        row.recipe = replace(row.recipe, labelling=row.recipe.labelling | {"annotator": pseudonym})
    guessed = [run for run in runs if any(one[0] == name for one in run.guesses or ())]
    for run in guessed:
        run.guesses = [(pseudonym if who == name else who, *rest) for who, *rest in run.guesses]
    asked = [
        row for row in traces.rows_of(work, RecommendationRow, graph.id) if row.request.annotator == name
    ]
    for row in asked:
        row.request = replace(row.request, annotator=pseudonym)
    sent = [row for row in traces.rows_of(work, UploadRow, graph.id) if row.options.get("annotator") == name]
    for row in sent:
        row.options = row.options | {"annotator": pseudonym}
    return len(signed) + len(guessed) + len(asked) + len(sent)
