"""Pretrained sentence encoders. They run here: a model is downloaded once, and no text leaves the machine."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features.scaling import unit
from labelcover.messages.hints import suggestion
from labelcover.runtime import sharing
from labelcover.runtime.device import gpu_fault, has_driver
from labelcover.runtime.errors import BadInput, Broken, Conflict, Refusal
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings

BUILT_IN = {
    "default": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
TEXTS_AT_ONCE = 4096
LETTERS_AT_ONCE = 2**22
TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 32768}
"""In a batch. On a CPU its layers should fit the cache."""
LETTERS_PER_TOKEN = 20
"""A text is cut to this many letters for each token that is encoded, so a book costs no more."""
MOST_TOKENS = 32768
"""That are encoded of one text."""
_WEIGHTLESS = ("Transformer", "Pooling", "Normalize")
"""Modules that bring no pickle: the first is told to read only safetensors, and the rest have no weights."""


class Encoder(NamedTuple):
    """What a graph records, so that later texts are embedded alike."""

    name: str
    model: str | None
    """Its id on Hugging Face. None for a folder, which the settings place."""
    revision: str
    """The commit, or a digest of the folder's files."""
    prompt: str | None = None
    """What stands before each text, where the model was trained with that and does not add it itself."""
    in_pieces: bool = False
    """Whether a text too long for the model gets the mean of its pieces, or the vector of its beginning."""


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
    """The encoder that a name stands for. Once a model is in the cache, Hugging Face is not asked again."""
    source = source_of(name, settings)
    is_folder = source.startswith(("/", ".", "~")) or Path(source).is_dir()
    with _loading(name if is_folder else source):
        find = partial(_in_folder, source) if is_folder else _finder(source)
        settings_file, modules = find("config_sentence_transformers.json"), find("modules.json")
        if not (first := modules or find("config.json")):
            raise Broken("encoder_folder_empty") if is_folder else FileNotFoundError
        for module in json.loads(modules.read_bytes()) if modules else ():
            if not module["type"].endswith(_WEIGHTLESS) and not find(
                str(PurePosixPath(module["path"], "model.safetensors"))
            ):
                raise Broken("encoder_without_safetensors", name=name, module=module["path"])
        prompt = _prompt(source, json.loads(settings_file.read_bytes()) if settings_file else {})
    model, revision = (None, _digest(source)) if is_folder else (source, first.parent.name)
    return Encoder(name, model, revision, prompt, in_pieces=True)


def _in_folder(folder: str, file: str) -> Path | None:
    path = Path(folder).expanduser() / file
    return path if path.is_file() else None


def _finder(model: str) -> Callable[[str], Path | None]:
    """Gives a file of a model on Hugging Face, or None where it has none."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    def is_cached(file: str) -> bool:
        return isinstance(try_to_load_from_cache(model, file), str)

    is_known = is_cached("modules.json") or is_cached("config.json")

    def find(file: str) -> Path | None:
        is_local = is_cached(file) or (is_known and file.endswith(".json"))
        with suppress(EntryNotFoundError):
            return Path(hf_hub_download(model, file, local_files_only=is_local))
        return None

    return find


def _prompt(source: str, config: dict[str, Any]) -> str | None:
    """E5's models list no prompt, but their authors ask for that of a query wherever vectors are features."""
    prompts = config.get("prompts") or {}
    if config.get("default_prompt_name"):
        return None
    is_e5 = re.search(r"\be5-(small|base|large)(-v2)?/?$", source)
    return prompts.get("classification") or prompts.get("query") or ("query: " if is_e5 else None)


def _digest(source: str) -> str:
    folder, digest = Path(source).expanduser(), hashlib.sha256()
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
    except (Refusal, MemoryError):
        raise
    except Exception as error:  # The libraries' errors of the network and of formats have no common base.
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
                device="cpu",
                local_files_only=local,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True},
            )

        if _is_downloaded(encoder):
            with suppress(OSError, ValueError):
                return load(local=True)
        return load(local=False)


def _is_downloaded(encoder: Encoder) -> bool:
    """Whether each module's files are in the cache. Without the pooling's, the library would use its own."""
    if not encoder.model:
        return True
    from huggingface_hub import try_to_load_from_cache

    modules = try_to_load_from_cache(encoder.model, "modules.json", revision=encoder.revision)
    if not isinstance(modules, str):
        return modules is not None  # It is known to have none.
    poolings = (
        one["path"] for one in json.loads(Path(modules).read_bytes()) if one["type"].endswith("Pooling")
    )
    return all(Path(modules).with_name(folder).joinpath("config.json").exists() for folder in poolings)


def encode(
    encoder: Encoder, texts: pa.Array, settings: Settings, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """A unit row for each text, or zeros for an empty one; and whether each was cut short."""
    model = _model(encoder, settings)
    most = MOST_TOKENS if encoder.in_pieces else min(model.max_seq_length, MOST_TOKENS)
    distinct = pc.utf8_trim_whitespace(texts).dictionary_encode()  # Identical texts are encoded once.
    letters = pc.utf8_length(distinct.dictionary).to_numpy()
    vectors = np.zeros((len(letters), model.get_embedding_dimension()), np.float32)
    is_cut = letters > most * LETTERS_PER_TOKEN
    order = np.argsort(-letters, kind="stable")[: np.count_nonzero(letters)]
    cost, done = np.minimum(letters[order], 5 * most), 0.0
    batches = Batches(model, encoder.prompt, "cuda" if has_driver() and not gpu_fault() else "cpu")
    groups = np.cumsum(np.maximum(cost, LETTERS_AT_ONCE // TEXTS_AT_ONCE)) // LETTERS_AT_ONCE
    for places in filter(len, np.split(np.arange(len(order)), np.flatnonzero(np.diff(groups)) + 1)):
        rows = order[places]
        some = pc.utf8_slice_codeunits(distinct.dictionary.take(rows), 0, most * LETTERS_PER_TOKEN)
        pieces, owners, tokens, is_longer = _pieces(model, encoder, some.to_pylist())
        is_cut[rows] |= is_longer
        for batch, encoded in batches.encode(pieces, tokens):
            np.add.at(vectors, rows[owners[batch]], encoded)
            done += cost[places].sum() * tokens[batch].sum() / tokens.sum()
            progress(min(done / cost.sum(), 1))
    which = distinct.indices.to_numpy()
    return unit(vectors)[which], is_cut[which]


def _pieces(
    model: Any, encoder: Encoder, texts: list[str]
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Cut texts into even pieces that the model can read.

    Gives the pieces, each one's text and count of tokens, and whether each text goes on past its pieces.
    """
    if not callable(model.tokenizer):  # A static model reads any length and pads nothing.
        return texts, np.arange(len(texts)), np.ones(len(texts), int), np.zeros(len(texts), bool)
    added = len(model.tokenizer(encoder.prompt or "")["input_ids"])
    room = max(1, min(model.max_seq_length, MOST_TOKENS) - added)
    most = MOST_TOKENS if encoder.in_pieces else room
    options = {"add_special_tokens": False, "truncation": True, "max_length": most + 1}
    spans = model.tokenizer(texts, return_offsets_mapping=True, **options)["offset_mapping"]
    pieces, owners, tokens = [], [], []
    for owner, (text, own) in enumerate(zip(texts, spans, strict=True)):
        length = min(len(own), most)
        count = max(1, -(-length // room))
        starts = [0, *(own[length * piece // count][0] for piece in range(1, count)), len(text)]
        pieces += [text[start:end] for start, end in pairwise(starts)]
        owners += [owner] * count
        tokens += [added + max(1, length // count)] * count
    return pieces, np.array(owners), np.array(tokens), np.array([len(own) > most for own in spans])


class Batches:
    """Encodes in batches. A GPU out of memory gets smaller ones, and at last gives way to the CPU."""

    def __init__(self, model: Any, prompt: str | None, device: str) -> None:
        self.model, self.prompt, self.device, self.tokens = model, prompt, device, TOKENS_AT_ONCE[device]

    def encode(self, texts: list[str], tokens: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each batch's places and vectors. Texts of like length go together, so that little is padding."""
        import torch

        waiting = np.argsort(-tokens, kind="stable")
        options = {"prompt": self.prompt, "normalize_embeddings": True, "show_progress_bar": False}
        while len(waiting):
            batch = waiting[: max(1, self.tokens // tokens[waiting[0]])]
            torch.set_num_threads(sharing.threads())
            try:
                vectors = self.model.encode(
                    [texts[at] for at in batch], batch_size=len(batch), device=self.device, **options
                )
            except torch.OutOfMemoryError:
                if self.device == "cpu":
                    raise MemoryError from None
                self.tokens //= 2
                if len(batch) == 1:
                    self.device, self.tokens = "cpu", TOKENS_AT_ONCE["cpu"]
                continue
            waiting = waiting[len(batch) :]
            yield batch, vectors
