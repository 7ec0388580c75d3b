"""Where labelcover runs. `make` runs this file before it installs anything, so any Python 3 must read it."""

import platform
import sys

PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14))
"""Those for which the pinned versions have wheels. `.ci/platforms` checks each."""

WINDOWS = (
    "The service does not run on Windows itself. Run it in WSL (`wsl --install`), or in Docker: "
    "`docker build -t labelcover .` in this folder."
)


def fault(python: tuple, system: str, processor: str, macos: str) -> str:
    """Why the pinned versions cannot be installed, with the way forward. Empty if they can."""
    docker = "or use Docker: `docker build -t labelcover .` in this folder."
    if system == "win32":
        return WINDOWS
    if python not in PYTHONS:
        return "labelcover needs Python 3.11 to 3.14. Install one and name it: `make run PYTHON=python3.13`."
    if system != "darwin":
        return ""
    if processor != "arm64":
        return (
            "numba has no build for Intel Macs. On Apple silicon, use an arm64 Python; otherwise Linux, "
            + docker
        )
    major = int(macos.partition(".")[0] or 99)
    if major < 13:
        return "labelcover needs macOS 13 or later. Update macOS, " + docker
    if major == 13 and python > (3, 13):
        return "On macOS 13, faiss has no build for this Python. Use `make run PYTHON=python3.13`."
    return ""


if __name__ == "__main__":
    sys.exit(fault(sys.version_info[:2], sys.platform, platform.machine(), platform.mac_ver()[0]) or 0)
