"""Node ids: checking them, numbering them, and noticing ones that a tool has mangled."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.graph.build import buffers
from labelcover.graph.jit import kernel
from labelcover.ingest.formats.tables.values import Column
from labelcover.messages import Message
from labelcover.runtime.errors import BadInput
from labelcover.runtime.settings import Settings

NO_IDS = pa.array([], pa.large_string())
_SAVETXT = r"^-?[0-9]\.[0-9]{18}e\+(0[0-9]|1[0-5])$"
_MANGLED = r"^-?[0-9]([.,][0-9]+)?[Ee]\+[0-9]{2}$|^#(N/A|REF!|VALUE!|NAME\?|DIV/0!)$|[\n\x1b]"


@kernel
def _fnv1a(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for cell in range(len(hashes)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(offsets[cell], offsets[cell + 1]):
            value = (value ^ data[at]) * np.uint64(0x100000001B3)
        hashes[cell] = value
    return hashes


def encode(
    columns: Sequence[Column], hash_cells: Callable = _fnv1a
) -> tuple[pa.LargeStringArray, np.ndarray]:
    """The distinct ids in order of appearance, and the number of each cell, column after column."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column]) if len(chunk)]
    if not chunks:
        return NO_IDS, np.empty(0, np.int32)
    # Numbering 64-bit hashes, and then checking them against the text, takes half the time of numbering the
    # text: both steps let the processor wait for many cache misses at once.
    hashes = pa.chunked_array([hash_cells(*buffers(chunk)) for chunk in chunks])
    parts = [part.indices.to_numpy() for part in hashes.dictionary_encode().chunks]
    del hashes
    firsts, count = [], 0
    for chunk, part in zip(chunks, parts, strict=True):
        new = np.diff(np.maximum.accumulate(part).clip(count - 1), prepend=count - 1) > 0
        firsts.append(chunk.take(np.flatnonzero(new)).cast(pa.large_string()))
        count += len(firsts[-1])
    ids = pa.concat_arrays(firsts)
    known = buffers(ids)
    if not any(_collides(*buffers(chunk), part, *known) for chunk, part in zip(chunks, parts, strict=True)):
        return ids, np.concatenate(parts)
    encoded = pa.concat_arrays([chunk.cast(ids.type) for chunk in chunks]).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()  # Two ids shared a hash.


@kernel
def _collides(
    offsets: np.ndarray, data: np.ndarray, numbers: np.ndarray, known_offsets: np.ndarray, known: np.ndarray
) -> bool:
    """Whether any cell is not the known id that its number gives."""
    starts = np.empty(len(numbers), np.uint64)
    wrong = np.uint64(0)
    for cell, number in enumerate(numbers):
        starts[cell] = known_offsets[number]
        wrong |= (known_offsets[number + 1] - starts[cell]) ^ (offsets[cell + 1] - offsets[cell])
    if wrong:
        return True
    for cell, start in enumerate(starts):  # A tight loop over first bytes draws the ids into the cache.
        if offsets[cell] < offsets[cell + 1]:
            wrong |= known[start] ^ data[offsets[cell]]
    for cell, start in enumerate(starts):
        for at in range(offsets[cell + 1] - offsets[cell]):
            wrong |= known[start + at] ^ data[offsets[cell] + at]
    return bool(wrong)


def counted(first: int, count: int) -> pa.LargeStringArray:
    return pa.array(np.arange(first, first + count)).cast(pa.large_string())


def counts_rows(cells: Column) -> bool:
    """Tell whether a column of text only numbers its rows, from 0 or from 1."""
    first = cells[0].as_py()
    return first in ("0", "1") and pc.all(pc.equal(cells, counted(int(first), len(cells)))).as_py()


def next_number(ids: pa.Array) -> int:
    numbers = ids.filter(pc.match_substring_regex(ids, "^[0-9]{1,18}$")).cast(pa.int64())
    return max(len(ids), pc.max(numbers).as_py() + 1 if len(numbers) else 0)


def number_ids(
    columns: Sequence[Column], settings: Settings, place: Callable[[int], str]
) -> tuple[pa.LargeStringArray, np.ndarray]:
    """Encode the cells and check their ids. `place` locates a cell, counted through all the columns."""
    ids, numbers = encode(columns)
    check_ids(ids, settings, lambda node: place(int(np.argmax(numbers == node))))
    return ids, numbers


def check_ids(ids: pa.Array, settings: Settings, place: Callable[[int], str]) -> None:
    """Refuse distinct ids that are too many, too long, empty or hold NUL. `place` locates one."""
    settings.check("max_nodes", len(ids), "The number of nodes")
    if not len(ids):
        return
    lengths = pc.binary_length(ids).to_numpy()
    if lengths.min() == 0:
        raise BadInput("missing_id", place=place(int(lengths.argmin())))
    if lengths.max() > settings.max_id_length:
        longest = int(lengths.argmax())
        settings.check("max_id_length", lengths[longest], f"{place(longest)}: the length of an id in bytes")
    if not buffers(ids)[1].all() and (found := pc.index(pc.match_substring(ids, "\0"), True).as_py()) >= 0:
        raise BadInput("nul_in_id", place=place(found), id=ids[found].as_py())


def from_savetxt(ids: pa.Array) -> pa.Array:
    """Integers that `numpy.savetxt` wrote as 1.000000000000000000e+00, or else the ids as they are."""
    for sample in (ids[:1], ids):
        if not len(sample) or pc.match_substring_regex(sample, _SAVETXT).false_count:
            return ids
    numbers = ids.cast(pa.float64()).to_numpy()
    if (numbers != np.floor(numbers)).any() or len(np.unique(numbers)) < len(numbers):
        return ids
    return pa.array(numbers.astype(np.int64)).cast(pa.large_string())


def id_warnings(ids: pa.Array) -> list[Message]:
    """Warnings about ids that are kept exactly, but that the user may not have meant."""
    notes = []
    if len(odd := _among_integers(ids)):
        notes.append(Message("text_among_integer_ids", ids=odd))
    elif len(odd := _mangled(ids)):
        notes.append(Message("mangled_ids", ids=odd[:3]))
    if len(alike := _near_duplicates(ids)):
        notes.append(Message("near_duplicate_ids", ids=alike[:2]))
    return notes


def _among_integers(ids: pa.Array) -> pa.Array:
    integers = pc.ascii_is_decimal(ids)
    if 0 < integers.false_count <= 3 and integers.true_count > 3 * integers.false_count + 2:
        others = ids.filter(pc.invert(integers))  # As the NA that R writes for a missing number.
        return others.filter(pc.invert(pc.match_substring_regex(others, r"^-[0-9]+$")))
    return NO_IDS


def _mangled(ids: pa.Array) -> pa.Array:
    data = buffers(ids)[1]
    if any((data == mark).any() for mark in b"+#\n\x1b"):
        return ids.filter(pc.match_substring_regex(ids, _MANGLED))
    return NO_IDS


def _near_duplicates(ids: pa.Array) -> pa.Array:
    """One group of ids that a reader would take for the same."""
    plain, data = ids, buffers(ids)[1]
    if (data == ord(".")).any() and pc.ends_with(ids, ".0").true_count:
        plain = pc.replace_substring_regex(plain, r"^(-?[0-9]+)\.0$", r"\1")
    if data.max(initial=0) > 127:
        plain = pc.replace_substring(pc.utf8_normalize(plain, "NFKD"), "\u2019", "'")
    if len(ids) <= 100_000:  # Larger graphs are not typed by hand, and the check would slow them.
        plain = pc.utf8_lower(pc.utf8_trim(plain, " \t.\ufeff\u200b"))
    if plain is ids or plain.equals(ids):
        return NO_IDS
    _, numbers = encode([plain])
    repeated = np.bincount(numbers) > 1
    return ids.filter(numbers == repeated.argmax()) if repeated.any() else NO_IDS
