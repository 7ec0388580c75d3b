import sys

import pytest


@pytest.fixture(autouse=True, scope="module")
def one_torch_thread():
    """On graphs this small, more threads only spin, and on a busy machine they take many times as long."""
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
