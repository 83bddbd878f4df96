"""`brain.toml`: the settings of one home."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypeVar
from urllib.parse import urlsplit

from brain_pipeline.errors import BrainError

Shape = TypeVar("Shape")

_UNSET = -1
# For a model on this machine, and for any other. A local one may write two tokens a second, for one call at a time.
_LOCAL_AND_HOSTED = {"context_tokens": (8192, 48_000), "concurrency": (1, 4), "timeout_seconds": (3600, 600)}


@dataclass(frozen=True)
class ModelSettings:
    """The `[model]` table. Writing it is the only consent to send text to a language model."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    # PROVIDER/MODEL, where the provider is anthropic, openai, google or ollama.
    name: str
    # A cheaper model of the same provider, for summaries and facts.
    summary_name: str | None = None
    url: str | None = None
    # The environment variable that holds the key.
    key_variable: str | None = None
    # Off for a server that cannot hold its reply to a JSON schema.
    json_schema: bool = True
    # The largest call, prompt and reply together.
    context_tokens: int = _UNSET
    tokens_per_run: int = 1_000_000
    tokens_per_day: int = 2_000_000
    concurrency: int = _UNSET
    timeout_seconds: float = _UNSET

    @property
    def is_local(self) -> bool:
        if self.url:
            return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")
        return self.name.startswith("ollama/")

    def __post_init__(self) -> None:
        for setting, (local, hosted) in _LOCAL_AND_HOSTED.items():
            if getattr(self, setting) == _UNSET:
                object.__setattr__(self, setting, local if self.is_local else hosted)
        for name in filter(None, [self.name or "/", self.summary_name]):
            provider, _, model = name.partition("/")
            if provider not in ("anthropic", "openai", "google", "ollama") or not model:
                raise ValueError(f"{name!r} should be anthropic/, openai/, google/ or ollama/ and a model's name")
            if provider != self.name.partition("/")[0]:
                raise ValueError("summary_name should have the same provider as name")
        if self.url and not self.url.startswith(("http://", "https://")):
            raise ValueError("url should start with http:// or https://")
        if self.context_tokens < 8000:
            raise ValueError("context_tokens should be at least 8000")
        if min(self.tokens_per_run, self.tokens_per_day) < 0 or self.concurrency < 1 or self.timeout_seconds <= 0:
            raise ValueError("budgets cannot be negative, and concurrency and timeout_seconds should be above 0")


@dataclass(frozen=True)
class PipelineSettings:
    """The `[pipeline]` table: how the sensors and the run queue behave."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    # How long a file must have stayed as it is before the sensor asks for a Dream.
    inbox_quiet_seconds: float = 3
    watched_quiet_seconds: float = 30
    # A session that never goes quiet is read after this long.
    longest_wait_seconds: float = 600
    # The freshness check fails for a user who has been behind for this long.
    stale_after_seconds: float = 900
    concurrent_runs: int = 4
    keep_runs_days: float = 30
    failure_webhook: str | None = None

    def __post_init__(self) -> None:
        waits = (self.inbox_quiet_seconds, self.watched_quiet_seconds, self.longest_wait_seconds)
        if not all(0 <= time <= 1e6 for time in (*waits, self.stale_after_seconds)) or self.concurrent_runs < 1:
            raise ValueError("times should be from 0 to 1000000 seconds, and concurrent_runs at least 1")
        if not 0 <= self.keep_runs_days <= 10_000:
            raise ValueError("keep_runs_days should be from 0 to 10000")
        if self.failure_webhook and not self.failure_webhook.startswith(("http://", "https://")):
            raise ValueError("failure_webhook should start with http:// or https://")


@dataclass(frozen=True)
class RecallSettings:
    """The `[recall]` table: how recall spends its budget when no model writes for it. `brain eval tune` edits it."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    tokens: int = 1000
    # How many hits of the search are considered.
    hits: int = 40
    # The share of the first hit in a budget of 500. Later hits get less.
    passage_tokens: int = 75
    # For the question that a turn answers.
    question_tokens: int = 25
    # What a sentence gains by its length, and by being in a claim.
    length_weight: float = 0.4
    claim_weight: float = 0.4

    def __post_init__(self) -> None:
        if not 100 <= self.tokens <= 100_000:
            raise ValueError("tokens should be from 100 to 100000")
        if not all(1 <= count <= 1000 for count in (self.hits, self.passage_tokens, self.question_tokens or 1)):
            raise ValueError("hits and passage_tokens should be from 1 to 1000, and question_tokens from 0")
        if not all(abs(weight) <= 100 for weight in (self.length_weight, self.claim_weight)):
            raise ValueError("weights should be from -100 to 100")


@dataclass(frozen=True)
class Guidance:
    """The `[guidance]` table: text added to the prompt of `brain ask` and to the model editor's skill."""

    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    ask: str = ""
    dream: str = ""


@dataclass(frozen=True)
class Settings:
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    model: ModelSettings | None = None
    pipeline: PipelineSettings = PipelineSettings()
    recall: RecallSettings = RecallSettings()
    guidance: Guidance = Guidance()
    # A Unix group, by name or number, whose members share the home. Without it the home is its owner's alone.
    group: str | int | None = None


def load_toml(path: Path, shape: type[Shape]) -> Shape:
    """A TOML file as a dataclass, whose defaults stand for a file that is missing."""
    if not path.exists():
        return shape()
    # Pydantic takes longer to import than a search takes to run, so a home without the file never pays for it.
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(shape).validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        cause = "no such setting" if first["type"] == "unexpected_keyword_argument" else first["msg"]
        raise BrainError(f"{path}: {'.'.join(map(str, first['loc']))}: {cause}") from error
    except ValueError as error:
        raise BrainError(f"{path}: {error}") from error
