import json
import math
import os
import time
from dataclasses import replace

import numpy as np
import psycopg
import pyarrow as pa
import pytest
import sqlalchemy as sa
from alembic import command
from scipy import sparse

from labelcover.graph.build import build
from labelcover.project.batches.tables import BatchRow
from labelcover.project.items import graph_file
from labelcover.runtime.errors import BadInput, Busy, Conflict, Damaged, NotFound
from labelcover.runtime.jobs.durable import queue_for_encoding
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import arrays
from labelcover.runtime.storage.base import Base
from labelcover.runtime.storage.database import lock
from labelcover.runtime.storage.dispatch import Dispatch
from labelcover.runtime.storage.migrate import alembic_config, migrate
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import WorkerRow
from labelcover.selection.request import Request
from tests.samples import FIXTURES


def test_the_migrations_make_the_tables_that_the_code_expects(store):
    config = alembic_config()
    with store.engine.connect() as config.attributes["connection"]:
        command.check(config)
    assert {name for name, table in Base.metadata.tables.items() if "workspace" not in table.c} == {"workers"}


def test_a_database_from_a_later_release_is_refused(store):
    with store.session() as session:
        session.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="later release"):
        migrate(store)


def test_work_that_is_refused_leaves_no_row_blob_or_scratch_file(store):
    with pytest.raises(BadInput), store.work("team") as work:
        for file in (work.scratch(), work.scratch()):
            file.write_text("x")
        folder = work.put("batches/b", {"0": file})
        work.add(BatchRow(id="b", request=Request(k=1), overrides={}))
        assert store.blobs.path(f"{folder}/0").read_text() == "x"
        raise BadInput("did_you_mean", name="no")
    with pytest.raises(NotFound), store.work("team") as work:
        work.get(BatchRow, "b")
    assert store.blobs.backend.listing() == []
    assert list(store.scratch.iterdir()) == []


def test_a_row_read_anew_shows_another_works_change_or_deletion(store):
    with store.work("team") as work:
        work.add(BatchRow(id="b", request=Request(k=1), overrides={}))
    with store.work("team") as work:
        row = work.get(BatchRow, "b")
        with store.work("team") as other:
            other.get(BatchRow, "b").request = Request(k=2)
        assert work.get(BatchRow, "b", anew=True) is row and row.request.k == 2
        with store.work("team") as other:
            other.session.delete(other.get(BatchRow, "b"))
        with pytest.raises(NotFound):
            work.get(BatchRow, "b", anew=True)


def test_no_json_column_takes_or_gives_a_number_that_json_lacks(store):
    odd = {"bounds": [math.inf, -math.inf, np.float64("nan"), 0.5], "text": "NaN"}
    plain = {"bounds": [None, None, None, 0.5], "text": "NaN"}
    with store.work("team") as work:
        work.add(BatchRow(id="b", request=Request(k=1), overrides=odd))
    with store.session() as session:
        assert json.loads(session.scalar(sa.select(sa.cast(BatchRow.overrides, sa.Text)))) == plain
        if store.engine.dialect.name == "sqlite":
            session.execute(sa.text("UPDATE batches SET reading = :odd"), {"odd": json.dumps(odd)})
        assert session.get(BatchRow, "b").overrides == plain


def test_encoding_goes_to_the_gpu_queue_only_while_a_worker_takes_that(store):
    with store.work("team") as work:
        work.session.add(WorkerRow(id="a", queues=["cpu"], trains=True))
        assert queue_for_encoding(work) == "cpu"
        work.session.add(WorkerRow(id="b", queues=["gpu"], trains=True))
        assert queue_for_encoding(work) == "gpu"


def test_work_outlasts_a_servers_limit_on_idle_transactions(tmp_path, postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {admin.info.dbname} SET idle_in_transaction_session_timeout = 50")
    with Store(Settings(data_dir=str(tmp_path), database_url=url)).work("team") as work:
        work.lock("a")
        time.sleep(0.2)
        assert work.session.scalar(sa.select(1)) == 1


def test_a_lock_has_one_holder_at_a_time(store):
    def can_take(name):
        with store.engine.connect() as connection, lock(connection, name, wait=False) as taken:
            return taken

    with store.engine.connect() as connection, lock(connection, "a"):
        assert (can_take("a"), can_take("b")) == (False, True)
    assert can_take("a")


def test_work_waits_for_a_lock_only_as_long_as_its_patience(store):
    with store.work("team") as holder:
        holder.lock("a")
        with pytest.raises(Busy), store.work("team", Dispatch(lock_seconds=0.05)) as waiter:
            waiter.lock("a")


def test_the_cache_of_s3_blobs_is_bounded(tmp_path, s3, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    blobs = Store(Settings(data_dir=str(tmp_path), blob_url=s3.new_bucket(), cache_bytes=2500)).blobs
    for number in range(5):
        (tmp_path / "file").write_text(str(number) * 1000)
        blobs.put(f"graphs/g/{number}", tmp_path / "file")
        os.utime(blobs.path(f"graphs/g/{number}"), (number, number))
    assert len(list(blobs.backend.cache.glob("*g+?"))) == 2
    assert blobs.path("graphs/g/0").read_text() == "0" * 1000
    blobs.remove("graphs/g")
    assert list(blobs.backend.cache.iterdir()) == []
    with pytest.raises(Damaged, match="missing"):
        blobs.path("graphs/g/0")


def sample_graph():
    data = pa.table({"text": ["x", None, "é"], "age": [1, 2, None], "new": [True, False, None]})
    features = np.arange(6, dtype=np.float32).reshape(3, 2)
    return build(pa.array(["b", "007", "a"]), np.array([0]), np.array([1]), features, data).graph


@pytest.mark.parametrize("store_features", [np.array, sparse.csr_array, lambda features: None])
def test_a_graph_reads_back_as_it_was_written(tmp_path, store_features):
    graph = replace(sample_graph(), features=store_features(sample_graph().features))
    graph_file.write_graph(tmp_path / "graph", graph)
    read = graph_file.read_graph(tmp_path / "graph")
    assert (read.ids, read.data, type(read.features)) == (graph.ids, graph.data, type(graph.features))
    for name in ("indptr", "indices", "component"):
        assert np.array_equal(getattr(read, name), getattr(graph, name))
    assert read.features is None or (read.features != graph.features).sum() == 0


@pytest.mark.parametrize("version", range(1, arrays.FORMAT_VERSION + 1))
def test_a_graph_from_every_release_still_opens(version):
    read, graph = graph_file.read_graph(FIXTURES / "stored" / f"graph-{version}.arrow"), sample_graph()
    assert (read.ids, read.data, read.features.tolist()) == (graph.ids, graph.data, graph.features.tolist())
    assert [ends.tolist() for ends in read.edges()] == [[1], [2]]


def test_a_file_from_a_later_release_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(arrays, "FORMAT_VERSION", arrays.FORMAT_VERSION + 1)
        graph_file.write_graph(tmp_path / "graph", sample_graph())
    with pytest.raises(Conflict, match="later release"):
        graph_file.read_graph(tmp_path / "graph")
