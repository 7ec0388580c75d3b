"""Stored embeddings are keyed on `VERSION`, so what `embed` returns may change only with it."""

import json

import pytest

from labelcover.features.embedding import VERSION, embed, usual_shares
from tests.generators import generated
from tests.samples import FIXTURES

GRAPHS = ["no_features", "weak_homophily", "tabular", "digits"]
FILE = FIXTURES / "stored" / f"embedding-{VERSION}.json"


def fingerprint(name):
    """Products of rows, which the signs and the order of the axes do not affect."""
    embedding = embed(generated(name).graph)
    rows = embedding.rows * embedding.scales(usual_shares() + 0.01)
    return [rows.shape[1], *(rows[:30] * rows[30:60]).sum(axis=1).astype(float).round(4).tolist()]


@pytest.mark.parametrize("name", GRAPHS)
def test_the_embedding_is_what_its_version_gave(name):
    remedy = f"Raise VERSION, then run `python -m {__name__}`."
    assert fingerprint(name) == pytest.approx(json.loads(FILE.read_text())[name], abs=2e-3), remedy


if __name__ == "__main__":
    with FILE.open("x") as file:  # Never over an earlier version's.
        json.dump({name: fingerprint(name) for name in GRAPHS}, file)
