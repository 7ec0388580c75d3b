"""Serving behind a proxy, under another address than our own, and perhaps under a path prefix."""

import ipaddress
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, request
from werkzeug.middleware.proxy_fix import ProxyFix

from labelcover.runtime.settings import Settings


def install(app: Flask, settings: Settings) -> None:
    inner, proxies = app.wsgi_app, settings.proxies()
    public_prefix = urlsplit(settings.public_url).path.rstrip("/")

    def under_prefix(environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        if prefix := public_prefix or environ.get("SCRIPT_NAME", "").rstrip("/"):
            path = environ["PATH_INFO"]  # Some proxies take the prefix off, and some leave it on.
            environ["SCRIPT_NAME"] = prefix
            environ["PATH_INFO"] = path.removeprefix(prefix) if f"{path}/".startswith(f"{prefix}/") else path
        return inner(environ, start_response)

    forwarded = ProxyFix(under_prefix, x_for=0, x_proto=1, x_host=1, x_port=1, x_prefix=1)

    def serve(environ: dict[str, Any], start_response: Callable[..., Any]) -> Any:
        trusted = any(ipaddress.ip_address(environ["REMOTE_ADDR"]) in network for network in proxies)
        return (forwarded if trusted else under_prefix)(environ, start_response)

    app.wsgi_app = serve  # type: ignore[method-assign]

    @app.after_request
    def prefix_location(response: Response) -> Response:
        if response.headers.get("Location", "").startswith("/"):
            response.headers["Location"] = request.script_root + response.headers["Location"]
        return response
