"""What files call the two ends of an edge, and its other columns."""

from collections.abc import Collection

_ENDS = [("source", "target"), (":start_id", ":end_id"), ("src", "dst"), ("from", "to")]
_ENDS += [("source", "destination"), ("src", "dest"), ("src", "tgt"), ("src", "trg"), ("source", "dest")]
_ENDS += [("origin", "destination"), ("sender", "receiver"), ("sender", "recipient"), ("citing", "cited")]
_SUFFIXED = [
    (form.format(a), form.format(b))
    for form in (
        "{}_id",
        "{}id",
        "{}_node",
        "{}node",
        "{}_node_id",
        "{}nodeid",
        "{}_name",
        "node_{}",
        "id_{}",
    )
    for a, b in [*_ENDS, ("start", "end")]
]
_NUMBERED = [
    (f"{stem}{joint}{a}", f"{stem}{joint}{b}")
    for stem in ("node", "id", "vertex", "user", "protein", "gene")
    for joint in ("", "_")
    for a, b in ("12", "ab")
]
PAIRS = [*_ENDS, *_SUFFIXED, *_NUMBERED, ("_start", "_end"), ("head", "tail"), ("parent", "child")]
# These are just as likely to be nodes, so they mark a header only if they do not come again.
SHORT = [("u", "v"), ("v1", "v2"), ("x1", "x2"), ("i", "j"), ("start", "end"), ("subject", "object")]
SHORT += [("user", "item"), ("user_id", "item_id"), ("name", "friend"), ("follower", "followee")]
SHORT += [("quelle", "ziel"), ("von", "nach"), ("origen", "destino"), ("source", "cible")]
SHORT += [("who", "whom"), ("caller", "callee"), ("payer", "payee"), ("person1", "person2")]
TEXT_NAMES = (
    "text",
    "body",
    "message",
    "content",
    "sentence",
    "abstract",
    "feedback",
    "comment",
    "comments",
)
ATTRIBUTES = {"id", "edge_id", "edge", "index", "#", "no", "no_", "key", "type", "kind", "relation", "label"}
ATTRIBUTES |= {"weight", "amount", "count", "score", "rating", "date", "year", "time", "timestamp"}
"""What files call an edge's other columns."""


def named_ends(keys: Collection[str]) -> list[tuple[str, str]]:
    """List the pairs of ends among these keys of columns, the likeliest first."""
    return [(a, b) for a, b in PAIRS + SHORT if a in keys and b in keys]
