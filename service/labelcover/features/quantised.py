"""The default encoder as it runs on a CPU: with 8-bit weights, in ONNX Runtime, and without torch."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from labelcover.features.scaling import unit
from labelcover.runtime import sharing

MODEL = "Xenova/all-MiniLM-L6-v2"
_TEXTS_AT_ONCE = 256
"""Between looks at how many cores this process may use."""


class Quantised:
    """It encodes each text alone. In a batch, the scales of the 8 bits would depend on the other texts."""

    width, longest, added = 384, 256, 2

    def __init__(self, revision: str) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would be planned anew for each length.
        self._network = onnxruntime.InferenceSession(
            _file("onnx/model_quantized.onnx", revision), options, ["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(_file("tokenizer.json", revision))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def spans(self, texts: list[str], most: int) -> list[list[tuple[int, int]]]:
        return [one.offsets[:most] for one in self._tokenizer.encode_batch(texts, add_special_tokens=False)]

    def encode(self, texts: list[str], tokens: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            some = [
                one.ids for one in self._tokenizer.encode_batch_fast(texts[first : first + _TEXTS_AT_ONCE])
            ]
            with ThreadPoolExecutor(sharing.threads()) as threads:
                vectors = np.array([*threads.map(self._vector, some)])
            yield np.arange(first, first + len(some)), unit(vectors)

    def _vector(self, tokens: list[int]) -> np.ndarray:
        ids = np.array([[*tokens[:-1][: self.longest - 1], tokens[-1]]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return self._network.run(None, given)[0][0].mean(axis=0)


def _file(name: str, revision: str) -> str:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    with suppress(EntryNotFoundError):
        return hf_hub_download(MODEL, name, revision=revision, local_files_only=True)
    return hf_hub_download(MODEL, name, revision=revision)
