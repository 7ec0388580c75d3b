"""What the supervisor runs as gunicorn.

The arguments are file descriptors: the listening socket, and a pipe to write to once the kernels are loaded.
"""

import logging
import os
import resource
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from gunicorn.app.base import BaseApplication

from labelcover.api.connections import Worker
from labelcover.project import PRELOAD
from labelcover.runtime import logs
from labelcover.runtime.jobs import child
from labelcover.runtime.jobs.pool import Pool
from labelcover.runtime.settings import Settings
from labelcover.runtime.supervisor import STOP_SECONDS, stop_with_supervisor

CONNECTIONS = 1000
"""Those that can be in mid-request at once, beside the heavy ones. Each has a thread, made when needed."""


class Server(BaseApplication):
    def __init__(self, settings: Settings, descriptor: int, warm: int) -> None:
        self.settings, self.descriptor, self.warm = settings, descriptor, warm
        super().__init__()

    def load_config(self) -> None:
        threads = CONNECTIONS + 2 * self.settings.max_waiting_requests
        options = {
            "bind": f"fd://{self.descriptor}",
            "workers": self.settings.web_workers,
            # Threads only wait: igraph and all else that is heavy runs in the pool's processes.
            "worker_class": Worker,
            "threads": threads,
            "worker_connections": 2 * threads,
            "timeout": 120,
            "graceful_timeout": STOP_SECONDS - 5,
            "keepalive": 5,
            "limit_request_line": 8190,
            "control_socket_disable": True,
            "loglevel": "warning",
            "on_starting": _log_as_json,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        child.preload(PRELOAD)
        from labelcover.api.app import create_app
        from labelcover.project.upkeep.health import load_rare_kernels
        from labelcover.runtime.storage.store import Store

        pool = Pool(self.settings.compute_processes, self.settings.idle_seconds)
        app = create_app(store := Store(self.settings), pool)
        store.keep_cache_clean()
        threading.Thread(target=pool.warm, args=[self._say_warm, load_rare_kernels], daemon=True).start()
        return app

    def _say_warm(self) -> None:
        with suppress(OSError):  # The supervisor may be gone.
            os.write(self.warm, b".")


def _log_as_json(arbiter: Any) -> None:
    for handler in logging.getLogger("gunicorn.error").handlers:
        handler.setFormatter(logs.JsonLines())


if __name__ == "__main__":
    logs.configure()
    stop_with_supervisor(signal.SIGQUIT)  # At once, so that a new supervisor can have the port.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)  # Each file of a batch is open while it uploads.
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
    Server(Settings.from_env(), *map(int, sys.argv[1:])).run()
