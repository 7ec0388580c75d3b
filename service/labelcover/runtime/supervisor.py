"""Keeping a few processes running until SIGTERM or Ctrl-C."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

log = logging.getLogger(__name__)

STOP_SECONDS = 25
LONGEST_PAUSE = 5.0


@dataclass
class Program:
    name: str
    arguments: Sequence[str]
    """For a new Python, as in `["-m", "module"]`. It should call `stop_with_supervisor`."""
    pass_fds: Sequence[int] = ()
    process: subprocess.Popen | None = None
    started: float = field(default=0.0, init=False)
    pause: float = field(default=0.1, init=False)

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.process and self.process.poll() is not None:
            log.warning("The %s ended with status %s; starting it again", self.name, self.process.returncode)
            self.process.communicate()  # Closing its input stops whatever it left behind.
            self.pause = 0.1 if now - self.started > 60 else min(2 * self.pause, LONGEST_PAUSE)
            self.process, self.started = None, now + self.pause
        if self.process is None and now >= self.started:
            command = [sys.executable, "-P", *self.arguments]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=self.pass_fds)
            self.started = now


def supervise(programs: Sequence[Program]) -> None:
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    while not stopping.is_set():
        for program in programs:
            program.keep_running()
        time.sleep(0.1)

    running = [program.process for program in programs if program.process]
    for process in running:
        process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for process in running:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()


def stop_with_supervisor(number: signal.Signals = signal.SIGTERM) -> None:
    """In a supervised program: send itself this signal when the supervisor is gone, even if it was killed."""

    def wait() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), number)

    threading.Thread(target=wait, daemon=True).start()
