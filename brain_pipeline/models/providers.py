"""One attempt at one call, through instructor. Only this module imports it, and only a call imports this module."""

import logging
import os
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Generic
from urllib.parse import urlsplit

import httpx2
import instructor
from instructor.core.exceptions import IncompleteOutputException, InstructorRetryException
from instructor.core.hooks import Hooks
from pydantic import ValidationError

from brain_pipeline.errors import BrainError
from brain_pipeline.models.calls import Usage
from brain_pipeline.models.request import Fault, Reply, Request
from brain_pipeline.settings import ModelSettings

# Brain reports each failure itself, in one line.
logging.getLogger("instructor").setLevel(logging.CRITICAL)

# Given to each client, so that no variable in the environment can send text somewhere that brain.toml does not name.
_URLS = {
    "anthropic": "https://api.anthropic.com",
    "openai": "https://api.openai.com/v1",
    "google": "https://generativelanguage.googleapis.com/",
    "ollama": "http://localhost:11434/v1",
}
_KEY_VARIABLES = {
    "anthropic": ["ANTHROPIC_API_KEY"],
    "openai": ["OPENAI_API_KEY"],
    "google": ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
}
_STATUSES: dict[int, Fault] = {
    400: "bad_request",
    408: "server_error",
    409: "server_error",
    413: "bad_request",
    422: "bad_request",
    429: "rate_limited",
}
_GOOGLE_REFUSALS = {"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"}


@dataclass(frozen=True)
class Attempt(Generic[Reply]):
    reply: Reply | None
    # None where the server did not say.
    usage: Usage | None
    fault: Fault | None = None
    detail: str = ""
    retry_after: float | None = None


class Provider:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._name = settings.name.partition("/")[0]
        self._key = _key(self._name, settings)
        try:
            self._client = _client(self._name, settings, self._key)
        except ImportError as error:
            raise BrainError(f"{settings.name} needs a package: pip install 'brain-pipeline[{self._name}]'") from error

    def attempt(self, model: str, request: Request[Reply], reply_tokens: int) -> Attempt[Reply]:
        responses: list[Any] = []
        hooks = Hooks()
        hooks.on("completion:response", lambda response: responses.append(response))
        try:
            # No `context` is passed, since it would make instructor read every message as a template.
            reply = self._client.create(
                response_model=request.reply,
                model=model.partition("/")[2],
                max_retries=0,
                strict=False,
                hooks=hooks,
                **self._arguments(request, reply_tokens),
            )
        except IncompleteOutputException:
            return Attempt(None, _usage(responses[0]), "truncated", f"the reply passed {reply_tokens:,} tokens")
        except InstructorRetryException as error:
            cause = error.__cause__ or error
            return _unusable(responses[0], cause) if responses else self._unanswered(cause)
        return Attempt(reply, _usage(responses[0]))

    def _arguments(self, request: Request[Reply], reply_tokens: int) -> dict[str, Any]:
        roles = ("user", "model" if self._name == "google" else "assistant")
        messages = [{"role": roles[place % 2], "content": text} for place, text in enumerate(request.messages)]
        if self._name == "anthropic":
            head = [{"type": "text", "text": request.head, "cache_control": {"type": "ephemeral"}}]
            return {"system": head, "messages": messages, "max_tokens": reply_tokens}
        if self._name == "google":
            # Among the messages, instructor would refuse a head with {{ braces }}, which an owner's guidance may have.
            return {"system": request.head, "messages": messages, "max_tokens": reply_tokens}
        # OpenAI's reasoning models refuse the older name, which is the only one that some other servers know.
        host = urlsplit(self._settings.url or _URLS[self._name]).hostname or ""
        limit = "max_completion_tokens" if host.endswith((".openai.com", ".azure.com")) else "max_tokens"
        return {"messages": [{"role": "system", "content": request.head}, *messages], limit: reply_tokens}

    def _unanswered(self, error: BaseException) -> Attempt[Reply]:
        """The three clients have unrelated exception classes, with like names and fields."""
        detail = " ".join(str(error).replace(self._key, "…").split())[:300]
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        if isinstance(status, int):
            wait = str(getattr(getattr(error, "response", None), "headers", {}).get("retry-after", ""))
            fault = _STATUSES.get(status, "server_error" if status >= 500 else "rejected")
            return Attempt(None, Usage(), fault, detail, float(wait) if wait.isdecimal() else None)
        if "Timeout" in type(error).__name__:
            detail = f"no reply in {self._settings.timeout_seconds:g} s, which is model.timeout_seconds in brain.toml"
            return Attempt(None, None, "timed_out", detail)
        # A request that was cut off once it had been sent may still be billed.
        was_sent = "ConnectError" not in (type(error).__name__, type(error.__cause__).__name__)
        return Attempt(
            None, None if was_sent else Usage(), "unreachable", f"{self._settings.url or _URLS[self._name]}: {detail}"
        )


def _key(provider: str, settings: ModelSettings) -> str:
    # A provider's usual key is never sent to another address unless brain.toml names its variable.
    usual = [] if settings.url else _KEY_VARIABLES.get(provider, [])
    variables = [settings.key_variable] if settings.key_variable else usual
    key = next(filter(None, (os.environ.get(variable, "").strip() for variable in variables)), None)
    if variables and not key:
        raise BrainError(f"{settings.name} needs a key in the environment variable {variables[0]}")
    return key or "no-key"


def _client(provider: str, settings: ModelSettings, key: str) -> Any:
    """The clients' own retries are off: Brain records and budgets every attempt."""
    url, seconds, modes = settings.url or _URLS[provider], settings.timeout_seconds, instructor.Mode
    if provider == "anthropic":
        import anthropic

        client: Any = anthropic.Anthropic(**_client_arguments(anthropic, settings, url, key))
        return instructor.from_anthropic(client, mode=modes.JSON_SCHEMA if settings.json_schema else modes.JSON)
    if provider == "google":
        from google.genai import Client, types

        options = types.HttpOptions(
            base_url=url, timeout=round(seconds * 1000), client_args={"trust_env": not settings.is_local}
        )
        return instructor.from_genai(Client(vertexai=False, api_key=key, http_options=options), mode=modes.JSON)
    import openai

    client = openai.OpenAI(**_client_arguments(openai, settings, url, key))
    return instructor.from_openai(client, mode=modes.JSON_SCHEMA if settings.json_schema else modes.MD_JSON)


def _client_arguments(package: ModuleType, settings: ModelSettings, url: str, key: str) -> dict[str, Any]:
    """For OpenAI's and Anthropic's clients, which are built alike."""
    arguments = {"api_key": key, "base_url": url, "timeout": settings.timeout_seconds, "max_retries": 0}
    if settings.url or settings.is_local:
        # Each takes headers from the environment that are meant for its own provider, and may hold a key.
        lines = os.environ.get(f"{package.__name__.upper()}_CUSTOM_HEADERS", "").splitlines()
        names = ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in lines)]
        arguments["default_headers"] = {
            name: f"Bearer {key}" if name.lower() == "authorization" else package.Omit() for name in names
        }
    if settings.is_local:
        # A proxy named in the environment would take the text off the machine.
        arguments["http_client"] = httpx2.Client(trust_env=False)
    return arguments


def _unusable(response: Any, error: BaseException) -> Attempt[Reply]:
    if _is_refusal(response):
        return Attempt(None, _usage(response), "refused", "it declined to answer")
    detail = "it held no JSON"
    if isinstance(error, ValidationError):
        detail = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}".lstrip(": ") for each in error.errors())
    return Attempt(None, _usage(response), "invalid", detail[:300])


def _is_refusal(response: Any) -> bool:
    if choices := getattr(response, "choices", None):
        return choices[0].finish_reason == "content_filter" or bool(getattr(choices[0].message, "refusal", None))
    if candidates := getattr(response, "candidates", None):
        return candidates[0].finish_reason in _GOOGLE_REFUSALS
    blocked = getattr(getattr(response, "prompt_feedback", None), "block_reason", None)
    return bool(blocked) or getattr(response, "stop_reason", None) == "refusal"


def _usage(response: Any) -> Usage | None:
    usage = getattr(response, "usage", None) or getattr(response, "usage_metadata", None)

    def count(*fields: str, of: object = usage) -> int:
        return sum(getattr(of, field, None) or 0 for field in fields)

    # Anthropic counts cached tokens apart from the input, and Google counts thinking apart from the output.
    found = Usage(
        count("prompt_tokens", "prompt_token_count")
        + count("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
        count("cache_read_input_tokens", "cached_content_token_count")
        + count("cached_tokens", of=getattr(usage, "prompt_tokens_details", None)),
        count("completion_tokens", "output_tokens", "candidates_token_count", "thoughts_token_count"),
    )
    return found if found.total else None
