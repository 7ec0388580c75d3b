"""The labels that are kept as votes arrive, against a tally of all votes from scratch."""

import random
from contextlib import suppress

import numpy as np
import sqlalchemy as sa

from labelcover.ingest.formats.votes.submission import Submission
from labelcover.ingest.given import Edges
from labelcover.labels.classes import ClassList
from labelcover.labels.consensus import LABEL_STATUSES, Consensus, tally
from labelcover.labels.node_labels import NodeLabels
from labelcover.labels.state import LabelState
from labelcover.labels.votes import Vote
from labelcover.project.annotators import roster
from labelcover.project.assignments.tables import AssignmentRow
from labelcover.project.intake import intake
from labelcover.project.items import graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.picks import recommendations
from labelcover.project.picks.tables import RecommendationRow
from labelcover.project.votes import known, labels, retracting, stored, votes
from labelcover.project.votes.retracting import Match
from labelcover.project.votes.tables import VoteRow
from labelcover.runtime.errors import NotFound
from labelcover.runtime.storage.base import new_id
from labelcover.selection.request import Request
from tests.reference import ring

NODES = ["a", "b", 'c"', "d\\", "é"]


def new_graph(store):
    with store.work("team") as work:
        return intake.create(work, Edges(nodes=NODES), "graph", new_id()).graph["id"]


def store_votes(work, graph, *cast):
    return votes.store(work, graph, lambda *_: Submission([*cast]), votes.Sender())


def some_vote(rng, node):
    annotation = rng.choice([0, 0, rng.randint(1, 3)])
    status = rng.choice(
        ["labelled"] * 6 + ["skipped", "skipped", "unlabelable"] + ["empty"] * bool(annotation)
    )
    label, holdout = (
        rng.choice("xyz") if status == "labelled" else None,
        rng.choice([None, None, False, True]),
    )
    if not annotation and rng.random() < 0.2:
        return Vote(node, rng.choice("mn"), status, label, holdout, source="model", confidence=rng.random())
    when, final = rng.random() if annotation else None, label is not None and rng.random() < 0.1
    return Vote(
        node, rng.choice("pqr"), status, label, holdout, annotation, annotation or None, None, when, final
    )


def test_what_is_kept_is_what_the_votes_add_up_to(store):
    rng, graph, seen = random.Random(0), new_graph(store), set()
    for _ in range(120):
        with store.work("team") as work, suppress(NotFound):
            if (draw := rng.random()) < 0.7:
                store_votes(work, graph, *(some_vote(rng, node) for node in rng.sample(NODES, 2)))
            elif draw < 0.95:
                match = rng.choice([Match(rng.choice(NODES)), Match(annotator=rng.choice("pqrm"))])
                retracting.retract(work, graph, match)
            else:
                retracting.delete_annotations(work, graph, VoteRow.task_id == rng.randint(1, 3))
        with store.work("team") as work:
            every = stored.where(work, graph)
            assert labels.consensus(work, graph) == tally(every)
            assert {vote.annotator: vote.source for vote in every}.items() <= roster.kinds(
                work, graph
            ).items()
            loaded = graphs.load(work, work.get(GraphRow, graph).blob)
            owner = work.get(GraphRow, graph)
            kept = vars(known.state(work, graph, loaded, ClassList())) | known.to_learn_from(
                work, owner, ClassList()
            )
            np.testing.assert_equal(
                *(
                    one | {"guesses": one["guesses"] and vars(one["guesses"])}
                    for one in (kept, vars(LabelState.of_votes(loaded, every)))
                )
            )
            seen |= {one.status for one in tally(every).values()}
    assert seen == {*LABEL_STATUSES}


def test_remembered_labels_follow_growth_and_not_work_that_is_rolled_back(store):
    graph = new_graph(store)

    def vote(work, node, label):
        store_votes(work, graph, Vote(node, "ann", "labelled", label))

    def seen(work):
        loaded = graphs.load(work, work.get(GraphRow, graph).blob)
        found = known.node_labels(work, graph, loaded)
        return [kind and kind.label for kind in found.kinds], loaded.names(np.flatnonzero(found.which))

    with store.work("team") as work:
        vote(work, "a", "x")
    with store.work("team") as work:
        assert seen(work) == ([None, "x"], ["a"])
    with suppress(NotFound), store.work("team") as work:
        vote(work, "b", "tried")
        assert seen(work) == ([None, "x", "tried"], ["a", "b"])
        raise NotFound("no_vote_matches")
    with store.work("team") as work:
        vote(work, "a", "y")
    with store.work("team") as work:
        assert seen(work) == ([None, "y"], ["a"])
        intake.grow(work, graph, Edges(nodes=["0"]), None)
    with store.work("team") as work:
        assert seen(work) == ([None, "y"], ["a"])


def test_the_state_tells_what_may_be_learnt_from_and_picked():
    groups = {
        Consensus("labelled", "y", False): ["3", "0", "gone"],
        Consensus("labelled", "x", False): ["1", "2"],
        Consensus("labelled", "held", True): ["4"],
        Consensus("conflict", None, False): ["5"],
        Consensus("skipped", None, False): ["6", "7"],
    }
    state = LabelState.of(
        ring(12),
        NodeLabels.of(ring(12), groups),
        voted=["7"],
        reserved=["0", "8", "9"],
        audited=["2", "9", "10"],
    )
    assert dict(zip(state.nodes, (state.names[c] for c in state.classes), strict=True)) == {
        0: "y",
        1: "x",
        3: "y",
    }
    assert set(range(12)) - set(state.unavailable(audit=False)) == {6, 11}
    assert set(range(12)) - set(state.unavailable(audit=True)) == {6, 10, 11}
    assert state.awaited.tolist() == [8]


def test_a_pick_that_binds_says_who_holds_it_until_when_and_how_it_was_drawn(store):
    graph = new_graph(store)
    with store.work("team") as work:
        recommendations.recommend(work, graph, Request(k=1))
        held = recommendations.recommend(work, graph, Request(k=1, reserve=60, annotator="ann"))
        audit = Request(k=1, strategy="random", audit=True, exclude=["a"])
        [audited] = recommendations.recommend(work, graph, audit).result.ids
        columns = ("node", "holder", "until", "purpose", "restricted")
        assert {
            tuple(getattr(row, name) for name in columns)
            for row in work.session.scalars(sa.select(AssignmentRow))
        } == {
            (held.result.ids[0], "ann", held.reserved_until, "label", False),
            (audited, None, None, "audit", True),
        }


def test_a_stored_request_is_read_whatever_the_rules_are_now(store):
    outlawed = Request(k=1, g=7, strategy="retired")
    with store.work("team") as work:
        id = work.add(RecommendationRow(request=outlawed)).id
    with store.work("team") as work:
        assert work.get(RecommendationRow, id).request.strategy == "retired"
