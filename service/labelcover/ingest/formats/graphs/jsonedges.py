"""Edges and nodes that come as Python lists, from a JSON body."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from labelcover.ingest.formats.graphs import weights
from labelcover.ingest.formats.ids import check_ids, encode
from labelcover.ingest.formats.parsed import Parsed
from labelcover.messages import brief
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


def read_pairs(
    edges: Sequence[Any], nodes: Sequence[Any], settings: Settings, weight: str | None = None
) -> Parsed:
    """With `weight`, an edge has its weight after its two ends."""
    for field, items in (("edges", edges), ("nodes", nodes)):
        if not isinstance(items, list | tuple):
            raise BadInput(f"`{field}` must be a list, not {brief(items)}.")
    settings.check("max_edges", len(edges), "The number of edges")
    heavy = None
    if weight:
        third = [edge[2] if type(edge) in (list, tuple) and len(edge) == 3 else None for edge in edges]
        heavy = weights.of_values(third, weight, lambda at: f"`edges[{at}]`, after its two ends,")
        edges = [edge[:2] for edge in edges]
    if not set(map(type, edges)) <= {list, tuple} or not set(map(len, edges)) <= {2}:
        at = next(at for at, edge in enumerate(edges) if type(edge) not in (list, tuple) or len(edge) != 2)
        raise BadInput(
            f'`edges[{at}]` is {brief(edges[at])}. An edge is a pair of ids, as ["a", "b"]. '
            "With `weight_column`, its weight follows them."
        )

    def place(at: int) -> str:
        return f"`nodes[{at}]`" if at < len(nodes) else f"`edges[{(at - len(nodes)) // 2}]`"

    ids, numbers = encode([_texts([*nodes, *chain.from_iterable(edges)], place)])
    check_ids(ids, settings, lambda node: place(int(np.argmax(numbers == node))))
    ends = numbers[len(nodes) :]
    return Parsed(
        ids, ends[0::2], ends[1::2], ordered=len(nodes) == len(ids), read_as={"format": "json"}, weights=heavy
    )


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
        raise BadInput(f"{place}: {brief(value)} is no node id. An id is a string or an integer.")
    try:
        text = str(value)
        text.encode()
    except ValueError:
        raise BadInput(f"{place}: an id is too long a number, or has half of a surrogate pair.") from None
    return text
