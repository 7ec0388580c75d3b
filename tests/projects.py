"""Invented projects with texts, for the tests of what platforms do with them."""

import random
from collections import Counter

from tests.api.test_finish import Project

WORDS = {
    "billing": ["invoice", "charged", "refund", "card", "payment", "price", "receipt"],
    "delivery": ["parcel", "courier", "late", "tracking", "address", "shipped", "box"],
    "account": ["password", "login", "email", "reset", "locked", "profile", "name"],
}
FILLER = ["please", "my", "the", "again", "today", "help", "why", "still", "thanks"]


def topic(node):
    return [*WORDS][int(node.rpartition("-")[2]) % 3]


def message(number):
    rng = random.Random(number)
    return " ".join(rng.sample(WORDS[topic(f"-{number}")], 3) + rng.sample(FILLER, 3))


def table(numbers):
    rows = (f"m-{number},{message(number)},{'web' if number % 2 else 'phone'}\n" for number in numbers)
    return "id,text,channel\n" + "".join(rows)


class Messages(Project):
    """Messages of three topics, with people who know the truth."""

    def __init__(self, api, rows=None, id=None, **fields):
        self.api, self.truth, self.answers = api, topic, Counter()
        fields = {"text_column": "text", "feature_columns": "channel", **fields}
        self.id = id or api.ok("POST /graphs", files={"nodes": rows or table(range(300))}, data=fields)["id"]
        self.at = f"/graphs/{self.id}"

    def accept(self, run, **target):
        """Start an acceptance, and label its audit."""
        made = self.api.ok(
            "POST /acceptances", json={"run_id": run, "max_error": 0.2, "audit_size": 40, **target}
        )
        audit = [
            pick["id"] for pick in self.api.ok(f"GET /recommendations/{made['recommendation_id']}")["nodes"]
        ]
        self.vote(audit)
        return f"/acceptances/{made['id']}", audit
