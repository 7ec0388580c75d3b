"""The upgrade gives what the releases stored all that today's code expects, once."""

import os
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import sqlalchemy as sa

from labelcover.features.text import TfIdf, tf_idf
from labelcover.graph.build import build
from labelcover.project.items import graph_file, graphs
from labelcover.project.items.tables import GraphRow
from labelcover.project.runs.tables import RunRow
from labelcover.project.upkeep import first_release, trash
from labelcover.project.upkeep.upgrade import upgrade
from labelcover.project.upkeep.verify import verify
from labelcover.runtime.errors import Damaged
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.migrate import migrate
from labelcover.runtime.storage.store import Store
from tests.upgrade.releases import RELEASES, restore

FIRST = "c9a6274"


@pytest.fixture
def restored(tmp_path):
    """Gives a release's store after the SQL of the upgrade, and the ids of its graphs."""
    stores = []

    def restored(release=FIRST, database_url=""):
        then = restore(release, tmp_path, database_url)
        stores.append(Store(Settings(data_dir=str(tmp_path), database_url=database_url, request_seconds=0)))
        migrate(stores[-1])
        return stores[-1], then["graphs"]

    yield restored
    for store in stores:
        store.engine.dispose()


def rows(store, table):
    with store.session() as session:
        return {row.id: row for row in session.scalars(sa.select(table).order_by(table.id))}


def load(store, id):
    row = rows(store, GraphRow)[id]
    with store.work(row.workspace) as work:
        return graphs.load(work, row.blob)


@pytest.mark.parametrize("release", RELEASES)
def test_all_is_sound_and_each_graph_has_its_columns(restored, release, database_url):
    store, ids = restored(release, database_url)
    upgrade(store)
    assert list(verify(store)) == []
    found = rows(store, GraphRow)
    assert not any(row.outdated for row in found.values())
    assert [(one["name"], one["role"]) for one in found[ids["texts"]].recipe.columns] == [
        ("id", "id"),
        ("text", "text"),
    ]
    for id, row in found.items():
        assert [one["name"] for one in row.recipe.columns if one["role"] != "id"] == load(
            store, id
        ).data_columns

    stored = sorted(store.blobs.backend.listing())
    upgrade(store)
    assert sorted(store.blobs.backend.listing()) == stored


def test_a_graph_of_texts_keeps_its_features_and_edges_and_can_read_new_texts(restored):
    store, ids = restored()
    row = rows(store, GraphRow)[ids["texts"]]
    before = graph_file.read_graph(store.blobs.backend.path(f"{row.blob}/{graphs.FILE}"))
    upgrade(store)
    graph = load(store, row.id)
    assert (before.vocabulary, before.sent_edges, rows(store, GraphRow)[row.id].version) == (
        None,
        None,
        row.version,
    )
    assert np.array_equal(graph.edges(), before.edges()) and (graph.features != before.features).nnz == 0
    assert np.allclose(
        TfIdf(*graph.vocabulary).apply(graph.data["text"].to_pylist()).toarray(), graph.features.toarray()
    )
    assert graph.sent_edges.shape[1] < graph.edge_count


def test_the_terms_are_recovered_where_only_the_commonest_were_kept():
    texts = ["owl crow jay", "owl crow wren", "owl apple jay", "crow 鳥"]
    features, fitted = tf_idf(texts, 3)
    none = np.empty(0, np.int32)
    graph = build(pa.array(list("abcd")), none, none, None, pa.table({"text": texts})).graph
    terms, idf = first_release.with_vocabulary(replace(graph, features=features), "text").vocabulary
    assert (terms.to_pylist(), idf.tolist()) == (["crow", "jay", "owl"], fitted.idf.tolist())


def test_old_versions_go_unless_a_run_needs_them(restored):
    store, _ = restored()
    upgrade(store)
    trash.empty(store)
    needed = {row.blob for row in rows(store, GraphRow).values()} | {
        run.graph_blob for run in rows(store, RunRow).values()
    }
    keys = [key for key in store.blobs.backend.listing() if key.startswith("graphs/") and "/runs/" not in key]
    assert sorted(keys) == sorted(
        f"{blob}/{graphs.FILE}{ending}" for blob in needed for ending in ("", ".crc32")
    )


@pytest.mark.parametrize(("release", "portable"), [(FIRST, False), ("6f9c8ba", True)])
def test_runs_say_what_they_have_and_no_figure_is_invented(restored, release, portable, database_url):
    auto, gat, *others = rows(restored(release, database_url)[0], RunRow).values()
    assert (auto.portable, gat.portable, others[-1].portable) == (portable, False, False)
    assert all(run.recipe for run in [auto, gat, *others])
    first = max(auto.metrics["per_class"], key=lambda one: one["held_out"])
    assert (first["recall"], first["recall_interval"]) == (first["accuracy"], first["interval"])
    unmeasured = [first["precision"], first["f1"], auto.metrics["macro_f1"], auto.metrics["confusion"]]
    assert [figure is None for figure in unmeasured] == [release == FIRST] * 4


DAMAGE = {
    "zeroed": lambda file: file.write_bytes(file.read_bytes().replace(b"t1t2", bytes(4))),
    "cut": lambda file: os.truncate(file, 1000),
    "missing": os.unlink,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_graph_stops_no_other_and_is_finished_once_it_is_restored(restored, damage, caplog):
    store, ids = restored()
    key = f"{rows(store, GraphRow)[ids['texts']].blob}/{graphs.FILE}"
    file = store.blobs.backend.path(key)
    backup = file.read_bytes()
    DAMAGE[damage](file)
    upgrade(store)
    assert [id for id, row in rows(store, GraphRow).items() if row.outdated] == [ids["texts"]]
    assert key in caplog.text and load(store, ids["tickets"]).n
    with pytest.raises(Damaged):
        load(store, ids["texts"])

    file.write_bytes(backup)
    upgrade(store)
    assert load(store, ids["texts"]).vocabulary and list(verify(store)) == []


def test_a_missing_file_of_a_run_leaves_its_graph_usable(restored):
    store, ids = restored()
    run = next(iter(rows(store, RunRow).values()))
    store.blobs.backend.path(f"{run.blob}/predictions.arrow").unlink()
    upgrade(store)
    assert load(store, ids["tickets"]).n
    assert [finding.text.partition(":")[0] for finding in verify(store)] == [f"Run {run.id}"]


def test_blobs_in_s3_get_their_checksums(restored, s3, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    local, ids = restored()
    store = Store(replace(local.settings, blob_url=s3.new_bucket()))
    store.blobs.backend.put({key: local.blobs.backend.path(key) for key in local.blobs.backend.listing()})
    upgrade(store)
    assert load(store, ids["texts"]).vocabulary and list(verify(store)) == []
    store.engine.dispose()
