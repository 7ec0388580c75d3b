"""Loading encoders: from the cache without the network, with their prompts, and never from a pickle."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from labelcover.features import encoder, quantised
from labelcover.features.batches import Batches
from labelcover.features.encoding import encode
from labelcover.runtime.errors import Broken
from labelcover.runtime.settings import Settings

library = pytest.importorskip("sentence_transformers")
TEXTS = ["red apple", "pear", "red red pear"]


@pytest.fixture
def static(tmp_path):
    """A static model of five words with random weights, in a folder."""
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = Tokenizer(
        models.WordLevel({w: at for at, w in enumerate(["?", "red", "apple", "pear", "ask"])}, "?")
    )
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    return library.SentenceTransformer(modules=[StaticEmbedding(words, embedding_dim=8)], device="cpu")


def encoded(folder):
    settings = Settings(encoders=f"own={folder}")
    return encode(encoder.resolve("own", settings), pa.array(TEXTS), settings)[0]


@pytest.mark.parametrize(
    ("folder", "prompts", "before"),
    [
        ("plain", {}, ""),
        ("asking", {"query": "ask ", "document": ""}, "ask "),
        ("e5-small-v2", {}, "query: "),
    ],
)
def test_a_static_model_encodes_with_its_prompt(static, tmp_path, folder, prompts, before):
    expected = static.encode([before + text for text in TEXTS], normalize_embeddings=True)
    static.prompts = prompts
    static.save(str(tmp_path / folder), create_model_card=False)
    np.testing.assert_allclose(encoded(tmp_path / folder), expected, atol=1e-6)


def test_pickled_weights_and_a_broken_model_are_refused(static, tmp_path):
    static.save(str(tmp_path / "pickled"), safe_serialization=False, create_model_card=False)
    static.save(str(tmp_path / "broken"), create_model_card=False)
    (tmp_path / "broken" / "tokenizer.json").write_text("{}")
    for folder, code in (("pickled", "encoder_without_safetensors"), ("broken", "encoder_unreadable")):
        with pytest.raises(Broken) as refusal:
            encoded(tmp_path / folder)
        assert refusal.value.message.code == code


def test_a_cached_model_is_resolved_without_asking_the_hub(tmp_path):
    model = tmp_path / "hub" / ("models--" + encoder.BUILT_IN["default"].replace("/", "--"))
    for file, text in (("refs/main", "a" * 40), (f"snapshots/{'a' * 40}/modules.json", json.dumps([]))):
        (model / file).parent.mkdir(parents=True)
        (model / file).write_text(text)
    code = "from labelcover.features.encoder import *; print(resolve(BUILT_IN['default'], Settings())[2])"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hub = {
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}",
        }
        printed = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | hub, text=True, timeout=60
        )
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert printed.strip() == "a" * 40


@pytest.mark.parametrize(("fits", "devices"), [(2, {"cuda"}), (0, {"cpu"})])
def test_a_full_gpu_gets_smaller_batches_and_then_gives_way_to_the_cpu(fits, devices):
    import torch

    class Card:
        """Stands in for a model on a GPU that holds only so many texts."""

        used = set()

        def encode(self, texts, device, **options):
            if device == "cuda" and len(texts) > fits:
                raise torch.OutOfMemoryError
            self.used.add(device)
            return np.array(texts, int)

    batches = Batches(Card(), None, "cuda").encode(list("0123456"), np.full(7, 100))
    places, vectors = map(np.concatenate, zip(*batches, strict=True))
    assert (sorted(places), vectors.tolist(), Card.used) == (list(range(7)), places.tolist(), devices)


def test_a_long_text_counts_whole_unless_its_graph_was_stored_without_that():
    settings, start = Settings(), "The weather was mild that week. " * 40
    texts = pa.array([start + "A cat slept. " * 90, start + "Interest rates rose. " * 90, "A cat slept."])
    whole = encoder.resolve("default", settings)
    vectors, is_cut = encode(whole, texts, settings)
    assert not is_cut.any() and vectors[0] @ vectors[2] > vectors[1] @ vectors[2] + 0.2
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    stored = encoder.Encoder(*whole[:4])
    beginnings, is_cut = encode(stored, texts, settings)
    assert is_cut.tolist() == [True, True, False]
    assert beginnings[0] == pytest.approx(beginnings[1], abs=1e-5)
    assert beginnings[2] == pytest.approx(vectors[2], abs=1e-5)


def test_a_graph_keeps_the_form_of_the_default_that_it_has(monkeypatch):
    settings, full = Settings(), encoder.BUILT_IN["default"]
    made = {}
    for device in ("cpu", "cuda"):
        monkeypatch.setattr(encoder, "_device", lambda device=device: device)
        made[device] = encoder.resolve("default", settings)
    assert (made["cpu"].is_quantised, made["cuda"].model) == (True, full)
    for device in made:
        monkeypatch.setattr(encoder, "_device", lambda device=device: device)
        assert [encoder.resolve("default", settings, one) for one in made.values()] == [*made.values()]
        assert encoder.resolve("default", Settings(encoders=f"default={full}")) == made["cuda"]


def test_a_quantised_vector_does_not_depend_on_the_other_texts():
    texts = [f"Where is my card number {number}?" for number in range(20)] + ["A much longer question. " * 9]
    quick = encoder.resolve("default", Settings(), encoder.Encoder("default", quantised.MODEL, ""))
    together = encode(quick, pa.array(texts), Settings())[0]
    alone = [encode(quick, pa.array([text]), Settings())[0][0] for text in texts]
    assert np.abs(together - alone).max() < 1e-6
