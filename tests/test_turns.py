import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from labelcover.runtime.errors import Gone
from labelcover.runtime.waiting import FairSemaphore, SingleFlight
from tests.harness import until


def test_one_workspace_gets_the_size_and_newcomers_their_share_up_to_twice_that():
    line = FairSemaphore(4)
    assert [line.take("a") for _ in range(5)] == [True] * 4 + [False]
    assert [line.take("b") for _ in range(3)] == [True, True, False]
    assert [line.take(name) for name in "cde"] == [True, True, False]


def test_the_next_turn_goes_to_whoever_has_fewest_and_then_to_the_first_comer():
    line, order = FairSemaphore(1), []
    assert line.take("a") and line.take("x")

    def wait(name):
        assert line.take(name[0], 30)
        order.append(name)

    with ThreadPoolExecutor(3) as pool:
        for count, name in enumerate(["a2", "b", "c"], 1):
            pool.submit(wait, name)
            until(lambda count=count: len(line._waiting) == count, pause=0.001)
        for count, name in enumerate("xbac", 1):
            line.give_back(name)
            until(
                lambda count=count: len(order) == min(count, 3) or (count == 3 and len(order) == 2),
                pause=0.001,
            )
    assert order == ["b", "c", "a2"]


def test_whoever_gives_up_leaves_the_line():
    def gone():
        raise Gone("caller_gone")

    line = FairSemaphore(1)
    assert line.take("a")
    with pytest.raises(Gone):
        line.take("a", 30, gone)
    line.give_back("a")
    assert line.take("a")


def test_threads_that_want_one_result_share_it_and_take_over_from_one_that_fails():
    together, calls, waiting = SingleFlight(), [], set()

    def make():
        calls.append(threading.get_ident())
        until(lambda: len(waiting - {*calls}) == 3 - len(calls))
        if len(calls) == 1:
            waiting.clear()
            raise TimeoutError
        return object()

    def ask():
        return together.call("key", make, lambda: waiting.add(threading.get_ident()))

    with ThreadPoolExecutor(3) as pool:
        asked = [pool.submit(ask) for _ in range(3)]
    first, second = [one.result() for one in asked if not one.exception()]
    assert first is second and len(calls) == 2
    assert together.call("key", lambda: "anew") == "anew"
