"""A backup is one moment of a service in use, and restores whole or not at all."""

import itertools
import json
import resource
import signal
import subprocess
import sys
import tracemalloc
import zipfile
from dataclasses import replace

import pytest
import sqlalchemy as sa

from labelcover.project.upkeep import backup_file, trash
from labelcover.project.upkeep.backup import back_up
from labelcover.project.upkeep.restore import restore
from labelcover.project.upkeep.verify import verify
from labelcover.runtime.errors import Refusal
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage import database
from labelcover.runtime.storage.backends import Folder
from labelcover.runtime.storage.migrate import migrate
from labelcover.runtime.storage.store import Store
from labelcover.runtime.storage.tables import JobRow, ReplyRow, TrashRow, WorkerRow
from tests.embedded import Embedded
from tests.harness import Command, clean_environment, until
from tests.samples import ASYNC, FIXTURES, communities, edge_file, path

KEY = "the-secret-key"
KEYS = f"team:{KEY}"


@pytest.fixture
def place(request, monkeypatch):
    """Make the settings of an empty place, of a shape such as `postgres s3`."""

    def make(shape):
        settings = {}
        if "postgres" in shape:
            settings["database_url"] = request.getfixturevalue("postgres").new_database()
        if "s3" in shape:
            s3 = request.getfixturevalue("s3")
            for name, value in s3.environment.items():
                monkeypatch.setenv(name, value)
            settings["blob_url"] = s3.new_bucket()
        return settings

    return make


def settings_in(folder, **others):
    return Settings(data_dir=str(folder / "data"), **others)


def command(settings, *arguments, program=("-m", "labelcover"), **options):
    names = {"LABELCOVER_DATA_DIR": settings.data_dir, "LABELCOVER_DATABASE_URL": settings.database_url}
    line = [sys.executable, *program, *map(str, arguments)]
    return subprocess.run(line, env=clean_environment() | names, capture_output=True, text=True, **options)


def refusal(function, *arguments):
    with pytest.raises(Refusal) as raised:
        function(*arguments)
    return raised.value.message.code


def everything(api):
    seen = {"runs": api.items("/runs"), "graphs": api.items("/graphs")}
    for graph in seen["graphs"]:
        for part in ("nodes", "labels", "labels/history", "invitations"):
            seen[graph["id"], part] = api.items(f"/graphs/{graph['id']}/{part}")
    for run in seen["runs"]:
        seen[run["id"]] = api.items(f"/runs/{run['id']}/predictions")
    return seen


def remove_earlier_versions(store):
    with store.session() as session:
        session.execute(sa.update(TrashRow).values(created_at=0))
    trash.empty(store)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("sqlite folder", "sqlite folder"),
        pytest.param("postgres s3", "postgres s3", marks=pytest.mark.server),
        pytest.param("sqlite s3", "postgres folder", marks=pytest.mark.server),
        pytest.param("postgres folder", "sqlite s3", marks=pytest.mark.server),
    ],
)
def test_a_backup_during_patches_uploads_deletions_and_votes_is_one_moment(tmp_path, place, source, target):
    file, source, target = tmp_path / "backup.zip", place(source), place(target)
    with Embedded(tmp_path / "old", api_keys=KEYS, **source) as old:
        api, (files, classes) = old.client(KEY), communities(10)
        trained = api.ok("POST /graphs", files=files)["id"]
        api.label(trained, {node: f"é{kind}" for node, kind in list(enumerate(classes))[::3]})
        run, growing, doomed = api.train(trained)["id"], api.upload(path(5)), api.upload(path(5))
        picks = api.picks(doomed, k=2, strategy="soft_cover")
        api.label(growing, {0: "a"})
        token = api.ok(f"POST /graphs/{growing}/invitations", json={"annotator": "ann"})["token"]
        before, steps = everything(api), itertools.count(5)
        embeddings = {key for key in old.store.blobs.backend.listing() if "embedding" in key}

        taker = Store(old.store.settings)

        @sa.event.listens_for(taker.engine, "after_cursor_execute")
        def use_the_service(connection, cursor, statement, *rest):
            """This runs on the backup's own thread, so anything that the backup held up would never end."""
            if any(f"\nFROM {table}" in statement for table in ("graphs", "votes", "history", "runs")):
                step = next(steps)
                api.ok(f"PATCH /graphs/{growing}", json={"edges": [[step - 1, step]]})
                api.label(growing, {step: "b"})
                api.upload(path(3))
                if step == 5:
                    api.ok(f"DELETE /runs/{run}")
                    api.ok(f"DELETE /graphs/{doomed}")
                    old.store.blobs.remove(f"graphs/{doomed}")
                remove_earlier_versions(old.store)

        back_up(taker, file)
        taker.engine.dispose()
        assert next(steps) > 8
        remove_earlier_versions(old.store)
        assert not [key for key in old.store.blobs.backend.listing() if doomed in key or run in key]

    with zipfile.ZipFile(file) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert (KEY.encode() in content, token.encode() in content) == (False, False)
    assert file.stat().st_mode & 0o077 == 0

    restore(settings_in(tmp_path / "new", **target), file)
    with Embedded(tmp_path / "new", api_keys=KEYS, **target) as new:
        api = new.client(KEY)
        assert list(verify(new.store)) == []
        assert embeddings and embeddings <= set(new.store.blobs.backend.listing())
        assert everything(api) == before
        assert api.picks(doomed, k=2, strategy="soft_cover") == picks
        api.label(growing, {1: "a"})
        assert len(api.items(f"/graphs/{growing}/labels/history")) == 2
        assert new.client(token).ok(f"POST /graphs/{growing}/next", json={"k": 1})["items"]


@pytest.mark.server
@pytest.mark.slow("postgres")
def test_queued_and_running_jobs_go_on_after_the_commands(tmp_path, database_url):
    with Embedded(tmp_path / "old") as old:
        api, old.store.run_jobs = old.client(), lambda ids: None
        api.ok("POST /recommend", json={"graph_id": api.upload(path(5)), "k": 1}, headers=ASYNC)
        api.ok("POST /graphs", json={"edges": path(4)}, headers=ASYNC)
        api.ok("POST /batches", files=[("files", ("e.csv", edge_file(path(3))))] * 2, data={"k": 1})
        with old.store.session() as session:
            session.execute(sa.update(JobRow).filter_by(kind="upload").values(status="running", attempts=1))
        said = command(old.store.settings, "backup", tmp_path / "backup.zip")
        assert said.stdout.startswith("Backed up 1 graph, 0 votes and 4 files, as of 2"), said.stderr

    settings = settings_in(tmp_path / "new", database_url=database_url)
    assert command(settings, "restore", tmp_path / "backup.zip").stdout.startswith("Restored 1 graph")
    store = Store(settings)

    def jobs():
        with store.session() as session:
            return session.execute(sa.select(JobRow.status, JobRow.attempts)).all()

    with Command(tmp_path / "new", "worker", database_url=database_url):
        until(lambda: jobs() == [("succeeded", 1)] * 4, pause=0.2)
    assert list(verify(store)) == []
    store.engine.dispose()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A service with two graphs, and its backup."""
    with Embedded(tmp_path_factory.mktemp("small")) as service:
        api = service.client()
        api.upload(path(3))
        api.label(api.upload(path(20_000)), {0: "a"})
        back_up(service.store, service.folder / "backup.zip")
        yield service, service.folder / "backup.zip"


def rewritten(file, copy, change):
    with zipfile.ZipFile(file) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries.pop(backup_file.MANIFEST))
    change(manifest, entries)
    with zipfile.ZipFile(copy, "w") as archive:
        for name, content in ({backup_file.MANIFEST: json.dumps(manifest)} | entries).items():
            archive.writestr(name, content)
    return copy


def test_a_backup_that_is_cut_changed_or_from_a_later_release_touches_nothing(small, tmp_path):
    (_, file), copy, settings = small, tmp_path / "copy.zip", settings_in(tmp_path)
    whole, middle = file.read_bytes(), file.stat().st_size // 2
    for content in (b"", whole[:middle], whole[:-30], whole[:middle] + b"\xff\xfe" + whole[middle + 2 :]):
        copy.write_bytes(content)
        assert refusal(restore, settings, copy) == "backup_damaged"

    def with_blob(key):
        return lambda manifest, entries: (
            manifest["blobs"].append(key),
            entries.update({f"blobs/{key}": "x"}),
        )

    for change in (
        *map(with_blob, ["../outside", "graphs/../../outside", str(tmp_path / "outside")]),
        lambda manifest, entries: manifest.update(id="../../outside"),
        lambda manifest, entries: entries.pop(f"blobs/{manifest['blobs'][0]}"),
        lambda manifest, entries: entries.pop("rows/votes.jsonl"),
    ):
        assert refusal(restore, settings, rewritten(file, copy, change)) == "backup_damaged"
    for later in ({"migration": "9999"}, {"format": 99}, {"array_format": 99}):
        rewritten(file, copy, lambda manifest, entries, later=later: manifest.update(later))
        assert refusal(restore, settings, copy) == "backup_too_new"
    assert refusal(restore, settings, tmp_path / "absent.zip") == "backup_unreadable"
    assert list(tmp_path.iterdir()) == [copy]


def test_restore_takes_only_an_empty_place_and_a_failed_one_leaves_it_so(small, store, tmp_path, monkeypatch):
    service, file = small
    blobs = replace(store.settings, blob_url=str(service.data / "blobs"))
    assert refusal(restore, blobs, file) == "restore_blobs_not_empty"

    with store.session() as session:
        session.add(WorkerRow(id="live", queues=["cpu"], trains=False))
    with store.engine.connect() as connection, database.lock(connection, "live"):
        assert refusal(restore, store.settings, file) == "restore_while_running"

    miscounted = rewritten(
        file, tmp_path / "copy.zip", lambda manifest, _: manifest["tables"].update(votes=2)
    )
    assert refusal(restore, store.settings, miscounted) == "backup_damaged"
    with monkeypatch.context() as patch:
        put, calls = Folder.put, itertools.count()

        def fill_up(self, files):
            if next(calls) == 2:
                raise OSError(28, "No space left on device")
            put(self, files)

        patch.setattr(Folder, "put", fill_up)
        assert refusal(restore, store.settings, file) == "disk_full"
    assert store.blobs.backend.listing() == []

    assert restore(store.settings, file)["tables"]["graphs"] == 2
    assert refusal(restore, store.settings, file) == "restore_database_not_empty"
    assert list(verify(store)) == []


def test_a_row_that_leads_out_of_the_blob_store_is_refused(small, tmp_path):
    def add_trash(manifest, entries):
        columns = ["id", "workspace", "created_at", "folder"]
        entries["rows/trash.jsonl"] = "\n".join(map(json.dumps, [columns, ["a", "w", 0, "../../outside"]]))
        manifest["tables"]["trash"] = 1

    with pytest.raises(Refusal, match="outside' is not the name of a stored file"):
        restore(settings_in(tmp_path), rewritten(small[1], tmp_path / "copy.zip", add_trash))


def test_a_damaged_database_is_neither_backed_up_nor_overwritten(small, tmp_path):
    store, damaged = Store(settings_in(tmp_path)), tmp_path / "data" / "labelcover.db"
    damaged.write_text("not a database" * 100)
    assert refusal(back_up, store, tmp_path / "backup.zip") == "backup_of_damaged_database"
    assert refusal(restore, store.settings, small[1]) == "restore_database_not_empty"
    assert damaged.read_text() == "not a database" * 100


KILLED = """
import itertools, os
from labelcover.cli import main
from labelcover.runtime.storage.backends import Folder

def killing(method, calls):
    return lambda *arguments: os.kill(os.getpid(), 9) if next(calls) == 2 else method(*arguments)

Folder.put, Folder.chunks = (killing(method, itertools.count()) for method in (Folder.put, Folder.chunks))
main()
"""


def test_a_killed_backup_is_no_backup_and_a_killed_restore_can_be_done_again(small, tmp_path):
    (service, file), settings = small, settings_in(tmp_path)
    killed = command(service.store.settings, "backup", tmp_path / "backup.zip", program=("-c", KILLED))
    [left] = tmp_path.iterdir()
    assert (killed.returncode, left.suffix) == (-signal.SIGKILL, ".partial")
    assert refusal(restore, settings, left) == "backup_damaged"

    assert command(settings, "restore", file, program=("-c", KILLED)).returncode == -signal.SIGKILL
    restore(settings, file)
    assert list(verify(Store(settings))) == []
    assert sorted(Store(settings).blobs.backend.listing()) == sorted(service.store.blobs.backend.listing())


def test_a_backup_that_cannot_be_whole_leaves_nothing(small, tmp_path):
    (service, file), new = small, tmp_path / "backup.zip"
    assert refusal(back_up, service.store, file) == "backup_exists"
    assert refusal(back_up, service.store, tmp_path / "absent" / "backup.zip") == "backup_unwritable"

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    assert (
        "No backup was made" in command(service.store.settings, "backup", new, preexec_fn=little_room).stderr
    )

    blob = next(blob for blob in service.blobs() if blob.suffix == ".arrow")
    sound = blob.read_bytes()
    for damage in (lambda: blob.write_bytes(sound[::-1]), blob.unlink):
        damage()
        assert refusal(back_up, service.store, new) == "backup_of_damaged_file"
    blob.write_bytes(sound)
    assert list(tmp_path.iterdir()) == []


def test_memory_does_not_grow_with_the_rows(tmp_path):
    store = Store(settings_in(tmp_path / "old"))
    migrate(store)
    reply = {"workspace": "w", "fingerprint": "", "status": 200, "headers": {}, "body": "x" * 100_000}
    with store.session() as session:
        session.execute(sa.insert(ReplyRow), [reply | {"key": str(key)} for key in range(400)])
    tracemalloc.start()
    try:
        back_up(store, tmp_path / "backup.zip")
        assert tracemalloc.get_traced_memory()[1] < 15e6
    finally:
        tracemalloc.stop()


def test_a_backup_of_the_first_format_is_restored_and_migrated(tmp_path, database_url):
    restore(settings_in(tmp_path, database_url=database_url), FIXTURES / "stored" / "backup-1.zip")
    with Embedded(tmp_path, database_url=database_url) as service:
        api = service.client()
        [graph] = api.items("/graphs")
        labels = {one["node"]: one["label"] for one in api.items(f"/graphs/{graph['id']}/labels")}
        assert (graph["nodes"], labels) == (5, {"0": "a", "4": "é"})
        assert list(verify(service.store)) == []
