import subprocess
import sys
import threading

import numpy as np
import pytest

from labelcover.graph import threads
from labelcover.runtime import sharing

SITTER = "from labelcover.runtime import sharing\nwith sharing.seat():\n    print(flush=True)\n    input()"


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr(sharing, "_cores", lambda: 4)


def test_pieces_run_side_by_side_and_come_back_in_order(four_cores):
    all_there = threading.Barrier(4, timeout=60)

    def work(piece):
        all_there.wait()
        return -piece

    assert threads.each(work, range(8)) == [-piece for piece in range(8)]


def test_a_failure_in_any_piece_reaches_the_caller(four_cores):
    with pytest.raises(ZeroDivisionError):
        threads.each(lambda piece: 1 / piece, [3, 2, 1, 0, 1])


def test_rows_are_cut_alike_for_any_number_of_threads(monkeypatch):
    indptr, cuts = np.cumsum([0, 0, 900, *[3] * 200, 0, 0]).astype(np.uint32), []
    for cores in (1, 5):
        monkeypatch.setattr(sharing, "_cores", lambda cores=cores: cores)
        cuts.append(threads.over_rows(range, indptr, grain=50))
    assert cuts[0] == cuts[1]
    assert len(cuts[0]) > 5
    assert [row for rows in cuts[0] for row in rows] == list(range(204))


def test_processes_share_the_cores_and_a_killed_one_frees_its_share(four_cores, monkeypatch, tmp_path):
    monkeypatch.setenv(sharing._VARIABLE, "")  # So that it is restored.
    sharing.arrange(tmp_path)
    with sharing.seat():
        assert sharing.threads() == 4
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", SITTER], **pipes) as other:
            other.stdout.readline()
            assert sharing.threads() == 2
            other.kill()
        assert sharing.threads() == 4
