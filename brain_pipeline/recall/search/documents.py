"""Sessions and pages as documents of the index. Rows that have not changed are taken from the earlier document."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import PurePosixPath

import numpy as np

from brain_pipeline.files import digest
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.recall.search.rows import Kind, Text, keyword_row, unembedded, wants_vectors, with_vectors
from brain_pipeline.recall.search.segment import Content, Document, joined
from brain_pipeline.recall.search.terms import keywords
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.page import Page

_KINDS = {"user": Kind.PERSON, "edit": Kind.PERSON, "assistant": Kind.ASSISTANT}
_UNTIL = re.compile(r"Until ([\w-]+): ")
# How many of the claims made on the day of a change are compared with the one that it retired.
_RIVALS = 200


def _session_texts(session: Session, summary: str) -> list[Text]:
    """A row for each turn, then one for the session's title, project and summary."""
    texts = []
    for turn in session.turns:
        said_at = session.said_at(turn)
        day = date.fromisoformat(said_at[:10]) if said_at else None
        texts.append(Text(_KINDS.get(turn.role, Kind.MACHINE), turn.text, day, turn.speaker))
    about = [session.title or "", PurePosixPath(session.project or "").name, summary]
    return [*texts, Text(Kind.SUMMARY, "\n".join(about))]


def session_document(
    session: Session, version: str, summary: str, earlier: Document | None, embedder: Embedder | None
) -> Document:
    details = {
        "turns": [turn.id for turn in session.turns],
        "summary": digest(summary),
        "speakers": sorted({turn.speaker for turn in session.turns if turn.speaker}),
    }
    return Document(session.id, version, details, _content(_session_texts(session, summary), earlier, embedder))


def earlier_document(store: Store, session_id: str, known: Mapping[str, Document]) -> Document | None:
    """The last that was indexed of a session. One that is named by its content had another id when it was shorter."""
    if session_id in known:
        return known[session_id]
    return next((known[earlier] for earlier in store.earlier_ids(session_id) if earlier in known), None)


def has_summary(document: Document, summary: str) -> bool:
    return bool(document.details["summary"] == digest(summary))


def lacks_vectors(document: Document, embedder: Embedder | None) -> bool:
    if embedder is None:
        return False
    content = document.content
    return content.model not in ("", embedder.version) or bool(unembedded(content.rows).any())


def page_document(page: Page, version: str, earlier: Document | None, embedder: Embedder | None) -> Document:
    """A row for the page's names and summary, then one for each claim."""
    claims = page.claims
    head = Text(Kind.PAGE, ". ".join([page.title, *page.aliases, page.summary]))
    details = {
        "title": page.title,
        "summary": page.summary,
        "claims": [
            [claim.text, claim.superseded, _turns(claim), successor, claim.links]
            for claim, successor in zip(claims, _successors(claims), strict=True)
        ],
    }
    texts = [head, *(Text(Kind.CLAIM, claim.text) for claim in claims)]
    return Document(page.path, version, details, _content(texts, earlier, embedder))


def _turns(claim: Claim, day: str | None = None) -> list[tuple[str, str]]:
    return [turn for source in claim.sources if (turn := source.turn) and day in (None, source.date)]


def _successors(claims: Sequence[Claim]) -> list[tuple[str, str] | None]:
    """For each claim in History, the turn that replaced it: that of the most similar claim from the day it ended."""
    by_day: dict[str | None, list[Claim]] = defaultdict(list)
    for claim in claims:
        for day in dict.fromkeys(source.date for source in claim.sources if source.turn):
            by_day[day].append(claim)
    words: dict[Claim, set[int]] = {}

    def words_of(claim: Claim) -> set[int]:
        if claim not in words:
            words[claim] = set(keywords(claim.statement))
        return words[claim]

    def successor(claim: Claim) -> tuple[str, str] | None:
        if not claim.superseded or not (until := _UNTIL.match(claim.markdown)):
            return None
        rivals = [rival for rival in by_day[until[1]][:_RIVALS] if not rival.markdown.startswith(until[0])]
        best = max(
            rivals, key=lambda rival: (len(words_of(rival) & words_of(claim)), rival.superseded is False), default=None
        )
        return _turns(best, until[1])[-1] if best else None

    return [successor(claim) for claim in claims]


def _content(texts: Sequence[Text], earlier: Document | None, embedder: Embedder | None) -> Content:
    known: dict[int, Content] = {}
    if earlier:
        keys = earlier.content.rows["key"].tolist()
        known = dict(zip(keys, earlier.content.split(np.arange(len(keys) + 1)), strict=True))
    rows = []
    for text in texts:
        row = known.get(text.key) or keyword_row(text)
        if embedder and wants_vectors(text.kind) and not (row.model == embedder.version and row.rows["embedded"][0]):
            row = with_vectors(row, text, embedder)
        elif embedder and row.model not in ("", embedder.version):
            row = row.without_vectors()
        rows.append(row)
    return joined(rows)
