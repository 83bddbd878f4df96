"""`brain.toml`: the settings of one home."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, TypeVar

from brain_pipeline.errors import BrainError

Shape = TypeVar("Shape")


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
    context_tokens: int = 48_000
    tokens_per_run: int = 1_000_000
    tokens_per_day: int = 2_000_000
    concurrency: int = 4
    timeout_seconds: float = 300

    def __post_init__(self) -> None:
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
class Settings:
    __pydantic_config__: ClassVar[dict[str, str]] = {"extra": "forbid"}

    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    model: ModelSettings | None = None
    pipeline: PipelineSettings = PipelineSettings()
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
