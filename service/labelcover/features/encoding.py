"""Turning texts of any length into vectors, with a sentence encoder."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features.batches import Batches
from labelcover.features.encoder import Encoder, loaded
from labelcover.features.quantised import Quantised
from labelcover.features.scaling import unit
from labelcover.runtime.progress import Progress, silent
from labelcover.runtime.settings import Settings

TEXTS_AT_ONCE = 4096
LETTERS_AT_ONCE = 2**22
LETTERS_PER_TOKEN = 20
"""A text is cut to this many letters for each token that is encoded, so a book costs no more."""
MOST_TOKENS = 32768
"""That are encoded of one text."""


def encode(
    encoder: Encoder, texts: pa.Array, settings: Settings, progress: Progress = silent
) -> tuple[np.ndarray, np.ndarray]:
    """A unit row for each text, or zeros for an empty one; and whether each was cut short."""
    model = loaded(encoder, settings)
    most = MOST_TOKENS if encoder.in_pieces else min(model.longest, MOST_TOKENS)
    distinct = pc.utf8_trim_whitespace(texts).dictionary_encode()  # Identical texts are encoded once.
    letters = pc.utf8_length(distinct.dictionary).to_numpy()
    vectors = np.zeros((len(letters), model.width), np.float32)
    is_cut = letters > most * LETTERS_PER_TOKEN
    order = np.argsort(-letters, kind="stable")[: np.count_nonzero(letters)]
    cost, done = np.minimum(letters[order], 5 * most), 0.0
    groups = np.cumsum(np.maximum(cost, LETTERS_AT_ONCE // TEXTS_AT_ONCE)) // LETTERS_AT_ONCE
    for places in filter(len, np.split(np.arange(len(order)), np.flatnonzero(np.diff(groups)) + 1)):
        rows = order[places]
        some = pc.utf8_slice_codeunits(distinct.dictionary.take(rows), 0, most * LETTERS_PER_TOKEN)
        pieces, owners, tokens, is_longer = _pieces(model, encoder, some.to_pylist())
        is_cut[rows] |= is_longer
        for batch, encoded in model.encode(pieces, tokens):
            np.add.at(vectors, rows[owners[batch]], encoded)
            done += cost[places].sum() * tokens[batch].sum() / tokens.sum()
            progress(min(done / cost.sum(), 1))
    which = distinct.indices.to_numpy()
    return unit(vectors)[which], is_cut[which]


def _pieces(
    model: Batches | Quantised, encoder: Encoder, texts: list[str]
) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """Cut texts into even pieces that the model can read.

    Gives the pieces, each one's text and count of tokens, and whether each text goes on past its pieces.
    """
    if (added := model.added) is None:
        return texts, np.arange(len(texts)), np.ones(len(texts), int), np.zeros(len(texts), bool)
    room = max(1, min(model.longest, MOST_TOKENS) - added)
    most = MOST_TOKENS if encoder.in_pieces else room
    spans = model.spans(texts, most + 1)
    pieces, owners, tokens = [], [], []
    for owner, (text, own) in enumerate(zip(texts, spans, strict=True)):
        length = min(len(own), most)
        count = max(1, -(-length // room))
        starts = [0, *(own[length * piece // count][0] for piece in range(1, count)), len(text)]
        pieces += [text[start:end] for start, end in pairwise(starts)]
        owners += [owner] * count
        tokens += [added + max(1, length // count)] * count
    return pieces, np.array(owners), np.array(tokens), np.array([len(own) > most for own in spans])
