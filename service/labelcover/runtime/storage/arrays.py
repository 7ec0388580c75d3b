"""The file format of graphs, embeddings and predictions: named arrays that any process can memory-map.

A file is an Arrow IPC file with one row, in which each column holds one whole array.
"""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa

from labelcover.runtime.errors import Conflict, Damaged

FORMAT_VERSION = 1

Arrays = dict[str, np.ndarray | pa.Array]


def write_arrays(path: Path, arrays: Arrays) -> None:
    columns, shapes = {}, {}
    for name, array in arrays.items():
        if isinstance(array, np.ndarray):
            shapes[name] = array.shape
            array = pa.array(array.ravel())
        columns[name] = pa.LargeListArray.from_arrays([0, len(array)], array)
    row = pa.record_batch(columns, metadata={"version": str(FORMAT_VERSION), "shapes": json.dumps(shapes)})
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, row.schema) as writer:
        writer.write_batch(row)


def read_arrays(path: Path) -> dict:
    """The arrays as they were written, read-only and not copied."""
    try:
        with pa.memory_map(str(path)) as file:
            row = pa.ipc.open_file(file).get_batch(0)
    except (pa.ArrowInvalid, OSError):
        raise Damaged("stored_file_damaged", key=path.name) from None
    if int(row.schema.metadata[b"version"]) > FORMAT_VERSION:
        raise Conflict("stored_by_later_release")
    arrays = {name: column.values for name, column in zip(row.schema.names, row.columns, strict=True)}
    for name, shape in json.loads(row.schema.metadata[b"shapes"]).items():
        arrays[name] = arrays[name].to_numpy().reshape(shape)
    return arrays
