"""What a queue serves while its graph has a finish."""

import time
from dataclasses import replace
from itertools import compress

import numpy as np

from labelcover.labels.state import LabelState
from labelcover.messages import Message
from labelcover.project.assignments import assignments, leases
from labelcover.project.finish import disagreement, plans
from labelcover.project.finish.finishes import Finish
from labelcover.project.queue import callers
from labelcover.project.queue.opinions import second_opinions
from labelcover.project.queue.settings import RECENT_SECONDS, QueueSettings
from labelcover.project.queue.stock import Pick, Stock, held_first
from labelcover.runtime.storage.store import UnitOfWork
from labelcover.selection.finish.ledger import LOOSE
from labelcover.selection.finish.planning import FEWEST, Demand

PER_PERSON = 4
"""The items that each person at work should have before them when the next plan is begun. The first one that
they hold is among those."""
MOST = 5000


def is_low(finish: Finish, ahead: int = PER_PERSON) -> bool:
    status = finish.status
    return int(np.count_nonzero(~status.is_skipped[status.wanted])) <= ahead


def stock(
    work: UnitOfWork, finish: Finish, state: LabelState, settings: QueueSettings, is_wanted: bool
) -> tuple[Finish, Stock]:
    """It plans again where that is due, or where somebody `is_wanted` to be served and nothing is free."""
    graph_id, has_all = finish.owner.id, False
    asking, served = (
        callers.of(graph_id),
        assignments.people_served(work, graph_id, time.time() - RECENT_SECONDS),
    )
    people = max(1, served, asking.people)
    is_crowd = people > callers.CROWD
    hoarded = is_crowd * max(0, len(assignments.leased(work, graph_id)) - people)
    is_due = plans.is_outdated(finish) or is_low(finish, PER_PERSON * people + hoarded)
    if finish.status.state != "done" and (is_due or (is_wanted and not len(plans.free(finish, state)))):
        least = max(FEWEST, 2 * PER_PERSON * people + is_crowd * asking.lacking)
        finish = plans.planned(work, finish, state, Demand(least=least))
        has_all = not len(plans.free(finish, state))
    status, ledger, names = finish.status, finish.status.ledger, finish.graph.names
    if status.state == "done":
        return finish, Stock({}, has_all=True, may_end=True)

    nodes = status.wanted[np.argsort(status.is_skipped[status.wanted], kind="stable")]
    held = np.r_[state.reserved, state.audited]
    if has_all:  # Loose nodes that somebody holds were not picked, and are to be served if they come free.
        loose = np.flatnonzero(status.is_open & (ledger.parts == LOOSE) & (LOOSE in status.behind))
        nodes = np.r_[nodes, np.setdiff1d(np.intersect1d(loose, held), nodes)]
    nodes = nodes[:MOST]
    # Frozen predictions are being checked, so nobody is shown one.
    is_shown = (ledger.parts[nodes] == LOOSE) & ~ledger.is_blank[nodes]
    columns = names(nodes), ledger.predictions(nodes), ledger.predicted.confidence[nodes].tolist(), is_shown
    first = [
        Pick(node, label, sure) if shown else Pick(node)
        for node, label, sure, shown in zip(*columns, strict=True)
    ]
    is_held = np.isin(nodes, held)
    picks = {"label": held_first([*compress(first, is_held)], [*compress(first, ~is_held)])}
    picks["audit"], picks["conflict"] = ([*map(Pick, names(some))] for some in status.awaiting_others())
    picks |= second_opinions(work, finish.owner, state, settings, 0 if has_all else len(first))
    is_team = not settings.overlap and assignments.people_served(work, graph_id) > 1
    if is_team and (owed := disagreement.owed(work, graph_id, status.goal)):
        own = second_opinions(work, finish.owner, state, replace(settings, overlap=1, review=0), None)
        picks["overlap"] = own["overlap"][:owed]
    shown, awaited = finish.shown(), int(is_held.sum())
    warnings = shown["warnings"] + [Message("finish_waits_for_held", nodes=awaited)] * bool(
        has_all and awaited
    )
    return finish, Stock(picks, has_all, warnings, shown["forecast"]["low"] <= len(nodes) + FEWEST)


def store(work: UnitOfWork, finish: Finish) -> None:
    """Once it is done, the items that people still hold are taken back."""
    if finish.status.state == "done":
        held = finish.graph.find([*assignments.leased(work, finish.owner.id)])
        if len(needless := held[(held >= 0) & finish.status.is_open[held]]):
            leases.give_back(work, finish.owner.id, None, nodes=finish.graph.names(needless))
    plans.store(work, finish)
