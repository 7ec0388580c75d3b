"""What the service writes for Excel, and what it reads back."""

import datetime as dt
import io
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import load_workbook

from labelcover.ingest.formats.tables import workbook
from labelcover.project.runs import predictions

TEXTS = {
    "007": "café crème",
    "=1+1": "=SUM(A1:A2)",
    "-5": "'=quoted already",
    "1E5": "-minus <b> & +plus",
    "a": 'one "line"\r\nand another',
    "b": "a bell \x07 and _x0041_ \ufffe",
    "c": "{'open",
}


def upload(api, **columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    made = api.ok("POST /graphs", files={"nodes": file.getvalue()}, data={"text_column": "text"})
    return made["id"]


def download(api, graph, kind):
    response = api.get(f"/graphs/{graph}/dataset?format={kind}")
    assert response.ok, response.text
    return response.content


def sheet(api, graph):
    return load_workbook(io.BytesIO(download(api, graph, "xlsx"))).active


def test_every_csv_starts_with_a_byte_order_mark(api):
    graph = upload(api, id=list(TEXTS), text=list(TEXTS.values()))
    api.label(graph, {"a": "é", "b": "b"})
    picks = api.ok("POST /recommend", json={"graph_id": graph, "k": 1})["id"]
    paths = [f"/graphs/{graph}/{end}" for end in ("dataset", "labels", "labels/history")]
    for path in [*paths, f"/recommendations/{picks}"]:
        assert api.get(f"{path}?format=csv").content.startswith(b"\xef\xbb\xbf"), path


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_a_download_comes_back_in_with_its_ids_and_texts(api, kind):
    graph = upload(api, id=list(TEXTS), text=list(TEXTS.values()), last=["x"] * len(TEXTS))
    again = api.ok("POST /graphs", files={"nodes": download(api, graph, kind)}, data={"text_column": "text"})
    rows = api.items(f"/graphs/{again['id']}/dataset")
    assert {row["node"]: row["data"]["text"] for row in rows} == TEXTS


def test_a_workbook_keeps_text_as_text(api):
    graph = upload(api, id=list(TEXTS), text=list(TEXTS.values()))
    api.label(graph, {"007": "=A1"})
    rows = list(sheet(api, graph).rows)
    assert [[cell.value for cell in row] for row in rows[:3]] == [
        ["node", "label", "source", "confidence", "text"],
        ["007", "=A1", "vote", None, "café crème"],
        ["=1+1", None, None, None, "=SUM(A1:A2)"],
    ]
    assert {cell.data_type for row in rows for cell in row if cell.value} == {"s"}


def test_a_workbook_has_typed_cells_where_excel_holds_them_exactly(api):
    noon = dt.datetime(2030, 1, 2, 12, 0, 1)
    cells = {  # What is sent, and what the sheet has.
        "count": ([3, 2**60], [3, str(2**60)]),
        "price": ([Decimal("1.50"), None], [1.5, None]),
        "paid": ([True, False], [True, False]),
        "day": ([noon.date(), dt.date(1850, 1, 1)], [dt.datetime(2030, 1, 2), "1850-01-01"]),
        "sent": ([noon, noon.replace(microsecond=5)], [noon, "2030-01-02 12:00:01.000005"]),
        "hour": ([noon.time(), None], [noon.time(), None]),
        "tags": ([["a"], None], ['["a"]', None]),
    }
    graph = upload(
        api, id=["a", "b"], text=["late", "lost"], **{name: both[0] for name, both in cells.items()}
    )
    found = {name: rest for name, *rest in sheet(api, graph).iter_cols(min_col=6, values_only=True)}
    assert found == {name: both[1] for name, both in cells.items()}


def test_a_cell_that_excel_would_cut_is_refused(api):
    fits = "é" * 32_767
    assert sheet(api, upload(api, id=["a", "b"], text=["late", fits]))["E3"].value == fits
    graph = upload(api, id=["a", "b"], text=["late", "😀" * 16_384])
    problem = api.problem(422, f"GET /graphs/{graph}/dataset?format=xlsx")
    assert problem["values"] == {"column": "text", "node": "b", "length": 32_768, "most": 32_767}
    assert "😀" * 16_384 in download(api, graph, "csv").decode()


@pytest.mark.parametrize(
    ("limit", "most", "unit"), [("MOST_ROWS", 3, "rows"), ("MOST_COLUMNS", 5, "columns")]
)
def test_a_table_that_excel_would_cut_is_refused(api, monkeypatch, limit, most, unit):
    graph = upload(api, id=["a", "b"], text=["late", "lost"])
    monkeypatch.setattr(workbook, limit, most)
    assert sheet(api, graph).dimensions == "A1:E3"
    monkeypatch.setattr(workbook, limit, most - 1)
    assert api.problem(422, f"GET /graphs/{graph}/dataset?format=xlsx")["values"]["unit"] == unit


def test_a_page_works_out_only_its_own_predictions(api, monkeypatch):
    graph = upload(api, id=list(range(60)), text=[("parcel late", "card fee")[at % 2] for at in range(60)])
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [], "multi_label": True})
    votes = [{"node": str(at), "labels": [["delivery"], ["billing", "card"]][at % 2]} for at in range(50, 60)]
    api.ok(f"POST /graphs/{graph}/labels", json={"labels": votes})
    api.train(graph)
    counts, answers = [], predictions.answers
    monkeypatch.setattr(
        predictions, "answers", lambda rows, *more: counts.append(len(rows)) or answers(rows, *more)
    )
    page = api.ok(f"GET /graphs/{graph}/dataset?limit=2")["items"]
    assert ([row["labels"] for row in page], counts) == ([["delivery"], ["billing", "card"]], [2])
    assert sheet(api, graph)["B3"].value == '["billing", "card"]'
