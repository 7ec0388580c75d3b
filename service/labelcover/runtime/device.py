"""What this machine can train on. torch is imported only when it is asked about a GPU."""

import importlib.util
import shutil
from contextlib import suppress
from pathlib import Path


def can_train() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "torch_geometric"))


def warm_up() -> None:
    """Load torch, and start the GPU if there is one. A fault in that is left for a run to report."""
    with suppress(Exception):
        gpu_fault()


def has_driver() -> bool:
    return bool(shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists())


def gpu_fault() -> str | None:
    """Why no GPU can compute, or None if one can. To torch, a card that it has no code for is available."""
    if not can_train():
        return "labelcover's `train` extra is not installed"
    import torch

    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no GPU, or none with a driver that is new enough"
    try:  # Each time anew: the card may have been busy or full, and a product of two by two costs nothing.
        ones = torch.ones(2, 2, device="cuda")
        (ones.to_sparse() @ (ones @ ones)).sum().item()
    except (RuntimeError, AssertionError) as error:
        return f"torch {torch.__version__} cannot compute on this GPU ({str(error).partition(chr(10))[0]})"
    return None


if __name__ == "__main__":
    print(gpu_fault() or "", end="")
