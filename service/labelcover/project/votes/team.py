"""Measuring a graph's annotators by their votes."""

import math

from labelcover.labels import spelling, weighted
from labelcover.labels.consensus import counted
from labelcover.labels.votes import Vote
from labelcover.project.annotators import agreement, roster
from labelcover.project.assignments import assignments
from labelcover.project.votes import stored
from labelcover.runtime.storage.store import UnitOfWork


def assess(work: UnitOfWork, graph_id: str) -> agreement.Team:
    kinds, totals = roster.kinds(work, graph_id), stored.counts(work, graph_id, "annotator", "status")
    team = agreement.assess(kinds, totals, _overlapping(work, graph_id))
    team["warnings"] += spelling.of_annotators(kinds)
    return team


def pairs(work: UnitOfWork, graph_id: str) -> tuple[int, int]:
    """Count the nodes that two people have labelled, and those on which two of them differ."""
    opinions = (
        [vote.label for vote in votes if not vote.is_ruling] for votes in _overlapping(work, graph_id)
    )
    differs = [labels[0] != labels[1] for labels in opinions if len(labels) > 1]
    return len(differs), sum(differs)


def _overlapping(work: UnitOfWork, graph_id: str) -> list[list[Vote]]:
    """Votes that were asked for because a label was doubtful or tied are no fair sample, and are left out."""
    doubted, votes = assignments.doubted(work, graph_id), stored.shared(work, graph_id)
    fair = [vote for vote in votes if vote.final or (vote.updated_at or 0) < doubted.get(vote.node, math.inf)]
    return weighted.overlapping(counted(fair).values())
