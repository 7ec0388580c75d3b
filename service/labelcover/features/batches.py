"""Running a model of sentence-transformers, on a GPU or a CPU."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from labelcover.runtime import sharing

TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 32768}
"""In a batch. On a CPU its layers should fit the cache."""


class Batches:
    """Encodes in batches. A GPU out of memory gets smaller ones, and at last gives way to the CPU."""

    def __init__(self, model: Any, prompt: str | None, device: str) -> None:
        self.model, self.prompt, self.device, self.tokens = model, prompt, device, TOKENS_AT_ONCE[device]

    @property
    def width(self) -> int:
        return self.model.get_embedding_dimension()

    @property
    def longest(self) -> int:
        """The tokens that it reads at once."""
        return self.model.max_seq_length

    @property
    def added(self) -> int | None:
        """The tokens that each text gets beside its own. None for a static model, which reads any length."""
        tokenizer = self.model.tokenizer
        return len(tokenizer(self.prompt or "")["input_ids"]) if callable(tokenizer) else None

    def spans(self, texts: list[str], most: int) -> list[list[tuple[int, int]]]:
        """Give the places of each text's first tokens."""
        options = {"add_special_tokens": False, "truncation": True, "max_length": most}
        return self.model.tokenizer(texts, return_offsets_mapping=True, **options)["offset_mapping"]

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
