"""NumPy's .npy and SciPy's sparse .npz. Headers are checked before anything is allocated."""

import math
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from scipy import sparse

from labelcover.graph.core import Features
from labelcover.ingest.formats import weights
from labelcover.ingest.formats.archive import check_packing
from labelcover.ingest.formats.content import BLOCK, Content, check_unpacked, damaged
from labelcover.ingest.formats.ids import counted
from labelcover.ingest.formats.parsed import MOST_EDGE_COLUMNS, Parsed
from labelcover.ingest.formats.tables.jsontable import FEATURE_NAMES
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput, Refusal

EDGE_ARRAYS = ("edge_type", "edge_weight", "edge_attr", "edge_time")
"""What PyTorch Geometric keeps beside an `edge_index`."""


def is_npz(content: Content) -> bool:
    with damaged(content.name, ".zip"):
        return any(name.endswith(".npy") for name in zipfile.ZipFile(content.file).namelist())


def read_npy(content: Content) -> np.ndarray:
    with damaged(content.name, ".npy"):
        return _dense(_array(content.file, content.size, content), content)


def read_edge_array(content: Content, weight: str | None) -> Parsed:
    """Integer ids with a row for each edge, or a column for each as in PyTorch Geometric."""
    if weight:
        raise BadInput("no_weights", file=content.name, format="npy")
    with damaged(content.name, ".npy"):
        return _edges(_array(content.file, content.size, content), content)


def _edges(array: np.ndarray, content: Content) -> Parsed:
    if array.ndim != 2 or 2 not in array.shape:
        raise BadInput("array_not_edges", file=content.name, shape=array.shape)
    if array.dtype.kind not in "iu":
        raise BadInput("edge_array_not_integers", file=content.name, dtype=str(array.dtype))
    ends = array.T if array.shape[1] == 2 else array
    content.check_edges(ends.shape[1])
    encoded = pa.array(ends.astype(ends.dtype.newbyteorder("=")).ravel()).dictionary_encode()
    sources, targets = encoded.indices.to_numpy().reshape(ends.shape)
    parsed = Parsed(encoded.dictionary.cast(pa.large_string()), sources, targets)
    if array.shape == (2, 2):
        parsed.warnings.append(Message("two_by_two_array", file=content.name))
    return parsed


def read_adjacency(content: Content, weight: str | None) -> Parsed:
    """A sparse matrix, whose nodes count from 0. An archive of one array holds edges instead."""
    with damaged(content.name, ".npz"):
        entries, part = _parts(content)
        if weight and (len(entries) == 1 or "edge_index" in entries) and weight not in entries:
            raise BadInput("no_such_array", column=weight, file=content.name, arrays=entries)
        if len(entries) == 1 and not weight:
            return _edges(part(entries[0]), content)
        if "edge_index" in entries:
            parsed = _edges(part("edge_index"), content)
            if weight:
                parsed.weights = _weights(part(weight).ravel(), weight, len(parsed.sources), content.name)
            read = ["edge_index", *dict.fromkeys(name for name in (weight, *EDGE_ARRAYS) if name in entries)]
            for name in read[1:]:
                with suppress(Refusal, ValueError):
                    parsed.edge_data |= edge_columns(name, part(name), len(parsed.sources))
            parsed.warnings.append(Message("arrays_left_out", file=content.name, read=read, arrays=entries))
            return parsed
    matrix = read_npz(content, "max_nodes")
    if not isinstance(matrix, sparse.csr_array):
        raise BadInput("dense_adjacency_matrix", file=content.name)
    content.settings.check("max_edges", matrix.nnz, f"The number of entries in {content.name}")
    if matrix.shape[0] != matrix.shape[1]:
        content.check_declared(sum(matrix.shape))
    return of_matrix(matrix, content.name, weight)


def edge_columns(name: str, array: np.ndarray, edges: int) -> dict[str, pa.Array]:
    """Give the first columns of an array with a row of numbers for each edge, and none of any other."""
    if array.ndim not in (1, 2) or len(array) != edges or not array.size or array.dtype.kind not in "biuf":
        return {}
    kind = np.float32 if array.dtype.kind == "f" and array.itemsize < 8 else array.dtype.newbyteorder("=")
    columns = array.reshape(edges, -1)[:, :MOST_EDGE_COLUMNS].astype(kind).T
    return {name if len(columns) == 1 else f"{name}_{at}": pa.array(one) for at, one in enumerate(columns)}


def _weights(values: np.ndarray, column: str, edges: int, name: str) -> np.ndarray:
    if len(values) != edges:
        raise BadInput("weights_not_one_per_edge", column=column, file=name, count=len(values), edges=edges)
    return weights.checked(pa.array(values.astype(float)), column, lambda at: f"{name}, edge {at + 1:,}")


def of_matrix(matrix: sparse.sparray, name: str, weight: str | None) -> Parsed:
    """Its entries other than 0 are the edges."""
    entries = sparse.coo_array(matrix)
    sources, targets = (ends[entries.data != 0] for ends in entries.coords)
    parsed = Parsed(counted(0, max(entries.shape)), sources, targets, ordered=True)
    parsed.ends, parsed.shape = ("row", "column"), entries.shape
    parsed.edge_data = weights.as_column(entries.data[entries.data != 0])
    if weight:
        values = pa.array(entries.data[entries.data != 0].astype(float))
        parsed.weights = weights.checked(
            values, weight, lambda at: f"{name}, row {sources[at]}, column {targets[at]},"
        )
    return parsed


def _parts(content: Content) -> tuple[list[str], Callable[[str], np.ndarray]]:
    """The names of an archive's arrays, and a function that reads one."""
    archive = zipfile.ZipFile(content.file)
    entries = {entry.filename.removesuffix(".npy"): entry for entry in archive.infolist()}
    size = sum(entry.file_size for entry in entries.values())
    check_unpacked(size, content.size, content.name, content.settings)

    def part(key: str) -> np.ndarray:
        check_packing(entries[key], content.name)
        with archive.open(entries[key]) as file:
            return _array(file, entries[key].file_size, content)

    return list(entries), part


def read_npz(content: Content, width_limit: str = "max_feature_width") -> Features:
    name = content.name
    with damaged(name, ".npz"):
        entries, part = _parts(content)
        if len(entries) == 1:
            return _dense(part(entries[0]), content)
        if "edge_index" in entries and (named := [key for key in FEATURE_NAMES if key in entries]):
            return _dense(part(named[0]), content)
        if not {"format", "shape", "data"} <= set(entries):
            raise BadInput("several_arrays", file=name, arrays=entries)
        shape = tuple(map(int, part("shape")))
        _check_shape(shape, content, width_limit)
        content.check_declared(shape[0])
        kind = part("format").astype(str).item()
        data = _floats(part("data"), name)

        def indices(key: str) -> np.ndarray:
            if (found := part(key)).dtype.kind not in "iu":
                raise ValueError(f"its {key} are not integers")
            return found

        if kind == "coo":  # Its constructor checks the range of every index.
            coords = tuple(indices("coords")) if "coords" in entries else (indices("row"), indices("col"))
            matrix = sparse.coo_array((data, coords), shape=shape)
        elif kind in ("csr", "csc"):
            indptr = indices("indptr")
            if (indptr[1:] < indptr[:-1]).any():  # SciPy does not look when the last pointer is 0.
                raise ValueError("its row pointers decrease")
            matrix = getattr(sparse, f"{kind}_array")((data, indices("indices"), indptr), shape=shape)
            matrix.check_format(full_check=True)
        else:
            raise BadInput("unsupported_sparse_format", file=name, format=kind[:20])
        matrix = sparse.csr_array(matrix)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix


def _array(file: IO[bytes], size: int, content: Content) -> np.ndarray:
    name = content.name
    file.seek(0)
    with warnings.catch_warnings(action="ignore"):
        first = npy.read_magic(file) == (1, 0)
        shape, fortran, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise BadInput("pickled_array", file=name)
    count = math.prod(shape)
    declared = count * max(dtype.itemsize, 4)  # Narrower numbers are widened to 32 bits.
    content.settings.check("max_unpacked_bytes", declared, f"The size in bytes that {name} declares")
    if len(shape) == 2 and shape[0] != 2:  # Two long rows may be edges.
        content.check_width(shape[1])
    if count * dtype.itemsize > size - file.tell():
        raise BadInput("array_cut_short", file=name, shape=shape)
    data = np.empty(count * dtype.itemsize, np.uint8)
    for start in range(0, len(data), BLOCK):
        piece = data[start : start + BLOCK]
        piece[:] = np.frombuffer(file.read(len(piece)), np.uint8).reshape(len(piece))
    return data.view(dtype).reshape(shape, order="F" if fortran else "C")


def _dense(array: np.ndarray, content: Content) -> np.ndarray:
    array = array[:, None] if array.ndim == 1 else array
    _check_shape(array.shape, content)
    return _floats(array, content.name)


def _check_shape(shape: tuple[int, ...], content: Content, width_limit: str = "max_feature_width") -> None:
    if len(shape) != 2 or min(shape) < 1:
        raise BadInput("array_not_a_matrix", file=content.name, shape=shape)
    content.settings.check("max_nodes", shape[0], f"The number of rows in {content.name}")
    content.settings.check(width_limit, shape[1], f"The width of {content.name}")


def _floats(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype.kind not in "biuf":
        raise BadInput("array_not_numbers", file=name, dtype=str(array.dtype))
    with np.errstate(over="ignore", invalid="ignore"):
        return np.ascontiguousarray(array, np.float32)
