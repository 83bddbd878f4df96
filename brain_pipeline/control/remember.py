"""`brain remember`: a statement or a correction, stored as a turn of its own."""

import os

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.sessions.evidence import Evidence, find_evidence
from brain_pipeline.sessions.ingest import store_session
from brain_pipeline.sessions.model import Session, Turn, now
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import turn_uri


def remember(user: User, text: str, project: str | None = None) -> Evidence:
    if not text.strip():
        raise BrainError("there is nothing to remember: the text is empty")
    with user.lock(), Store(user) as store:
        # The revision keeps two statements of one second in the order in which they were made.
        session_id = f"remember-{store.revision():08}-{os.urandom(3).hex()}"
        at = now()
        session = Session(session_id, (Turn("t1", "user", text.strip(), at),), at, source="remember", project=project)
        if store_session(store, session) != "new":
            raise BrainError("it was not stored, because `brain scope` says that this is never to be remembered")
        return find_evidence(store, turn_uri(session_id, "t1"))
