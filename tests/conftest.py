import contextlib
import itertools

import pytest
from hypothesis import HealthCheck, settings

from tests.backends import S3, Postgres
from tests.harness import Server

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("repeatable")

KEYS = ",".join(f"team{number}:secret-{number}" for number in range(1000))
_unused_keys = (f"secret-{number}" for number in itertools.count())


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


@pytest.fixture
def api(server):
    with server.client(next(_unused_keys)) as client:
        yield client


@pytest.fixture
def other_api(server):
    with server.client(next(_unused_keys)) as client:
        yield client


@pytest.fixture(params=["server", "scaled_server"], ids=["sqlite", "postgres-s3"])
def any_api(request):
    """A client of each shape, for what depends on the database or the blob store."""
    with request.getfixturevalue(request.param).client(next(_unused_keys)) as client:
        yield client
