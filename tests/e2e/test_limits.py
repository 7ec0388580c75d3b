"""The limits of time, size and queue length, on a service where they are small."""

import http.client
import signal
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.harness import Server, running, until
from tests.samples import ASYNC, edge_file, path, power_law_edges, slow_request


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"request_seconds": 2, "job_seconds": 4, "max_waiting_requests": 2, "max_queued_jobs": 1}
    with Server(
        tmp_path_factory.mktemp("strict"), max_upload_bytes=4_000_000, max_nodes=40_000, **limits
    ) as server:
        yield server


def test_a_long_request_is_told_to_go_asynchronous_and_others_wait_or_get_429(strict):
    api = strict.client()
    body, voted_on = slow_request(api), api.ok("POST /graphs", json={"edges": [[1, 2]]})["id"]
    with ThreadPoolExecutor(3) as pool:
        sent = [pool.submit(strict.client().post, "/recommend", json=body) for _ in range(3)]
        until(lambda: any(future.done() for future in sent))
        assert api.get("/health").ok
        api.label(voted_on, {"1": "a"})
        assert sum(future.done() for future in sent) == 1
    *slow, busy = sorted((future.result() for future in sent), key=lambda response: response.status_code)
    assert (busy.status_code, busy.headers["Retry-After"]) == (429, "5")
    assert all("`Prefer: respond-async`" in response.json()["detail"] for response in slow)
    assert len(api.picks(body["graph_id"], k=1)) == 1


def test_a_job_has_a_time_limit_and_a_full_queue_is_429(strict):
    api = strict.client()
    body = slow_request(api)
    job = api.post("/recommend", json=body, headers=ASYNC).headers["Location"]
    assert "LABELCOVER_MAX_QUEUED_JOBS" in api.refused(429, "POST /recommend", json=body, headers=ASYNC)
    assert "time limit of 4 s" in api.wait(job)["error"]

    warm = set(strict.children_of("labelcover.worker"))  # After a vote, one is kept ready to train.
    job = api.post("/recommend", json=body, headers=ASYNC).headers["Location"]
    api.wait(job, ["running"])
    api.ok(f"DELETE /graphs/{body['graph_id']}")
    until(lambda: not running(set(strict.children_of("labelcover.worker")) - warm))
    api.refused(404, f"GET {job}")


@pytest.mark.parametrize(
    ("number", "with_file", "status", "code"),
    [
        (signal.SIGABRT, True, 422, "upload_crashed_reader"),
        (signal.SIGABRT, False, 503, "process_crashed"),
        (signal.SIGKILL, True, 503, "process_killed"),
    ],
)
def test_a_child_that_dies_fails_that_request_alone(strict, number, with_file, status, code):
    api, asked = strict.client(), {"g": 1, "r": 3, "engine": "igraph"}
    file = {"file": edge_file(power_law_edges(30_000))}
    body = {"files": file, "data": asked} if with_file else {"json": slow_request(api)}
    with ThreadPoolExecutor(1) as pool:
        before = strict.cpu_of_children("labelcover.api")
        sent = pool.submit(strict.client().post, "/recommend", **body)
        while not wait([sent], 0.02).done:
            strict.signal_busy_children("labelcover.api", number, 0.1, before)
    answer = sent.result()
    assert (answer.status_code, answer.json()["code"]) == (status, code)
    assert ("Retry-After" in answer.headers) == (status == 503)
    assert api.picks(api.upload(path(5)), k=1) == ["2"]


@pytest.mark.parametrize(("declared", "sent"), [(50_000_000, 50_000_000), (10**12, 0)])
def test_a_refusal_reaches_a_client_however_much_it_sends_first(strict, declared, sent):
    connection = http.client.HTTPConnection(strict.url.removeprefix("http://"), timeout=30)
    headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": str(declared)}
    connection.request("POST", "/graphs", bytes(sent), headers)
    with connection.getresponse() as response:
        assert (response.status, b"LABELCOVER_MAX_UPLOAD_BYTES" in response.read()) == (413, True)


def test_input_past_a_limit_is_refused_and_leaves_no_file(strict):
    api = strict.client()
    assert "LABELCOVER_MAX_UPLOAD_BYTES" in api.refused(
        413, "POST /graphs", files={"file": "a,b\n" * 1_100_000}
    )
    chunked = {"data": iter([b" " * 4_100_000, b"{}"]), "headers": {"Content-Type": "application/json"}}
    assert "LABELCOVER_MAX_UPLOAD_BYTES" in api.refused(413, "POST /graphs", **chunked)
    declared = {"file": ("big.net", "*Vertices 50000000\n*Edges\n1 2\n")}
    assert "LABELCOVER_MAX_NODES" in api.refused(413, "POST /graphs", files=declared)
    until(lambda: not list((strict.data / "scratch").iterdir()))
