"""Installing outside the checkout, by the Dockerfile's steps, from a wheel and from a git URL."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from numba.core import caching

from tests.harness import Server
from tests.samples import ROOT, path

DOCKERFILE = (ROOT / "Dockerfile").read_text()
# Dependencies come from this environment, so that the test downloads nothing.
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"]


def instruction(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)


def docker_context(folder):
    folder.mkdir()
    for line in instruction("COPY"):
        *sources, target = line.split()
        for source in sources:
            if (ROOT / source).is_dir():
                shutil.copytree(ROOT / source, folder / target, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(ROOT / source, folder / target)
    return folder


def as_dockerfile(source):
    return shlex.split(next(line for line in instruction("RUN") if line.startswith("pip")))[2:]


def as_wheel(source):
    subprocess.check_call([sys.executable, "-m", "hatchling", "build"], cwd=source)
    return list(source.glob("dist/*.whl"))


def as_git_url(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "test"]):
        subprocess.check_call(["git", *command], cwd=source)
    return [f"git+{source.as_uri()}"]


def install(way, folder):
    source, home = docker_context(folder / "source"), folder / "venv"
    venv.create(home)
    [packages] = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    subprocess.check_call(
        [home / "bin/python", "-m", "pip", "install", "-I", *OFFLINE, *way(source)], cwd=source
    )
    shutil.rmtree(source)
    return packages / "labelcover"


def contents(package):
    files = (file for file in package.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {file.relative_to(package): file.read_bytes() for file in files}


def lend_kernels(package, cache):
    """Put the kernels that the checkout has compiled where the installed copy looks for its own."""
    checkout = ROOT / "service/labelcover"
    for compiled in checkout.rglob("*.nb[ic]"):
        source = compiled.parent.parent / f"{compiled.name.partition('.')[0]}.py"
        if source.exists():
            copy = package / source.relative_to(checkout)
            shutil.copystat(source, copy)
            folder = cache / caching.UserProvidedCacheLocator.get_suitable_cache_subpath(str(copy))
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(compiled, folder)


def test_an_installed_copy_serves_and_keeps_its_graphs(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    installed = []
    for way in (as_wheel, as_git_url, as_dockerfile):
        (tmp_path / way.__name__).mkdir()
        installed.append(install(way, tmp_path / way.__name__))
    # All three ways give the same files, so serving from one stands for all.
    assert contents(installed[0]) == contents(installed[1]) == contents(installed[2])
    assert Path("migrations/env.py") in contents(installed[0])
    assert contents(installed[0] / "web") == contents(ROOT / "service/labelcover/web")

    programs = tmp_path / "as_dockerfile/venv/bin"
    where = subprocess.check_output([programs / "python", "-c", "import labelcover as l; print(l.__file__)"])
    assert where.decode().startswith(str(installed[2]))
    lend_kernels(installed[2], tmp_path / "kernels")
    options = {
        "program": [programs / "labelcover"],
        "environment": {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")},
    }
    with Server(tmp_path, "--no-worker", **options) as server:
        graph = server.client().upload(path(5))
        check = json.loads(instruction("HEALTHCHECK")[0].partition("CMD")[2])
        subprocess.check_call(
            [programs / check[0], check[1], check[2].replace("http://127.0.0.1:8000", server.url)]
        )
        server.process.terminate()
        assert server.process.wait(30) == 0
        assert server.start().client().picks(graph, k=1) == ["2"]
        assert "labelcover" in server.client().ok("GET /")
