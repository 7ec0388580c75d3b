"""/graphs/{id}/events"""

from typing import Any

import sqlalchemy as sa

from labelcover.api import common, inputs, outputs, waiting
from labelcover.api.labels import both_labels
from labelcover.api.routing import Routes
from labelcover.labels.history import ACTIONS
from labelcover.labels.votes import SOURCES
from labelcover.project.queue import goals
from labelcover.project.votes import feed, rules
from labelcover.runtime.storage.store import UnitOfWork

routes = Routes("Labels")


class FeedQuery(inputs.Schema):
    after = inputs.Whole(
        "The `cursor` of the last answer, or of the last event that you have handled", 0, 2**63 - 1
    )
    wait = inputs.Whole("Seconds to wait while there is no event", 0, 2**31 - 1)
    limit = inputs.Whole("The most events to give", 1, 10_000, load_default=1000)


class FeedEvent(outputs.Schema):
    cursor = outputs.whole("It rises from each event to the next")
    at = outputs.time()
    type = outputs.choice(feed.TYPES)
    status = outputs.text("That of the vote, the node's label or the run, or the finish's state", null=True)
    node = outputs.text("Of a `vote` or a `label`", sometimes=True)
    label = outputs.text("What that now says", null=True, sometimes=True)
    previous = outputs.text("What it said until then", null=True, sometimes=True)
    labels = outputs.several()
    previous_labels = outputs.several()
    annotator = outputs.text("Whose `vote` it is", sometimes=True)
    action = outputs.choice(ACTIONS, "What happened to the `vote`", sometimes=True)
    final = outputs.flag("Whether the `vote` is a ruling", sometimes=True)
    source = outputs.choice(SOURCES, "Of a `vote`", sometimes=True)
    run_id = outputs.text("Of a `run`", sometimes=True)
    version = outputs.whole("The new one of the `graph`", sometimes=True)
    nodes = outputs.whole("How many an `erasure` removed", sometimes=True)
    pseudonym = outputs.text("The name that an `erasure` gave to an annotator", sometimes=True)


class Events(outputs.Schema):
    items = outputs.ready_list(FeedEvent)
    cursor = outputs.whole("What to send as `after` next time")
    next = outputs.text("The URL that does so. The feed has no end, so this is never null")


@routes("GET /graphs/{id}/events", {200: Events()}, query=FeedQuery())
def get_events(work: UnitOfWork, id: str, query: dict[str, Any]) -> dict[str, Any]:
    """Get what has happened since a cursor, in order: votes, labels, runs, the finish, versions and erasures.

    A reader who always sends the last cursor misses no event, and gets none twice.
    """
    multi_label, after = rules.class_list(work, id).multi_label, query.get("after", 0)
    rows = feed.read(work, id, after, query["limit"])
    goals.keep_up(work, id)
    if not rows:
        feed.require_cursor(work, id, after)
        waiting.wait(query.get("wait", 0))
    cursor = rows[-1].id if rows else after
    items = [_shown(row, multi_label) for row in rows]
    return {"items": items, "cursor": cursor, "next": common.url_with({"after": cursor})}


def _shown(row: sa.Row, multi_label: bool) -> dict[str, Any]:
    shown = {"cursor": row.id, "at": outputs.iso_time(row.at), "type": row.action, "status": row.status}
    if row.details is not None:
        return shown | row.details
    shown |= {"node": row.node, **both_labels(row.previous, row.label, multi_label)}
    if row.action in ACTIONS:
        shown |= {name: getattr(row, name) for name in ("annotator", "action", "final", "source")}
        shown["type"] = "vote"
    return shown
