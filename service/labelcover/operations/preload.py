"""Imported once by the process that children are forked from, so that each starts with everything loaded."""

import numpy as np

from labelcover.graph.build import numbered
from labelcover.operations import batches, exports  # noqa: F401  They import the other operations.
from labelcover.selection.select import Request, select

_ring = numbered(100, np.arange(100), np.roll(np.arange(100), 1))
for _request in (Request(k=30), Request(g=1, engine="igraph"), Request(k=1, engine="sampled")):
    select(_ring, _request)
