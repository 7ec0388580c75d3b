"""From data frames and files to uploads, and from answers to data frames."""

import io
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from labelcover.client.connection import FilePath, Json, given

if TYPE_CHECKING:
    from pandas import DataFrame

Table: TypeAlias = "DataFrame | FilePath"
IdType = Callable[[str], Any]
"""Turns the service's ids, which are texts, into the caller's."""


def is_file(table: object) -> bool:
    return isinstance(table, str | os.PathLike)


@contextmanager
def form(nodes: "Table | None", edges: "Table | None", features: Any, options: Json) -> Iterator[Json]:
    """Give the fields and the files of an upload. A frame's index has its ids, unless `id_column` is set."""
    if nodes is not None and not is_file(nodes):
        if not hasattr(nodes, "columns"):
            raise TypeError("`nodes` must be a data frame or a path. Put texts in a column `text`.")
        nodes, options = _with_ids(nodes, options)
    if isinstance(hidden := options.get("hidden_columns"), list | tuple):
        options = options | {"hidden_columns": ",".join(hidden)}
    with ExitStack() as opened:
        files: Json = {}
        for field, table in given({"nodes": nodes, "file": edges, "features": features}).items():
            if is_file(table):
                files[field] = Path(table).name, opened.enter_context(Path(table).open("rb"))
            else:
                files[field] = field, _parquet(table) if hasattr(table, "columns") else _npy(table)
        fields = {
            name: json.dumps(one) if isinstance(one, list) else one for name, one in given(options).items()
        }
        yield {"files": files, "data": fields} if files else {"json": given(options)}


def _with_ids(frame: Any, options: Json) -> tuple[Any, Json]:
    if options.get("id_column") is not None:
        return frame, options
    if frame.index.nlevels > 1:
        raise ValueError("An item has one id, and this index has several levels. Call reset_index() first.")
    name = str(frame.index.name or "node")
    while name in frame.columns:
        name += "_"
    return frame.rename_axis(name).reset_index().astype({name: str}), options | {"id_column": name}


def id_type_of(nodes: Any, id_column: str | None) -> IdType:
    if nodes is not None and not is_file(nodes):
        ids = nodes[id_column] if id_column in nodes.columns else nodes.index
        return int if ids.dtype.kind in "iu" or id_column == "none" else str
    return str


def _as_table(frame: Any) -> Any:
    import pyarrow as pa

    def cells(column: Any) -> pa.Array:
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # A column of mixed types is their texts.
            return pa.array(column.map(str, na_action="ignore"), pa.string(), from_pandas=True)

    return pa.table([cells(column) for _, column in frame.items()], [*map(str, frame.columns)])


def _parquet(frame: Any) -> bytes:
    import_module("pyarrow.parquet").write_table(_as_table(frame), file := io.BytesIO())
    return file.getvalue()


def as_rows(frame: Any) -> list[Json]:
    """Give the cells as JSON can hold them, and times as an upload's are read."""
    import pyarrow as pa

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        return value if isinstance(value, str | int | None) else str(value)

    table = _as_table(frame)
    columns = [one.cast(pa.string()) if pa.types.is_timestamp(one.type) else one for one in table.columns]
    rows = pa.table(columns, table.column_names).to_pylist()
    return [{name: cell(value) for name, value in row.items()} for row in rows]


def _npy(array: Any) -> bytes:
    file = io.BytesIO()
    if hasattr(array, "tocsr"):
        import_module("scipy.sparse").save_npz(file, array.tocsr())
    else:
        import_module("numpy").save(file, array, allow_pickle=False)
    return file.getvalue()


def of_rows(rows: Iterable[Json], key: str, id_type: IdType, own: Iterable[str]) -> "DataFrame":
    """Give each row's `own` fields and then its `data`, under its `key`. A clashing column gets a prefix."""
    import pandas

    rows, own = list(rows), list(own)
    index = pandas.Index([id_type(row[key]) for row in rows], name="node")
    data = pandas.DataFrame([row.get("data", {}) for row in rows], index)
    ours = pandas.DataFrame([[row.get(name) for name in own] for row in rows], index, own)
    return pandas.concat([ours, data.rename(columns={name: f"data_{name}" for name in own})], axis=1)


def of_parquet(file: io.BytesIO, id_type: IdType) -> "DataFrame":
    import pandas

    frame = pandas.read_parquet(file)
    return frame.set_index(frame.pop("node").map(id_type))


def plain(value: Any) -> Any:
    """Give a cell as JSON can hold it, and None for each of pandas' blanks."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and math.isnan(value)):
        return None
    return [*map(plain, value)] if isinstance(value, list | tuple | set | frozenset) else value
