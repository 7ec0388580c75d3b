"""Node ids: checking them, numbering them, and noticing ones that a tool has mangled."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.errors import BadInput, quoted
from labelcover.formats.values import Column
from labelcover.settings import Settings

NO_IDS = pa.array([], pa.large_string())
_SAVETXT = r"^-?[0-9]\.[0-9]{18}e\+(0[0-9]|1[0-5])$"
_MANGLED = r"^-?[0-9]([.,][0-9]+)?[Ee]\+[0-9]{2}$|^#(N/A|REF!|VALUE!|NAME\?|DIV/0!)$|\n"


def encode(columns: Sequence[Column]) -> tuple[pa.LargeStringArray, np.ndarray]:
    """The distinct ids in order of appearance, and the number of each cell, column after column."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column]) if len(chunk)]
    if not chunks:
        return NO_IDS, np.empty(0, np.int32)
    if len({chunk.type for chunk in chunks}) > 1 or sum(chunk.nbytes for chunk in chunks) >= 2**31:
        chunks = [chunk.cast(pa.large_string()) for chunk in chunks]
    encoded = pa.chunked_array(chunks).dictionary_encode().chunks
    numbers = np.concatenate([chunk.indices.to_numpy() for chunk in encoded])
    return encoded[-1].dictionary.cast(pa.large_string()), numbers


def counted(first: int, count: int) -> pa.LargeStringArray:
    return pa.array(np.arange(first, first + count)).cast(pa.large_string())


def check_ids(ids: pa.Array, settings: Settings, place: Callable[[int], str]) -> None:
    """Refuse distinct ids that are too many, too long, empty or hold NUL. `place` locates one."""
    settings.check("max_nodes", len(ids), "The number of nodes")
    if not len(ids):
        return
    lengths = pc.binary_length(ids).to_numpy()
    if lengths.min() == 0:
        raise BadInput(
            f"{place(int(lengths.argmin()))}: a node id is missing. Fill it in, or remove the row."
        )
    if lengths.max() > settings.max_id_length:
        longest = int(lengths.argmax())
        settings.check("max_id_length", lengths[longest], f"{place(longest)}: the length of an id in bytes")
    if not _bytes(ids).all() and (found := pc.index(pc.match_substring(ids, "\0"), True).as_py()) >= 0:
        raise BadInput(
            f"{place(found)}: the id {quoted([ids[found].as_py()])} holds a NUL character. "
            "Remove it or, if the file is UTF-16, set `encoding`."
        )


def _bytes(ids: pa.Array) -> np.ndarray:
    return np.frombuffer(ids.buffers()[2] or b"", np.uint8)


def from_savetxt(ids: pa.Array) -> pa.Array:
    """Integers that `numpy.savetxt` wrote as 1.000000000000000000e+00, or else the ids as they are."""
    for some in (ids[:1], ids):
        if not len(some) or pc.match_substring_regex(some, _SAVETXT).false_count:
            return ids
    numbers = ids.cast(pa.float64()).to_numpy()
    if (numbers != np.floor(numbers)).any() or len(np.unique(numbers)) < len(numbers):
        return ids
    return pa.array(numbers.astype(np.int64)).cast(pa.large_string())


def doubts(ids: pa.Array) -> list[str]:
    """Warnings about ids that are kept exactly, but that the user may not have meant."""
    notes = []
    data = _bytes(ids)
    suspect = any((data == mark).any() for mark in b"+#\n")
    if suspect and len(odd := ids.filter(pc.match_substring_regex(ids, _MANGLED))):
        notes.append(
            f"Some ids look like a spreadsheet's rounded numbers or errors, or span lines: "
            f"{quoted(odd[:3].to_pylist())}. They were kept as written. If they are damaged, export ids as text."
        )

    plain = ids
    if (data == ord(".")).any():
        plain = pc.replace_substring_regex(plain, r"^(-?[0-9]+)\.0$", r"\1")
    if data.max(initial=0) > 127:
        plain = pc.utf8_normalize(plain, "NFKD")
    if len(ids) <= 100_000:  # Larger graphs are not typed by hand, and the check would slow them.
        plain = pc.utf8_lower(pc.utf8_trim_whitespace(plain))
    if plain is not ids and not plain.equals(ids):
        _, numbers = encode([plain])
        if (counts := np.bincount(numbers)).max() > 1:
            alike = ids.filter(numbers == np.argmax(counts > 1))
            notes.append(
                f"Some ids differ only in letter case, spaces, the coding of accents or a final .0, such as "
                f"{quoted(alike[:2].to_pylist())}. They are separate nodes: spell them alike if they are one."
            )
    return notes
