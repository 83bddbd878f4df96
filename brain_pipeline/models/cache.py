"""Replies that have been paid for. They hold the user's text, so `forget` deletes the whole folder."""

from pathlib import Path

from brain_pipeline.files import digest, write_atomically
from brain_pipeline.home import User
from brain_pipeline.sessions.deletions import forget_epoch


class Cache:
    """A file per entry, so that threads and processes need no lock."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._epoch = forget_epoch(user)

    def get(self, *key: str) -> str | None:
        try:
            return self._path(key).read_text(encoding="utf-8")
        except FileNotFoundError:
            return None

    def put(self, value: str, *key: str) -> None:
        # A reply that was on its way during a `forget` may quote what was forgotten.
        if forget_epoch(self._user) == self._epoch:
            write_atomically(self._path(key), value, durable=True)

    def _path(self, key: tuple[str, ...]) -> Path:
        return self._user.derived / "model-cache" / f"{digest(*key)}.json"
