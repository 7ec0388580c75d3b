"""What can be checked of the GPU path without a GPU."""

import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from labelcover.learning import train
from labelcover.learning.config import resolve
from labelcover.learning.registry import MODELS
from labelcover.runtime import device
from labelcover.runtime.errors import Refusal
from tests.harness import clean_environment
from tests.learning.test_train import fit, planted

FAR = torch.device("cpu", 7)
"""Stands for a GPU. torch computes on it as on any CPU, and `TwoDevices` keeps track of what is there."""


class TwoDevices(TorchFunctionMode):
    """Refuses what CUDA would: tensors of both devices in one operation, and NumPy's view of a far one."""

    def __init__(self):
        super().__init__()
        self.far = {}

    def is_far(self, tensor):
        return id(tensor) in self.far

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, function.__name__
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        far = any(map(self.is_far, tensors))
        if name == "__get__" and function.__self__.__name__ == "device":
            return FAR if far else torch.device("cpu")
        if name == "__set__":  # As when a module moves its parameters.
            self.far |= {id(args[0]): args[0]} if far else {}
            return function(*args, **kwargs)
        places = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.device)]
        if name == "cpu" or places:
            far = FAR in places
        elif far:
            assert name not in ("numpy", "__array__"), "NumPy cannot read a GPU's tensor"
            near = [one for one in tensors if not self.is_far(one) and one.dim()]
            indexing = name in ("__getitem__", "__setitem__") and self.is_far(args[0])
            allowed = indexing or name in ("copy_", "to", "_has_compatible_shallow_copy_type")
            assert allowed or not near, f"{name} mixes the devices"
        result = function(*args, **kwargs)
        if name in ("to", "cpu") and result is args[0] and far != self.is_far(result):
            result = result.clone()
        if far and name != "copy_":
            self.far |= {id(one): one for one in tree_leaves(result) if isinstance(one, torch.Tensor)}
        return result


@pytest.fixture
def two_devices(monkeypatch):
    monkeypatch.setattr(train, "choose_device", lambda asked: FAR)
    with TwoDevices() as mode:
        yield mode


@pytest.mark.parametrize("kind", ["words", "table", "none"])
@pytest.mark.parametrize("model", MODELS)
def test_every_model_keeps_its_tensors_on_one_device(two_devices, model, kind):
    assert len(fit(planted(kind), model=model, epochs=2).losses) == 2
    assert two_devices.far


def test_a_tensor_that_was_left_behind_is_caught(two_devices):
    with pytest.raises(AssertionError, match="mixes"):
        torch.nn.Linear(2, 2).to(FAR)(torch.ones(3, 2))
    with pytest.raises(AssertionError, match="NumPy"):
        (torch.ones(2, device=FAR) * 2).numpy()


@pytest.fixture
def old_card(monkeypatch):
    def ones(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)


def test_a_card_that_cannot_compute_counts_as_none(old_card):
    assert train.choose_device("auto").type == "cpu"
    with pytest.raises(Refusal, match=r"cannot compute on this GPU \(CUDA error: no kernel image.*device\)"):
        train.choose_device("cuda")


def test_a_gpu_worker_does_not_start_without_a_gpu(tmp_path):
    command = [sys.executable, "-m", "labelcover", "worker", "--queue", "gpu"]
    environment = clean_environment() | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "finds no GPU" in done.stderr) == (1, True)


def test_the_memory_guard_counts_the_weights():
    config = replace(resolve(model="gcn"), layers=64, hidden=4096)
    assert train.least_memory(planted(), 3, config) > 15e9


def test_a_failed_probe_is_not_remembered(monkeypatch):
    ones, faults = torch.ones, [RuntimeError("CUDA error: all devices are busy")]

    def once_busy(*shape, device):
        if faults:
            raise faults.pop()
        return ones(*shape)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", once_busy)
    assert ["busy" in device.gpu_fault(), device.gpu_fault()] == [True, None]


def test_a_run_that_does_not_fit_the_cards_free_memory_takes_the_cpu_unless_cuda_was_asked_for(monkeypatch):
    monkeypatch.setattr(train, "choose_device", lambda asked: torch.device("cuda", 0))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (100, 80 << 30))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda device: 0)
    assert fit(planted(), epochs=2, device="auto").device == "cpu"
    with pytest.raises(Refusal, match="GPU"):
        fit(planted(), epochs=2, device="cuda")
