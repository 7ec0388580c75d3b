import re

import pytest
from click.testing import CliRunner

from labelcover.cli import main
from labelcover.runtime import machine, platforms
from tests.samples import ROOT


@pytest.mark.parametrize(
    ("where", "advice"),
    [
        (((3, 11), "linux", "x86_64", ""), "^$"),
        (((3, 14), "darwin", "arm64", "14.5"), "^$"),
        (((3, 13), "darwin", "arm64", "13.1"), "^$"),
        (((3, 14), "darwin", "arm64", "13.1"), "PYTHON=python3.13"),
        (((3, 15), "linux", "x86_64", ""), "PYTHON=python3.13"),
        (((3, 9), "darwin", "arm64", "15.0"), "PYTHON=python3.13"),
        (((3, 12), "darwin", "x86_64", "15.0"), "Intel.*Docker"),
        (((3, 12), "darwin", "arm64", "12.7"), "macOS 13 or later"),
        (((3, 12), "win32", "AMD64", ""), "WSL"),
    ],
)
def test_a_system_that_cannot_install_is_told_what_to_do(where, advice):
    assert re.search(advice, platforms.fault(*where))


def test_ci_resolves_each_python_that_is_let_through():
    listed = " ".join(f"3.{minor}" for _, minor in platforms.PYTHONS)
    assert f"for python in {listed};" in (ROOT / ".ci/platforms").read_text()


@pytest.mark.parametrize("command", ["serve", "worker", "migrate", "check"])
def test_on_windows_the_service_names_wsl(command, monkeypatch):
    monkeypatch.setattr("labelcover.cli.service.sys", type("Sys", (), {"platform": "win32"}))
    assert "WSL" in CliRunner().invoke(main, [command]).output


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/pod/one",
            "sys/fs/cgroup/pod/cpu.max": "50000 100000",
            "sys/fs/cgroup/pod/one/cpu.max": "max 100000",
            "sys/fs/cgroup/pod/one/memory.max": "123456",
        },
        {
            "proc/self/cgroup": "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a",
            "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "100000",
            "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "123456",
        },
    ],
    ids=["v2", "v1"],
)
def test_a_containers_limits_count(tmp_path, files):
    assert machine.memory(tmp_path) > 123456
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (machine.cores(tmp_path), machine.memory(tmp_path)) == (1, 123456)
