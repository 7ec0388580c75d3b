"""Which node a row of a label file is about: that of its id if the texts agree, or else that of its text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Graph
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.values import as_text, is_text
from labelcover.ingest.formats.votes import texts
from labelcover.ingest.formats.votes.context import Context
from labelcover.ingest.formats.votes.submission import Submission
from labelcover.labels.votes import Vote
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

SAMPLE = 200
"""Rows that tell what a column holds."""


class Shared(NamedTuple):
    """A column that a file shares with the node table."""

    at: int
    name: str
    """In the node table."""
    is_text: bool
    """Whether it is the items' text. Other columns may have been edited, and may repeat by chance."""


def shared_column(context: Context, columns: Mapping[int, tuple[str, list[str]]]) -> Shared | None:
    """Find the items' texts among a file's columns, or else the wordiest one that the node table has too.

    Each of `columns` has its heading and its first cells.
    """
    data, text = context.graph.data, context.text_column
    if data is None:
        return None
    ours = {
        prefix + key(name): name
        for prefix in ("input_", "data_", "")  # Mechanical Turk's, and our own.
        for name in data.column_names
        if name == text or is_text(data[name].type)
    }
    named = {at: ours[key(heading)] for at, (heading, _) in columns.items() if key(heading) in ours}
    if own := [at for at, name in named.items() if name == text]:
        return Shared(own[0], named[own[0]], True)
    letters = {at: sum(map(str.isalpha, "".join(cells))) for at, (_, cells) in columns.items()}
    wordiest = sorted(filter(letters.get, columns), key=lambda at: -letters[at])[:20]
    # Tools have their own names for the text, and people rename their column to suit.
    for at in (at for at in wordiest if at not in named):
        heading, cells = columns[at]
        sample = pa.array([*{*cells} - {""}], pa.large_string())
        if key(heading) == "text" or any(
            " " in cell or len(cell) > 20 or not cell.isascii() for cell in cells
        ):
            for name in [text] if text else dict.fromkeys(ours.values()):
                if 2 * pc.is_in(sample, _cells(context.graph, name)).true_count > len(sample):
                    return Shared(at, name, True)
        if key(heading) == "text" and text:
            return Shared(at, text, True)
    return next((Shared(at, named[at], False) for at in wordiest if at in named), None)


def _cells(graph: Graph, column: str) -> pa.ChunkedArray:
    assert graph.data is not None
    return as_text(graph.data[column], column)


def _stored(graph: Graph, column: str, nodes: np.ndarray) -> list[str]:
    assert graph.data is not None
    return as_text(graph.data[column].take(nodes), column).to_pylist()


def agree(graph: Graph, column: str, ids: list[str], cells: list[str]) -> bool:
    """Tell whether these are the graph's ids, each beside its own cell of `column`."""
    found = graph.find(ids)
    return bool((found >= 0).all()) and all(map(texts.is_same, cells, _stored(graph, column, found)))


def by_text(graph: Graph, shared: Shared, submission: Submission) -> None:
    """Give each vote, whose `node` is so far the text of its row, to every node that has that text."""
    cells = _cells(graph, shared.name)
    wanted = {vote.node for vote in submission.votes}
    owns = {text: [text] for text in _among(cells, wanted)[1]}
    if rest := wanted - owns.keys():
        owns |= texts.matches(rest, filter(None, cells.unique().to_pylist()))
    nodes = defaultdict(list)
    places, found = _among(cells, {own[0] for own in owns.values()} | {own[-1] for own in owns.values()})
    for node, text in zip(graph.names(places), found, strict=True):
        nodes[text].append(node)

    kept: dict[tuple, Vote] = {}  # One for each text, or rows and copies would multiply.
    for vote in submission.votes:
        own = owns.get(vote.node, [])
        if not own:
            submission.reject(vote.place, Message("text_not_found", text=vote.node, column=shared.name))
        elif len(own) > 1 or (len(nodes[own[0]]) > 1 and not shared.is_text):
            some = nodes[own[0]][:2] if len(own) == 1 else [nodes[own[0]][0], nodes[own[-1]][0]]
            submission.reject(vote.place, Message("text_of_several_nodes", text=vote.node, nodes=some))
        elif not (first := kept.setdefault((own[0], *vote.key[1:]), vote)).says_as(vote):
            submission.reject(vote.place, Message("text_labelled_twice", text=vote.node, other=first.place))
    submission.votes = [
        (_current(vote) if shared.is_text and vote.node == own else vote)._replace(node=node)
        for (own, *_), vote in kept.items()
        for node in nodes[own]
    ]


def _among(cells: pa.ChunkedArray, wanted: set[str]) -> tuple[np.ndarray, list[str]]:
    mask = pc.is_in(cells, pa.array([*wanted], pa.large_string()))
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False)), cells.filter(mask).to_pylist()


def check_texts(
    context: Context, shared: Shared, submission: Submission, by_place: Mapping[str, str]
) -> list[Vote]:
    """Reject and return the votes whose rows have other texts than their nodes.

    A row on a node that has had another text may be about that one, so its vote is kept as outdated.
    """
    graph = context.graph
    votes = [vote for vote in submission.votes if by_place.get(vote.place)]
    found = graph.find([vote.node for vote in votes])
    votes = [vote for vote, node in zip(votes, found.tolist(), strict=True) if node >= 0]
    pairs = zip(votes, _stored(graph, shared.name, found[found >= 0]), strict=True)
    changed = [(vote, by_place[vote.place], own) for vote, own in pairs if by_place[vote.place] != own]
    if shared.is_text:
        seen = {vote.place for vote in votes} - {vote.place for vote, _, _ in changed}
        submission.votes = [_current(vote) if vote.place in seen else vote for vote in submission.votes]
    changed = [(vote, text, own) for vote, text, own in changed if own]
    if not changed:
        return []
    cells, owners = _cells(graph, shared.name), defaultdict(list)
    for node, text in zip(*_among(cells, {text for _, text, _ in changed}), strict=True):
        owners[text].append(node)
    wrong = [(vote, text, own) for vote, text, own in changed if _differs(text, own, text in owners)]
    earlier = {vote.place for vote, _, _ in wrong if shared.is_text and vote.node in context.replaced}
    wrong = [(vote, text, own) for vote, text, own in wrong if vote.place not in earlier]
    moved = [(vote, text, own) for vote, text, own in wrong if len(owners.get(text, ())) == 1]

    def difference(vote: Vote, text: str, own: str) -> Message:
        return Message("text_difference", text=text, node=vote.node, own=own, column=shared.name)

    if moved and 2 * len(wrong) > len(votes) and not moved[0][0].annotation_id:
        vote, text, own = moved[0]
        other = graph.names(np.array(owners[text]))
        raise BadInput(
            "ids_of_other_texts", place=vote.place, difference=difference(vote, text, own), other=other
        )
    faults = {vote.place: (vote, text, own) for vote, text, own in (wrong if shared.is_text else moved)}
    if edits := {place: text for place, (_, text, own) in faults.items() if texts.is_edit(text, own)}:
        of_others = texts.matches(edits.values(), filter(None, cells.unique().to_pylist()))
        if nodes := [faults.pop(place)[0].node for place, text in edits.items() if text not in of_others]:
            submission.warnings.append(Message("texts_edited", nodes=nodes))
    for place, (vote, text, own) in faults.items():
        said = difference(vote, text, own)
        if vote.annotation_id:
            submission.reject(place, Message("task_of_other_text", difference=said))
            submission.whole_tasks.discard(vote.task_id)
        else:
            submission.reject(place, Message("row_of_other_text", difference=said))
    submission.votes = [
        vote._replace(outdated=True) if vote.place in earlier and vote.outdated is None else vote
        for vote in submission.votes
        if vote.place not in faults
    ]
    return [vote for vote, _, _ in faults.values()]


def _current(vote: Vote) -> Vote:
    """A row that has its node's very text is about that text, even if the node has had another."""
    return vote._replace(outdated=False) if vote.outdated is None and not vote.annotation_id else vote


def _differs(text: str, own: str, is_anothers: bool) -> bool:
    """A text that is exactly another node's may differ only in the spaces that spreadsheets trim."""
    return text.split() != own.split() if is_anothers else not texts.is_same(text, own)


def check_tasks(context: Context, submission: Submission, data: Mapping[str, Any]) -> list[Vote]:
    """Do as `check_texts` with Label Studio's tasks. `data` has each one's."""
    if not (column := context.text_column):
        return []
    cells = {at: row.get(f"data_{column}", row.get(column)) for at, row in data.items() if type(row) is dict}
    shown = {at: cell.encode(errors="replace").decode() for at, cell in cells.items() if type(cell) is str}
    return check_texts(context, Shared(0, column, True), submission, shown)


def id_hint(name: str, context: Context, ids: list[str], others: Mapping[str, list[str]]) -> Message | None:
    """Say why some ids are unknown, where the file shows it. `others` has its other columns' first cells."""
    if context.has_nodes(ids):
        return None
    for column, sample in others.items():
        if len(set(sample)) >= len(set(ids[:SAMPLE])) and context.has_nodes(sample):
            return Message("ids_in_other_column", file=name, column=column)
    if len(set(ids)) > 1 and all(node.isascii() and node.isdecimal() and len(node) < 19 for node in ids):
        if context.has_nodes([str(int(node) - 1) for node in ids]):
            return Message("ids_one_higher", file=name)
        if context.has_nodes([str(int(node) + 1) for node in ids]):
            return Message("ids_one_lower", file=name)
    return None


def are_row_numbers(context: Context, ids: Sequence[str]) -> bool:
    """Someone who labels the first nodes of a graph would not pass over node 0."""
    is_count = len(ids) > 2 and all(node == str(at) for at, node in enumerate(ids, 1))
    return is_count and context.has_nodes(["0"])
