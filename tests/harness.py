"""A real `labelcover serve` on loopback, and a client for it. The benchmarks use these too."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urljoin

import psutil
import requests

ENDED = ("succeeded", "failed", "cancelled")


def until(check, seconds=90, pause=0.02):
    """Wait for `check` to return something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s"
        time.sleep(pause)
    return result


def running(processes):
    def alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return list(filter(alive, processes))


def clean_environment():
    return {name: value for name, value in os.environ.items() if not name.startswith(("LABELCOVER_", "AWS_"))}


class Client(requests.Session):
    adapters_by_url = {}
    """The services that run in this process. A client of one opens no socket."""

    def __init__(self, url, key=None, service=None):
        super().__init__()
        self.url, self.key, self.service, self.trust_env = url, key, service, False
        if url in self.adapters_by_url:
            self.adapters = dict.fromkeys(self.adapters, self.adapters_by_url[url])
        if key:
            self.headers["Authorization"] = f"Bearer {key}"

    @property
    def store(self):
        """Only a service in this process has one."""
        return self.service.store

    def request(self, method, url, **options):
        return super().request(method, urljoin(self.url, url), **{"timeout": 600, **options})

    def ok(self, line, **options):
        """The body of a request that must succeed, as in `ok("POST /graphs", json=...)`."""
        response = self.request(*line.split(" ", 1), **options)
        assert response.ok, response.text
        is_json = "json" in response.headers.get("Content-Type", "")
        return response.json() if is_json else response.text.removeprefix("\ufeff")

    def refused(self, status, line, **options):
        """The `detail` of a request that must be refused with this status."""
        return self.problem(status, line, **options)["detail"]

    def problem(self, status, line, **options):
        """The whole problem, with its `code` and `values`, of a request that must be refused."""
        response = self.request(*line.split(" ", 1), **options)
        assert (response.status_code, response.headers.get("Content-Type")) == (
            status,
            "application/problem+json",
        ), response.text
        return response.json()

    def items(self, path, **params):
        """Every item of a list, through all its pages."""
        page = self.ok(f"GET {path}", params=params)
        items = page["items"]
        while page["next"]:
            page = self.ok(f"GET {page['next']}")
            items += page["items"]
        return items

    def upload(self, edges, nodes=()):
        return self.ok("POST /graphs", json={"edges": list(edges), "nodes": list(nodes)})["id"]

    def picks(self, graph_id, **fields):
        answer = self.ok("POST /recommend", json={"graph_id": graph_id, **fields})
        return [pick["id"] for pick in answer["nodes"]]

    def label(self, graph_id, labels, **row):
        rows = [{"node": node, "label": label, **row} for node, label in labels.items()]
        return self.ok(f"POST /graphs/{graph_id}/labels", json={"labels": rows})

    def wait(self, path, statuses=ENDED, seconds=180, pause=0.02):
        def reached():
            state = self.ok(f"GET {path}")
            assert state["status"] in statuses or state["status"] not in ENDED, state
            return state["status"] in statuses and state

        return until(reached, seconds, pause)

    def train(self, graph_id, **settings):
        run = self.wait(f"/runs/{self.ok('POST /train', json={'graph_id': graph_id, **settings})['id']}")
        assert run["status"] == "succeeded", run["error"]
        return run


class Service:
    """What a service with a `url` and a `data` folder offers, in this process or in its own."""

    def client(self, key=None):
        return Client(self.url, key, self)

    def blobs(self):
        """Unlike `rglob`, `os.walk` passes over a folder that is removed meanwhile."""
        stored = (Path(folder, name) for folder, _, names in os.walk(self.data / "blobs") for name in names)
        return {path for path in stored if path.parent.name != "ready"}


class Command:
    """A `labelcover` command in a process group of its own. Keyword arguments are settings."""

    def __init__(self, folder, *arguments, environment=None, program=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data, self.log_path = self.folder / "data", self.folder / "log"
        self.command = [*(program or [sys.executable, "-m", "labelcover"]), *arguments]
        settings = {f"LABELCOVER_{name.upper()}": str(value) for name, value in settings.items()}
        self.environment = clean_environment() | {"LABELCOVER_DATA_DIR": str(self.data)}
        self.environment |= (environment or {}) | settings

    def start(self):
        with self.log_path.open("a") as log:
            self.log_start = log.tell()
            self.process = subprocess.Popen(
                self.command,
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    @property
    def log(self):
        return self.log_path.read_bytes()[self.log_start :].decode()

    def wait_for_log(self, pattern):
        def found():
            assert self.process.poll() is None, self.log
            return re.search(pattern, self.log)

        return until(found, 300)

    def processes(self):
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def part(self, module):
        """The supervised process that runs `labelcover.api` or `labelcover.worker`."""
        [found] = [
            child for child in psutil.Process(self.process.pid).children() if module in child.cmdline()
        ]
        return found

    def children_of(self, module):
        """The processes that compute for a part: those forked by its fork server."""
        found = []
        for process in self.part(module).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if all("forkserver" in " ".join(one.cmdline()) for one in (process, process.parent())):
                    found.append(process)
        return found

    def cpu_of_children(self, module):
        seconds = {}
        for child in self.children_of(module):
            with contextlib.suppress(psutil.NoSuchProcess):
                seconds[child] = sum(child.cpu_times()[:2])
        return seconds

    def signal_busy_children(self, module, number, seconds, before):
        """Signal those that have computed for `seconds` since `cpu_of_children` gave `before`."""
        for child, spent in self.cpu_of_children(module).items():
            if spent > before.get(child, 0) + seconds:
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.send_signal(number)

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *error):
        self.kill()


class Server(Command, Service):
    def __init__(self, folder, *arguments, **options):
        super().__init__(folder, "serve", "--port", "0", *arguments, **options)

    def launch(self):
        """Start it, and wait only until it gives its address."""
        super().start()
        self.url = f"http://127.0.0.1:{self.wait_for_log(r'labelcover is at .*:([0-9]+)')[1]}"

    def start(self):
        self.launch()
        until(lambda: self.client().get("/ready").ok, 120)
        if "--no-worker" not in self.command:
            self.wait_for_log("takes jobs from")
        return self
