"""Calling a server that speaks OpenAI's protocol for chat.

Nothing that a server says of an error is passed on but its status, since some repeat the key.
"""

import json
import math
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from labelcover.runtime.errors import Conflict
from labelcover.runtime.settings import LanguageModel

TRIES = 6
"""Of a call that fails. The pauses between them double from `FIRST_PAUSE` seconds."""
FIRST_PAUSE = 1.0
TRIES_WHEN_LIMITED = 30
SECONDS = 300
LONGEST_PAUSE = 900
"""A run that is told to wait longer fails, so as not to hold a worker."""
HEADERS = {
    "accept",
    "accept-encoding",
    "content-length",
    "content-type",
    "host",
    "user-agent",
    "x-stainless-raw-response",
}
REFUSALS = 400, 413, 422


class Reply(NamedTuple):
    text: str | None
    """None where the server has given no answer, or has cut the model off before it began one."""
    confidence: float | None
    prompt_tokens: int
    completion_tokens: int


class Chat:
    """Threads may share it. When the server asks one of them to wait, all do."""

    def __init__(self, name: str, model: LanguageModel, most_tokens: int) -> None:
        import openai  # It takes a second, which only these jobs should pay.

        def with_our_headers_alone(request: Any) -> None:
            """The package adds what the environment holds for OpenAI itself, which may be another key."""
            for header in {*request.headers} - HEADERS:
                del request.headers[header]
            request.headers.update({"authorization": f"Bearer {model.key}"} if model.key else {})

        is_local = re.fullmatch(r"localhost|127(\.\d+){3}|::1", urlsplit(model.url).hostname or "")
        http = openai.DefaultHttpxClient(
            trust_env=not is_local, follow_redirects=False, event_hooks={"request": [with_our_headers_alone]}
        )
        self._client = openai.OpenAI(
            base_url=model.url, api_key="none", max_retries=0, timeout=SECONDS, http_client=http
        )
        self.name, self._model, self.stop = name, model, threading.Event()
        plain = {"temperature": 0, "max_tokens": most_tokens}
        self._options: list[dict[str, Any]] = [plain | {"logprobs": True}, plain, {}]
        """Servers differ in what they take. It keeps to the first of these that works."""
        self._not_before = 0.0

    def ask(self, messages: list[dict[str, str]]) -> Reply | None:
        """Give None if the server refuses this item, as it may a long one, or once it is stopped."""
        for at, options in enumerate(tried := self._options):
            if reply := self._call(messages, options | self._model.options):
                self._options = min(self._options, tried[at:], key=len)
                return reply
        return None

    def _call(self, messages: Any, options: dict[str, Any]) -> Reply | None:
        import openai

        failures = limits = 0
        while not self.stop.wait(max(0, self._not_before - time.monotonic())):
            if time.monotonic() < self._not_before:
                continue
            try:
                create = self._client.chat.completions.with_raw_response.create
                return _read(
                    self.name, create(model=self._model.model, messages=messages, extra_body=options).text
                )
            except openai.APIConnectionError:
                failures, pause = failures + 1, None
                fault = Conflict("llm_unreachable", llm=self.name)
            except openai.APIStatusError as error:
                if (status := error.status_code) in REFUSALS:
                    return None
                fault, pause = (
                    Conflict("llm_refuses", llm=self.name, status=status),
                    _asked_pause(error.response.headers),
                )
                if (status < 500 and status not in (408, 429)) or error.code == "insufficient_quota":
                    raise fault from None
                failures, limits = failures + (status != 429), limits + (status == 429)
            if failures >= TRIES or limits >= TRIES_WHEN_LIMITED or (pause or 0) > LONGEST_PAUSE:
                raise fault
            pause = min(FIRST_PAUSE * 2 ** (failures + limits - 1), 60) if pause is None else pause
            self._not_before = max(self._not_before, time.monotonic() + pause)
        return None


def _asked_pause(headers: Mapping[str, str]) -> float | None:
    """`Retry-After` is a number of seconds, or a date."""
    said = headers.get("Retry-After", "")
    with suppress(ValueError):
        seconds = float(said) if said[:1].isdigit() else parsedate_to_datetime(said).timestamp() - time.time()
        return max(seconds, 0)
    return None


def _read(name: str, body: str) -> Reply:
    try:
        completion = json.loads(body)
        choice, usage = (completion["choices"] or [{"message": {}}])[0], completion.get("usage") or {}
        total = sum(
            token["logprob"]
            for token in (choice.get("logprobs") or {}).get("content") or [{"logprob": math.nan}]
        )
        counts = (int(usage.get(kind) or 0) for kind in ("prompt_tokens", "completion_tokens"))
        text = re.sub(r"(?s)^.*</think>|<think>.*", "", str(choice["message"].get("content") or "")).strip()
        has_answer = text or choice.get("finish_reason", "length") != "length"
        return Reply(
            text if has_answer else None, None if math.isnan(total) else math.exp(min(0, total)), *counts
        )
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Conflict("llm_reply_malformed", llm=name) from None
