"""Slow clients, long requests and callers who leave hold nobody else up."""

import contextlib
import json
import socket
from urllib.parse import urlsplit

import pytest

from tests.harness import Server, running, until
from tests.samples import ASYNC, path, slow_request

BEGUN_UPLOAD = (
    b"POST /graphs HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer a\r\nContent-Length: 100000\r\n"
    b"Content-Type: multipart/form-data; boundary=x\r\n\r\n--x\r\n"
)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    settings = {"api_keys": "a:a,b:b", "compute_processes": 2, "job_slots": 2, "max_json_bytes": 3_000_000}
    with Server(tmp_path_factory.mktemp("shared"), stall_seconds=8, **settings) as server:
        yield server


def send(server, data):
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)
    connection.sendall(data)
    return connection


def is_waiting(connection):
    connection.setblocking(False)
    try:
        connection.recv(1, socket.MSG_PEEK)
    except BlockingIOError:
        return True
    finally:
        connection.settimeout(60)
    return False


@pytest.mark.slow
def test_picks_go_on_beside_stalled_connections_which_are_then_dropped(shared):
    api = shared.client("a")
    graph = api.upload(path(5))
    with contextlib.ExitStack() as stack:
        headers = [stack.enter_context(send(shared, b"GET /health HTTP/1.1\r\nHost:")) for _ in range(200)]
        uploads = [stack.enter_context(send(shared, BEGUN_UPLOAD)) for _ in range(60)]
        assert (
            shared.client("a").picks(graph, k=1)
            == shared.client("a").picks(api.upload(path(5)), k=1)
            == ["2"]
        )
        assert all(map(is_waiting, headers + uploads))
        assert {connection.recv(1000) for connection in headers} == {b""}
        assert b"LABELCOVER_STALL_SECONDS" in uploads[0].makefile("rb").read()


def test_a_short_request_passes_long_ones_which_stop_when_their_callers_leave(shared):
    body = json.dumps(slow_request(shared.client("a"))).encode()
    head = b"POST /recommend HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer a\r\nContent-Type: application/json"

    def busy():
        with contextlib.suppress(Exception):
            return [
                one for one in running(shared.children_of("labelcover.api")) if one.cpu_times().user > 1.2
            ]

    with contextlib.ExitStack() as stack:
        request = b"%s\r\nContent-Length: %d\r\n\r\n%s" % (head, len(body), body)
        slow = [stack.enter_context(send(shared, request)) for _ in range(4)]
        computing = until(lambda: len(found := busy() or ()) >= 2 and found)
        for api in map(shared.client, "ab"):
            assert api.picks(api.upload(path(5)), k=1) == ["2"]
        assert all(map(is_waiting, slow))
    until(lambda: not running(computing), 20)


def test_a_workspaces_jobs_leave_room_for_anothers_and_hold_no_lock_while_they_compute(shared):
    greedy, other = shared.client("a"), shared.client("b")
    body = slow_request(greedy) | {"reserve": 60}
    jobs = [greedy.post("/recommend", json=body, headers=ASYNC).headers["Location"] for _ in range(4)]
    greedy.wait(jobs[0], ["running"])
    small = other.post("/recommend", json={"graph_id": other.upload(path(5)), "k": 1}, headers=ASYNC)
    assert other.wait(small.headers["Location"], seconds=60)["status"] == "succeeded"
    assert len(greedy.picks(body["graph_id"], k=1, r=0, reserve=60)) == 1
    assert sorted(greedy.ok(f"GET {job}")["status"] for job in jobs) == ["queued"] * 2 + ["running"] * 2
    greedy.ok(f"DELETE /graphs/{body['graph_id']}")


def test_a_bulky_body_is_served_like_a_small_one_up_to_exactly_the_limit(shared):
    api = shared.client("b")
    headers = {"Content-Type": "application/json", "Idempotency-Key": "bulky"}
    body = json.dumps({"edges": path(5)}).ljust(3_000_000)
    first, again = (api.post("/graphs", data=data, headers=headers) for data in (body, iter([body.encode()])))
    assert (first.status_code, first.json()["nodes"], again.json()) == (201, 5, first.json())
    assert "LABELCOVER_MAX_JSON_BYTES" in api.refused(413, "POST /graphs", data=body + " ", headers=headers)
    wrong = json.dumps({"edgs": []}).ljust(2_000_000)
    assert "Did you mean `edges`" in api.refused(422, "POST /graphs", data=wrong, headers=headers)


def test_a_long_answer_streams_and_is_whole(shared):
    api = shared.client("b")
    graph = api.upload(path(40_000))
    response = api.post("/recommend", json={"graph_id": graph, "k": 2**31 - 1, "r": 0, "exclude": [0, 1]})
    assert response.headers["Transfer-Encoding"] == "chunked"
    assert sorted(int(pick["id"]) for pick in response.json()["nodes"]) == list(range(2, 40_000))
