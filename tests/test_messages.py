"""The catalogue of messages agrees with the source, and a message keeps its code wherever it goes."""

import ast
import json
import pickle
import re
import string
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from labelcover import messages
from labelcover.messages import Message, catalogue, code_of, from_stored, to_stored
from labelcover.runtime.errors import BadInput

CATALOGUE = Path(messages.__file__).parent
SOURCE = CATALOGUE.parent


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def refusal_classes(nodes):
    """The definitions of all classes that derive from `Refusal`, by name."""
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    found = {}
    while more := {
        one.name: one
        for one in classes
        if one.name not in found and {"Refusal", *found}.intersection(map(name_of, one.bases))
    }:
        found |= more
    return found


@pytest.fixture(scope="module")
def calls():
    """Each call that makes a message or a refusal, after its file and line."""
    files = {
        node: path.relative_to(SOURCE)
        for path in sorted(SOURCE.rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call | ast.ClassDef)
    }
    refusals = refusal_classes(files)
    every = [node for node in files if isinstance(node, ast.Call)]
    found = [call for call in every if name_of(call.func) in {"Message", "Refusal", *refusals}]
    inner = (node for one in refusals.values() for node in ast.walk(one) if isinstance(node, ast.Call))
    found += [call for call in inner if name_of(call.func) == "__init__"]
    # `Refusal` itself hands its caller's code on.
    found = [call for call in found if ast.unparse(call) != "Message(code, **values)"]
    return [(f"{files[call]}:{call.lineno}", call) for call in found]


def literal_code(call):
    first = call.args[0] if call.args else None
    return first.value if isinstance(first, ast.Constant) and " " not in first.value else None


def takes_a_ready_message(call):
    if name_of(call.func) == "Message" or len(call.args) != 1 or call.keywords:
        return False
    return not isinstance(call.args[0], ast.Constant | ast.JoinedStr | ast.BinOp | ast.IfExp)


def placeholders(sentence):
    return {name for _, name, _, _ in string.Formatter().parse(sentence) if name is not None}


def test_no_call_passes_a_sentence(calls):
    assert [place for place, call in calls if not (literal_code(call) or takes_a_ready_message(call))] == []


def test_each_call_names_a_code_and_gives_exactly_its_values(calls):
    faults = []
    for place, call in calls:
        code, given = literal_code(call), {keyword.arg for keyword in call.keywords}
        if code and code not in catalogue():
            faults.append(f"{place}: {code} is not in the catalogue")
        elif code and (given != placeholders(catalogue()[code]) or len(call.args) > 1):
            faults.append(f"{place}: {code} takes {sorted(placeholders(catalogue()[code]))}")
    assert faults == []


def test_every_code_is_used(calls):
    assert catalogue().keys() - {literal_code(call) for _, call in calls} == set()


def test_each_code_is_in_snake_case_and_in_one_file():
    files = [tomllib.loads(path.read_text("utf-8")) for path in CATALOGUE.glob("*.toml")]
    counts = Counter(code for file in files for code in file)
    assert [code for code, count in counts.items() if count > 1] == []
    assert [code for code in counts if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", code)] == []
    assert messages.UNCODED not in counts


def test_every_sentence_asks_for_a_known_format():
    known = re.compile(r"|quoted\d*|listed|brief|[+]?,?(\.\d+)?[dfeg%]?").fullmatch
    specs = {code: [part[2] or "" for part in string.Formatter().parse(s)] for code, s in catalogue().items()}
    assert [code for code in specs if not all(map(known, specs[code]))] == []


def test_a_message_is_its_sentence_with_a_code_and_values():
    message = Message("did_you_mean", name="spam")
    assert message == "Did you mean 'spam'?"
    assert code_of(message) == {"code": "did_you_mean", "values": {"name": "spam"}}


@pytest.mark.parametrize(
    "copy",
    [
        lambda message: pickle.loads(pickle.dumps(message)),
        lambda message: pickle.loads(pickle.dumps(BadInput(message))).message,
        lambda message: from_stored(json.loads(json.dumps(to_stored(message)))),
    ],
    ids=["pickled", "in a pickled refusal", "stored"],
)
def test_a_copy_keeps_the_code_and_the_values(copy):
    message = Message("did_you_mean", name=["spam", "ham"])
    assert (copy(message), code_of(copy(message))) == (message, code_of(message))


def test_what_was_stored_opens_without_its_code_in_the_catalogue():
    assert code_of(from_stored("An {old} sentence.")) == {"code": "uncoded", "values": {}}
    assert from_stored({"text": "A {new} one.", "code": "of_a_later_release", "values": {}}) == "A {new} one."


def test_braces_in_a_value_stay_text():
    assert Message("did_you_mean", name="{name.__class__} {0} {") == "Did you mean '{name.__class__} {0} {'?"


def test_long_texts_and_lists_are_cut_short():
    long = Message("did_you_mean", name="x" * 10**6)
    assert (long, long.values) == (f"Did you mean '{'x' * 80}...'?", {"name": "x" * 1000})
    many = Message("did_you_mean", name=range(10**9))
    assert many == "Did you mean '0', '1', '2', '3', '4' and 999,999,995 more?"
    assert many.values == {"name": list(range(100))}


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        (pa.array(["a", None]), ["a", None]),
        (pa.chunked_array([["a"], ["b"]]), ["a", "b"]),
        (np.array([1, 2]), [1, 2]),
        ([np.float32(0.5), True], [0.5, True]),
        ([float("nan"), float("inf")], ["nan", "inf"]),
        ([Path("a.csv"), ValueError("why")], ["a.csv", "why"]),
        ([[1], {"a": 1}, b"a"], ["[1]", "{'a': 1}", "b'a'"]),
        ([0, 0, 0, 0, 0, 10**5000], [0, 0, 0, 0, 0, "a value with too long a number"]),
    ],
    ids=range(8),
)
def test_any_value_is_kept_as_plain_json(value, kept):
    values = Message("did_you_mean", name=value).values
    assert json.loads(json.dumps(values, allow_nan=False)) == {"name": kept}


def test_the_pages_own_sentences_are_for_codes_that_exist_and_use_only_their_values():
    source = (SOURCE / "web" / "core" / "wording.js").read_text(encoding="utf-8")
    entries = re.findall(
        r"^  (\w+): (?:\((?:\{(.*?)\})?\) =>|[a-z]\w+,)", source.partition("SENTENCES")[2], re.M
    )
    assert len(entries) > 10
    for code, names in entries:
        assert {*re.findall(r"(?<![.\w])\w+", names)} <= {*re.findall(r"{(\w+)", catalogue()[code])}, code


def test_the_page_has_its_own_sentence_for_each_that_names_a_route_an_id_or_seconds():
    source = (SOURCE / "web" / "core" / "wording.js").read_text(encoding="utf-8")
    for_programs = re.compile(
        r"\b(GET|POST|PUT|PATCH|DELETE)\b|Prefer|\{seconds|seconds|\{(id|graph_id|run)\}"
    ).search
    never_on_the_page = {
        *("bad_time_limit", "bad_reserve", "time_limit_past_request", "finish_not_set"),
        *("beyond_invitation", "acceptance_has_its_run", "of_another_graph", "run_reads_no_table"),
        "not_a_bundle",
    }
    codes = {code for code, sentence in catalogue().items() if for_programs(sentence)}
    assert {code for code in codes if f"\n  {code}: " not in source} == never_on_the_page
