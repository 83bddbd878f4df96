"""`brain://sessions/<session>#<turn>`: the address of a turn."""

import re
from urllib.parse import quote, unquote

_TURN_URI = re.compile(r"brain://sessions/([^#/\s]+)(?:#(\S+))?")


def turn_uri(session: str, turn: str) -> str:
    return f"{session_uri(session)}#{quote(turn, safe='')}"


def session_uri(session: str) -> str:
    return f"brain://sessions/{quote(session, safe='')}"


def parse_uri(uri: str) -> tuple[str, str | None] | None:
    """The session and turn that `uri` names, or None if it is not such an address."""
    match = _TURN_URI.fullmatch(uri)
    return (unquote(match[1]), match[2] and unquote(match[2])) if match else None
