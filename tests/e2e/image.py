"""Building the Dockerfile with buildah, and running what it makes, with no Docker engine and no registry."""

import contextlib
import ctypes
import json
import os
import shutil
import ssl
import subprocess
from pathlib import Path

import psutil

from tests.harness import Command
from tests.samples import ROOT

BASE = "python:3.11-slim"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
_NEW_NETWORK = 0x40000000


class Images:
    """A store of images of its own, in a folder."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.program = [
            "buildah",
            "--storage-driver",
            "vfs",
            "--root",
            folder / "root",
            "--runroot",
            folder / "run",
        ]

    def call(self, *arguments):
        return subprocess.check_output([*self.program, *arguments], text=True).strip()

    def make_base(self):
        """Stand in for the official base: Debian with its Python 3.11, and this machine's certificates."""
        root = Path(self.call("mount", container := self.call("from", "scratch")))
        packages = "--include=python3-pip,python-is-python3"
        subprocess.check_call(
            ["debootstrap", "--variant=minbase", packages, "bookworm", root], stdout=subprocess.DEVNULL
        )
        (root / "usr/lib/python3.11/EXTERNALLY-MANAGED").unlink()
        shutil.rmtree(root / "var/cache/apt")
        shutil.copyfile(ssl.get_default_verify_paths().cafile, root / CERTIFICATES[1:])
        variables = {
            "PATH": "/usr/local/bin:/usr/sbin:/usr/bin",
            "PIP_CERT": CERTIFICATES,
            "SSL_CERT_FILE": CERTIFICATES,
        }
        variables |= {name: value for name, value in os.environ.items() if name == "PIP_INDEX_URL"}
        self.call("config", *(f"--env={name}={value}" for name, value in variables.items()), container)
        self.call("commit", "--quiet", "--rm", "--format", "docker", container, BASE)

    def build(self, target):
        options = "--isolation", "chroot", "--format", "docker", "--pull-never", "--layers=false"
        self.call("build", *options, "--target", target, "--tag", target, ROOT)
        return Container(self, target)


class Container:
    """Its processes share the volume that the image declares, which lasts from one to the next."""

    def __init__(self, images, image):
        self.images, self.name = images, images.call("from", "--pull-never", image)
        self.config = json.loads(images.call("inspect", "--type", "image", image))["Docker"]["config"]

    def line(self, command, environment=None):
        variables = (f"--env={name}={value}" for name, value in (environment or {}).items())
        options = "--isolation", "chroot", *variables
        return [*self.images.program, "run", *options, self.name, "--", *command]

    def running(self, folder, environment, command=None):
        """Run the image's own command, or another, as the image's own user."""
        return Running(folder, program=self.line(command or self.config["Cmd"], environment))

    def is_healthy(self):
        kind, *check = self.config["Healthcheck"]["Test"]
        assert kind == "CMD"
        return subprocess.run(self.line(check), capture_output=True).returncode == 0


class Running(Command):
    def first(self):
        """The process that would have the id 1."""
        return next(one for one in self.processes() if one.name() == "labelcover")

    def kill(self):
        with contextlib.suppress(psutil.Error):
            for process in self.processes():  # buildah starts a session of its own.
                process.kill()
        super().kill()


@contextlib.contextmanager
def own_network():
    """Give this thread and its children a network with only loopback, since the image listens on all."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as usual:
        assert libc.unshare(_NEW_NETWORK) == 0, os.strerror(ctypes.get_errno())
        try:
            subprocess.check_call(["ip", "link", "set", "lo", "up"])
            yield
        finally:
            libc.setns(usual.fileno(), _NEW_NETWORK)
