"""gunicorn's threaded worker, changed so that a slow client holds only a thread, and not for long."""

import errno
import json
import math
import os
import socket
import time
from contextlib import suppress
from typing import Any

from gunicorn import util
from gunicorn.http.errors import ParseException
from gunicorn.http.unreader import SocketUnreader
from gunicorn.workers.gthread import ThreadWorker

from labelcover.messages import Message

SLOWEST = 500
"""Bytes a second. A client that keeps sending more slowly than this counts as stalled."""
WRITE_SECONDS = 120
"""For a client to take one piece of an answer."""
LINGER_SECONDS = 10


class _PacedReader(SocketUnreader):
    """Waiting uses up an allowance of seconds, and each byte that comes earns a little of it back."""

    allowance = most = 0.0

    def chunk(self, *size: Any) -> bytes:
        usual, started = self.sock.gettimeout(), time.monotonic()
        try:
            if self.allowance > 0:
                self.sock.settimeout(min(self.allowance, usual or math.inf))
                data = super().chunk(*size)
                earned = len(data) / SLOWEST - (time.monotonic() - started)
                self.allowance = min(self.most, self.allowance + earned)
                return data
        except TimeoutError:
            self.allowance = 0
        finally:
            self.sock.settimeout(usual)
        raise ConnectionResetError(errno.ECONNRESET, "The client stalled")  # gunicorn closes on this quietly.


class Worker(ThreadWorker):
    def init_process(self) -> None:
        util.write_error = _write_problem  # gunicorn has no setting for the pages of its own errors.
        super().init_process()

    def handle(self, conn: Any) -> Any:
        """Serve one request on a thread. Returns whether the connection stays open."""
        if not conn.initialized:
            conn.init()
            conn.parser.unreader = _PacedReader(conn.sock)
        conn.parser.unreader.allowance = conn.parser.unreader.most = self.app.settings.stall_seconds
        if not (stays_open := super().handle(conn)):
            _hang_up(conn.sock)
        return stays_open

    def handle_request(self, req: Any, conn: Any) -> bool:
        conn.sock.settimeout(WRITE_SECONDS)
        # gunicorn drops a connection that has much left unread, as after a refusal. So promise nothing.
        if getattr(req.body.reader, "length", math.inf) > 1 << 16:
            req.force_close()
        stays_open = super().handle_request(req, conn)
        # Take in the rest of a refused upload for a while: many clients read no answer before it is sent.
        deadline = time.monotonic() + LINGER_SECONDS
        conn.sock.settimeout(1)
        try:
            while time.monotonic() < deadline and req.body.read(1 << 20):
                pass
        except (OSError, ParseException):
            return False
        return stays_open

    def handle_quit(self, sig: Any, frame: Any) -> None:
        os._exit(0)  # Python would wait for every thread, and keep the port meanwhile.


def _hang_up(client: socket.socket) -> None:
    """Wait for the client to close its end. gunicorn would do that on the thread that accepts connections."""
    with suppress(OSError):
        client.shutdown(socket.SHUT_WR)
        client.settimeout(2)
        client.recv(1 << 16)
    with suppress(OSError):
        client.shutdown(socket.SHUT_RDWR)


def _write_problem(client: Any, status: int, reason: str, message: str) -> None:
    """Answer a request that is not valid HTTP, such as one whose URL is too long."""
    from labelcover.api import problems

    body = json.dumps(problems.document(status, Message("not_http", reason=message or reason)))
    headers = f"Connection: close\r\nContent-Type: {problems.MEDIA_TYPE}\r\nContent-Length: {len(body)}"
    util.write_nonblock(client, f"HTTP/1.1 {status} {reason}\r\n{headers}\r\n\r\n{body}".encode())
