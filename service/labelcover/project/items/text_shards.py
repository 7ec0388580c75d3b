"""How texts are shared out to be encoded."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features.encoder import Encoder
from labelcover.runtime.jobs import durable
from labelcover.runtime.storage.store import UnitOfWork

LETTERS = {"cpu": 400_000, "gpu": 8_000_000}
"""In a shard. One core takes about ten seconds for those of the default encoder."""
_OWN_COST = 20
"""Of each text, in letters."""


def queue_for(work: UnitOfWork, encoder: Encoder | None) -> str:
    return durable.queue_for_encoding(work) if encoder and not encoder.is_quantised else "cpu"


def slices(texts: pa.Array, queue: str) -> list[slice]:
    """Cut texts into the fewest runs of about equal cost that a shard can hold."""
    costs = np.cumsum(pc.utf8_length(texts).to_numpy() + _OWN_COST, dtype=np.int64)
    count = -(-costs[-1] // LETTERS[queue])
    ends = np.unique(np.searchsorted(costs, costs[-1] * np.arange(1, count + 1) // count, "right"))
    return [slice(start, end) for start, end in pairwise([0, *ends.tolist()]) if start < end]
