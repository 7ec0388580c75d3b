"""A child process that calls functions for its parent.

Heavy work runs in one because a child can be killed at a time limit, gives its memory back, fails alone
when native code crashes, and has a main thread for igraph. Children are forked from a server process
that has loaded the package and its kernels, but never torch or an S3 client, which do not survive a fork.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from typing import Any

from labelcover.runtime import logs, sharing
from labelcover.runtime.errors import Refusal, TooLarge, Unavailable, full_disk_as_refusal

_context = multiprocessing.get_context("forkserver")


def preload(module: str) -> None:
    """Start the fork server. It loads the module that every child starts with while the caller goes on."""
    _context.set_forkserver_preload([module])
    forkserver.ensure_running()


class Died(Unavailable):
    """The child ended without answering."""


class Crashed(Died):
    """The child was not killed, but failed by itself, as native code may on a damaged file."""


class Child:
    def __init__(self) -> None:
        self.busy = False
        self._pipe, theirs = _context.Pipe()
        self._process = _context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs:
            try:
                self._process.start()
            except (OSError, EOFError) as error:  # As when the fork server dies. The next child restarts it.
                raise Died("process_not_started", reason=error) from error

    @property
    def alive(self) -> bool:
        return not self._pipe.closed and self._process.is_alive()

    def start(self, function: Callable[..., Any], *args: Any) -> None:
        self.busy = True
        try:
            self._pipe.send((function, args))
        except OSError:
            raise self._died() from None

    def wait(self, seconds: float) -> bool:
        """Whether the call has ended, in any way."""
        return self._pipe.poll(max(seconds, 0))

    def result(self) -> Any:
        try:
            error, value = self._pipe.recv()
        except (EOFError, OSError):
            raise self._died() from None
        self.busy = False
        if error:
            raise error
        return value

    def stop(self) -> None:
        if self._process.is_alive():
            self._process.kill()
        self._process.join()
        self._pipe.close()

    def _died(self) -> Died:
        self._process.join(1)
        code = self._process.exitcode or 0
        self.stop()
        if code in (-signal.SIGKILL, -signal.SIGTERM):
            return Died("process_killed")
        return Crashed("process_crashed", reason=signal.strsignal(-code) if code < 0 else code)


def call(function: Callable[..., Any], *args: Any) -> Any:
    """In a child of its own."""
    child = Child()
    try:
        child.start(function, *args)
        return child.result()
    finally:
        child.stop()


def _serve(pipe: Connection) -> None:
    logs.configure()
    os.nice(10)  # Short requests, and the database, get a core at once.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent decides.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    while True:
        try:
            function, args = pipe.recv()
        except EOFError:
            return
        pipe.send(_call(function, args))
        del args


def _call(function: Callable[..., Any], args: tuple) -> tuple[Exception | None, Any]:
    try:
        with full_disk_as_refusal(), sharing.seat():
            return None, function(*args)
    except Refusal as refusal:
        return refusal, None
    except MemoryError:
        return TooLarge("out_of_memory"), None
    except Exception:
        return RuntimeError(traceback.format_exc()), None


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)
