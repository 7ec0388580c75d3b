"""The service in the tests' own process, reached through the same `Client` as a real one."""

import contextlib
import io
import itertools
import threading
from pathlib import Path
from urllib.parse import urlsplit

import sqlalchemy as sa
from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse
from werkzeug.test import EnvironBuilder, run_wsgi_app

from labelcover.api.embedded import embedded_app
from labelcover.runtime.settings import Settings
from labelcover.runtime.storage.store import Store
from tests.harness import Client, Service

_numbers = itertools.count(1)


class WsgiAdapter(HTTPAdapter):
    """Serves each request on the thread that sends it."""

    def __init__(self, app):
        super().__init__()
        self.app = app

    def send(self, request, **options):
        url = urlsplit(request.url)
        environ = EnvironBuilder(
            url.path,
            f"{url.scheme}://{url.netloc}",
            url.query,
            request.method,
            headers=dict(request.headers),
            data=request.body,
            environ_base={"REMOTE_ADDR": "127.0.0.1"},
        )
        with contextlib.closing(environ):
            pieces, status, headers = run_wsgi_app(self.app, environ.get_environ(), buffered=True)
        raw = HTTPResponse(
            io.BytesIO(b"".join(pieces)),
            list(headers),
            int(status.split()[0]),
            preload_content=False,
            request_method=request.method,
        )
        return self.build_response(request, raw)


class Embedded(Service):
    """Use it in a `with`. Keyword arguments are settings."""

    def __init__(self, folder, **settings):
        self.folder, self.data = Path(folder), Path(folder, "data")
        self.store = Store(Settings(data_dir=str(self.data), **settings))
        self.url = f"http://localhost:{next(_numbers)}"  # Only a name: nothing listens or connects.
        self._recorded = {}
        sa.event.listen(self.store.engine, "before_cursor_execute", self._record)

    def __enter__(self):
        self._open = contextlib.ExitStack()
        self._open.callback(self.store.engine.dispose)
        Client.adapters_by_url[self.url] = WsgiAdapter(self._open.enter_context(embedded_app(self.store)))
        return self

    def __exit__(self, *error):
        self._open.close()

    @contextlib.contextmanager
    def statements(self):
        """List the SQL of the requests that this thread sends meanwhile, without jobs' and tasks'."""
        sent = self._recorded[threading.get_ident()] = []
        try:
            yield sent
        finally:
            del self._recorded[threading.get_ident()]

    def _record(self, connection, cursor, statement, *rest):
        self._recorded.get(threading.get_ident(), []).append(statement)
