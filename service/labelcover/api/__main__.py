"""What the supervisor runs as gunicorn. The argument is the file descriptor of the listening socket."""

import json
import logging
import math
import resource
import sys
import time
from contextlib import suppress
from typing import Any

from gunicorn import util
from gunicorn.app.base import BaseApplication
from gunicorn.http.errors import ParseException

from labelcover import logs
from labelcover.settings import Settings
from labelcover.supervisor import STOP_SECONDS, stop_with_supervisor

LIGHT_THREADS = 16
"""Threads beyond those that heavy requests can fill, for /health, webhooks and the like."""
SILENCE_SECONDS = 120
"""A client that stalls this long in mid-request gives up its thread."""
LINGER_SECONDS = 10


class Server(BaseApplication):
    def __init__(self, settings: Settings, descriptor: str) -> None:
        self.settings, self.descriptor = settings, descriptor
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.descriptor}",
            "workers": self.settings.web_workers,
            # Threads only wait: igraph and all else that is heavy runs in the pool's processes.
            "worker_class": "gthread",
            "threads": self.settings.max_waiting_requests + LIGHT_THREADS,
            "timeout": 120,
            "graceful_timeout": STOP_SECONDS - 5,
            "keepalive": 5,
            "limit_request_line": 8190,
            "control_socket_disable": True,
            "loglevel": "warning",
            "on_starting": _log_as_json,
            "pre_request": _before,
            "post_request": _after,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from labelcover.api.app import create_app  # After the fork: an S3 client would not survive one.

        util.write_error = _write_problem  # gunicorn has no setting for the pages of its own errors.
        return create_app(self.settings)


def _write_problem(client: Any, status: int, reason: str, message: str) -> None:
    """Answer a request that is not valid HTTP, such as one whose URL is too long."""
    from labelcover.api import problems

    body = json.dumps(
        problems.document(status, f"The request could not be read as HTTP: {message or reason}.")
    )
    headers = f"Connection: close\r\nContent-Type: {problems.MEDIA_TYPE}\r\nContent-Length: {len(body)}"
    util.write_nonblock(client, f"HTTP/1.1 {status} {reason}\r\n{headers}\r\n\r\n{body}".encode())


def _before(worker: Any, request: Any) -> None:
    request.unreader.sock.settimeout(SILENCE_SECONDS)
    # gunicorn drops a connection that has much left unread, as after a refusal. So promise nothing.
    if getattr(request.body.reader, "length", math.inf) > 1 << 16:
        request.force_close()


def _after(worker: Any, request: Any, environ: dict, response: Any) -> None:
    """Take in the rest of a refused upload for a while: many clients read no answer before it is sent."""
    deadline = time.monotonic() + LINGER_SECONDS
    with suppress(OSError, ParseException):
        request.unreader.sock.settimeout(1)
        while time.monotonic() < deadline and request.body.read(1 << 20):
            pass


def _log_as_json(arbiter: Any) -> None:
    for handler in logging.getLogger("gunicorn.error").handlers:
        handler.setFormatter(logs.JsonLines())


if __name__ == "__main__":
    logs.configure()
    stop_with_supervisor()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)  # Each file of a batch is open while it uploads.
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
    Server(Settings.from_env(), sys.argv[1]).run()
