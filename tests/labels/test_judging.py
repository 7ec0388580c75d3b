"""What makes a prediction wrong."""

import pytest

from labelcover.labels.judging import Answer, judge


def history(text):
    """`a:x` is an answer, `a:-` takes it back, `a:?` cannot label it, and `!` has seen the prediction."""
    steps = (step.split(":") for step in text.split())
    return [
        Answer(who, None if said[0] in "-?" else said[0], "!" not in said, said[0] != "-")
        for who, said in steps
    ]


@pytest.mark.parametrize(
    ("answers", "team", "judgement"),
    [
        ("", "a", "waiting"),
        ("a:- b:-", "ab", "waiting"),
        ("a:p b:x c:x", "abc", "right"),
        ("a:x", "a", "wrong"),
        ("a:x b:p", "ab", "wrong"),
        ("a:x", "abc", "waiting"),
        ("a:x b:p", None, "waiting"),
        ("a:x b:p c:p", "abc", "right"),
        ("a:? b:p c:p", "abc", "right"),
        ("a:?", "a", "wrong"),
        ("a:x b:y", "abcd", "wrong"),
        ("a:x b:p c:x d:p e:p", None, "wrong"),
        ("a:x a:- a:p", "a", "right"),
        ("a:x a:p", "a", "right"),
        ("a:x b:p a:-", "ab", "right"),
        ("a:p!", "a", "waiting"),
        ("a:p! a:- a:p", "a", "waiting"),
        ("a:x a:p! a:-", "a", "wrong"),
        ("a:p! b:x", "abc", "wrong"),
        ("a:x b:p! c:p", "abcd", "waiting"),
    ],
)
def test_the_rule(answers, team, judgement):
    assert judge("p", history(answers), team) == judgement
