"""A trained model on a service."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from labelcover.client import frames
from labelcover.client.connection import Connection, FilePath, Json, warned
from labelcover.client.frames import IdType, Table

if TYPE_CHECKING:
    from pandas import DataFrame

_ITEMS_AT_ONCE = 2000


class Run:
    """Made by `Project.train`. Its `summary` has its `classes` and `metrics`."""

    def __init__(self, connection: Connection, summary: Json, id_type: IdType) -> None:
        self.id: str = summary["id"]
        self.summary, self._connection, self._id_type = summary, connection, id_type

    def __repr__(self) -> str:
        return f"Run({self.id!r})"

    def predictions(self, **filters: Any) -> "DataFrame":
        """Give the `label`, `confidence` and `probabilities` of each of the project's own items."""
        query = {"order": "upload", "limit": 10_000, **filters}
        return _frame(self._connection.pages(f"/runs/{self.id}/predictions", **query), self._id_type)

    def predict(self, items: Any) -> "DataFrame":
        """Give the same for new items: the rows of a frame like the uploaded one, or texts."""
        new = _items(items)
        rows: list[Json] = []
        with self._connection.bar("Predicting", total=len(new)) as bar:
            for first in range(0, len(new), _ITEMS_AT_ONCE):
                asked = {"items": new[first : first + _ITEMS_AT_ONCE]}
                rows += self._connection.request("POST", f"/runs/{self.id}/predict", json=asked)["items"]
                bar.update(len(asked["items"]))
        found = _frame((row | {"node": at} for at, row in enumerate(rows)), int)
        return found.set_axis(items.index) if hasattr(items, "iloc") else found

    def score(self, table: "Table", path: FilePath, **options: Any) -> None:
        """Have the workers predict a frame or a file of any length, and write the result as Parquet.

        `options` are those of POST /scorings, such as `probabilities`.
        """
        with frames.form(table, None, None, options | {"run_id": self.id}) as form:
            at = f"/scorings/{self._connection.request('POST', '/scorings', **form)['id']}"
        warned(self._connection.wait(at, "Scoring"))
        self._connection.save(f"{at}/result", path)
        self._connection.request("DELETE", at)

    def save(self, path: FilePath) -> None:
        """Write its bundle, for `labelcover.load`."""
        self._connection.save(f"/runs/{self.id}/model", path, format="bundle")


def _items(items: Any) -> list[Json]:
    if not hasattr(items, "columns"):
        return [{"text": text} for text in ([items] if isinstance(items, str) else items)]
    return [{"data": row} for row in frames.as_rows(items)]


def _frame(rows: Iterable[Json], id_type: IdType) -> "DataFrame":
    whole = (row | {"label": row.get("labels", row["label"])} for row in rows)
    return frames.of_rows(whole, "node", id_type, ["label", "confidence", "probabilities"])
