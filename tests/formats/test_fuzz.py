"""Damaged files give a graph or a refusal, and never another error. FUZZ_ROUNDS runs it for longer."""

import gzip
import json
import os
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from labelcover.messages import to_stored
from labelcover.runtime.errors import BadInput

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
FOLDER = Path(__file__).parents[1] / "fixtures" / "inputs"
SAMPLES = sorted(path for path in FOLDER.iterdir() if path.name != "expected.json")
SAMPLES += [next(FOLDER.with_name("uploads").glob(name)) for name in ("*.dl", "*.paj", "adj*", "edge-index*")]
LIMITS = {"max_nodes": 10_000, "max_unpacked_bytes": 10**7}
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'#%,;|[]{}<>&*\\-.:=019e\xff\xc2\xa0"),
    *b'null true [] {} "" NaN 1e999 -1 \\ud800 &#0; &#xD800; id source sep= *Matrix *Edgeslist'.split(),
    b"9" * 30,
    b"9" * 5000,
    "²٣é\ufeff\u2028".encode(),
]


def mutated(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(data) + 1)
        piece, other = rng.choice(PIECES), rng.randrange(len(data) + 1)
        data = rng.choice(
            [
                data[:at] + piece + data[at:],
                data[:at] + piece + data[at + len(piece) :],
                data[:at] + data[at + rng.randrange(1, 20) :],
                data[:at] + data[other : other + 30] + data[at:],
                data.replace(data[at : at + rng.randrange(1, 4)] or b"a", piece[:40]),
                data[:at] if rng.random() < 0.3 else data[:at] + rng.randbytes(1) + data[at + 1 :],
            ]
        )
    return data


def check(read, **upload):
    try:
        reading = read(**upload, limits=LIMITS)
    except BadInput as refusal:
        assert 20 < len(str(refusal).encode()) < 3000
        json.dumps(to_stored(refusal.message), allow_nan=False)
        return
    graph = reading.graph
    graph.ids.validate(full=True)
    ids = graph.ids.to_pylist()
    assert len(set(ids)) == graph.n > 0 and all(name and "\0" not in name for name in ids)
    told = [reading.read_as, list(map(to_stored, reading.warnings)), graph.rows(np.arange(graph.n))]
    json.dumps(told, allow_nan=False, ensure_ascii=False).encode()
    if graph.features is not None:
        assert graph.features.shape[0] == graph.n and np.isfinite(abs(graph.features).max())


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_graph_files(read, path):
    rng, data = random.Random(path.name), path.read_bytes()
    overrides = [
        {"header": True},
        {"header": False},
        {"source": "2"},
        {"delimiter": " "},
        {"encoding": "latin-1"},
    ]
    overrides += [{"format": kind} for kind in ("csv", "gml", "pajek", "mtx", "json", "gexf")]
    for _ in range(ROUNDS):
        damaged = mutated(data, rng)
        options = rng.choice(overrides) if rng.random() < 0.2 else {}
        check(read, file=gzip.compress(damaged) if rng.random() < 0.05 else damaged, **options)


ROWS = np.array([[0.5, 1], [2, 0], [1, 3]])
TABLES = {
    "numbers": "id,x,y\n1,0.5,1\n2,2,0\n3,1e-3,3\n",
    "commas": "Title\n\n;x;y\n1;0,5;1\n2;2;0\n3;1,5;3\n",
    "spaces": "3 2\n1 0.5 1\n2 2 0\n3 1 3\n",
    "lists": 'id,text,vector\n1,"a b","[1, 2]"\n2,b c,"[0.5 1]"\n3,c,"[3, 4]"\n',
    "parquet": lambda file: pd.DataFrame({"id": [1, 2, 3], "text": list("abc"), "x": ROWS[:, 0]}).to_parquet(
        file, compression=None
    ),
    "jsonl": "".join(f'{{"id": {v}, "text": "a b", "y": {v}, "feat": [{v}, 0.5]}}\n' for v in (1, 2, 3)),
    "json": '{"text": {"1": "a", "2": "b", "3": "a"}, "x": {"1": 0.5, "2": 2, "3": 1}}',
    "dgl": 'node_id,label,feat\n1,0,"1.0, 2"\n2,1,"0.5, 1"\n3,0,"3, 4"\n',
    "npy": ROWS,
    "npz": lambda file: sparse.save_npz(file, sparse.csr_array(ROWS), compressed=False),
}


@pytest.mark.parametrize("kind", TABLES)
def test_node_and_feature_files(read, saved, kind):
    rng, data = random.Random(kind), saved(TABLES[kind]).path.read_bytes()
    base = read("1,2\n", "id,x,text\n1,5,a\n2,6,b\n")
    for _ in range(3 * ROUNDS):
        options = rng.choice([{}, {"file": "1,2\n2,3\n"}, {"base": base}])
        role = rng.choice(["nodes", "features"])
        if role == "nodes" and rng.random() < 0.3:
            options["text_column"] = "text"
        check(read, **{role: mutated(data, rng)}, **options)
