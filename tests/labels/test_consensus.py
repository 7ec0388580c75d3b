import pytest

from labelcover.labels.consensus import Consensus, majority_of_each, tally
from labelcover.labels.sets import join
from labelcover.labels.votes import Vote


def vote(annotator, said, holdout=False):
    """A class is one letter, and any other word a status."""
    return Vote("n", annotator, *(("labelled", said) if len(said) == 1 else (said, None)), holdout)


@pytest.mark.parametrize(
    ("votes", "expected"),
    [
        ([vote("p", "a"), vote("q", "b"), vote("r", "b")], ("labelled", "b", False)),
        ([vote("p", "a"), vote("q", "b"), vote("r", "skipped")], ("conflict", None, False)),
        ([vote("p", "a"), vote("q", "a"), vote("r", "unlabelable")], ("labelled", "a", False)),
        ([vote("p", "a"), vote("r", "unlabelable")], ("conflict", None, False)),
        ([vote("p", "a"), vote("q", "b"), vote("r", "unlabelable")], ("conflict", None, False)),
        ([vote("p", "a"), vote("q", "unlabelable"), vote("r", "unlabelable")], ("unlabelable", None, False)),
        ([vote("p", "skipped"), vote("q", "withdrawn")], ("skipped", None, False)),
        ([vote("p", "a"), vote("p", "b"), vote("p", "skipped")], ("labelled", "b", False)),
        ([vote("p", "a", holdout=True), vote("q", "a")], ("labelled", "a", True)),
        ([vote("p", "empty")], None),
    ],
)
def test_what_votes_add_up_to(votes, expected):
    assert tally(votes).get("n") == (expected and Consensus(*expected))


def cast(*labels, **fields):
    return [
        Vote("n", f"{fields}{at}", "labelled", label, updated_at=at, **fields)
        for at, label in enumerate(labels)
    ]


def test_a_ruling_beats_people_and_a_guess_is_no_label():
    skip, unlabelable = Vote("n", "s", "skipped"), Vote("n", "u", "unlabelable")
    assert tally([*cast("m", source="model"), skip])["n"] == Consensus("skipped", None, False, guess="m")
    assert tally(cast("m", "m", "n", source="model"))["n"] == Consensus("guessed", None, False, guess="m")
    assert tally(cast("m", "m", source="model") + cast("p"))["n"] == Consensus("labelled", "p", False)
    assert tally(cast("a", source="model") + cast("a", "b"))["n"].status == "conflict"
    ruled = [*cast("p", "p"), unlabelable, *cast("first", "last", final=True)]
    assert tally(ruled)["n"] == Consensus("labelled", "last", False, final=True)


@pytest.mark.parametrize(
    ("votes", "label"), [(["ab", "ac", "bd"], "ab"), (["a", "b", "c"], ""), (["ab", "a"], None)]
)
def test_several_classes_are_each_decided_alone(votes, label):
    assert tally(cast(*map(join, votes)), majority_of_each)["n"].label == (label and join(label))
