"""One graph of a service, from its items to its finished data set."""

import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from labelcover.client import frames
from labelcover.client.connection import Connection, FilePath, Json, given, warned
from labelcover.client.frames import IdType, Table
from labelcover.client.run import Run

if TYPE_CHECKING:
    from pandas import DataFrame, Series

ASYNC = {"Prefer": "respond-async"}
_LONGEST_QUERY = 7000


class Project:
    """Made by a `Client`. Its frames have the items' ids as their index. Classes are texts."""

    def __init__(self, connection: Connection, id: str, id_type: IdType) -> None:
        self.id, self._id_type, self._connection = id, id_type, connection
        self._path = f"/graphs/{quote(id, safe='')}"

    def __repr__(self) -> str:
        return f"Project({self.id!r})"

    def describe(self) -> Json:
        """Give its counts, its columns, and how it was read."""
        return self._call("GET", "")

    def add(
        self,
        nodes: "Table | None" = None,
        *,
        edges: "Table | None" = None,
        features: Any = None,
        **options: Any,
    ) -> Json:
        """Add items or edges as `Client.upload` takes them. A row replaces the item that has its id."""

        def send(**query: Any) -> Json:
            with frames.form(nodes, edges, features, options) as form:
                answer = self._call("PATCH", "", headers=ASYNC, params=query, **form)
            return (
                self._connection.wait(f"/uploads/{answer['id']}", "Reading") if "status" in answer else answer
            )

        frame: Any = nodes
        if hasattr(frame, "columns") and not options.get("id_column"):
            own = self.describe()["read_as"].get("nodes", {}).get("id_column")
            if own in frame.columns:
                options["id_column"] = own
            elif (
                frame.index.name is None and frame.index.dtype.kind in "iu" and send(dry_run=True)["replaced"]
            ):
                raise ValueError(
                    "The frame's index may only count its rows, and they would replace items. Give the "
                    "index new ids, or a name if replacing is meant."
                )
        answer = send()
        warned(self.describe())
        return answer

    def set_classes(self, classes: Iterable[Any] | Mapping[Any, str], **options: Any) -> Json:
        """List the classes, or map each to its description. `options` are such as `multi_label`."""
        described = classes if isinstance(classes, Mapping) else dict.fromkeys(classes, "")
        items = [{"name": _text(frames.plain(name)), "description": text} for name, text in described.items()]
        return warned(self._call("PUT", "/classes", json={"items": items, **options}))

    def recommend(self, k: int | None = None, **options: Any) -> "DataFrame":
        """Give the items to label, in order. `options` are those of POST /recommend, such as `strategy`."""
        asked = given({"graph_id": self.id, "k": k, "with_data": True, **options})
        picks = warned(self._connection.request("POST", "/recommend", json=asked))["nodes"]
        return frames.of_rows(picks, "id", self._id_type, ["gain"])

    def finish(self, max_error: float = 0.05, **goal: Any) -> Json:
        """Say how many errors the data set may have. `next` then serves what that needs, until it is done."""
        return warned(self._call("PUT", "/finish", json={"max_error": max_error, **goal}))

    def status(self) -> Json:
        """Give the finish's `state`, its `forecast`, its `warnings` and, once it is done, its `promise`."""
        return self._call("GET", "/finish")

    def next(self, annotator: str | None = None, k: int = 10) -> "DataFrame":
        """Give up to `k` items for a person to label. It is empty when there is nothing more for them."""
        items = self._call("POST", "/next", json={"annotator": annotator, "k": k})["items"]
        return frames.of_rows(items, "node", self._id_type, [])

    def label(
        self, labels: "Series | Mapping[Any, Any]", annotator: str | None = None, **options: Any
    ) -> Json:
        """Send each item's class, or list of classes. Missing ones are left out.

        With `source="model"` they are a model's guesses.
        """
        if not hasattr(labels, "items") or hasattr(labels, "columns"):
            raise TypeError("`labels` must be a dict or a Series, from each item's id to its class.")
        rows = []
        for node, label in labels.items():
            if (said := frames.plain(label)) is not None:
                cells = {"labels": [*map(_text, said)]} if isinstance(said, list) else {"label": _text(said)}
                rows.append({"node": str(node), **cells})
        return warned(self._call("POST", "/labels", json={"labels": rows, "annotator": annotator, **options}))

    def skip(self, nodes: Iterable[Any], annotator: str | None = None, unlabelable: bool = False) -> Json:
        """Pass items on to others or, if they are `unlabelable`, leave them out of the data set."""
        rows = [{"node": node, "status": "unlabelable" if unlabelable else "skipped"} for node in _ids(nodes)]
        return warned(self._call("POST", "/labels", json={"labels": rows, "annotator": annotator}))

    def undo(self, node: Any, annotator: str) -> Json:
        """Take back a person's answer or skip."""
        return self._call("DELETE", "/labels", params={"node": str(node), "annotator": annotator})

    def labels(self, **filters: Any) -> "DataFrame":
        """Give the items that have votes, with what those add up to. `filters` are such as `status`."""
        rows = [
            row | {"label": row.get("labels") or row["label"]} for row in self._pages("/labels", **filters)
        ]
        return frames.of_rows(rows, "node", self._id_type, ["label", "status", "votes"])

    def dataset(self, **options: Any) -> "DataFrame":
        """Give every item with its best `label`, that label's `source` and `confidence`, and its columns."""
        self._connection.download(
            f"{self._path}/dataset/download", file := io.BytesIO(), format="parquet", **options
        )
        return frames.of_parquet(file, self._id_type)

    def search(self, words: str | None = None, *, similar_to: Any = None, limit: int = 100) -> "DataFrame":
        """Give the first items that have all the words, or those that are most like one item."""
        query = {
            "q": words,
            "similar_to": None if similar_to is None else str(similar_to),
            "limit": min(limit, 10_000),
        }
        found = islice(self._pages("/nodes", **query), limit)
        return frames.of_rows(found, "id", self._id_type, [] if similar_to is None else ["similarity"])

    def train(self, **settings: Any) -> Run:
        """Train on the labels so far, and wait for that. `settings` are those of POST /train."""
        id = self._connection.request("POST", "/train", json={"graph_id": self.id, **settings})["id"]
        summary = warned(self._connection.wait(f"/runs/{id}/summary", "Training"))
        return Run(self._connection, summary, self._id_type)

    def events(self, after: int = 0, follow: bool = False) -> Iterator[Json]:
        """Give each event after a `cursor`, in order. With `follow`, it waits for more and never ends."""
        while True:
            page = self._call("GET", "/events", params={"after": after, "wait": 30 * follow})
            yield from page["items"]
            if not (page["items"] or follow):
                return
            after = page["cursor"]

    def erase(self, nodes: Iterable[Any]) -> None:
        """Erase items for good. Many hundreds take several requests, each of which is whole."""
        some: list[str] = []
        size = 0
        for node in dict.fromkeys(_ids(nodes)):
            if some and size + len(quote(node, safe="")) > _LONGEST_QUERY:
                self._call("DELETE", "/nodes", params={"node": some})
                some, size = [], 0
            some.append(node)
            size += len(f"&node={quote(node, safe='')}")
        if some:
            self._call("DELETE", "/nodes", params={"node": some})

    def erase_annotator(self, name: str, votes: bool = False) -> None:
        """Replace a name by a pseudonym everywhere. With `votes`, their votes go too."""
        escaped = quote(name, safe="").replace(".", "%2E")  # Or `..` would lead to the graph itself.
        self._call("DELETE", f"/annotators/{escaped}", params={"votes": votes})

    def export(self, path: FilePath) -> None:
        """Write the whole project as a zip file, for `Client.import_project`."""
        self._connection.save(f"{self._path}/export", path)

    def delete(self) -> None:
        """Delete the project, with its labels and runs."""
        self._call("DELETE", "")

    def _call(self, method: str, path: str, **options: Any) -> Any:
        return self._connection.request(method, self._path + path, **options)

    def _pages(self, path: str, **query: Any) -> Iterator[Json]:
        return self._connection.pages(self._path + path, **query)


def _ids(nodes: Any) -> list[str]:
    """Take a frame's index, one id, or several."""
    some = nodes.index if hasattr(nodes, "columns") else nodes
    return [*map(str, some)] if isinstance(some, Iterable) and not isinstance(some, str) else [str(some)]


def _text(label: Any) -> str:
    """Spell it as an upload's label column would. pandas makes fractions of whole numbers beside a blank."""
    if isinstance(label, bool):
        return str(label).lower()
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)
