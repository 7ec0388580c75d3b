"""Every setting, with its default and its meaning. `max_nodes` is set by LABELCOVER_MAX_NODES, and so on."""

import ipaddress
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from labelcover.runtime import machine
from labelcover.runtime.errors import BadInput, TooLarge

GB = 1024**3
CORES = machine.cores()
_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~-]*)*", re.ASCII)


def _setting(default: Any, meaning: str, secret: bool = False) -> Any:
    return field(default=default, metadata={"meaning": meaning}, repr=not secret)


def variable(name: str) -> str:
    """The environment variable behind a setting."""
    return f"LABELCOVER_{name.upper()}"


@dataclass(frozen=True, repr=False)
class LanguageModel:
    """A model on a server that speaks OpenAI's protocol for chat."""

    url: str
    model: str
    key: str = ""
    parallel: int = 4
    """The calls that one job has open at a time."""
    options: dict[str, Any] = field(default_factory=dict)
    """Further fields of each request."""

    def __post_init__(self) -> None:
        kinds = [type(getattr(self, one.name)) for one in fields(self)]
        is_typed = kinds == [str, str, str, int, dict]
        if not (
            is_typed and _URL.fullmatch(self.url) and self.parallel > 0 and re.fullmatch("[!-~]*", self.key)
        ):
            raise ValueError


@dataclass(frozen=True)
class Settings:
    data_dir: str = _setting("labelcover-data", "Folder for the SQLite database, blobs, cache and uploads")
    database_url: str = _setting("", "PostgreSQL URL; empty means SQLite in the data folder", secret=True)
    blob_url: str = _setting("", "`s3://bucket/prefix` or a folder; empty means the data folder")
    api_keys: str = _setting("", "`team:key,team2:key2`; each name is a separate workspace", secret=True)
    allow_open: bool = _setting(False, "Serve any address and Host without keys")

    encoders: str = _setting(
        "", "Further sentence encoders, as `name=model,...`; a model is a Hugging Face id or a folder"
    )

    llms: str = _setting(
        "", 'Language models that leads may ask, as JSON: `{"NAME": {"url": ..., "model": ...}}`', secret=True
    )

    public_url: str = _setting("", "The address that clients use, with any path prefix, for links in answers")
    trusted_proxies: str = _setting(
        "", "Addresses or networks, with commas, whose `X-Forwarded-*` headers count"
    )
    web_workers: int = _setting(1, "gunicorn processes")
    compute_processes: int = _setting(max(2, CORES), "Long requests that one web worker computes at a time")
    job_slots: int = _setting(
        max(2, CORES // 2), "Jobs of one workspace that a worker runs at a time on the cpu queue"
    )
    request_seconds: int = _setting(120, "Longest that a synchronous request may compute")
    upload_seconds: int = _setting(1800, "Longest that reading an uploaded graph may take")
    job_seconds: int = _setting(6 * 3600, "Longest that a job may run")
    stall_seconds: int = _setting(30, "Longest that a client, or the S3 store, may stall in mid-request")
    idle_seconds: int = _setting(
        600, "How long torch, an encoder or the local copy of a deleted blob is kept unused"
    )
    max_waiting_requests: int = _setting(48, "Requests per web worker that compute or wait to; then 429")
    max_queued_jobs: int = _setting(20_000, "Unfinished jobs and batch items per workspace; then 429")
    cache_bytes: int = _setting(10 * GB, "Local copies of blobs from S3")

    max_upload_bytes: int = _setting(2 * GB, "Body of one request")
    max_unpacked_bytes: int = _setting(8 * GB, "One file after gzip or zip, or as its header declares")
    max_json_bytes: int = _setting(GB // 4, "One JSON body or file")
    max_nodes: int = _setting(20_000_000, "Nodes in a graph")
    max_edges: int = _setting(200_000_000, "Edges in a graph")
    max_id_length: int = _setting(1000, "Bytes in a node id")
    max_nesting: int = _setting(64, "Depth of JSON, XML and GML")
    max_feature_width: int = _setting(1_000_000, "Feature columns")
    max_batch_files: int = _setting(10_000, "Graphs in one batch")

    @classmethod
    def from_env(cls, environ: Mapping[str, str] = os.environ) -> "Settings":
        given = {}
        for setting in fields(cls):
            if text := environ.get(variable(setting.name), "").strip():
                given[setting.name] = _parse(variable(setting.name), text, setting.type)
        return cls(**given)

    def check(self, limit: str, amount: int, what: str) -> None:
        """Refuse an amount past a limit, as in `check("max_nodes", n, "The number of nodes")`."""
        most = getattr(self, limit)
        if amount > most:
            raise TooLarge("past_limit", what=what, amount=amount, most=most, setting=variable(limit))

    def workspaces(self) -> dict[str, str]:
        """The workspace of each API key."""
        found: dict[str, str] = {}
        for place, entry in enumerate(filter(str.strip, self.api_keys.split(",")), 1):
            name, _, key = (part.strip() for part in entry.partition(":"))
            if not name or not key:
                raise BadInput("api_key_malformed", entry=place)
            if found.setdefault(key, name) != name:
                raise BadInput("api_key_repeated", entry=place)
        return found

    def proxies(self) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
        entries = filter(None, map(str.strip, self.trusted_proxies.split(",")))
        try:
            return [ipaddress.ip_network(entry, strict=False) for entry in entries]
        except ValueError as error:
            raise BadInput("proxies_malformed", reason=error) from None

    def language_models(self) -> dict[str, LanguageModel]:
        """No error tells what the setting holds, since that has keys."""
        try:
            return {name: LanguageModel(**one) for name, one in json.loads(self.llms or "{}").items()}
        except (ValueError, TypeError, AttributeError):
            raise BadInput("llms_malformed") from None

    def __post_init__(self) -> None:
        self.proxies()
        self.language_models()
        if self.public_url and not _URL.fullmatch(self.public_url):
            raise BadInput("public_url_malformed")


def unknown_variables(environ: Mapping[str, str] = os.environ) -> list[str]:
    known = {variable(setting.name) for setting in fields(Settings)}
    return sorted(name for name in environ if name.startswith("LABELCOVER_") and name not in known)


def _parse(name: str, text: str, kind: object) -> Any:
    if kind is int:
        if not text.isdecimal() or int(text) < 1:
            raise BadInput("setting_not_whole_number", setting=name, value=text)
        return int(text)
    if kind is bool:
        if text.lower() not in ("1", "true", "0", "false"):
            raise BadInput("setting_not_flag", setting=name, value=text)
        return text.lower() in ("1", "true")
    return text
