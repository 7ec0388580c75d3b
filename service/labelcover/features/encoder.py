"""Pretrained sentence encoders. They run here: a model is downloaded once, and no text leaves the machine."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from labelcover.features import quantised
from labelcover.features.batches import Batches
from labelcover.messages.hints import suggestion
from labelcover.runtime.device import gpu_fault, has_driver
from labelcover.runtime.errors import BadInput, Broken, Conflict, Refusal
from labelcover.runtime.settings import Settings

BUILT_IN = {
    "default": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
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

    @property
    def is_quantised(self) -> bool:
        return self.model == quantised.MODEL

    @property
    def source(self) -> str | None:
        """The model as the settings name it."""
        return BUILT_IN["default"] if self.is_quantised else self.model


def allowed(settings: Settings) -> dict[str, str]:
    return BUILT_IN | _configured(settings)


def _configured(settings: Settings) -> dict[str, str]:
    entries = (entry.partition("=") for entry in settings.encoders.split(",") if entry.strip())
    return {name.strip(): (model or name).strip() for name, _, model in entries}


def source_of(name: str, settings: Settings) -> str:
    models = allowed(settings)
    if name not in models and name not in BUILT_IN.values():
        hint = suggestion(name, models)
        raise BadInput("unknown_encoder", name=name, encoders=list(models), suggestion=hint)
    return models.get(name, name)


def resolve(name: str, settings: Settings, before: Encoder | None = None) -> Encoder:
    """The encoder that a name stands for. Once a model is in the cache, Hugging Face is not asked again.

    The built-in default is quantised where no GPU is at hand. A graph keeps the form that it had `before`.
    """
    source = source_of(name, settings)
    if name == "default" and name not in _configured(settings):
        is_kept = before and before.name == name and before.source == source
        if before.is_quantised if before and is_kept else _device() == "cpu":
            source = quantised.MODEL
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


def _device() -> str:
    return "cuda" if has_driver() and not gpu_fault() else "cpu"


def loaded(encoder: Encoder, settings: Settings) -> Batches | quantised.Quantised:
    model = _model(encoder, settings)
    return model if encoder.is_quantised else Batches(model, encoder.prompt, _device())


@lru_cache(maxsize=2)
def _model(encoder: Encoder, settings: Settings) -> Any:
    source = encoder.model or allowed(settings).get(encoder.name)
    if source is None or (encoder.model is None and _digest(source) != encoder.revision):
        raise Conflict("encoder_changed", name=encoder.name)
    with _loading(encoder.model or encoder.name):
        if encoder.is_quantised:
            return quantised.Quantised(encoder.revision)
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
