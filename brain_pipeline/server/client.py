"""A sandbox's side of `brain serve`. It needs no home, and trusts the server with nothing outside `memory/`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qs, urlsplit

import httpx2
from pydantic import TypeAdapter, ValidationError

from brain_pipeline.errors import BrainError
from brain_pipeline.recall.memory_agent import Recall
from brain_pipeline.recall.workspace.write import Workspace, held_paths, write_files
from brain_pipeline.server.tokens import is_token
from brain_pipeline.sessions.ingest_report import IngestReport
from brain_pipeline.wiki.markup import one_line
from brain_pipeline.wiki.tree import is_inside

LARGEST_BUDGET = 100_000_000

# JSON may take several bytes for one.
_REPLY_BYTES = 3 * LARGEST_BUDGET
_TIMEOUT = httpx2.Timeout(600, connect=10)
_Reply = TypeVar("_Reply")


@dataclass(frozen=True)
class _Files:
    files: dict[str, str]


@dataclass(frozen=True)
class _Recalled(_Files):
    text: str
    paths: list[str]


@dataclass(frozen=True)
class _Refusal:
    error: str


class Remote:
    """The memory of the token's user. `server` may be the link that `brain serve` printed, which holds a token."""

    def __init__(self, server: str, token: str | None = None) -> None:
        try:
            address = urlsplit(server)
        except ValueError:
            address = urlsplit("")
        if address.scheme not in ("http", "https") or not address.hostname:
            raise BrainError("--server takes an address such as http://127.0.0.1:8765")
        self._url = f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"
        self._token = parse_qs(address.query).get("token", [token or ""])[0].strip()
        if not is_token(self._token):
            raise BrainError("--server needs a token from `brain token create`: put it in BRAIN_TOKEN")

    def workspace(self, directory: Path, *, budget: int | None = None) -> Workspace:
        reply = self._post("workspace", _Files, json={"budget": budget})
        return write_files(directory, _checked(reply.files))

    def recall(self, need: str, *, into: Path | None = None, tokens: int | None = None) -> Recall:
        asked = {"need": need, "tokens": tokens, "held": held_paths(into) if into else []}
        reply = self._post("recall", _Recalled, json=asked)
        files = _checked(reply.files)
        return Recall(reply.text, reply.paths, files, write_files(into, files) if into else None)

    def upload(self, file: Path) -> IngestReport:
        with file.open("rb") as stream:
            return self._post("sessions", IngestReport, params={"name": file.name}, content=stream)

    def _post(self, route: str, shape: type[_Reply], **request: Any) -> _Reply:
        # Redirects are not followed, so the token goes to this address alone.
        headers = {"authorization": f"Bearer {self._token}", "accept-encoding": "identity"}
        url, body = f"{self._url}/api/{route}", bytearray()
        try:
            with httpx2.stream("POST", url, headers=headers, timeout=_TIMEOUT, **request) as response:
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > _REPLY_BYTES:
                        raise BrainError(f"{self._url} sent more than {_REPLY_BYTES:,} bytes")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise BrainError(f"cannot reach {self._url}: {error or type(error).__name__}") from error
        if response.status_code == 413:
            raise BrainError(f"that is more than {self._url} takes at once: see `brain serve --max-upload`")
        try:
            if response.status_code in (200, 422):
                return TypeAdapter(shape).validate_json(body)
            cause = TypeAdapter(_Refusal).validate_json(body).error
        except ValidationError:
            cause = f"status {response.status_code}, with a reply that is not Brain's"
        raise BrainError(f"{self._url}: {one_line(cause)[:500]}")


def _checked(files: Mapping[str, str]) -> dict[str, str]:
    """Only what a memory holds: a file such as `conftest.py` or `CLAUDE.md` at the top would be obeyed, not read."""
    for path in files:
        in_memory = path.startswith(("knowledge/", "notes/", "sessions/", "history/")) and is_inside(path)
        if not (in_memory and path.endswith((".md", ".diff"))):
            raise BrainError(f"the server sent {path[:200]!r}, which is not a file of a memory: nothing was written")
    return dict(files)
