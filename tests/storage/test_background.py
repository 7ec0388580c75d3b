"""A task that several callers wait for outlives one of its processes."""

import signal

import pytest

from labelcover.runtime.jobs.background import Background
from labelcover.runtime.jobs.pool import Pool
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store


@pytest.mark.parametrize("kills", [1, 2])
def test_a_task_whose_child_is_killed_is_tried_once_more(tmp_path, kills):
    tries, results = [], []

    def task(work):
        tries.append(work)
        if len(tries) <= kills:
            work.compute(signal.raise_signal, signal.SIGKILL)
        results.append(work.compute(len, "abc"))

    background = Background(Store(Settings(data_dir=str(tmp_path))), Pool(1, 1))
    error = background.start("team", "count", task, awaited=True).result(60)
    assert len(tries) == 2
    if kills == 1:
        assert (error, results) == (None, [3])
    else:
        assert (error.status, error.retry_after, error.message.code) == (503, 5, "process_killed")
