"""Our own data set, sent back as a node table. Its `node`, `label`, `source` and `confidence` are no data."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.cells import Column, as_texts
from labelcover.ingest.formats.parsed import LabelCells
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.formats.tables.table import Table
from labelcover.ingest.formats.tables.values import as_text
from labelcover.ingest.formats.votes.downloads import PREDICTED, kind_of
from labelcover.messages import Message

_LABELS = ("label", "labels")
_SOURCES = {*PREDICTED, "vote", "unlabelable"}
_RENAMED = re.compile(r"(?i)data_((?:data_)*(?:node|labels?|source|confidence))")


def is_download(table: Table) -> bool:
    source = table.find(["source"])
    if source is None or table.find(["node"]) is None or table.find(_LABELS) is None:
        return False
    sources = set(_words(table.columns[source]).unique().to_pylist()) - {""}
    return bool(sources & _SOURCES) or (not sources and table.find(["confidence"]) is not None)


def flatten(table: Table) -> None:
    """Name the columns within the `data` of JSON as the other formats do."""
    if table.read_as["format"].startswith("json") and is_download(table):
        for at, name in enumerate(table.names):
            if (own := name.removeprefix("data.")) != name:
                table.names[at] = f"data_{own}" if _RENAMED.fullmatch(f"data_{own}") else own


def as_uploaded(table: Table, label_column: str | None) -> LabelCells | None:
    """Leave only `node` and the user's own columns, under their own names.

    Returns people's labels, if `label_column` asks for them.
    """
    label, source = table.find(_LABELS), table.find(["source"])
    assert label is not None and source is not None
    is_asked = key(label_column or "") in _LABELS
    found = _of_people(
        LabelCells(table.name, None, table.text(label), place=table.place), table.columns[source]
    )
    if not is_asked and (count := pc.sum(pc.not_equal(found.cells, "")).as_py()):
        table.warnings.append(
            Message("download_labels_left_out", file=table.name, count=count, column=table.label(label))
        )
    ours = {label, source, table.find(["confidence"])}
    kept = [at for at in range(len(table.names)) if at not in ours]
    kept.sort(key=lambda at: at != table.find(["node"]))
    table.columns = [table.columns[at] for at in kept]
    table.names = [_own_name(table.names[at]) for at in kept]
    return found if is_asked else None


def _own_name(name: str) -> str:
    return renamed[1] if (renamed := _RENAMED.fullmatch(name)) else name


def label_cells(data: Mapping[str, Column], wanted: str, file: str) -> LabelCells | None:
    """Find the label column among nodes' data. What is left of a download still marks its predictions."""
    names = {key(name): name for name in data}
    if (name := wanted if wanted in data else names.get(key(wanted))) is None:
        return None
    cells = as_text(data[name], f"{file}, column {name!r}")
    found = LabelCells(file, name, cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells]))
    if key(name) not in _LABELS:
        return found
    for marks in ("vote_source", "source"):
        if marks in names:
            return _of_people(found, data[names[marks]])
    is_of_run = kind_of(Table(file, list(data)), None, shown=names) == "predictions"
    return _of_people(found, pa.repeat("predicted", len(cells))) if is_of_run else found


def _of_people(found: LabelCells, sources: Column) -> LabelCells:
    are_predictions = pc.is_in(_words(sources), pa.array([*PREDICTED, "model"]))
    cells = pc.if_else(are_predictions, pa.scalar("", found.cells.type), found.cells)
    return replace(found, cells=cells, predictions=pc.sum(are_predictions).as_py())


def _words(cells: Column) -> Column:
    return pc.utf8_lower(pc.utf8_trim_whitespace(as_texts(cells).fill_null("")))
