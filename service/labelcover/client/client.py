"""The way in: a service, and the projects that a key reaches there."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import httpx

from labelcover.client import frames
from labelcover.client.connection import Connection, FilePath, Json, given, warned
from labelcover.client.frames import IdType, Table
from labelcover.client.project import ASYNC, Project


class Client:
    """A labelcover service at `url`, with a workspace's key or an invitation's token where it needs one.

    A request that meets a busy service or a broken connection is tried up to `retries` more times, and is
    still carried out only once. A refusal raises `ServiceError`, and the service's warnings become Python's.
    `progress` switches the bars on or off. Further keywords, such as `verify`, go to `httpx.Client`.
    """

    def __init__(
        self,
        url: str = "http://localhost:8000",
        key: str | None = None,
        *,
        retries: int = 6,
        progress: bool | None = None,
        **options: Any,
    ) -> None:
        http = httpx.Client(base_url=url, **{"timeout": httpx.Timeout(2000, connect=10), **options})
        http.headers.update({"Authorization": f"Bearer {key}"} if key else {})
        self._connection = Connection(http, retries, progress)

    def upload(
        self,
        nodes: "Table | None" = None,
        *,
        edges: "Table | None" = None,
        features: Any = None,
        **options: Any,
    ) -> Project:
        """Start a project from a table of items, from edges, or from both. Each is a data frame or a file.

        A frame's index names its items. `features` is an array or a file, in the order of `nodes`.
        `options` are the fields of POST /graphs, such as `text_column`, `encoder` and `label_column`.
        """
        with frames.form(nodes, edges, features, options) as form:
            project = self._made("/graphs", form, frames.id_type_of(nodes, options.get("id_column")))
        if warned(project.describe())["read_as"].get("two_mode"):  # Each id starts with its kind.
            return self.project(project.id)
        return project

    def import_project(self, path: FilePath, name: str | None = None, id_type: IdType = str) -> Project:
        """Start a project from what `Project.export` wrote."""
        with Path(path).open("rb") as file:
            form = {"files": {"file": (Path(path).name, file)}, "data": given({"name": name})}
            return self._made("/graphs/import", form, id_type)

    def project(self, id: str, id_type: IdType = str) -> Project:
        """Open a project by its graph's id. With `id_type=int`, the ids of its items come as integers."""
        return Project(self._connection, id, id_type)

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Call any route, and give its JSON. `options` are those of httpx, such as `json` and `params`."""
        return self._connection.request(method, path, **options)

    def pages(self, path: str, **query: Any) -> Iterator[Json]:
        """Give each item of a list, through all its pages, as in `pages("/graphs")`."""
        return self._connection.pages(path, **query)

    def close(self) -> None:
        """Close its connections, as the end of a `with` block does."""
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _made(self, path: str, form: Json, id_type: IdType) -> Project:
        job = self.request("POST", path, headers=ASYNC, **form)
        return self.project(self._connection.wait(f"/uploads/{job['id']}", "Reading")["graph_id"], id_type)
