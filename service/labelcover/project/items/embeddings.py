"""The stored embedding of each version of a graph."""

from pathlib import Path

from labelcover.features import embedding
from labelcover.project.items import graph_file, graphs
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.store import UnitOfWork


def path(work: UnitOfWork, blob: str, progress: Progress = silent) -> Path:
    """It is made once, whoever asks, and a caller who leaves does not stop that."""

    def make(own: UnitOfWork, file: Path) -> None:
        own.compute(_embed_into, file, graphs.path(own, blob), progress)

    return graphs.derived(work, f"{blob}/{graphs.EMBEDDING}", make)


def of_version(work: UnitOfWork, blob: str, version: int) -> tuple[str, Path]:
    """Give the name and the path of the one that a run was trained on. If that is lost, today's may do."""
    name = f"embedding-{version}.arrow"
    stored = graphs.stored(work, f"{blob}/{name}")
    return (name, stored) if stored else (graphs.EMBEDDING, path(work, blob))


def _embed_into(file: Path, graph: Path, progress: Progress) -> None:
    arrays.write_arrays(file, {**embedding.embed(graph_file.read_graph(graph), progress).as_arrays()})


def read(file: Path) -> embedding.Embedding:
    return embedding.Embedding.from_arrays(arrays.read_arrays(file))
