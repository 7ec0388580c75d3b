"""What users stored with a release opens, whole, in this one."""

import contextlib
import importlib.util
import signal
import sqlite3
import subprocess
import sys

import pytest

from tests.harness import Command, Server, clean_environment
from tests.upgrade.releases import RELEASES, known_part, read, restore

pytestmark = pytest.mark.server

KILLED_MIGRATION = """
import os, sys, sqlalchemy as sa
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.migrate import migrate
from labelcover.runtime.storage.store import Store

store, left = Store(Settings(*sys.argv[2:])), [int(sys.argv[1])]

@sa.event.listens_for(store.engine, "after_cursor_execute")
def count(connection, cursor, statement, *rest):
    left[0] -= statement.split()[0] in ("CREATE", "ALTER", "DROP", "INSERT", "UPDATE", "DELETE")
    if not left[0]:
        os.kill(os.getpid(), 9)

migrate(store)
"""


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_data_reads_back_unchanged_and_its_work_goes_on(release, tmp_path, database_url):
    then = restore(release, tmp_path / "data", database_url)
    keys = ",".join(f"{name}:{key}" for name, key in then["keys"].items())
    with Server(tmp_path, "--no-worker", database_url=database_url, api_keys=keys) as server:
        for key, answers in then["reads"].items():
            for path, answer in answers.items():
                assert known_part(read(server.client(key), path), answer) == answer, path

        api = server.client(then["keys"]["team"])
        with Command(tmp_path, "worker", database_url=database_url):
            for path, end in then["jobs"].items():
                if importlib.util.find_spec("torch") or not path.startswith("/runs"):
                    assert known_part(api.wait(path), end) == end, path
        for body, answer in then["picks"]:
            assert known_part(api.ok("POST /recommend", json=body), answer) == answer, body

        # Each graph still grows as it was made, and new votes meet the old ones.
        graphs = {name: f"/graphs/{id}" for name, id in then["graphs"].items()}
        before = api.ok(f"GET {graphs['texts']}")
        grown = api.ok(f"PATCH {graphs['texts']}", files={"nodes": "id,text\nt8,brown crow\n"})
        assert (grown["edges"] - before["edges"], grown["features"]) == (2, before["features"])
        swapped = {"features": "id,size,age\nd,1,1\n"}
        assert "'age', 'size'" in api.refused(422, f"PATCH {graphs['table']}", files=swapped)
        warnings = " ".join(
            api.label(then["graphs"]["tickets"], {2: "bug", 6: "Café"}, annotator="Bo")["warnings"]
        )
        assert "'Café', 'café'" in warnings and "'Bo', 'bo'" in warnings
        assert api.items(f"{graphs['tickets']}/labels", node="2")[0]["label"] == "bug"


@pytest.mark.parametrize("release", RELEASES)
def test_a_migration_that_is_killed_loses_nothing(release, tmp_path, database_url, request):
    restore(release, tmp_path, database_url)

    def contents():
        if database_url:
            return request.getfixturevalue("postgres").dump(database_url)
        with contextlib.closing(sqlite3.connect(tmp_path / "labelcover.db")) as connection:
            return list(connection.iterdump())

    before, writes = contents(), 2
    command = [sys.executable, "-c", KILLED_MIGRATION]
    while status := subprocess.call([*command, str(writes), tmp_path, database_url], env=clean_environment()):
        assert (status, contents()) == (-signal.SIGKILL, before), f"killed after {writes} writes"
        writes *= 2
    assert (contents() != before) == (writes > 2)
