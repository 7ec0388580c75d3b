"""Whether a column of a node table can be learnt from, and as what. Ids and the like cannot."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from labelcover.features import cells
from labelcover.features.column_type import ColumnType
from labelcover.features.columns import MOST_VALUES, common_values
from labelcover.graph.cells import Column, is_plain
from labelcover.ingest.formats.nodes.screening import is_epoch, may_be_answers
from labelcover.ingest.formats.tables.layout import key
from labelcover.ingest.recipe import Reason
from labelcover.ingest.roles import TEXT_NAMES

PASSING = ("empty", "constant", "identifier")
"""The reasons that further rows may remove."""

_CODE = re.compile(
    r"(.*_)?(id|ids|uuid|guid|key|no|nr|number|code|sku|ref|zip|zipcode|postcode|postal|plz)_?"
    r"|id_.*|index|idx|row|#|unnamed:_[0-9]+"
    r"|(customer|cust|user|client|account|order|product|item|member|employee|store|row)(id|no|number)"
)
_TEXTS = {*TEXT_NAMES, "subject", "title", "description", "summary", "notes"}
_AREA = re.compile(r"zip|postal|post_?code|plz|(^|_)(icd|naics|sic|nace|mcc)")
_PERSONAL = re.compile(
    r"(.*_)?((first|last|sur|full|user|nick)_?name|e_?mail|(tele)?phone|mobile|fax|address|street|ssn|iban)[0-9]?"
)
_NAME = re.compile(r"(?!product|item|job|event)(.*_)?(name|label)")
_ADDRESS = r"^([^ @]+@[^ @]+\.[a-z]+|([a-z0-9]+://|www\.|/)[^ ]+|[0-9]{1,3}(\.[0-9]{1,3}){3})$"
_LIST_OF_NUMBERS = r"^(tensor\(|array\()?[\[({] *([-+.0-9e]+[,; ]|np\.)|^(-?[0-9]*\.[-+0-9e]+[,;| ]+){3}"
_WORD = r"\pL{2,}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_PROPER_NAME = r"^(\p{Lu}[\pL.'’-]*,? ?|(van|von|de|der|da|di|la|bin|al) ){1,4}$"


class Verdict(NamedTuple):
    type: ColumnType
    """What to read it as, if it is used."""
    reason: Reason | None = None
    """Why it is better left out."""


def judge(name: str, column: Column) -> Verdict:
    if is_nested(column):
        return Verdict("text", "nested")
    sample, name = cells.filled(column), key(re.sub("(?<=[a-z])(?=[A-Z])", "_", name))
    if not len(sample):
        return Verdict("text", "empty")
    kind, count = cells.type_of(column), len(cells.distinct(column)[0])
    numbers = cells.read(sample, kind, cells.notation_of(sample, kind)).numbers if kind == "number" else None
    is_whole = numbers is not None and not (numbers % 1 > 0).any()
    if count == 1:
        return Verdict(kind, "constant")
    if kind in ("category", "text"):
        found = _of_words(name, column, sample, count)
        if found.reason and not _CODE.fullmatch(name):  # Whoever asks for names gets their words.
            found = Verdict("text", found.reason)
    elif is_whole:
        found = _of_whole_numbers(name, column, count)
    else:
        found = Verdict(kind)
    is_few = count <= min(MOST_VALUES, len(column) / 2) or found.type == "category"
    is_answers = not found.reason and may_be_answers(name, is_whole and is_few, is_few)
    return Verdict(found.type, "answers") if is_answers else found


def is_nested(column: Column) -> bool:
    """Tell whether its cells are lists, structs or bytes."""
    kind = column.type
    return not (is_plain(kind) or pa.types.is_duration(kind) or pa.types.is_null(kind))


def _of_whole_numbers(name: str, column: Column, count: int) -> Verdict:
    if _CODE.fullmatch(name):
        return _of_codes(name, column)
    numbers = cells.read(column, "number", cells.notation_of(column, "number")).numbers
    numbers = numbers[~np.isnan(numbers)]
    if len(numbers) < 3:
        return Verdict("number")
    n, low, high = len(numbers), numbers.min(), numbers.max()
    # So many measurements in so narrow a range would have had a tie, or at least a gap.
    is_serial = len(np.unique(numbers)) == n and (high - low + 1 == n or n * n > 40 * (high - low))
    is_long = low >= 1e8 and high < 10 * low
    is_personal = low >= 1e5 and _PERSONAL.fullmatch(name)
    is_id = (is_serial or (is_long and count > n / 2)) and not is_epoch(numbers)
    return Verdict("number", "identifier" if is_id or is_personal else None)


def _of_codes(name: str, column: Column) -> Verdict:
    """A shop's or a region's code is a category. A customer's is not, though it may come several times."""
    words, places = cells.distinct(column)
    rows = np.sort(np.bincount(places)[cells.matches(words, ".")])[::-1][:MOST_VALUES]
    repeat = 2 * rows[rows > 1].sum() > cells.matches(words, ".")[places].sum()
    is_area = _AREA.search(name) and len(places) > MOST_VALUES and common_values(column)[0]
    return Verdict("category", None if repeat or is_area else "identifier")


def _of_words(name: str, column: Column, sample: pa.Array, count: int) -> Verdict:
    is_varied = len(sample.unique()) > len(sample) / 2
    if (is_varied or count > MOST_VALUES) and cells.matches(sample, _LIST_OF_NUMBERS).mean() > 0.5:
        return Verdict("text", "nested")
    words = pc.mean(pc.count_substring_regex(sample, _WORD)).as_py()
    if name in _TEXTS and (is_varied or count > MOST_VALUES):
        return Verdict("text")
    if _PERSONAL.fullmatch(name) or cells.matches(sample, _ADDRESS).mean() > 0.5:
        return Verdict("category", "identifier" if is_varied or count > MOST_VALUES else None)
    as_code = _of_codes(name, column)
    if _CODE.fullmatch(name) or _NAME.fullmatch(name) or (not is_varied and count <= MOST_VALUES):
        return as_code
    written = column.drop_null()[:1000].cast(pa.large_string())
    is_proper = pc.mean(pc.match_substring_regex(written, _PROPER_NAME).cast(pa.int8())).as_py() > 0.8
    has_spaces = cells.matches(sample, r"[ ,;|]|[^\x00-\x7f]").mean() > 0.5
    if has_spaces and words >= (1.5 if as_code.reason else 4) and not (is_proper and "title" not in name):
        return Verdict("text")
    return as_code if is_varied or (is_proper and words >= 2) else Verdict("category")
