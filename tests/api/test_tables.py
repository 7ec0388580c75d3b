"""A table as it is, from the upload to `predict`: alike by HTTP, a batch, the command and the library."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import labelcover
from labelcover.cli import main
from labelcover.ingest.options import ReadOptions
from labelcover.library.reading import read
from tests.samples import csv_rows

N = 120
RNG = np.random.default_rng(0)
PLAN = RNG.choice(["monthly", "yearly"], N)
TRUTH = pd.Series(np.where(PLAN == "monthly", "leaves", "stays"))
TABLE = pd.DataFrame(
    {
        "id": range(N),
        "email": [f"user{at}@example.org" for at in range(N)],
        "plan": pd.Categorical(PLAN),
        "months": pd.array(np.where(PLAN == "monthly", 3, 30) + RNG.integers(9, size=N), "Int64"),
        "fee": [f"${fee:,.2f}" for fee in RNG.lognormal(7, 1, N)],
        "joined": pd.date_range("2031-01-01", periods=N, freq="2D"),
    }
)
TABLE.loc[5, "months"] = None
CSV = TABLE.to_csv(index=False)
NEW = [
    {"plan": "monthly", "months": 4, "email": "a@example.org"},
    {"Plan": "yearly", "months": "33", "fee": None},
]
USED = ["plan", "months", "fee", "joined"]


def used(graph):
    return [column["name"] for column in graph["columns"] if column["role"] == "feature"]


def test_every_way_in_gives_the_same_picks(api, tmp_path):
    asked = {"k": 6, "strategy": "soft_cover"}
    picks = [one["id"] for one in api.ok("POST /recommend", files={"nodes": CSV}, data=asked)["nodes"]]
    batch = api.ok("POST /batches", files={"files": ("t.csv", CSV)}, data=asked)["id"]
    assert api.wait(f"/batches/{batch}")["done"] == 1
    assert [row["id"] for row in csv_rows(api.ok(f"GET /batches/{batch}/results"))] == picks
    (tmp_path / "t.csv").write_text(CSV)
    for flags in ("", "--nodes", "--feature-columns plan,months,fee,joined"):
        printed = CliRunner().invoke(main, f"recommend -k 6 --strategy soft_cover {flags} {tmp_path}/t.csv")
        assert [row["id"] for row in csv_rows(printed.stdout)] == picks
    assert labelcover.recommend(TABLE, **asked).ids == picks


def test_a_run_predicts_rows_and_names_bad_ones(api):
    graph = api.ok("POST /graphs", files={"nodes": CSV})
    assert (used(graph), graph["warnings"]) == (USED, [])
    api.label(graph["id"], {str(node): TRUTH[node] for node in range(30)})
    at = f"POST /runs/{api.train(graph['id'])['id']}/predict"
    found = api.ok(at, json={"items": [*({"data": row} for row in NEW), {"neighbours": ["0"]}]})["items"]
    assert [one["label"] for one in found[:2]] == ["leaves", "stays"]
    for item, mention in (
        ({"data": {"month": 4}}, "no column 'month'"),
        ({"data": {"months": "many"}}, "'many'"),
        ({"data": {}}, "needs `data`"),
        ({"data": [4]}, "not an object"),
        ({"features": [1, 2]}, "needs `data`"),
    ):
        assert mention in api.refused(422, at, json={"items": [item]})


def test_rows_are_added_and_roles_and_types_refit(api):
    graph = api.ok("POST /graphs", files={"nodes": TABLE[:100].to_csv(index=False)})
    at = f"PATCH /graphs/{graph['id']}"
    grown = api.ok(at, files={"nodes": CSV})
    assert [grown[name] for name in ("added", "replaced", "unchanged", "version")] == [20, 0, 100, 2]
    assert (
        api.ok(at, files={"nodes": CSV})["version"]
        == api.ok(at, json={"columns": grown["columns"]})["version"]
        == 2
    )
    changed = api.ok(
        at, json={"columns": [{"name": "fee", "role": None}, {"name": "months", "type": "category"}]}
    )
    assert (used(changed), changed["read_as"]["columns"]["months"]["type"]) == (
        ["plan", "months", "joined"],
        "category",
    )
    assert api.ok(at, files={"nodes": CSV})["read_as"]["columns"]["fee"] == {"left_out": "request"}
    assert used(api.ok(at, json={"columns": [{"name": "fee", "role": "feature"}]})) == USED
    labelled = api.ok(at, json={"label_column": "plan", "hidden_columns": ["fee"]})
    assert (used(labelled), labelled["votes"]["added"]) == (["months", "joined"], N)
    assert [api.ok(at, json={"feature_columns": ["none"]})[name] for name in ("features", "edges")] == [0, 0]


def test_rows_of_texts_are_predicted_with_their_other_columns_or_without(api):
    table = TABLE.assign(said=TRUTH.map({"leaves": "I want to quit", "stays": "all is fine"})).to_csv(
        index=False
    )
    for fields in ({}, {"feature_columns": "all"}):
        graph = api.ok("POST /graphs", files={"nodes": table}, data={"text_column": "said", **fields})
        assert used(graph) == (USED if fields else [])
        api.label(graph["id"], {str(node): TRUTH[node] for node in range(30)})
        items = [{"data": NEW[0] | {"said": "quit"}}, {"text": "all is fine", "data": NEW[1]}]
        found = api.ok(f"POST /runs/{api.train(graph['id'])['id']}/predict", json={"items": items})
        assert [one["label"] for one in found["items"]] == ["leaves", "stays"]


@pytest.mark.parametrize("labels", ["churn", TRUTH[:30].rename("churn"), TRUTH[:30].to_dict()], ids=type)
def test_the_library_trains_on_a_frame_but_never_on_its_labels(labels):
    model = labelcover.train(TABLE.assign(churn=TRUTH[:30]), labels, id_column="id")
    assert [name for name, how in model.read_as["columns"].items() if "type" in how] == USED
    found = model.predict(TABLE[100:].assign(fee=None, other=1))
    assert found.nodes == list(range(100, N)) and np.mean(found.labels == TRUTH[100:]) > 0.9
    with pytest.raises(ValueError, match="lacks 'fee', which the model learnt from"):
        model.predict(TABLE.drop(columns="fee"))


def test_the_library_tells_arrays_and_frames_from_edges():
    rows = np.eye(4)[np.arange(N) % 4] + RNG.normal(0, 0.05, (N, 4))
    picks = labelcover.recommend(rows, 4, strategy="soft_cover").nodes
    assert sorted(node % 4 for node in picks) == [0, 1, 2, 3]
    assert labelcover.recommend(None, 4, strategy="soft_cover", features=rows).nodes == picks
    assert labelcover.train(rows, {node: node % 4 for node in picks}).predict(np.eye(4)).labels == [
        0,
        1,
        2,
        3,
    ]
    pairs = pd.DataFrame({"a": range(N - 1), "b": range(1, N)})
    assert labelcover.recommend(pairs, 1, r=1).covered == 3
    beside = labelcover.recommend(pairs, 1, r=1, features=TABLE)
    assert (beside.covered, beside.read_as["columns"]["plan"]["type"]) == (3, "category")
    for edges in (
        pairs.set_axis(["source", "target"], axis=1).assign(weight=1.5).to_numpy(),
        np.ones((5, 5)),
    ):
        with pytest.raises(ValueError, match="pairs of ids"):
            labelcover.recommend(edges, 1)


@pytest.mark.parametrize("names", ["x1,x2,x3,x4", "length,width,height,mass", "start,end,fee,tax"])
def test_fractions_and_dates_are_no_ends_of_edges(tmp_path, names):
    frame = pd.DataFrame(RNG.random((40, 4)).round(1), columns=names.split(","))
    if "start" in frame:
        frame = frame.assign(start=TABLE["joined"], end=TABLE["joined"] + pd.Timedelta(days=2))
    frame.to_csv(tmp_path / "t.csv", index=False)
    printed = CliRunner().invoke(main, f"recommend -k 3 {tmp_path}/t.csv")
    found = labelcover.recommend(frame, 3)
    assert ([row["id"] for row in csv_rows(printed.stdout)], found.total) == (found.ids, 40)


def test_a_new_row_is_predicted_as_its_like_in_the_table():
    frame = pd.DataFrame({"age": np.sqrt(np.arange(N))})
    model = labelcover.train(frame, {row: row // 20 for row in range(5, N, 10)})
    assert np.mean(np.equal(model.predict(frame).labels, model.predictions.labels)) > 0.9
    with pytest.raises(ValueError, match="'age' has the type"):
        model.predict(pd.DataFrame({"age": [[1, 2]]}))


def test_the_library_finds_its_labels_wherever_else_they_stand():
    codes = (TRUTH == "leaves").astype(int)
    gaps = labelcover.recommend(TABLE.assign(churn=codes[:30]), 1, labels=codes[:30].to_dict())
    assert gaps.read_as["columns"]["churn"] == {"left_out": "label"}
    edges = pd.DataFrame({"source": range(N - 1), "target": range(1, N), "source_churn": codes[:-1]})
    numbers, named = pd.DataFrame({"age": RNG.random(N), "churn": codes}), codes[:30].rename("churn")
    beside = labelcover.recommend(edges, 1, labels=named, features=numbers)
    assert beside.read_as["columns"]["churn"] == {"left_out": "label"}
    for fields in ({}, {"directed": True}):
        assert read(edges, named, None, None, ReadOptions(**fields)).graph.edge_table.types == ["hidden"]
    with pytest.raises(ValueError, match="cannot be learnt from"):
        labelcover.train(TABLE.assign(churn=TRUTH), "churn", text_column="churn")


def test_a_frames_own_types_are_kept():
    frame = pd.DataFrame({"band": pd.cut(RNG.random(N), 3), "shop": pd.Categorical(np.arange(N) % 4)})
    frame["wait"] = pd.to_timedelta(RNG.integers(9, size=N), unit="h")
    said = labelcover.recommend(frame, 1).read_as["columns"]
    assert [how["type"] for how in said.values()] == ["category", "category", "number"]
