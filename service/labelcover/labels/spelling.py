"""The names of classes and of annotators: which are the same, which mean none, and which look like slips."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain

from labelcover.messages import Message

_MISSING = ["n/a", "#n/a", "<na>", "nan", "null", "\\n", "?", "??", "???", "-", "--", "tbd"]
_MISSING += ["unlabelled", "unlabeled", "notlabelled", "notlabeled", "nolabel", "no_label", "n.a."]
_MISSING += ["#div/0!", "#name?", "#ref!", "#value!"]
_DOUBTFUL = ["na", "unknown", "unk", "todo", "missing", "undefined", "unsure", "skip", "-1", "-9", "-99"]
_DOUBTFUL += ["-100", "-999", "-9999", "inf"]
"""These may be classes too: North America, an intent, or one side of a scale."""
_LOOKALIKES = str.maketrans("аеорсухіοα’‘‐–—−", "aeopcyxioa''----")  # Cyrillic, Greek and typography.
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]{1,2})?\+?")
_EXPONENT = re.compile(r"-?[0-9]([.,][0-9]+)?[Ee]\+[0-9]{2}")
_REGION = re.compile(r"eu|sa|af|oc|emea|apac|latam|europe|asia|africa|oceania")
_MOST_COMPARED = 1_000


def of_classes(votes: Mapping[str, int]) -> list[Message]:
    """Warnings, from the number of votes for each class."""
    groups = _alike(votes)
    warnings = of_alike(votes)
    signs = _signs(groups)
    marks = [mark for mark in _MISSING + _DOUBTFUL if mark not in signs]
    if missing := [name for mark in marks for name in groups.get(mark, ())] + ["None"] * ("None" in votes):
        warnings.append(Message("class_may_be_no_label", classes=missing))
    if odd := _among_numbers([name for name in votes if name not in missing]):
        warnings.append(Message("classes_look_reformatted", classes=odd))
    if len(votes) <= _MOST_COMPARED:
        warnings += [
            Message("class_may_be_a_slip", rare=rare, common=common) for rare, common in _slips(votes)
        ]
    return warnings


def of_alike(classes: Iterable[str]) -> list[Message]:
    return [
        Message("classes_look_alike", classes=names) for names in _alike(classes).values() if len(names) > 1
    ]


def placeholders(labels: Collection[str], listed: Collection[str] = ()) -> set[str]:
    """Find the labels that can only stand for no label, in a project that has `listed` its classes."""
    groups = _alike(labels)
    doubtful = {*_DOUBTFUL, "none"}
    rest = groups.keys() - {*_MISSING, *doubtful}
    marks = set(_MISSING) - _signs(groups)
    if rest and all(name.isdecimal() for name in rest):  # Among numbers, a word is no class.
        marks |= {mark for mark in doubtful if mark[0] != "-"}
    # Beside 0 and 1 alone, -1 may be a negative sentiment. Beside other negative numbers it is one of them.
    if (listed or rest - {"0", "1", "+1"}) and not any(name.startswith("-") for name in rest):
        marks |= {mark for mark in doubtful if mark[0] == "-"}
    elif rest and rest <= {"0", "1"}:
        marks |= {"-9", "-99", "-100", "-999", "-9999"}
    # R writes NA for a blank, but it is also a region, a country and an element.
    codes = [name for name in rest if len(name) == 2 and name.isalpha() and name not in ("no", "ok")]
    if 2 * len(codes) < max(len(rest), 1) and not any(_REGION.fullmatch(name) for name in rest):
        marks.add("na")
    return {name for mark in marks - {*map(_plain, listed)} for name in groups.get(mark, ())}


def undecided(labels: Collection[str]) -> set[str]:
    """Find a -1 beside 0 and 1, which is scikit-learn's mark for no label as often as it is a sentiment."""
    groups = _alike(labels)
    return {*groups["-1"]} if groups.keys() in ({"-1", "0", "1"}, {"-1", "0"}) else set()


def respelled(uses: Mapping[str, int], *settled: Collection[str]) -> dict[str, str]:
    """Give one spelling to names that differ only in case, spacing, width, or a final stop or .0.

    It is that of the first of `settled` that has such a name, or else the one with the most `uses`. A name
    that is settled stays as it is.
    """

    def form(name: str) -> str:
        short = _plain(name).removesuffix(".")
        return name if len(short) == 1 and short.isalpha() else short  # A and a may be two answers.

    usual: dict[str, str] = {}
    for name in chain(*map(sorted, settled), sorted(uses, key=lambda one: (-uses[one], len(one), one))):
        usual.setdefault(form(name), name)
    kept = {*chain(*settled)}
    return {name: name if name in kept else usual[form(name)] for name in uses}


def _among_numbers(names: list[str]) -> list[str]:
    others = [name for name in names if not _NUMBER.fullmatch(name)]
    if len(others) <= 2 and len(names) - len(others) > 2 * len(others):
        return [name for name in others if any(map(str.isdecimal, name))]
    return [name for name in others if _EXPONENT.fullmatch(name)]


def _signs(names: Collection[str]) -> set[str]:
    """The marks that the other names show to be one side of a scale."""
    if "+" in names:
        return {"-", "--"}
    return {"-1"} if "-2" in names or "+1" in names else set()


def of_annotators(people: Collection[str]) -> list[Message]:
    return [
        Message("annotators_look_alike", annotators=names)
        for names in _alike(people).values()
        if len(names) > 1
    ]


def _plain(name: str) -> str:
    if not name.isascii():
        shown = (letter for letter in name if unicodedata.category(letter) != "Cf" and letter != "\ufe0f")
        name = unicodedata.normalize("NFKD", "".join(shown)).casefold().translate(_LOOKALIKES)
    return "".join(name.casefold().split()).removesuffix(".0").removesuffix(",0")


def _alike(names: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in sorted(names):
        groups[_plain(name)].append(name)
    return groups


def _slips(votes: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """A class of one or two votes, and a far commoner one with a letter more, less, changed or moved."""
    commonest = {form: name for name in sorted(votes, key=lambda n: (votes[n], n)) for form in _forms(name)}
    for name in sorted(name for name in votes if votes[name] <= 2):
        near = max((commonest[form] for form in _forms(name)), key=votes.__getitem__)
        if votes[near] >= 3 * votes[name] and _plain(near) != _plain(name):
            yield name, near


def _forms(name: str) -> list[str]:
    """The name, and the name less any one letter of its longer words: `type a` is no slip of `type b`."""
    name = name.casefold()
    places = (at for word in re.finditer(r"[^\W\d_]{5,}", name) for at in range(*word.span()))
    return [name, *(name[:at] + name[at + 1 :] for at in places)]
