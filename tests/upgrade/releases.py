"""The data folders that `record.py` made with each release, and reading them back."""

import hashlib
import json
import zipfile

import psycopg

from tests.samples import FIXTURES

FOLDER = FIXTURES / "releases"
RELEASES = sorted(release.name for release in FOLDER.iterdir())


def restore(release, data, database_url):
    """Put a release's data in place. Returns what that release answered about it."""
    with zipfile.ZipFile(FOLDER / release / ("postgres.zip" if database_url else "sqlite.zip")) as archive:
        archive.extractall(data)
    if database_url:
        with psycopg.connect(database_url) as connection:
            connection.execute((data / "dump.sql").read_text(encoding="utf-8"))
    return json.loads((data / "answers.json").read_text(encoding="utf-8"))


def read(api, path):
    """JSON, or text without its byte order mark, and anything else as its digest."""
    response = api.get(path)
    assert response.ok, response.text
    if response.headers["Content-Type"] == "application/octet-stream":
        return hashlib.sha256(response.content).hexdigest()
    is_json = "json" in response.headers["Content-Type"]
    return response.json() if is_json else response.text.removeprefix("\ufeff")


def outcome(answer):
    """The part of a recommendation that does not depend on when it was made."""
    return {name: answer[name] for name in ("status", "nodes", "covered", "total", "bound", "stopped")}


def known_part(now, then):
    """An answer without the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: known_part(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_part, now, then))
    if (
        isinstance(now, str)
        and isinstance(then, str)
        and now.partition("\r\n")[0].startswith(then.partition("\r\n")[0] + ",")
    ):
        added = now.partition("\r\n")[0].count(",") - then.partition("\r\n")[0].count(
            ","
        )  # A CSV's last columns.
        return "\r\n".join(line.rsplit(",", added)[0] for line in now.split("\r\n"))
    return now
