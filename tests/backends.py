"""A real PostgreSQL and an S3 server on loopback, started by the tests that need them."""

import contextlib
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest
import requests

from tests.harness import until


def lacking(what):
    """Skip for want of a program, unless LABELCOVER_TEST_EVERYTHING says that all must run."""
    (pytest.fail if os.environ.get("LABELCOVER_TEST_EVERYTHING") else pytest.skip)(f"needs {what}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self):
        found = [*map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
        if not found[0]:
            lacking("PostgreSQL's server (initdb)")
        self.programs, self.port = Path(found[0]).parent, free_port()
        self.folder = tempfile.mkdtemp(prefix="labelcover-postgres-")
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c max_connections=300 -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", f"{self.folder}/log")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        name, server = f"test_{secrets.token_hex(4)}", f"postgresql://test@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    @contextlib.contextmanager
    def read_only(self, url):
        """Drop a database's connections and make new ones read-only, as a failover does.

        Those that are made meanwhile stay read-only afterwards, like connections to a standby.
        """
        server, _, name = url.rpartition("/")
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
            try:
                drop = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
                connection.execute(drop, [name])
                yield
            finally:
                connection.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")

    @contextlib.contextmanager
    def all_read_only(self):
        """Make the whole server read-only, and keep its connections."""
        with psycopg.connect(f"postgresql://test@127.0.0.1:{self.port}/postgres", autocommit=True) as admin:

            def switch(value):
                admin.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
                admin.execute("SELECT pg_reload_conf()")
                until(lambda: admin.execute("SHOW default_transaction_read_only").fetchone() == (value,))

            switch("on")
            try:
                yield
            finally:
                switch("off")

    def dump(self, url):
        """A database as plain SQL, without psql's own commands."""
        command = [self.programs / "pg_dump", "--inserts", "--no-owner", url]
        return re.sub(r"(?m)^\\(un)?restrict .*", "", subprocess.check_output(command, text=True))


class S3:
    def __init__(self):
        program = Path(sys.executable).with_name("moto_server")
        if not program.exists():
            lacking("moto's S3 server (the `services` extra)")
        port, quiet = free_port(), subprocess.DEVNULL
        self.process = subprocess.Popen(
            [program, "-H", "127.0.0.1", "-p", str(port)], stdout=quiet, stderr=quiet
        )
        self.endpoint = f"http://127.0.0.1:{port}"
        # Always with keys: without them the client would ask a metadata address for some.
        self.environment = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
        }
        until(lambda: answers(port))

    def close(self):
        self.process.kill()
        self.process.wait()

    def keys(self, url):
        listing = requests.get(f"{self.endpoint}/{url.split('/')[2]}", timeout=30)
        listing.raise_for_status()
        return re.findall("<Key>(.*?)</Key>", listing.text)

    def new_bucket(self):
        name = f"test-{secrets.token_hex(4)}"
        requests.put(f"{self.endpoint}/{name}", timeout=30).raise_for_status()
        return f"s3://{name}/labelcover"
