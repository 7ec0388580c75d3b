import os

import pytest

from labelcover.runtime.jobs.pool import Caller, Pool
from labelcover.runtime.settings import Settings


@pytest.mark.server
def test_a_warm_child_is_kept_after_bad_input_and_replaced_after_a_fault():
    pool, caller = Pool(1, 5), Caller("team", 60)
    first = pool.call_warm(caller, os.getpid)
    with pytest.raises(ValueError, match="LABELCOVER_MAX_NODES"):
        pool.call_warm(caller, Settings.from_env, {"LABELCOVER_MAX_NODES": "many"})
    assert pool.call_warm(caller, os.getpid) == first
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        pool.call_warm(caller, divmod, 1, 0)
    assert pool.call_warm(caller, os.getpid) != first
