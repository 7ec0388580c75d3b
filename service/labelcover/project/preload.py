"""Imported once by the process that children are forked from, so that each starts with everything loaded."""

import fcntl
import importlib
import pkgutil
import tempfile
from contextlib import suppress
from pathlib import Path

from labelcover import project
from labelcover.ingest.formats.source import Source
from labelcover.ingest.given import Upload
from labelcover.ingest.upload import read_graph
from labelcover.runtime.settings import Settings
from labelcover.selection.cover.engines import compiled_engine
from labelcover.selection.registry import STRATEGIES
from labelcover.selection.request import Request
from labelcover.selection.select import select

for _module in pkgutil.walk_packages(project.__path__, f"{project.__name__}."):
    importlib.import_module(_module.name)

_pickers = [strategy.pick for strategy in STRATEGIES.values()]

with tempfile.TemporaryDirectory() as _folder, Path(__file__).open("rb") as _turn:
    with suppress(OSError):  # On a first start one process compiles, and the others load what it has cached.
        fcntl.flock(_turn, fcntl.LOCK_EX)
    _file = Path(_folder) / "ring.csv"
    _file.write_text("source,target\n" + "".join(f"n{v},n{(v + 1) % 100}\n" for v in range(100)))
    _ring = read_graph(Upload(Source(_file, _file.name)), Settings()).graph
    select(_ring, Request(k=3, engine="igraph"))

if compiled_engine.is_on_disk():  # Only large graphs need these, so a first start does not wait for them.
    select(_ring, Request(g=1, engine="compiled"))
    select(_ring, Request(k=3, strategy="random"))
