"""Loads the kernels of `cover`. Those that only large graphs need are left out until they are compiled.

A worker imports this before `preload`, so on a first start it compiles one half and the web server the other.
"""

import numpy as np
import pyarrow as pa

from labelcover.graph.core import Graph
from labelcover.selection.cover.engines import compiled_engine
from labelcover.selection.request import Request
from labelcover.selection.select import select

_arrays = [np.array(values, np.int32) for values in ([0, 1, 3, 5, 6], [1, 0, 2, 1, 3, 2], [0, 0, 0, 0])]
for _array in _arrays:
    _array.flags.writeable = False
_path = Graph(pa.array("abcd", pa.large_string()), _arrays[0], _arrays[1], _arrays[2])
select(_path, Request(k=1, r=1, engine="igraph"))
select(_path, Request(k=1, engine="igraph"))
if compiled_engine.is_on_disk():
    select(_path, Request(g=1, engine="compiled"))
