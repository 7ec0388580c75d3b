"""Two-mode graphs, such as users and items: noticing one, and reading its two kinds of node apart."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.parsed import Parsed
from labelcover.runtime.errors import BadInput

_KINDS = (
    "(uid|user|customer|client|member|person|student|author|actor|reviewer|reader|buyer|voter|patient|visitor)",
    "(iid|item|product|movie|film|book|song|track|artist|album|video|game|recipe|business|anime|asin|isbn|sku)",
    "(paper|article|post|doc|document|page|question|review)",
    "(class|group|club|course|event|project|repo|company|venue|store|shop|order|session|merchant|place)",
    "(tag|word|term|topic|genre|category|skill)",
    "(drug|compound)",
    "(gene|protein)",
    "(disease)",
)
_DOCUMENTS = 3
"""The place among them, from 1, of the kinds that are texts themselves."""
_KIND = re.compile(f"(?:id[_ ]?)?(?:{'|'.join(_KINDS)})s?[_ .-]?(?:id|idx|index|no|number)?(?::token)?")
_ID = re.compile(r"(?i:[\W_]+(id|idx|index)$|^id[\W_]+)|(?<=[a-z])I[dD]$")
_NAMELESS = ("source:", "target:")
SIDE_ATTRIBUTES = ("bipartite", "type")
"""Where NetworkX and igraph keep a node's kind."""


def prefix_of(column: str) -> str:
    """`userId`, `User ID` and `user` all give `user:`."""
    if known := _KIND.fullmatch(column.lower()):
        return f"{known[known.lastindex or 0]}:"
    return re.sub(r"\W+", "_", _ID.sub("", column[:200])).strip("_").lower()[:30] + ":"


def is_declared(parsed: Parsed) -> bool:
    """Whether the file says that it has two modes, and one set of ids would merge nodes of the two."""
    return _is_rectangular(parsed) or (parsed.says_two_modes and len(_shared(parsed)) > 0)


def _is_rectangular(parsed: Parsed) -> bool:
    return parsed.shape is not None and parsed.shape[0] != parsed.shape[1]


def _ends(parsed: Parsed) -> np.ndarray:
    """(2, nodes): whether each is ever a source, and a target."""
    ends = np.zeros((2, len(parsed.ids)), bool)
    ends[0, parsed.sources] = ends[1, parsed.targets] = True
    return ends


def _shared(parsed: Parsed) -> pa.Array:
    return parsed.ids.filter(_ends(parsed).all(axis=0))


def names_two_kinds(columns: Sequence[str]) -> bool:
    """Tell whether two columns are named for different kinds of thing, as `user` and `item` are."""
    return len({match.lastindex for name in columns if (match := _KIND.fullmatch(name.lower()))}) == 2


def names_a_party(column: str) -> bool:
    """Tell whether a column is named for someone or something that many rows may be about."""
    return bool((known := _KIND.fullmatch(column.lower())) and known.lastindex != _DOCUMENTS)


def check_one_mode(parsed: Parsed, name: str, two_mode: bool | None) -> None:
    """Refuse a file that tells of two kinds that share ids, unless `two_mode` says that they are one."""
    if parsed.shape and _is_rectangular(parsed):
        raise BadInput("matrix_not_square", file=name, rows=parsed.shape[0], columns=parsed.shape[1])
    is_doubtful = two_mode is None and (names_two_kinds(parsed.ends) or parsed.says_two_modes)
    if is_doubtful and len(shared := _shared(parsed)):
        raise BadInput("two_modes_share_ids", file=name, ids=shared)


def apart(parsed: Parsed, name: str, earlier: Sequence[str] = ()) -> tuple[Parsed, list[str]]:
    """With each id behind its kind's prefix, and those prefixes. A graph that grows has `earlier` ones."""
    if parsed.is_half:
        raise BadInput("two_mode_symmetric_matrix", file=name)
    own = list(map(prefix_of, parsed.ends))
    own = own if len({*own} - {":"}) == 2 else list(_NAMELESS)
    prefixes = list(earlier or own)
    is_swapped = own[0] == prefixes[1] or own[1] == prefixes[0]
    if earlier and (kinds := kinds_of(parsed.ids, prefixes)).min(initial=0) >= 0:
        return _by_side(parsed, name, kinds == 1, prefixes), prefixes
    if parsed.shape is None and (parsed.ordered or parsed.data):
        return _by_side(parsed, name, _declared_sides(parsed, name), prefixes), prefixes

    ends = _ends(parsed)
    ends[0] |= ~ends[1]
    if parsed.shape:
        ends = np.arange(len(parsed.ids)) < np.array(parsed.shape)[:, None]
    sides = zip(ends, prefixes[::-1] if is_swapped else prefixes, strict=True)
    ids = pa.concat_arrays([prefixed(parsed.ids.filter(side), prefix) for side, prefix in sides])
    number = (np.cumsum(ends, dtype=np.int32) - 1).reshape(2, -1)
    split = replace(parsed, ids=ids, sources=number[0, parsed.sources], targets=number[1, parsed.targets])
    return split, prefixes


def kinds_of(ids: pa.Array, prefixes: Sequence[str]) -> np.ndarray:
    """For each id, the place of its prefix, or -1 where it has neither."""
    first, second = (pc.starts_with(ids, prefix).to_numpy(zero_copy_only=False) for prefix in prefixes)
    return np.select([first, second], [0, 1], -1)


def prefixed(ids: pa.Array, prefix: str) -> pa.Array:
    """Ids that all have the prefix already stay as they are."""
    return ids if not pc.starts_with(ids, prefix).false_count else pc.utf8_replace_slice(ids, 0, 0, prefix)


def _declared_sides(parsed: Parsed, name: str) -> np.ndarray:
    """Which nodes are of the second kind, in a file that lists its nodes, and so tells them apart."""
    if parsed.first_mode:
        return np.arange(len(parsed.ids)) >= parsed.first_mode
    for attribute in SIDE_ATTRIBUTES:
        cells = parsed.data.get(attribute)
        if cells is not None and not cells.null_count and len(cells.unique()) == 2:
            second = pc.equal(cells, pc.max(cells)).to_numpy(zero_copy_only=False)
            if attribute == "bipartite" or (second[parsed.sources] != second[parsed.targets]).all():
                return second
    if len(shared := _shared(parsed)):
        raise BadInput("two_mode_kinds_unknown", file=name, ids=shared)
    return _ends(parsed)[1]


def _by_side(parsed: Parsed, name: str, second: np.ndarray, prefixes: Sequence[str]) -> Parsed:
    if len(within := np.flatnonzero(second[parsed.sources] == second[parsed.targets])):
        pair = parsed.ids.take([parsed.sources[within[0]], parsed.targets[within[0]]]).to_pylist()
        raise BadInput("two_mode_edge_within_kind", edge=within[0] + 1, file=name, ids=pair)
    parts = [prefixed(parsed.ids.filter(second == kind), prefix) for kind, prefix in enumerate(prefixes)]
    return replace(parsed, ids=pa.concat_arrays(parts).take(np.argsort(np.argsort(second, kind="stable"))))
