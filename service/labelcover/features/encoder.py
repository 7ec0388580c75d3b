"""Pretrained sentence encoders. They run here: a model is downloaded once, and no text leaves the machine."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.messages.hints import suggestion
from labelcover.runtime import sharing
from labelcover.runtime.device import gpu_fault, has_driver
from labelcover.runtime.errors import BadInput, Broken, Conflict
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings

BUILT_IN = {
    "default": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
TEXTS_AT_ONCE = 4096
TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 32768}
"""In a batch. On a CPU its layers should fit the cache."""
LETTERS_PER_TOKEN = 20
"""A text is cut to this many letters for each token that the model reads, so a book costs no more."""


class Encoder(NamedTuple):
    """What a graph records, so that later texts are embedded alike."""

    name: str
    model: str | None
    """Its id on Hugging Face. None for a folder, which the settings place."""
    revision: str
    """The commit, or a digest of the folder's files."""


def allowed(settings: Settings) -> dict[str, str]:
    entries = (entry.partition("=") for entry in settings.encoders.split(",") if entry.strip())
    return BUILT_IN | {name.strip(): (model or name).strip() for name, _, model in entries}


def source_of(name: str, settings: Settings) -> str:
    models = allowed(settings)
    if name not in models and name not in BUILT_IN.values():
        hint = suggestion(name, models)
        raise BadInput("unknown_encoder", name=name, encoders=list(models), suggestion=hint)
    return models.get(name, name)


def resolve(name: str, settings: Settings) -> Encoder:
    """The encoder that a name stands for now."""
    source = source_of(name, settings)
    if source.startswith(("/", ".", "~")) or Path(source).is_dir():
        return Encoder(name, None, _digest(source))
    with _loading(source):
        from huggingface_hub import hf_hub_download

        return Encoder(name, source, Path(hf_hub_download(source, "config.json")).parent.name)


def _digest(source: str) -> str:
    folder, digest = Path(source).expanduser(), hashlib.sha256()
    if not (folder / "config.json").is_file():
        raise Broken("encoder_folder_empty")
    for path in sorted(folder.rglob("*")):
        is_cached = ".cache" in path.relative_to(folder).parts
        if path.suffix in (".json", ".safetensors", ".txt", ".model") and not is_cached:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


@contextmanager
def _loading(name: str) -> Iterator[None]:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        yield
    except ImportError as error:
        raise Conflict("text_extra_missing", error=error) from error
    except (OSError, ValueError) as error:
        raise Broken("encoder_unreadable", name=name, error=type(error).__name__) from error


@lru_cache(maxsize=2)
def _model(encoder: Encoder, settings: Settings) -> Any:
    source = encoder.model or allowed(settings).get(encoder.name)
    if source is None or (encoder.model is None and _digest(source) != encoder.revision):
        raise Conflict("encoder_changed", name=encoder.name)
    with _loading(encoder.model or encoder.name):
        from sentence_transformers import SentenceTransformer

        def load(local: bool) -> Any:
            return SentenceTransformer(
                encoder.model or str(Path(source).expanduser()),
                revision=encoder.model and encoder.revision,
                device="cuda" if has_driver() and not gpu_fault() else "cpu",
                local_files_only=local,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True},
            )

        if _is_downloaded(encoder):
            with suppress(OSError, ValueError):
                return load(local=True)
        return load(local=False)


def _is_downloaded(encoder: Encoder) -> bool:
    """The pooling's settings are fetched last. Without them the library would quietly use its own."""
    from huggingface_hub import try_to_load_from_cache

    return not encoder.model or isinstance(
        try_to_load_from_cache(encoder.model, "1_Pooling/config.json", revision=encoder.revision), str
    )


def encode(
    encoder: Encoder, texts: pa.Array, settings: Settings, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """A unit row for each text, or zeros for an empty one; and whether each was cut short."""
    model = _model(encoder, settings)
    import torch

    most = model.max_seq_length
    most_letters = most * LETTERS_PER_TOKEN
    distinct = pc.utf8_trim_whitespace(texts).dictionary_encode()  # Identical texts are encoded once.
    letters = pc.utf8_length(distinct.dictionary).to_numpy()
    vectors = np.zeros((len(letters), model.get_embedding_dimension()), np.float32)
    is_cut = letters > most_letters
    order = np.argsort(-letters, kind="stable")[: np.count_nonzero(letters)]
    cost, done = np.minimum(letters, 5 * most), 0
    for start in range(0, len(order), TEXTS_AT_ONCE):
        rows = order[start : start + TEXTS_AT_ONCE]
        some = pc.utf8_slice_codeunits(distinct.dictionary.take(rows), 0, most_letters).to_pylist()
        tokenised = model.tokenizer(some, truncation=True, max_length=most + 1, return_length=True)
        tokens = np.array(tokenised["length"])
        is_cut[rows] |= tokens > most
        # Texts with as many tokens go together, so that next to nothing is padding.
        waiting = np.argsort(-tokens, kind="stable")
        while len(waiting):
            size = max(1, TOKENS_AT_ONCE[model.device.type] // tokens[waiting[0]])
            batch, waiting = waiting[:size], waiting[size:]
            torch.set_num_threads(sharing.threads())
            options = {"batch_size": len(batch), "normalize_embeddings": True, "show_progress_bar": False}
            vectors[rows[batch]] = model.encode([some[at] for at in batch], **options)
            done += cost[rows[batch]].sum()
            progress(done / cost.sum())
    which = distinct.indices.to_numpy()
    return vectors[which], is_cut[which]
