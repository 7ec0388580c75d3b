"""People's answers as evidence on predictions."""

import math
from collections.abc import Collection, Mapping

from labelcover.labels.history import Event
from labelcover.project.assignments import assignments
from labelcover.project.votes import history
from labelcover.runtime.storage.store import UnitOfWork


def witnessed(
    work: UnitOfWork, graph_id: str, ids: Collection[str], replaced: Mapping[str, float], after: int = 0
) -> dict[str, list[Event]]:
    """Give people's events on some nodes. One that follows a suggestion, or another text, is not blind."""
    shown = assignments.predictions_shown(work, graph_id, ids)
    found: dict[str, list[Event]] = {id: [] for id in ids}
    for event in history.of_nodes(work, graph_id, ids, after):
        since = [shown.get((event.node, person), math.inf) for person in (event.annotator, None)]
        is_blind = event.blind and event.at < min(*since, replaced.get(event.node, math.inf))
        if event.source == "person" and event.action != "merge":
            found[event.node].append(event._replace(blind=is_blind))
    return found
