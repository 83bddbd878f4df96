"""`brain://sessions/<session>#<turn>`, the address of a turn, and `connector://<name>/<id>`, that of a record."""

import re
from urllib.parse import quote, unquote

_TURN_URI = re.compile(r"brain://sessions/([^#/\s]+)(?:#(\S+))?")

# A record's snapshot is stored as a session named by its address, with one turn that has this id and role.
RECORD = "record"
RECORD_SCHEME = "connector://"


def record_uri(connector: str, identity: str, version: str) -> str:
    return f"{RECORD_SCHEME}{connector}/{identity}-{version}"


def record_identity(uri: str) -> str:
    """What all versions of a record share, whatever their connector is called."""
    return uri.rpartition("/")[2].partition("-")[0]


def turn_uri(session: str, turn: str) -> str:
    if turn == RECORD and session.startswith(RECORD_SCHEME):
        return session
    return f"{session_uri(session)}#{quote(turn, safe='')}"


def session_uri(session: str) -> str:
    return f"brain://sessions/{quote(session, safe='')}"


def parse_uri(uri: str) -> tuple[str, str | None] | None:
    """The session and turn that `uri` names, or None if it is not such an address."""
    if uri.startswith(RECORD_SCHEME):
        return uri, RECORD
    match = _TURN_URI.fullmatch(uri)
    return (unquote(match[1]), match[2] and unquote(match[2])) if match else None
