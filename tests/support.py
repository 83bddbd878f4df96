"""A small world for testing what surrounds the editors."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pyarrow.parquet as pq

from brain_pipeline.dream import memory_tree
from brain_pipeline.dream.editor import Fact, Subject, Summary
from brain_pipeline.dream.phases import Dream
from brain_pipeline.gate.edits import take_edits
from brain_pipeline.sessions.ingest import store_session
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.markup import escape
from brain_pipeline.wiki.published import Published, read_git
from brain_pipeline.wiki.source import Source


class FirstWordEditor:
    """Files every turn of the person's under its first word, so that a test knows where each will land."""

    recipe = "first-word 1"

    def __init__(self):
        self.read = []

    def summarise(self, sessions):
        return [Summary(s.id, s.turns[0].text, " ".join(turn.text for turn in s.turns)) for s in sessions]

    def extract(self, sessions):
        self.read += [session.id for session in sessions]
        return [
            Fact(
                s.id,
                t.id,
                t.role,
                t.speaker,
                (s.said_at(t) or "")[:10] or None,
                t.text,
                t.text,
                "facts",
                (_subject(t),),
            )
            for s in sessions
            for t in s.turns
            if t.role == "user"
        ]

    def update(self, update):
        for fact in update.facts:
            name = fact.subjects[0].name
            page = update.draft.named(name) or update.draft.create(name, "concept", fact.text)
            source = Source.of_turn(fact.session, fact.turn, fact.said_on, fact.role, fact.quote)
            same = next((claim for claim in page.claims if claim.text == fact.text), None)
            if same is None:
                page.add(escape(fact.text), [source], "Facts")
            elif source not in same.sources:
                same.sources.append(source)


def _subject(turn):
    return Subject(re.search(r"\w+", turn.text)[0], "concept")


def session(session_id, *texts, day="2026-03-01", **fields):
    """A text is the person's, unless it is a pair of role and text."""
    pairs = [text if isinstance(text, tuple) else ("user", text) for text in texts]
    turns = tuple(Turn(f"t{number}", *pair) for number, pair in enumerate(pairs, 1))
    return Session(session_id, turns, day and f"{day}T09:00:00Z", **fields)


def store(user, *sessions, saved_at=0.0):
    with user.lock(), Store(user) as opened:
        return [store_session(opened, each, saved_at) for each in sessions]


def dream(user, *sessions, editor=None, saved_at=0.0):
    """Dream's phases and the gate, without Dagster. Returns the pages that changed."""
    store(user, *sessions, saved_at=saved_at)
    with user.lock("dream"):
        take_edits(user)
        run = Dream(user, editor or FirstWordEditor())
        memory_tree.write_transcripts(user)
        run.summarise()
        memory_tree.write_summaries(user)
        run.attach()
        memory_tree.write_notes(user)
        run.update()
        return run.publish()


def claims(user):
    return sorted(claim.text for page in Published(user).pages() for claim in page.claims)


def edit(user, path, old, new):
    file = user.knowledge / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def native_file(path, *sessions):
    lines = [
        {
            "id": s.id,
            "started_at": s.started_at,
            "turns": [{"id": t.id, "role": t.role, "text": t.text} for t in s.turns],
        }
        for s in sessions
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def run(*arguments, **options):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "brain_pipeline.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)


def traces(home, text):
    """Every place under a home that holds `text`, with databases, Parquet and Git objects decoded."""
    found = []
    for path in home.path.rglob("*"):
        content = path.name.encode() + (path.read_bytes() if path.is_file() else b"")
        if path.suffix == ".parquet" and path.is_file():
            content += repr(pq.ParquetFile(path).read().to_pylist()).encode()
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as db:
                content += "\n".join(db.iterdump()).encode()
        if path.name == ".git":
            content += read_git(home.user(path.parents[2].name), "cat-file", "--batch-all-objects", "--batch")
        if text.lower().encode() in content.lower():
            found.append(str(path.relative_to(home.path)))
    return found
