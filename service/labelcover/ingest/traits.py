"""How a node's texts, the features that were sent, and its columns lie side by side.

`extra_features` are [sent | columns] as they came, and `features` are [texts | sent | columns], scaled.
Features that were sent with nothing beside them are `features` as they are.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from labelcover.features import columns
from labelcover.features.scaling import CLIP
from labelcover.graph.cells import as_texts
from labelcover.graph.core import Features, Graph, Traits
from labelcover.ingest.recipe import Recipe

EXTRA_LENGTH = 0.5
"""The usual length of the sent features beside a text, whose own row has the length 1."""
COLUMN_LENGTH = 0.25
"""That of one column beside either. All of a table's columns together count for no more than the text."""


def texts_of(data: pa.Table | None, recipe: Recipe) -> pa.Array:
    """Give each row's text: that of all its text columns, a line for each."""
    assert data is not None
    joined, *others = (as_texts(data[name]).fill_null("") for name in recipe.text_columns)
    for other in others:
        is_both = pc.and_(pc.not_equal(joined, ""), pc.not_equal(other, ""))
        joined = pc.binary_join_element_wise(joined, other, pc.if_else(is_both, "\n", "").cast(other.type))
    return joined.combine_chunks()


def sent_features(graph: Graph, recipe: Recipe) -> Features | None:
    """Give the features that the user sent, as opposed to those that were made of texts and columns."""
    extra, width = graph.extra_features, columns.width(recipe.encoding)
    if extra is None:
        return None if recipe.text_columns else graph.features
    if not width:
        return extra
    return extra[:, :-width] if extra.shape[1] > width else None


def joined(
    recipe: Recipe,
    text: Features | None,
    sent: Features | None,
    data: pa.Table | None,
    usual: Features | None,
) -> Traits | None:
    """Join the parts of some rows. `usual` are the graph's sent features, which set the scale of `sent`."""
    parts = [] if text is None else [text]
    extra = [] if sent is None else [sent]
    count = sum(bool(one["parts"]) for one in recipe.encoding)
    if not (parts or count):
        return None if sent is None else Traits(sent)
    if sent is not None:
        assert usual is not None
        extra = [sparse.csr_array(sent) if sparse.issparse(usual) else _dense(sent)]
        parts.append(_scaled(extra[0], usual))
    if count:
        assert data is not None
        extra.append(columns.encode(recipe.encoding, data))
        scaled = columns.scaled(recipe.encoding, extra[-1])
        if parts:
            scaled *= min(COLUMN_LENGTH, count**-0.5)
        parts.append(scaled)
    return Traits(_side_by_side(parts), extra_features=_side_by_side(extra) if extra else None)


def _scaled(rows: Features, usual: Features) -> Features:
    if isinstance(rows, sparse.csr_array):
        return sparse.diags_array(EXTRA_LENGTH / np.maximum(sparse.linalg.norm(rows, axis=1), 1e-30)) @ rows
    mean, spread = _dense(usual).mean(axis=0, dtype=float), _dense(usual).std(axis=0, dtype=float)
    standard = np.clip((rows - mean) / np.where(spread > 0, spread, np.inf), -CLIP, CLIP)
    return standard * EXTRA_LENGTH / rows.shape[1] ** 0.5


def _dense(rows: Features) -> np.ndarray:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def _side_by_side(parts: list[Features]) -> Features:
    if len(parts) == 1:
        return parts[0]
    if any(map(sparse.issparse, parts)):
        return sparse.hstack(list(map(sparse.csr_array, parts)), format="csr", dtype=np.float32)
    return np.hstack(parts, dtype=np.float32)
