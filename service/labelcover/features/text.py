"""Features from text."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

_MOST_TERMS = 50_000
# Thai, Lao, Burmese, Khmer, kana and Han are written without spaces, so pairs of characters stand for words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # Indic vowel signs, which \w leaves out.
_WORD = re.compile(f"(?:[^\\W{UNSPACED}가-힣]|[{_MARKS}])+")
_PAIR = re.compile(f"(?=([{UNSPACED}]{{2}}))")
_SINGLE = re.compile(f"[{UNSPACED}]")
_HANGUL = re.compile("[가-힣]+")
_PARTICLE = re.compile("[이가은는을를에의도만과와로]|으로|에서|에게|까지|부터|이랑|하고|에[는도]")
# A flag is two letters. Skin tones and the joiners of compound emoji are passed over.
_EMOJI = re.compile(
    "[\U0001f1e6-\U0001f1ff]{2}|[\u231a-\u23ff\u2600-\u27bf\u2b00-\u2b55\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"
)
# Arabic and Hebrew are written with or without their vowel marks, and Arabic with or without stretching.
_OPTIONAL = re.compile(
    "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed]"
)


class TfIdf(NamedTuple):
    """The most common words of some texts, and each one's inverse document frequency."""

    terms: pa.Array
    idf: np.ndarray

    def apply(self, texts: Sequence[str]) -> sparse.csr_array:
        """Rows for other texts. A word that is not among `terms` counts for nothing."""
        vectorizer = _vectorizer(vocabulary=self.terms.to_pylist())
        vectorizer.idf_ = self.idf
        return _sorted(vectorizer.transform(texts))


def tf_idf(texts: Sequence[str], most_terms: int) -> tuple[sparse.csr_array, TfIdf] | None:
    """TF-IDF rows of unit length over the most common words, or None if the texts have no words."""
    if not any(map(_terms, texts)):
        return None
    vectorizer = _vectorizer(max_features=min(most_terms, _MOST_TERMS))
    features = _sorted(vectorizer.fit_transform(texts))
    return features, TfIdf(pa.array(vectorizer.get_feature_names_out()), vectorizer.idf_)


def _vectorizer(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=_terms, sublinear_tf=True, dtype=np.float32, **options)


def _sorted(rows: sparse.spmatrix) -> sparse.csr_array:
    features = sparse.csr_array(rows)
    features.sort_indices()
    return features


def _terms(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    if text.isascii():
        return _WORD.findall(text)
    text = _OPTIONAL.sub("", text).replace("\u0671", "\u0627")  # Alef with the mark of a silent start.
    stems = [stem for word in _HANGUL.findall(text) for stem in _stems(word)]
    return _WORD.findall(text) + _SINGLE.findall(text) + _PAIR.findall(text) + stems + _EMOJI.findall(text)


def _stems(word: str) -> list[str]:
    """Korean joins particles and endings to a word, so its beginnings stand for it too."""
    if _PARTICLE.fullmatch(word):  # After a number or a word in another script.
        return []
    shortest = 1 if _PARTICLE.fullmatch(word, 1) else 2
    return [word, *(word[:length] for length in range(shortest, min(len(word), 7)))]
