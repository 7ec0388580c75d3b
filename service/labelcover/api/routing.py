"""Declaring a route once, for both Flask and the OpenAPI document, and the steps that every call takes."""

import select
import socket
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any

from flask import Flask, Response, current_app, g, request
from marshmallow import Schema

from labelcover.api import access, idempotency, inputs, parsing
from labelcover.api.streaming import json_response
from labelcover.ingest.formats.source import Source
from labelcover.project.annotators.tables import InvitationRow
from labelcover.runtime.errors import BadInput, Busy, Gone
from labelcover.runtime.jobs.background import Background, TaskNeeded, wait_for_task
from labelcover.runtime.jobs.child import Crashed
from labelcover.runtime.jobs.pool import Caller, OutOfTime, Pool
from labelcover.runtime.settings import variable
from labelcover.runtime.storage.dispatch import Compute, Dispatch
from labelcover.runtime.storage.store import Store, UnitOfWork
from labelcover.runtime.waiting import CHECK_SECONDS, FairSemaphore, never_gone

MAX_LIGHT_REQUESTS = 32
"""Requests that do not compute and may use the database at once. The others wait."""


class Service:
    """What the threads of one web process share."""

    def __init__(self, store: Store, pool: Pool) -> None:
        self.store, self.settings, self.pool = store, store.settings, pool
        self.background = Background(store, pool)
        self.access = access.Access(store)
        self._heavy = FairSemaphore(self.settings.max_waiting_requests)
        self._light = FairSemaphore(MAX_LIGHT_REQUESTS)

    @contextmanager
    def admitted(self, workspace: str, heavy: bool) -> Iterator[None]:
        """Hold a place for a request that has arrived whole. Light ones never wait for heavy ones."""
        places = self._heavy if heavy else self._light
        if not places.take(workspace, 0 if heavy else self.settings.request_seconds):
            raise Busy("too_many_computing", most=places.size) if heavy else Busy("too_many_requests")
        try:
            yield
        finally:
            places.give_back(workspace)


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

    def __call__(self, **path: str) -> Response:
        running = service()
        if self.public:
            return self._respond(self.view(**path))
        g.workspace, g.invitation = running.access.caller()
        if g.invitation:
            access.check_invitation(g.invitation, self.invited, path.get("id"))
        query = parsing.query(self.query or _NO_FIELDS)
        if self.method == "DELETE":
            running.store.headroom.release_if_full()
        has_body = self.json or self.form
        with parsing.receive(self.json, self.form, running.store) if has_body else nullcontext() as received:
            call = Call(g.workspace, g.invitation, path, query, received)
            deadline = time.monotonic() + running.settings.request_seconds
            g.waits = 0  # A view may settle for less once it has waited.
            while True:
                try:
                    return self._attempt(running, call)
                except TaskNeeded as needed:
                    g.waits += 1
                    done = running.background.start(g.workspace, needed.name, needed.task, awaited=True)
                    self._wait(done, deadline)

    def _attempt(self, running: Service, call: Call) -> Response:
        # A caller who sends an Idempotency-Key will be back for the answer.
        stoppable = self.heavy and not self.heavy.stores_rows and "Idempotency-Key" not in request.headers
        check, heavy = _check_caller if stoppable else never_gone, self.heavy or _BULKY
        bulky = call.received is not None and call.received.is_bulky(with_files=heavy.stores_rows)
        computes = bool(self.heavy) and not (heavy.light_as_json and request.is_json)
        with running.admitted(call.workspace, heavy=computes or bulky):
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
            with running.store.work(call.workspace, dispatch) as work:
                response = self.serve(work, call)
        for name, task in dispatch.afterwards.items():
            running.background.start(call.workspace, name, task)
        return response

    def _wait(self, done: futures.Future, deadline: float) -> None:
        while time.monotonic() < deadline:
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

    def __call__(self, line: str, replies: dict[int, Schema | None], **options: Any) -> Callable[[Any], Any]:
        def register(view: Callable[..., Any]) -> Callable[..., Any]:
            method, path = line.split()
            _ROUTE_OF[view] = Route(method, path, view, replies, **options)
            self.append(_ROUTE_OF[view])
            return view

        return register
