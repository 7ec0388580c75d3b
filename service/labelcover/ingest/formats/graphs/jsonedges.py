"""Edges and nodes that come as Python lists, from a JSON body."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from labelcover.ingest.formats import weights
from labelcover.ingest.formats.graphs.edgecells import Attributes
from labelcover.ingest.formats.ids import number_ids
from labelcover.ingest.formats.parsed import Parsed
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


def read_pairs(
    edges: Sequence[Any], nodes: Sequence[Any], settings: Settings, weight: str | None = None
) -> Parsed:
    """After its two ends, an edge may have an object of attributes, or with `weight` that number alone."""
    for field, items in (("edges", edges), ("nodes", nodes)):
        if not isinstance(items, list | tuple):
            raise BadInput("graph_part_not_a_list", field=field, value=items)
    settings.check("max_edges", len(edges), "The number of edges")
    found, edge_weights = Attributes(weight), None
    if weight or not set(map(type, edges)) <= {list, tuple} or 3 in map(len, edges):
        edges = [_without_third(edge, at, found) for at, edge in enumerate(edges)]
    if weight:
        third = found.of(next(filter(found.is_weight, found.values), weight), len(edges))
        edge_weights = weights.of_values(third, weight, lambda at: f"`edges[{at}]`, after its two ends,")
    if not set(map(type, edges)) <= {list, tuple} or not set(map(len, edges)) <= {2}:
        at = next(at for at, edge in enumerate(edges) if type(edge) not in (list, tuple) or len(edge) != 2)
        raise BadInput("edge_not_a_pair", index=at, value=edges[at])

    def place(at: int) -> str:
        return f"`nodes[{at}]`" if at < len(nodes) else f"`edges[{(at - len(nodes)) // 2}]`"

    cells = _texts([*nodes, *chain.from_iterable(edges)], place)
    ids, numbers = number_ids([cells], settings, place)
    ends = numbers[len(nodes) :]
    parsed = Parsed(ids, ends[0::2], ends[1::2], ordered=len(nodes) == len(ids), weights=edge_weights)
    parsed.read_as["format"] = "json"
    found.add_to(parsed, "`edges`")
    return parsed


def attributes_of(edge: Sequence[Any], weight: str | None) -> dict[str, Any]:
    """A list has an object of attributes after its two ends, or else its weight alone."""
    return {} if len(edge) == 2 else edge[2] if isinstance(edge[2], dict) else {weight or "weight": edge[2]}


def _without_third(edge: Any, at: int, found: Attributes) -> Any:
    if type(edge) not in (list, tuple) or len(edge) != 3 or not (found.weight or isinstance(edge[2], dict)):
        return edge
    for name, value in attributes_of(edge, found.weight).items():
        found.set(at, name, value)
    return edge[:2]


def _texts(values: list[Any], place: Callable[[int], str]) -> pa.Array:
    kinds = set(map(type, values))
    try:
        if kinds == {int} and min(values) >= -(2**63) and max(values) < 2**63:
            return pa.array(values, pa.int64()).cast(pa.large_string())
        if kinds <= {str, int}:
            return pa.array(list(map(str, values)) if int in kinds else values, pa.large_string())
    except ValueError:  # A lone surrogate, or an integer of thousands of digits.
        pass
    return pa.array([id_text(value, place(at)) for at, value in enumerate(values)], pa.large_string())


def id_text(value: Any, place: str) -> str:
    if type(value) not in (str, int):
        raise BadInput("id_of_wrong_type", place=place, value=value)
    try:
        text = str(value)
        text.encode()
    except ValueError:
        raise BadInput("id_not_encodable", place=place) from None
    return text
