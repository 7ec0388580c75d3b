"""Requests that are safe to send again, lists of many pages, jobs and downloads."""

import os
import random
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import httpx
from tqdm.auto import tqdm

Json = dict[str, Any]
FilePath = str | os.PathLike[str]
T = TypeVar("T")

_PASSING = (429, 502, 503, 504)
LONGEST_PAUSE = 30


class ServiceError(Exception):
    """The service has refused a request, or a job has failed. Its text says why, and what to do."""

    def __init__(self, problem: Json) -> None:
        super().__init__(problem["detail"])
        self.problem = problem

    def __reduce__(self) -> tuple:
        return ServiceError, (self.problem,)

    @property
    def status(self) -> int | None:
        """That of the HTTP answer. None for a job."""
        return self.problem.get("status")

    @property
    def code(self) -> str | None:
        """Stable, unlike the text. `problem` has the whole answer, with the code's `values`."""
        return self.problem.get("code")


class Connection:
    def __init__(self, http: httpx.Client, retries: int, progress: bool | None) -> None:
        self.http, self._retries, self._progress = http, retries, progress

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Give the answer's JSON, if it has any."""
        return self._send(method, path, options, lambda answer: answer.json() if answer.read() else None)

    def download(self, path: str, file: IO[bytes], **query: Any) -> None:
        def copy(answer: httpx.Response) -> None:
            file.seek(0)
            file.truncate()
            size = int(answer.headers.get("Content-Length", 0)) or None
            with self.bar("Downloading", total=size, unit="B", unit_scale=True) as bar:
                for chunk in answer.iter_bytes():
                    bar.update(file.write(chunk))

        self._send("GET", path, {"params": query}, copy)

    def save(self, path: str, to: FilePath, **query: Any) -> None:
        """The file gets its name only once it is whole."""
        partial = Path(f"{os.fspath(to)}.{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as file:
                self.download(path, file, **query)
            partial.replace(to)
        finally:
            partial.unlink(missing_ok=True)

    def pages(self, path: str, **query: Any) -> Iterator[Json]:
        """Only the query of each `next` is followed, so the key never goes to another address."""
        while True:
            page = self.request("GET", path, params=query)
            yield from page["items"]
            if not page["next"]:
                return
            query = dict(httpx.URL(page["next"]).params)

    def wait(self, path: str, doing: str) -> Json:
        """Give a job's state once it has succeeded."""
        with self.bar(doing, total=1.0, bar_format="{l_bar}{bar}| {elapsed}") as bar:
            while True:
                job = self.request("GET", path, headers={"Prefer": "wait=2"})
                bar.update(job["progress"] - bar.n)
                if job["status"] == "succeeded":
                    return job
                if job["status"] not in ("queued", "running"):
                    raise ServiceError(
                        {"detail": job["error"] or "It was cancelled.", **(job["error_code"] or {})}
                    )

    def bar(self, doing: str, **options: Any) -> tqdm:
        """By default it is shown on a terminal and in a notebook, once the work has taken a second."""
        is_off = None if self._progress is None else not self._progress
        return tqdm(desc=doing, disable=is_off, delay=0 if self._progress else 1, leave=False, **options)

    def _send(self, method: str, path: str, options: Json, read: Callable[[httpx.Response], T]) -> T | None:
        """Every try has the same Idempotency-Key, so the service carries the request out once."""
        headers = {} if method == "GET" else {"Idempotency-Key": uuid.uuid4().hex}
        options = options | {"headers": headers | options.get("headers", {})}
        options["params"] = given(options.get("params", {})) or None
        tries, may_be_done = 0, False
        while True:
            pause = random.uniform(0.25, 0.5) * 2**tries
            try:
                with self.http.stream(method, path, **options) as answer:
                    if answer.is_success:
                        return read(answer)
                    if method == "DELETE" and answer.status_code == 404 and may_be_done:
                        return None
                    if answer.status_code not in _PASSING or tries == self._retries:
                        raise ServiceError(_problem(answer))
                    may_be_done |= answer.status_code != 429
                    with suppress(KeyError, ValueError):
                        pause = max(pause, float(answer.headers["Retry-After"]))
            except (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError) as error:
                if tries == self._retries:
                    raise
                may_be_done |= not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            tries += 1
            time.sleep(min(pause, LONGEST_PAUSE))


def _problem(answer: httpx.Response) -> Json:
    answer.read()
    if answer.headers.get("Content-Type") == "application/problem+json":
        return answer.json()
    detail = f"{answer.url.host} answers {answer.url.path} with {answer.status_code} {answer.reason_phrase}."
    return {"status": answer.status_code, "detail": detail}


def given(fields: Mapping[str, Any]) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def warned(answer: Json) -> Json:
    """Pass on the service's warnings as Python's."""
    for text in answer.get("warnings", ()):
        warnings.warn(text, stacklevel=3)
    return answer
