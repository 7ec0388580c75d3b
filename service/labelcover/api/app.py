"""Putting the Flask application together."""

import io
import tempfile
from functools import cached_property
from typing import IO, Any

from flask import Flask, Request, Response
from flask.json.provider import DefaultJSONProvider
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.wsgi import get_input_stream

from labelcover.api import observe, problems, proxy
from labelcover.api.pages import pages
from labelcover.api.routing import Service, service
from labelcover.api.spec import RESOURCES
from labelcover.runtime.jobs.pool import Pool
from labelcover.runtime.storage.store import Store

_READ_AHEAD = 1 << 20
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"


class _Request(Request):
    @cached_property
    def stream(self) -> IO[bytes]:
        """gunicorn copies all that it has received for each read, so small reads make uploads slow."""
        limit = self.max_content_length or 0
        if (self.content_length or 0) > limit:
            raise RequestEntityTooLarge
        # Werkzeug refuses a body that reaches its limit, not one that passes it.
        raw: Any = get_input_stream(self.environ, max_content_length=limit + 1)
        return io.BufferedReader(raw, min(self.content_length or _READ_AHEAD, _READ_AHEAD))

    def _get_file_stream(self, *args: Any, **kwargs: Any) -> IO[bytes]:
        """Uploads go to named files, which the processes that read them can open."""
        return tempfile.NamedTemporaryFile(dir=service().store.scratch, delete=True)


class _Json(DefaultJSONProvider):
    sort_keys = False


def create_app(store: Store, pool: Pool) -> Flask:
    app, settings = Flask("labelcover", static_folder=None), store.settings
    app.request_class, app.json = _Request, _Json(app)
    app.config.update(
        MAX_CONTENT_LENGTH=settings.max_upload_bytes,
        MAX_FORM_MEMORY_SIZE=max(settings.max_json_bytes, 1 << 20),
        MAX_FORM_PARTS=settings.max_batch_files + 1000,
    )
    app.url_map.merge_slashes = False
    running = app.extensions["labelcover"] = Service(store, pool)

    observe.install(app)
    proxy.install(app, settings)
    app.before_request(running.access.check_origin)
    app.after_request(_guard_browsers)
    app.register_error_handler(Exception, problems.respond)
    app.register_blueprint(pages)
    for routes in RESOURCES:
        for route in routes:
            rule = route.path.replace("{id}", "<id>").replace("{name}", "<path:name>")
            app.add_url_rule(rule, route.name, route, methods=[route.method])
    return app


def _guard_browsers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response
