"""From texts alone, through HTTP: accuracy with and without class names, new texts, and the encoder's speed.

python -m benchmarks.texts accuracy --data DIR
python -m benchmarks.texts encoders --data DIR
"""

import statistics
import tempfile
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path

import click
import numpy as np
import pyarrow as pa

import labelcover
from benchmarks import projects
from benchmarks.measure import print_row, timed
from labelcover.features.encoder import BUILT_IN, resolve
from labelcover.features.encoding import encode
from labelcover.ingest.formats.tables.export import write_csv
from labelcover.runtime.settings import Settings
from tests.harness import Client, Server
from tests.samples import ASYNC, csv_rows

HELD_OUT = 500
PAUSE = 0.3
"""Between looks at an upload. Each one takes a core from the encoder."""


@click.group()
def main() -> None:
    pass


def options(command):
    command = click.option("--data", type=click.Path(exists=True, path_type=Path), required=True)(command)
    return main.command()(click.option("--name", default="banking77", show_default=True)(command))


def texts_of(folder: Path) -> dict[str, str]:
    return {row["id"]: row["text"] for row in csv_rows((folder / "nodes.csv").read_text("utf-8"))}


def invented(texts: dict[str, str], count: int) -> dict[str, str]:
    """Each joins halves of two real ones."""
    real = [text.split() for text in texts.values()]
    pairs = np.random.default_rng(0).integers(len(real), size=(2 * count, 2))
    joined = dict.fromkeys(" ".join(real[a][:5] + real[b][-5:]) for a, b in pairs)
    return {f"t{at}": text for at, text in zip(range(count), joined, strict=False)}


def upload(api: Client, texts: dict[str, str]) -> str:
    sent = {"files": {"nodes": "".join(write_csv(["id", "text"], texts.items()))}, "headers": ASYNC}
    started = api.post("/graphs", data={"text_column": "text", "encoder": "default"}, **sent)
    return api.wait(started.headers["Location"], seconds=3600, pause=PAUSE)["graph_id"]


def list_classes(api: Client, graph: str, names: list[str]) -> None:
    api.ok(f"PUT /graphs/{graph}/classes", json={"items": [{"name": name} for name in names]})


@options
@click.option("--seeds", default=5, show_default=True)
def accuracy(data: Path, name: str, seeds: int) -> None:
    texts, truth = texts_of(data / name), projects.truth_of(data / name)
    names, budgets = sorted({*truth.values()}), (0, 20, 100, 300, 600)
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        api = server.client()
        graph = upload(api, texts)
        print_row(["labels", *budgets], header=True)
        for row, listed in (("with names", names), ("without", [])):
            list_classes(api, graph, listed)
            scores = defaultdict(list)
            for k, seed in [(0, 0)] * bool(listed) + [*product(budgets[1:], range(seeds))]:
                projects.forget_labels(api, graph)
                if k:
                    projects.label_picks(api, graph, truth, k=k, seed=seed)
                scores[k].append(projects.accuracy(api, graph, api.train(graph, seed=seed)["id"], truth))
            print_row([row, *(f"{np.mean(scores[k]):.1f}" if scores[k] else "" for k in budgets)])

        own, splits = [], []
        for seed in range(seeds):
            held = np.random.default_rng(seed).choice(list(texts), HELD_OUT, replace=False).tolist()
            graph = upload(api, {id: texts[id] for id in texts.keys() - held})
            list_classes(api, graph, names)
            projects.label_picks(api, graph, truth, k=300, seed=seed)
            splits.append((api.train(graph, seed=seed)["id"], held))
            own.append(projects.accuracy(api, graph, splits[-1][0], truth))

        def predict(run: str, held: list[str]) -> list[bool]:
            items = server.client().ok(
                f"POST /runs/{run}/predict", json={"items": [{"text": texts[id]} for id in held]}
            )
            return [one["label"] == truth[id] for one, id in zip(items["items"], held, strict=True)]

        before = [predict(*split) for split in splits]
        server.kill()
        server.start()
        same = before == [predict(*split) for split in splits]
        print(
            f"The graph's own nodes {np.mean(own):.1f}, new texts {100 * np.mean(before):.1f}; the same "
            f"after a restart: {same}"
        )


@options
@click.option("--seeds", default=5, show_default=True)
@click.option("--rounds", default=3, show_default=True)
def encoders(data: Path, name: str, seeds: int, rounds: int) -> None:
    """The default encoder beside plain sentence-transformers, both loaded, on this machine's GPU or CPU."""
    from sentence_transformers import SentenceTransformer

    texts, truth, settings = texts_of(data / name), projects.truth_of(data / name), Settings()
    written, truth = [*texts.values()], np.array([truth[id] for id in texts])
    sides = {
        "sentence-transformers": SentenceTransformer(BUILT_IN["default"]).encode,
        "labelcover": lambda some: encode(resolve("default", settings), pa.array(some), settings)[0],
    }
    for side in sides.values():
        side(written[:50])
    turns = [[timed(partial(side, written)) for side in sides.values()] for _ in range(rounds)]
    budgets = (100, 300, 1000)
    print_row(["", "texts a second", *(f"{k} labels" for k in budgets)], header=True)
    for row, own in zip(sides, zip(*turns, strict=True), strict=True):
        scores = [np.mean([_accuracy(own[0][1], truth, k, seed) for seed in range(seeds)]) for k in budgets]
        rate = len(written) / statistics.median(seconds for seconds, _ in own)
        print_row([row, f"{rate:,.0f}", *(f"{100 * score:.1f}" for score in scores)])


def _accuracy(vectors: np.ndarray, truth: np.ndarray, k: int, seed: int) -> float:
    """From the vectors alone, with the same random labels for both sides."""
    given = np.random.default_rng(seed).permutation(len(truth))[:k]
    model = labelcover.train(
        None, features=vectors, labels=dict(zip(given.tolist(), truth[given].tolist(), strict=True))
    )
    return np.delete(np.array(model.predictions.labels) == truth, given).mean()


if __name__ == "__main__":
    main()
