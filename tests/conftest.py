import contextlib
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, settings

from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.migrate import migrate
from labelcover.runtime.storage.store import Store
from tests.backends import S3, Postgres
from tests.embedded import Embedded
from tests.harness import Server

# Two workers and their servers share the cores, so torch's idle threads must sleep, and not spin.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("repeatable")

KEYS = ",".join(f"team{number}:secret-{number}" for number in range(1000))
_unused_keys = (f"secret-{number}" for number in itertools.count())
SHARED_SERVERS = {"server", "scaled_server", "served_api"}
WITH_SLOW = bool(os.environ.get("LABELCOVER_TEST_SLOW"))
BACKENDS = {"postgres", "embedded_postgres", "s3"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that start a server of any kind, which `make check` leaves out, and run them first.

    They are the longest, so the workers of xdist then end together. Those that share the real servers go to
    one worker, so that each server starts once. Any other file is a group of its own.
    """
    for item in items:
        params = item.callspec.params if hasattr(item, "callspec") else {}
        used = {*item.fixturenames, params.get("database_url"), params.get("any_api")}
        if item.path.parent.name == "e2e" or used & (SHARED_SERVERS | BACKENDS):
            item.add_marker("server")
        item.add_marker(pytest.mark.xdist_group("servers" if used & SHARED_SERVERS else item.path.stem))
        slow = item.get_closest_marker("slow")
        if slow and not WITH_SLOW and all(part in item.name for part in slow.args):
            item.add_marker(pytest.mark.skip("opt-in: `make test-all`"))
    long_files = {item.path for item in items if item.get_closest_marker("server")}
    items.sort(key=lambda item: (SHARED_SERVERS.isdisjoint(item.fixturenames), item.path not in long_files))


@pytest.fixture(scope="session")
def postgres():
    with contextlib.closing(Postgres()) as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with contextlib.closing(S3()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """An empty database of each kind."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgres" else ""


@pytest.fixture
def store(tmp_path, database_url):
    made = Store(Settings(data_dir=str(tmp_path), database_url=database_url))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(migrate, [made] * 3))
    yield made
    made.engine.dispose()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The default shape, on SQLite and a folder. Tests share it, each in a workspace of its own."""
    with Server(tmp_path_factory.mktemp("sqlite"), api_keys=KEYS) as running:
        yield running


@pytest.fixture(scope="session")
def scaled_server(tmp_path_factory, postgres, s3):
    stores = {"database_url": postgres.new_database(), "blob_url": s3.new_bucket()}
    folder = tmp_path_factory.mktemp("postgres")
    with Server(folder, api_keys=KEYS, web_workers=2, environment=s3.environment, **stores) as running:
        yield running


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    """The service in this process, on SQLite."""
    with Embedded(tmp_path_factory.mktemp("embedded"), api_keys=KEYS) as running:
        yield running


@pytest.fixture(scope="session")
def embedded_postgres(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("embedded-postgres")
    with Embedded(folder, api_keys=KEYS, database_url=postgres.new_database()) as running:
        yield running


def _client(request):
    """A client with a workspace of its own. It is the real `server`'s where the test uses that too."""
    usual = "server" if "server" in request.fixturenames else "embedded"
    with request.getfixturevalue(getattr(request, "param", usual)).client(next(_unused_keys)) as client:
        yield client


api = pytest.fixture(_client, name="api")
other_api = pytest.fixture(_client, name="other_api")
any_api = pytest.fixture(
    _client, name="any_api", params=["embedded", "embedded_postgres"], ids=["sqlite", "postgres"]
)
"""For what depends on the database."""
served_api = pytest.fixture(
    _client, name="served_api", params=["server", "scaled_server"], ids=["sqlite", "postgres-s3"]
)
"""For what depends on real processes, or on S3."""
