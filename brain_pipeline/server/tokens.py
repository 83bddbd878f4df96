"""Per-user tokens. Each is one file, named by a hash, in a folder of the user's that backups leave out.

A browser's cookie holds the token's key, a hash of it that opens only the viewer, since browsers also send a cookie to
other ports of the same host. The file is named by a hash of the key, so it gives away neither.
"""

import hashlib
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

import orjson

from brain_pipeline.errors import BrainError
from brain_pipeline.files import write_atomically
from brain_pipeline.home import Home, User, is_user_name
from brain_pipeline.sessions.model import now

# A token and its key both name their user, so that checking one reads one folder however many users there are.
_SHAPE = re.compile(r"(brain_((?:[0-9a-f]{2}){1,256})_)[0-9a-f]{64}")
_ID_LENGTH = 10


@dataclass(frozen=True)
class TokenInfo:
    id: str
    name: str
    created_at: str


def create_token(user: User, name: str = "") -> tuple[str, TokenInfo]:
    user.create()
    token = f"brain_{user.name.encode().hex()}_{secrets.token_hex(32)}"
    file = _folder(user) / _hash(key_of(token))
    write_atomically(file, orjson.dumps({"name": name, "created_at": now()}), durable=True)
    return token, _info(file)


def list_tokens(user: User) -> list[TokenInfo]:
    return sorted(map(_info, _files(user)), key=lambda info: info.created_at)


def revoke_token(user: User, token_id: str) -> None:
    found = [file for file in _files(user) if file.name[:_ID_LENGTH] == token_id]
    if not found:
        raise BrainError(f"user {user.name} has no token with that id: `brain token list` shows the ids")
    found[0].unlink()


def revoke_named(user: User, name: str) -> None:
    for info in list_tokens(user):
        if info.name == name:
            revoke_token(user, info.id)


def is_token(text: str) -> bool:
    return _SHAPE.fullmatch(text) is not None


def key_of(token: str) -> str:
    """Empty for what is not a token."""
    match = _SHAPE.fullmatch(token)
    return match[1] + _hash(token) if match else ""


def owner_of(home: Home, key: str) -> User | None:
    """Asked on every request, so that revoking a token takes effect at once."""
    match = _SHAPE.fullmatch(key)
    name = bytes.fromhex(match[2]).decode(errors="replace") if match else ""
    if not is_user_name(name):
        return None
    user = User(home, name)
    return user if (_folder(user) / _hash(key)).is_file() else None


def _folder(user: User) -> Path:
    return user.path / ".tokens"


def _files(user: User) -> list[Path]:
    return list(_folder(user).glob("[0-9a-f]*"))


def _info(file: Path) -> TokenInfo:
    return TokenInfo(file.name[:_ID_LENGTH], **orjson.loads(file.read_bytes()))


def _hash(secret: str) -> str:
    # The secret is 256 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
