"""Imported once by the process that children are forked from, so that each starts with everything loaded."""

import importlib
import pkgutil
import tempfile
from pathlib import Path

from labelcover import project
from labelcover.ingest.formats.source import Source
from labelcover.ingest.upload import Upload, read_graph
from labelcover.runtime.settings import Settings
from labelcover.selection.registry import STRATEGIES
from labelcover.selection.request import Request
from labelcover.selection.select import select

with tempfile.TemporaryDirectory() as _folder:
    _file = Path(_folder) / "ring.csv"
    _file.write_text("source,target\n" + "".join(f"n{v},n{(v + 1) % 100}\n" for v in range(100)))
    _ring = read_graph(Upload(Source(_file, _file.name)), Settings()).graph

for _module in pkgutil.walk_packages(project.__path__, f"{project.__name__}."):
    importlib.import_module(_module.name)

_pickers = [strategy.pick for strategy in STRATEGIES.values()]
select(_ring, Request(k=3))
