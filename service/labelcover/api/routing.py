"""Declaring a route once, for both Flask and the OpenAPI document, and the steps that every call takes."""

import select
import socket
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from flask import Flask, Response, current_app, g, request
from marshmallow import Schema

from labelcover.api import access, idempotency, inputs, parsing, waiting
from labelcover.api.streaming import json_response
from labelcover.ingest.formats.source import Source
from labelcover.project.annotators.tables import InvitationRow
from labelcover.runtime.errors import BadInput, Busy, Damaged, Gone
from labelcover.runtime.jobs.background import Background, TaskNeeded, wait_for_task
from labelcover.runtime.jobs.child import Crashed
from labelcover.runtime.jobs.pool import Caller, OutOfTime, Pool
from labelcover.runtime.settings import variable
from labelcover.runtime.storage.dispatch import Compute, Dispatch
from labelcover.runtime.storage.store import Store, UnitOfWork
from labelcover.runtime.waiting import CHECK_SECONDS, FairSemaphore, Turnstile, never_gone

MAX_LIGHT_REQUESTS = 32
"""Requests that do not compute and may use the database at once. The others wait."""
LANES, PATIENCE = 2, 0.05
"""So many of them run together, unless one takes longer than so many seconds."""


class Service:
    """What the threads of one web process share."""

    def __init__(self, store: Store, pool: Pool) -> None:
        self.store, self.settings, self.pool = store, store.settings, pool
        self.background = Background(store, pool)
        self.access, self.room = access.Access(store), waiting.Room()
        self._heavy = FairSemaphore(self.settings.max_waiting_requests)
        self._light = Turnstile(LANES, PATIENCE, MAX_LIGHT_REQUESTS)

    @contextmanager
    def admitted(self, workspace: str, heavy: bool, head_start: float = 0) -> Iterator[None]:
        """Hold a place for a request that has arrived whole. Light ones never wait for heavy ones."""
        if not heavy:
            with self._light.passed(workspace, self.settings.request_seconds, head_start) as has_passed:
                if not has_passed:
                    raise Busy("too_many_requests")
                yield
            return
        if not self._heavy.take(workspace):
            raise Busy("too_many_computing", most=self._heavy.size)
        try:
            yield
        finally:
            self._heavy.give_back(workspace)


def service() -> Service:
    return current_app.extensions["labelcover"]


@dataclass(frozen=True)
class Call:
    """A request that has arrived whole, in a form that can be sent to a child process."""

    workspace: str
    invitation: InvitationRow | None
    path: dict[str, str]
    query: dict[str, Any]
    received: parsing.Received | None


@dataclass(frozen=True)
class Heavy:
    """Marks a route that computes in the pool."""

    limit: str
    """The setting that limits its time."""
    remedy: str
    stores_rows: bool = False
    """Whether its files are rows to store. Those are kept even if the caller hangs up."""
    light_as_json: bool = False
    """Whether only files make it heavy. An annotator's vote must not be turned away for others' work."""
    is_bulky: bool = False
    """Whether a child always serves the whole request, since even a small one may touch every row."""

    def compute(self, run: Callable[..., Any], call: Call, check: Callable[[], None]) -> Compute:
        """Wrap one of the pool's methods, so that its failures speak of this request."""
        caller = Caller(call.workspace, getattr(service().settings, self.limit), check)

        def compute(function: Callable[..., Any], *args: Any) -> Any:
            try:
                return run(caller, function, *args)
            except OutOfTime:
                seconds, setting = caller.seconds, variable(self.limit)
                raise BadInput(
                    "request_out_of_time", seconds=seconds, setting=setting, remedy=self.remedy
                ) from None
            except Crashed as crash:
                if call.received and any(isinstance(value, Source) for value in call.received.values):
                    raise BadInput("upload_crashed_reader", reason=crash.message.values["reason"]) from None
                raise

        return compute


_BULKY = Heavy("upload_seconds", "Send less at once.", stores_rows=True)
"""For a bulky body on a route that is otherwise light."""


def _check_caller() -> None:
    client, poll = request.environ.get("gunicorn.socket"), select.poll()
    if client is None:
        return
    poll.register(client, select.POLLIN)
    with suppress(OSError):
        if not poll.poll(0) or client.recv(1, socket.MSG_PEEK):
            return
    raise Gone("caller_gone")


@dataclass(frozen=True)
class Reply:
    """What a view returns where its body alone does not say enough."""

    body: Any
    status: int
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Route:
    """A view takes a `UnitOfWork` unless it is public, the path's id, and `body` and `query` if declared."""

    method: str
    path: str
    view: Callable[..., Any]
    name: str
    replies: dict[int, Schema | None]
    """The first is the usual one."""
    json: Schema | None = None
    form: Schema | None = None
    query: Schema | None = None
    media: tuple[str | Schema, ...] = ()
    """Its other forms of a 200: media types, or the schema of the items of a JSON list."""
    headers: dict[str, str] = field(default_factory=dict)
    heavy: Heavy | None = None
    creates: bool = False
    public: bool = False
    invited: bool = False
    """Whether an invitation may call it, on its own graph."""
    head_start: float = 0
    """In a line it counts as having come so many seconds earlier, since a person is waiting for it."""
    summary: str = ""
    """In place of the view's docstring."""
    implied: dict[str, str] = field(default_factory=dict)

    def __call__(self, **path: str) -> Response:
        running = service()
        if self.public:
            return self._respond(self.view(**path))
        g.workspace, g.invitation = running.access.caller()
        if g.invitation:
            access.check_invitation(g.invitation, self.invited, path.get("id"))
        query = self.implied | parsing.query(self.query or _NO_FIELDS)
        if self.method == "DELETE":
            running.store.headroom.release_if_full()
        has_body = self.json or self.form
        with parsing.receive(self.json, self.form, running.store) if has_body else nullcontext() as received:
            call = Call(g.workspace, g.invitation, path, query, received)
            g.arrived, g.waits = time.monotonic(), 0  # A view may settle for less once it has waited.
            g.deadline = g.arrived + running.settings.request_seconds
            with suppress(Damaged):  # An erasure may have just replaced the file.
                return self._patiently(running, call)
            return self._patiently(running, call)

    def _patiently(self, running: Service, call: Call) -> Response:
        while True:
            try:
                return self._attempt(running, call)
            except TaskNeeded as needed:
                g.waits += 1
                self._wait(running.background.start(g.workspace, needed.name, needed.task, awaited=True))
            except waiting.NothingYet as nothing:
                running.room.pause(nothing.seconds_left)
                _check_caller()

    def _attempt(self, running: Service, call: Call) -> Response:
        # A caller who sends an Idempotency-Key will be back for the answer.
        stoppable = self.heavy and not self.heavy.stores_rows and "Idempotency-Key" not in request.headers
        check, heavy = _check_caller if stoppable else never_gone, self.heavy or _BULKY
        bulky = heavy.is_bulky or bool(call.received and call.received.is_bulky(with_files=heavy.stores_rows))
        computes = bool(self.heavy) and not (heavy.light_as_json and request.is_json)
        with running.admitted(call.workspace, computes or bulky, self.head_start):
            if bulky:
                environ = {name: value for name, value in request.environ.items() if isinstance(value, str)}
                compute = heavy.compute(running.pool.call_once, call, check)
                return Response(*compute(_serve_in_child, self.view, running.store, environ, call))
            dispatch = Dispatch(
                heavy.compute(running.pool.call, call, check),
                heavy.compute(running.pool.call_warm, call, check),
                share=wait_for_task,
                lock_seconds=running.settings.request_seconds,
                check=check,
            )
            try:
                with running.store.work(call.workspace, dispatch) as work:
                    response = self.serve(work, call)
            except waiting.NothingYet:  # These tasks may bring the news.
                running.background.start_all(call.workspace, dispatch.afterwards)
                raise
        running.background.start_all(call.workspace, dispatch.afterwards)
        return response

    def _wait(self, done: futures.Future) -> None:
        while time.monotonic() < g.deadline:
            if futures.wait([done], CHECK_SECONDS).done:
                if error := done.result():
                    raise error
                return
            _check_caller()
        if self.heavy:
            raise BadInput("preparation_too_slow", remedy=self.heavy.remedy)
        raise Busy("still_preparing")

    def serve(self, work: UnitOfWork, call: Call) -> Response:
        given = {"query": call.query} if self.query else {}
        if call.received:
            given["body"] = parsing.body(call.received, self.json, self.form, work.settings)

        def answer() -> Response:
            return self._respond(self.view(work, **call.path, **given))

        return idempotency.once(work, given, answer) if self.creates else answer()

    def _respond(self, returned: Any) -> Response:
        if isinstance(returned, Response):
            return returned
        result = returned if isinstance(returned, Reply) else Reply(returned, next(iter(self.replies)))
        if schema := self.replies[result.status]:
            response = json_response(schema.dump(result.body))
        else:
            response = Response()
            del response.headers["Content-Type"]
        response.status_code = result.status
        response.headers.update(result.headers)
        return response


class Download(NamedTuple):
    """A route's files at a path of their own, since generated clients read only one type of answer there."""

    name: str
    summary: str
    query: Schema
    implied: dict[str, str] = {"format": "csv"}
    """The fields that make the view answer with a file, unless the caller gives others."""

    def of(self, route: Route) -> Route:
        media = tuple(one for one in route.media if isinstance(one, str))
        return replace(
            route, path=f"{route.path}/download", replies={200: None}, media=media, **self._asdict()
        )


_NO_FIELDS = inputs.Schema()
_ROUTE_OF: dict[Callable[..., Any], Route] = {}


def _serve_in_child(
    view: Callable[..., Any], store: Store, environ: dict[str, str], call: Call
) -> tuple[bytes, int, list[tuple[str, str]]]:
    """Serve a whole request. Parsing a bulky body holds the GIL for seconds on end."""
    dispatch = Dispatch(lock_seconds=store.settings.request_seconds)
    with Flask(__name__).request_context(environ), store.work(call.workspace, dispatch) as work:
        g.workspace, g.invitation, g.waits = call.workspace, call.invitation, 0
        response = _ROUTE_OF[view].serve(work, call)
        return response.get_data(), response.status_code, list(response.headers)


class Routes(list[Route]):
    """The routes of one resource. Call it to decorate a view, whose docstring describes the route."""

    def __init__(self, tag: str) -> None:
        self.tag = tag

    def __call__(
        self, line: str, replies: dict[int, Schema | None], download: Download | None = None, **options: Any
    ) -> Callable[[Any], Any]:
        def register(view: Callable[..., Any]) -> Callable[..., Any]:
            method, path = line.split()
            route = _ROUTE_OF[view] = Route(method, path, view, view.__name__, replies, **options)
            self.append(route)
            if download:
                self.append(download.of(route))
            return view

        return register
