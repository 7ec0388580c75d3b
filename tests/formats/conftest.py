import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from labelcover.ingest.formats.content import opened
from labelcover.ingest.formats.graphs.detect import READERS, detect
from labelcover.ingest.formats.graphs.edgelist import read_edge_list
from labelcover.ingest.formats.source import Source
from labelcover.ingest.given import Upload
from labelcover.ingest.upload import read_graph
from labelcover.messages import code_of
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings


def as_bytes(content):
    buffer = io.BytesIO()
    if isinstance(content, np.ndarray):
        np.save(buffer, content)
    elif sparse.issparse(content):
        sparse.save_npz(buffer, content)
    elif isinstance(content, pd.DataFrame):
        content.to_parquet(buffer)
    elif callable(content):
        content(buffer)
    else:
        return content.encode() if isinstance(content, str) else content
    return buffer.getvalue()


@pytest.fixture
def saved(tmp_path):
    """Save text, bytes, an array, a frame (as Parquet) or what a writer writes, without an extension."""

    def save(content, name="file"):
        (tmp_path / name).unlink(missing_ok=True)  # Writing over a file waits for the disk on ext4.
        (tmp_path / name).write_bytes(as_bytes(content))
        return Source(tmp_path / name, name)

    return save


@pytest.fixture
def read(saved):
    def read(file=None, nodes=None, features=None, *, base=None, limits=None, **overrides):
        files = {"file": file, "nodes": nodes, "features": features}
        sources = {name: saved(content, name) for name, content in files.items() if content is not None}
        return read_graph(Upload(**sources, **overrides), Settings(**limits or {}), base)

    return read


@pytest.fixture
def parse(saved):
    """What its format's reader makes of a graph file, with another `block_size` or `longest_line`."""

    def parse(file, **sizes):
        with opened(saved(file), Settings()) as content:
            content = replace(content, **sizes)
            kind = detect(content, None)
            return READERS[kind](content, None) if kind in READERS else read_edge_list(content, *[None] * 5)

    return parse


@pytest.fixture
def refusal(read):
    """The message with which an upload is refused."""

    def refusal(*files, **options):
        with pytest.raises(BadInput) as caught:
            read(*files, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def edges():
    """A reading's edges, each as a sorted pair of ids."""

    def edges(reading):
        ends = map(reading.graph.names, reading.graph.edges())
        return {tuple(sorted(pair)) for pair in zip(*ends, strict=True)}

    return edges


@pytest.fixture
def data():
    """What annotators see of each node, by id."""

    def data(reading):
        nodes = np.arange(reading.graph.n)
        return dict(zip(reading.graph.names(nodes), reading.graph.rows(nodes), strict=True))

    return data


@pytest.fixture
def codes():
    """The codes of a reading's or a submission's warnings."""
    return lambda found: [code_of(warning)["code"] for warning in found.warnings]
