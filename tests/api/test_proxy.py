"""Links name the address that clients use."""

import re

import pytest

from tests.embedded import Embedded
from tests.samples import path

FORWARDED = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "labels.example", "X-Forwarded-Prefix": "/lc"}


def next_link(api, prefix="", **headers):
    return api.ok(f"GET {prefix}/graphs/{api.upload(path(3))}/nodes?limit=1", headers=headers)["next"]


def test_a_proxy_on_this_machine_that_is_not_named_sets_only_the_scheme(api, server):
    assert next_link(api, **FORWARDED).startswith(f"{api.url.replace('http', 'https')}/graphs/")


@pytest.mark.parametrize(
    ("settings", "headers"),
    [({"public_url": "https://labels.example/lc/"}, {}), ({"trusted_proxies": "127.0.0.0/8"}, FORWARDED)],
)
def test_behind_a_proxy_with_a_prefix(tmp_path, settings, headers):
    with Embedded(tmp_path, api_keys="a:a", **settings) as server:
        api = server.client("a")
        api.headers.update(headers)
        for prefix in ("", "/lc"):
            assert next_link(api, prefix).startswith("https://labels.example/lc/graphs/")
        assert api.post("/lc/graphs", json={"edges": path(3)}).headers["Location"].startswith("/lc/graphs/")
        assert api.ok("GET /lc/openapi.json")["servers"] == [{"url": "/lc"}]
        for page in ("/lc/", "/lc/docs"):
            links = re.findall(r'(?:src|href)="([^"#]+)"', api.ok(f"GET {page}"))
            assert links and all(not link.startswith("/") and api.get(f"/lc/{link}").ok for link in links)
