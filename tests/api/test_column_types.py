"""The data set gives users' columns back in the types that they came with."""

import datetime as dt
import io
import json
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.samples import csv_rows

IMAGE = b"\x89PNG" + bytes(range(256))
NOON = dt.datetime(2030, 1, 2, 12)
# Each column's type, its first and last cell, and how the first is shown. The cell between is empty.
COLUMNS = {
    "hash": (pa.binary(), b"\xff\x00", b"\xfe", "0xff00"),
    "count": (pa.int32(), 1, -5, 1),
    "long": (pa.uint64(), 2**64 - 1, 0, 2**64 - 1),
    "share": (pa.float32(), 0.1, float("inf"), 0.1),
    "price": (pa.decimal128(8, 2), Decimal("1.50"), Decimal("20.00"), "1.50"),
    "paid": (pa.bool_(), True, False, True),
    "day": (pa.date32(), NOON.date(), dt.date(1850, 1, 1), "2030-01-02"),
    "sent": (pa.timestamp("us"), NOON, NOON.replace(microsecond=5), "2030-01-02 12:00:00"),
    "seen": (pa.timestamp("ns", "UTC"), NOON, NOON, "2030-01-02 12:00:00Z"),
    "hour": (pa.time64("us"), dt.time(9, 30), dt.time(0), "09:30:00"),
    "wait": (pa.duration("ms"), dt.timedelta(minutes=90), dt.timedelta(0), "1:30:00"),
    "tags": (pa.list_(pa.string()), ["é", "b"], [], '["é", "b"]'),
    "scores": (pa.list_(pa.float64()), [0.5, float("inf")], [1.0], "[0.5, null]"),
    "place": (pa.struct({"x": pa.int8(), "on": pa.date32()}), {"x": 1}, {"on": NOON}, '{"x": 1, "on": null}'),
    "pairs": (pa.map_(pa.string(), pa.int8()), [("k", 1)], [], '{"k": 1}'),
    "uuid": (pa.uuid(), uuid.UUID(int=7).bytes, bytes(16), str(uuid.UUID(int=7))),
    "image": (
        pa.struct({"bytes": pa.binary(), "path": pa.string()}),
        {"bytes": IMAGE, "path": "a.png"},
        {"bytes": IMAGE * 2},
        '{"bytes": "(260 bytes, CRC-32 a90a1bfb)", "path": "a.png"}',
    ),
    "nothing": (pa.null(), None, None, None),
    "no_number": (pa.int16(), None, None, None),
}
TEXTS = ["parcel late", "parcel lost", "card lost"]
OWN = pa.table({name: pa.array([one, None, last], kind) for name, (kind, one, last, _) in COLUMNS.items()})
TABLE = OWN.append_column("id", [list("abc")]).append_column("text", [TEXTS])


def parquet(table):
    pq.write_table(table, file := io.BytesIO())
    return {"nodes": file.getvalue()}


def downloaded(api, at):
    return pq.read_table(io.BytesIO(api.get(f"{at}/dataset?format=parquet").content))


def assert_has(found, expected):
    for name in expected.column_names:
        assert found[name].type in (expected[name].type, pa.large_binary()), name
        assert found[name].to_pylist() == expected[name].to_pylist(), name


@pytest.fixture
def at(api):
    return "/graphs/" + api.ok("POST /graphs", files=parquet(TABLE), data={"text_column": "text"})["id"]


def test_parquet_comes_back_as_it_went_in(api, at):
    assert_has(downloaded(api, at), OWN)


def test_every_type_is_shown_as_text_a_number_or_a_boolean(api, at):
    shown = {name: cells[3] for name, cells in COLUMNS.items() if cells[3] is not None} | {"text": TEXTS[0]}
    assert api.items(f"{at}/dataset")[0]["data"] == api.items(f"{at}/nodes")[0]["data"] == shown
    lines = api.get(f"{at}/dataset?format=jsonl").text.splitlines()
    rows = [json.loads(line, parse_constant=pytest.fail) for line in lines]
    assert rows[0]["data"] == shown
    row = csv_rows(api.ok(f"GET {at}/dataset?format=csv"))[0]
    assert {name: row[name] for name in shown} == {name: str(cell) for name, cell in shown.items()} | {
        "paid": "true"
    }
    picks = api.ok("POST /recommend", json={"graph_id": at.rpartition("/")[2], "k": 3, "r": 0})["id"]
    tasks = api.ok(f"GET /recommendations/{picks}?format=label-studio")
    [task] = [task["data"] for task in tasks if task["data"]["node_id"] == "a"]
    assert (task["image"], task["price"]) == (shown["image"], "1.50")


def test_types_outlast_more_rows_of_parquet(api, at):
    api.ok(f"PATCH {at}", files=parquet(TABLE.set_column(len(COLUMNS), "id", [list("def")])))
    assert_has(downloaded(api, at), pa.concat_tables([OWN, OWN]))


def test_types_outlast_the_same_rows_as_csv(api, at):
    rows = api.ok(f"GET {at}/dataset?format=csv").replace("node,", "id,", 1)
    api.ok(f"PATCH {at}", files={"nodes": rows})
    assert_has(downloaded(api, at), OWN)


def test_new_rows_of_csv_take_their_columns_types(api, at):
    cells = {"count": "4", "price": "2.5", "paid": "TRUE", "sent": "2030-01-03", "hour": "10:00:00"}
    more = f'id,text,tags,{",".join(cells)}\nd,card late,"[""x"",""y""]",{",".join(cells.values())}\n'
    api.ok(f"PATCH {at}", files={"nodes": more})
    found = downloaded(api, at)
    assert_has(found[:3], OWN)
    last = [["x", "y"], 4, Decimal("2.50"), True, dt.datetime(2030, 1, 3), dt.time(10)]
    assert [found[name][3].as_py() for name in ("tags", *cells)] == last


@pytest.mark.parametrize(
    ("cell", "expected"), [("007", ["1", None, "-5", "007"]), ("2.5", [1, None, -5, 2.5])]
)
def test_a_cell_that_does_not_fit_widens_its_column(api, at, cell, expected):
    api.ok(f"PATCH {at}", files={"nodes": f"id,text,count\nd,card late,{cell}\n"})
    assert downloaded(api, at)["count"].to_pylist() == expected


def test_images_are_never_given_up_for_text(api, at):
    problem = api.problem(422, f"PATCH {at}", files={"nodes": "id,text,image\nd,card late,d.png\n"})
    assert (problem["code"], problem["values"]["column"]) == ("column_type_differs", "image")
    api.ok(f"PATCH {at}", files={"nodes": "id,text,file\nd,card late,d.png\n"})
    assert_has(downloaded(api, at)[:3], OWN)


def test_a_binary_column_is_not_taken_for_the_ids(api):
    table = pa.table({"hash": [b"\xff", b"\xfe"], "account": ["a", "b"]})
    graph = api.ok("POST /graphs", files=parquet(table) | {"file": "source,target\na,b\n"})
    assert api.items(f"/graphs/{graph['id']}/dataset")[1]["data"] == {"hash": "0xfe"}


def test_typed_rows_without_ids_are_known_again(api):
    files = parquet(TABLE.drop_columns(["id", "uuid"]))
    at = "/graphs/" + api.ok("POST /graphs", files=files, data={"text_column": "text"})["id"]
    answer = api.ok(f"PATCH {at}", files=files)
    assert (answer["added"], answer["replaced"], answer["unchanged"]) == (0, 0, 3)
    assert_has(downloaded(api, at), OWN.drop_columns("uuid"))
