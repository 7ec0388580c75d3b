"""Whether a label file's ids are the graph's. Other tools number rows anew, and such ids match by chance."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.core import Graph
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.values import is_text
from labelcover.ingest.formats.votes.headings import export_names
from labelcover.ingest.formats.votes.submission import Submission, is_storable
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput

_SAMPLE = 200
_CUT_SHORT = 30
"""A text with this many letters still names its node, if a tool has dropped the rest."""


def check(
    name: str,
    graph: Graph,
    submission: Submission,
    others: Mapping[str, Sequence[Any]],
    places: Sequence[str],
) -> None:
    """Refuse or warn. `others` are the file's further columns, with a cell for each of `places`."""
    node_at = {vote.place: vote.node for vote in submission.votes}
    rows = [at for at, place in enumerate(places) if place in node_at]
    ids = [node_at[places[at]] for at in rows]
    columns = {column: [_text(cells[at]) for at in rows] for column, cells in others.items()}
    found = graph.find(ids)
    if (found < 0).any():
        submission.hint = _id_hint(name, graph, ids, columns)
    if pair := _text_columns(graph, columns):
        texts = zip((places[at] for at in rows), found.tolist(), columns[pair[0]], strict=True)
        _compare(graph, submission, pair[1], [row for row in texts if row[1] >= 0 and row[2]])
    elif not submission.hint and _are_row_numbers(graph, ids, has_text="text" in map(key, columns)):
        submission.warnings.append(Message("ids_like_row_numbers", file=name, count=len(ids)))


def check_tasks(graph: Graph, submission: Submission, texts: Mapping[str, Any]) -> None:
    """Label Studio keeps our ids, but its export may be of another graph's tasks. `texts` are by place."""
    if graph.data is not None and "text" in graph.data_columns and is_text(graph.data["text"].type):
        node_at = {vote.place: vote.node for vote in submission.votes}
        found = zip(node_at, graph.find(list(node_at.values())).tolist(), strict=True)
        rows = [(place, node, text) for place, node in found if (text := _text(texts.get(place)))]
        _compare(graph, submission, "text", [row for row in rows if row[1] >= 0], may_differ=True)


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) and is_storable(cell) else ""


def _id_hint(name: str, graph: Graph, ids: list[str], columns: dict[str, list[str]]) -> Message | None:
    """Why some ids are unknown, where the file shows it."""
    for column, cells in columns.items():
        sample = cells[:_SAMPLE]
        if len(set(sample)) == len(set(ids[:_SAMPLE])) and (graph.find(sample) >= 0).all():
            return Message("ids_in_other_column", file=name, column=column)
    if len(set(ids)) > 1 and all(node.isascii() and node.isdecimal() and len(node) < 19 for node in ids):
        if (graph.find([str(int(node) - 1) for node in ids]) >= 0).all():
            return Message("ids_one_higher", file=name)
        if (graph.find([str(int(node) + 1) for node in ids]) >= 0).all():
            return Message("ids_one_lower", file=name)
    return None


def _are_row_numbers(graph: Graph, ids: list[str], has_text: bool) -> bool:
    """Someone who labels the first nodes of a graph would not pass over node 0."""
    if not 2 < len(ids) < graph.n or any(node != str(at) for at, node in enumerate(ids, 1)):
        return False
    return has_text or bool(graph.find(["0"])[0] >= 0)


def _text_columns(graph: Graph, columns: dict[str, list[str]]) -> tuple[str, str] | None:
    """The file's wordiest column that the node table has too, and its name there."""
    if (data := graph.data) is None:
        return None
    names = export_names(data.column_names)
    ours = {key(shown): name for name, shown in names.items() if is_text(data[name].type)}
    letters = {name: sum(map(str.isalpha, "".join(cells[:_SAMPLE]))) for name, cells in columns.items()}
    wordiest = sorted(filter(letters.get, columns), key=lambda name: (key(name) != "text", -letters[name]))
    for name in wordiest[:20]:
        if key(name) in ours:
            return name, ours[key(name)]
        # Tools have their own names for the text, and people rename their column to suit.
        sample = pa.array(list(filter(None, columns[name][:_SAMPLE])), pa.large_string()).unique()
        if key(name) == "text" or pc.any(pc.match_substring(sample, " ")).as_py():
            for own in ours.values():
                if 2 * len(data[own].filter(pc.is_in(data[own], sample)).unique()) > len(sample):
                    return name, own
    return None


def _compare(
    graph: Graph,
    submission: Submission,
    column: str,
    rows: list[tuple[str, int, str]],
    may_differ: bool = False,
) -> None:
    """Texts that `may_differ` from their nodes' are told only where they are other nodes'."""
    assert graph.data is not None
    cells = graph.data[column]
    stored = cells.take(np.array([node for _, node, _ in rows], np.int64)).to_pylist()
    pairs = [(row, own) for row, own in zip(rows, stored, strict=True) if own]
    wrong = [(row, own) for row, own in pairs if not _same(row[2], own)]
    if not wrong:
        return
    texts = pa.array([row[2] for row, _ in wrong], pa.large_string())
    met = pc.index_in(cells, texts).fill_null(-1).to_numpy()
    elsewhere = np.flatnonzero(np.bincount(met[met >= 0], minlength=1) == 1)  # The texts of one node each.
    if may_differ and not len(elsewhere):
        return
    (place, node, text), own = wrong[elsewhere[0] if len(elsewhere) else 0]
    [name] = graph.names(np.array([node]))
    difference = Message(
        "text_difference",
        count=len(wrong),
        rows=len(pairs),
        column=column,
        place=place,
        text=text,
        node=name,
        own=own,
    )
    if not len(elsewhere):
        submission.warnings.append(Message("texts_differ", difference=difference))
        return
    other = graph.names(np.flatnonzero(met == elsewhere[0]))
    if 2 * len(wrong) > len(pairs):
        raise BadInput("ids_of_other_texts", difference=difference, other=other)
    submission.warnings.append(Message("texts_of_other_nodes", difference=difference, other=other))


def _same(text: str, own: str) -> bool:
    """Tools and spreadsheets change case, spaces and quotes, and cut long texts short."""
    if text == own:
        return True
    plain = ("".join(filter(str.isalnum, unicodedata.normalize("NFKC", t).casefold())) for t in (text, own))
    short, long = sorted(plain, key=len)
    if not long:  # Nothing but emoji or punctuation.
        return text.split() == own.split()
    return short == long or (len(short) >= _CUT_SHORT and short in long)
