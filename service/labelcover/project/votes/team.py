"""Measuring a graph's annotators by their votes."""

import math

from labelcover.labels import spelling, weighted
from labelcover.labels.consensus import counted
from labelcover.project.annotators import agreement, roster
from labelcover.project.assignments import assignments
from labelcover.project.votes import stored
from labelcover.runtime.storage.store import UnitOfWork


def assess(work: UnitOfWork, graph_id: str) -> agreement.Team:
    """Votes that were asked for because a label was doubtful or tied are no fair sample, and are left out."""
    kinds, doubted = roster.kinds(work, graph_id), assignments.doubted(work, graph_id)
    votes = stored.shared(work, graph_id)
    fair = [vote for vote in votes if vote.final or (vote.updated_at or 0) < doubted.get(vote.node, math.inf)]
    totals = stored.counts(work, graph_id, "annotator", "status")
    team = agreement.assess(kinds, totals, weighted.overlapping(counted(fair).values()))
    team["warnings"] += spelling.of_annotators(kinds)
    return team
