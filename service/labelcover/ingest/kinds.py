"""In a graph of two kinds of node: which kind the rows of a node table, or of features, are about."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.ingest.formats.graphs.twomode import kinds_of, prefix_of, prefixed
from labelcover.ingest.formats.ids import counted
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput


class Kinds:
    """The nodes so far, by kind. Its methods give ids with their prefixes."""

    def __init__(
        self, ids: pa.Array, prefixes: Sequence[str], described: Sequence[str], warnings: list[Message]
    ) -> None:
        self.ids, self.prefixes, self.warnings = ids, prefixes, warnings
        self.kinds = kinds_of(ids, prefixes)
        self.bare = [
            pc.utf8_slice_codeunits(ids.filter(self.kinds == kind), len(prefix))
            for kind, prefix in enumerate(prefixes)
        ]
        self.usual = prefixes.index(described[0]) if len(described) == 1 else None
        """The one kind that earlier files were about."""

    @property
    def spellings(self) -> pa.Array:
        """All that a table's column of ids may hold."""
        return pa.concat_arrays([self.ids, *self.bare]).unique()

    def named(self, ids: pa.Array, column: str, name: str) -> pa.Array:
        """By their prefixes, else by the name of their column, else by the kind that has them."""
        if (whole := kinds_of(ids, self.prefixes) >= 0).all():
            return ids
        if prefix_of(column) in self.prefixes:
            return prefixed(ids, prefix_of(column))
        known = np.array([pc.is_in(ids, bare).to_numpy(zero_copy_only=False) for bare in self.bare])
        if (whole & ~known.any(axis=0)).any():
            raise BadInput("ids_partly_prefixed", file=name, ids=ids.filter(~whole), prefixes=self.prefixes)
        counts = known.sum(axis=1)
        if not pc.is_in(*self.bare).true_count and counts.all():  # The ids alone tell the kinds apart.
            if not known.any(axis=0).all():
                raise BadInput(
                    "kind_of_ids_unknown",
                    file=name,
                    ids=ids.filter(~known.any(axis=0)),
                    prefixes=self.prefixes,
                )
            return pc.if_else(known[0], *(pc.utf8_replace_slice(ids, 0, 0, one) for one in self.prefixes))
        if not counts.any() and self.usual is None:
            raise BadInput("ids_of_neither_kind", file=name, ids=ids, prefixes=self.prefixes)
        overlaps = counts / (len(ids) + np.array(list(map(len, self.bare))) - counts)
        return prefixed(ids, self.prefixes[self._likeliest(overlaps, name)])

    def in_order(self, count: int, listed: np.ndarray | None, name: str) -> pa.Array:
        """For rows without ids. They follow the nodes that are `listed`, or else the numbers of one kind."""
        if listed is not None:
            if len(listed) == count:
                return self.ids.take(listed)
            sides = [listed[self.kinds[listed] == kind] for kind in (0, 1)]
            if any(fits := [len(side) == count for side in sides]):
                return self.ids.take(sides[self._likeliest(np.array(fits, float), name)])
        numberings = [counted(first, count) for first in (0, 1)]
        fitting = [
            next((one for one in numberings if not pc.is_in(bare, one).false_count), None)
            for bare in self.bare
        ]
        shares = [(one is not None) * len(bare) / count for one, bare in zip(fitting, self.bare, strict=True)]
        if not any(shares):
            (prefix, other_prefix), (nodes, other_nodes) = self.prefixes, map(len, self.bare)
            raise BadInput(
                "rows_fit_neither_kind",
                file=name,
                rows=count,
                nodes=nodes,
                prefix=prefix,
                other_nodes=other_nodes,
                other_prefix=other_prefix,
            )
        kind = self._likeliest(np.array(shares), name)
        ids = prefixed(fitting[kind], self.prefixes[kind])
        self.warnings.append(
            Message("rows_taken_by_number", file=name, first=ids[0].as_py(), last=ids[-1].as_py())
        )
        return ids

    def _likeliest(self, overlaps: np.ndarray, name: str) -> int:
        """`overlaps` has the Jaccard index of the file's nodes with each kind's."""
        kind = int(overlaps.argmax())
        shared = pc.is_in(*self.bare).true_count > 0
        # A few new rows match the other kind's numbers by chance, but a whole table of it does not.
        if self.usual is not None and (
            overlaps[kind] == overlaps[self.usual] or (shared and overlaps[kind] < 0.9)
        ):
            return self.usual
        is_exact = overlaps[kind] == 1 > overlaps.min()
        if 2 * overlaps.min() > overlaps[kind] and not is_exact:
            columns = [prefix[:-1] for prefix in self.prefixes]
            raise BadInput("kind_unknown", file=name, columns=columns, prefixes=self.prefixes)
        return kind
