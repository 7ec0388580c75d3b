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

from labelcover.api import access, idempotency, parsing
from labelcover.api.fields import Input
from labelcover.api.streaming import json_response
from labelcover.project.annotators.tables import InvitationRow
from labelcover.runtime.errors import BadInput, Busy, Gone
from labelcover.runtime.jobs.background import Background, NotYet, not_yet
from labelcover.runtime.jobs.child import Crashed
from labelcover.runtime.jobs.pool import Caller, OutOfTime, Pool
from labelcover.runtime.settings import Settings, variable
from labelcover.runtime.storage.store import Compute, Store, UnitOfWork
from labelcover.runtime.waiting import LOOK_SECONDS, FairSemaphore, never_gone

LIGHT_PLACES = 32
"""Requests that do not compute and may use the database at once. The others wait."""


class Service:
    """What the threads of one web process share."""

    def __init__(self, store: Store, pool: Pool) -> None:
        self.store, self.settings, self.pool = store, store.settings, pool
        self.background = Background(store, self.pool)
        self.access = access.Access(store)
        self._heavy, self._light = (
            FairSemaphore(self.settings.max_waiting_requests),
            FairSemaphore(LIGHT_PLACES),
        )

    @contextmanager
    def admitted(self, workspace: str, heavy: bool) -> Iterator[None]:
        """A place for a request that has arrived whole. Light ones never wait for heavy ones."""
        line = self._heavy if heavy else self._light
        if not line.take(workspace, 0 if heavy else self.settings.request_seconds):
            setting = " (LABELCOVER_MAX_WAITING_REQUESTS)" * heavy
            raise Busy(f"{line.size} requests are already computing or waiting{setting}. Try again shortly.")
        try:
            yield
        finally:
            line.give_back(workspace)


def service() -> Service:
    return current_app.extensions["labelcover"]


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

    def compute(self, call: Callable[..., Any], settings: Settings, check: Callable[[], None]) -> Compute:
        caller = Caller(g.workspace, getattr(settings, self.limit), check)
        has_files = request.mimetype == "multipart/form-data" and bool(request.files)

        def compute(function: Callable[..., Any], *args: Any) -> Any:
            try:
                return call(caller, function, *args)
            except OutOfTime:
                raise BadInput(
                    f"This takes longer than the {caller.seconds:,} s that the server allows one request "
                    f"({variable(self.limit)}), and was stopped. {self.remedy}"
                ) from None
            except Crashed as crash:
                if has_files:
                    raise BadInput("upload_crashed_reader", **crash.message.values) from None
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
    raise Gone("The connection was closed before the answer was ready, so the work was stopped.")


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
        receiving = (
            parsing.receive(self.json, self.form, running.store) if self.json or self.form else nullcontext()
        )
        with receiving as received:
            deadline = time.monotonic() + running.settings.request_seconds
            g.waits = 0  # A view may settle for less once it has waited.
            while True:
                try:
                    return self._attempt(running, g.invitation, path, query, received)
                except NotYet as lacking:
                    g.waits += 1
                    self._wait(
                        running.background.start(g.workspace, lacking.name, lacking.task, True), deadline
                    )

    def _attempt(self, running: Service, *given: Any) -> Response:
        """`given` are the arguments of `serve`."""
        # A caller who sends an Idempotency-Key will be back for the answer.
        stoppable = self.heavy and not self.heavy.stores_rows and "Idempotency-Key" not in request.headers
        check, heavy = _check_caller if stoppable else never_gone, self.heavy or _BULKY
        bulky = given[-1] is not None and given[-1].is_bulky(with_files=heavy.stores_rows)
        computes = bool(self.heavy) and not (heavy.light_as_json and request.is_json)
        with running.admitted(g.workspace, heavy=computes or bulky):
            if bulky:
                environ = {name: value for name, value in request.environ.items() if isinstance(value, str)}
                call = heavy.compute(running.pool.call_once, running.settings, check)
                return Response(*call(_serve_apart, self.view, running.store, environ, g.workspace, *given))
            with running.store.work(g.workspace) as work:
                work.check, work.share = check, not_yet
                work.compute = heavy.compute(running.pool.call, running.settings, check)
                work.compute_warm = heavy.compute(running.pool.call_warm, running.settings, check)
                response = self.serve(work, *given)
        for name, task in work.afterwards.items():
            running.background.start(g.workspace, name, task)
        return response

    def _wait(self, done: futures.Future, deadline: float) -> None:
        while time.monotonic() < deadline:
            if futures.wait([done], LOOK_SECONDS).done:
                if error := done.result():
                    raise error
                return
            _check_caller()
        raise (BadInput if self.heavy else Busy)(
            "What this needs first takes longer to prepare than the server allows one request "
            "(LABELCOVER_REQUEST_SECONDS). That work goes on, so ask again later."
            + (f" {self.heavy.remedy}" if self.heavy else "")
        )

    def serve(
        self,
        work: UnitOfWork,
        invitation: InvitationRow | None,
        path: dict[str, str],
        query: dict[str, Any],
        received: parsing.Received | None,
    ) -> Response:
        work.patience, g.invitation = work.settings.request_seconds, invitation
        given = {"query": query} if self.query else {}
        if received:
            given["body"] = parsing.body(received, self.json, self.form, work.settings)

        def answer() -> Response:
            return self._respond(self.view(work, **path, **given))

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


_NO_FIELDS = Input()
_ROUTE_OF: dict[Callable[..., Any], Route] = {}


def _serve_apart(
    view: Callable[..., Any], store: Store, environ: dict[str, str], workspace: str, *given: Any
) -> tuple[bytes, int, list[tuple[str, str]]]:
    """Serve a request in a child process. Parsing a bulky body holds the GIL for seconds on end."""
    with Flask(__name__).request_context(environ), store.work(workspace) as work:
        response = _ROUTE_OF[view].serve(work, *given)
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
