"""Setting and deleting the finish that a graph's queue serves."""

from dataclasses import replace

from labelcover.project.finish import finishes, plans
from labelcover.project.finish.finishes import Finish
from labelcover.project.items import locks
from labelcover.project.items.tables import GraphRow
from labelcover.project.queue import preparing
from labelcover.project.queue.finishing import is_low
from labelcover.project.queue.serving import refresh_later
from labelcover.project.votes import feed, known, labels, rules, stored
from labelcover.runtime.errors import NotFound
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.finish.goal import Goal
from labelcover.selection.finish.planning import Demand


def set_finish(work: UnitOfWork, graph_id: str, goal: Goal) -> Finish:
    """Start a finish, or give it another goal. Its evidence stays, as it holds for any goal."""
    work.lock(plans.lock_name(graph_id))
    row, classes = finishes.row_of(work, graph_id), rules.class_list(work, graph_id)
    goal.require_classes({*classes.names, *classes.aliases, *stored.class_counts(work, graph_id)})
    finish = finishes.read(work, graph_id, row, goal)
    if granted := finish.status.ledger.granted:
        finish = replace(finish, status=finish.status.on(replace(finish.status.ledger, granted=0)))
    if granted or not (row and row.is_set) or plans.is_outdated(finish):
        finish = plans.planned(work, finish, known.state(work, graph_id, finish.graph, classes), Demand())
    _switch(work, graph_id, finishing=True)
    plans.store(work, finish)
    return finish


def delete_finish(work: UnitOfWork, graph_id: str) -> None:
    work.lock(plans.lock_name(graph_id))
    if not (row := finishes.row_of(work, graph_id)) or not row.is_set:
        raise NotFound("finish_not_set")
    _switch(work, graph_id, finishing=False)
    row.is_set = False
    feed.announce_finish(work, graph_id, "deleted")


def _switch(work: UnitOfWork, graph_id: str, finishing: bool) -> None:
    locks.lock_assignments(work, graph_id)
    queue = preparing.queue_of(work, graph_id)
    queue.settings, queue.prepared_from = replace(queue.settings, finishing=finishing), ""
    work.session.add(queue)
    refresh_later(work, graph_id, has_queue=True)


def keep_up(work: UnitOfWork, graph_id: str) -> None:
    """Have a finish follow the latest changes, even where nobody asks its queue for more."""
    queue = preparing.queue_of(work, graph_id)
    if queue.settings.finishing:
        now = work.get(GraphRow, graph_id).version, labels.revision(work, graph_id).latest
        refresh_later(
            work, graph_id, not queue.prepared_from or now != (queue.prepared_version, queue.prepared_after)
        )


def planned_finish(work: UnitOfWork, graph_id: str, waits: int) -> Finish | None:
    """Give a graph's finish, after waiting for a plan that is due: new rows have no predictions before it."""
    finish = finishes.current(work, graph_id)
    if finish and finish.status.state != "done" and waits < 2:
        assert finish.row
        if plans.is_outdated(finish) or (is_low(finish) and finish.answered != finish.row.answered):
            work.share(*preparing.task(graph_id))
    return finish
