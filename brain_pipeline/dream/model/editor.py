"""The editor that a `[model]` in brain.toml chooses."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.dream.editor import Fact, Summary, Update
from brain_pipeline.dream.model.agent import Round, fact_tokens, in_order, share
from brain_pipeline.dream.model.edits import spelled
from brain_pipeline.dream.model.reading import PROMPT, Reader, UnreadError
from brain_pipeline.dream.model.settle import faulty_claims
from brain_pipeline.dream.model.tidy import tidied, unfiled
from brain_pipeline.dream.reports import read_report, write_report
from brain_pipeline.home import User
from brain_pipeline.models.language import Model, packed
from brain_pipeline.models.request import ModelError
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.scope import load_scope
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import session_uri
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.markup import one_line
from brain_pipeline.wiki.page import Page, is_page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import differing

# A whole Dream costs up to about this many tokens for each one that the model reads of a session.
_COST_PER_TOKEN_READ = 5
_LARGEST_BATCH_TOKENS = 100_000


class ModelEditor:
    # The model's name is no part of it, so that changing models does not pay for every session again.
    recipe = f"model {PROMPT}"

    def __init__(self, user: User, model: Model) -> None:
        self._user = user
        self.model = model
        self._connectors = Connectors(user)
        self._standing = _standing_instructions(user)
        self.reader = Reader(model, self._standing)

    def choose_batch(self, pending: Mapping[str, str]) -> list[str]:
        """As much as a budget can take to a commit. It is kept until then, so a resumed run finds its replies."""
        cache = self.model.cache
        failed = dict(json.loads(cache.get("failed") or "{}"))
        # A session on which the model has failed waits until it holds up no other.
        ready = {session: key for session, key in pending.items() if failed.get(session) != key} or pending
        begun = dict(json.loads(cache.get("batch") or "{}"))
        batch = [session for session, key in ready.items() if begun.get(session) == key]
        if ready and not batch:
            with Store(self._user) as store:
                batch = [session.id for session in next(self.batches(filter(None, map(store.session, ready))), [])]
            cache.put(json.dumps({session: ready[session] for session in batch}), "batch")
        return batch

    def batches(self, sessions: Iterable[Session]) -> Iterator[list[Session]]:
        budget = min(self.model.settings.tokens_per_run, self.model.settings.tokens_per_day)
        room = min(budget // 2 // _COST_PER_TOKEN_READ, _LARGEST_BATCH_TOKENS)
        batch: list[Session] = []
        used = 0
        for session in sessions:
            size = sum(window.tokens for window in self.reader.windows(session))
            if batch and used + size > room:
                yield batch
                batch, used = [], 0
            batch.append(session)
            used += size
        if batch:
            yield batch

    def summarise(self, sessions: Sequence[Session]) -> list[Summary]:
        self._read(sessions)
        return list(map(self.reader.summary, sessions))

    def extract(self, sessions: Sequence[Session]) -> list[Fact]:
        self._read(sessions)
        found = {session.id: self.reader.facts(session) for session in sessions}
        self._report(
            f"{session_uri(session)}: the quote is not in the session: {quote}"
            for session, (_, unfound) in found.items()
            for quote in unfound
        )
        return [fact for facts, _ in found.values() for fact in facts]

    def update(self, update: Update) -> None:
        start = files = update.draft.files()
        facts = in_order(unfiled(Draft(files), update.facts))
        # Only a page with a History has anything to restore.
        weakened = [path for path in update.weakened if any(c.superseded for c in Page(path, files[path]).claims)]
        rounds = packed(facts, fact_tokens, share(self.model)) or ([[]] if weakened else [])
        with Store(self._user) as store:
            for number, group in enumerate(rounds):
                files = self._edit(store, update, files, group, [] if number else weakened)
        files = self._without_faults(files)
        for path in filter(is_page, differing(start, files)):
            if path in update.draft.pages:
                update.draft.delete(update.draft.pages[path])
        for path in filter(is_page, differing(start, files)):
            if path in files:
                update.draft.put(Page(path, files[path]))

    def _read(self, sessions: Sequence[Session]) -> None:
        try:
            self.reader.read(sessions)
        except UnreadError as error:
            cache = self.model.cache
            key = json.loads(cache.get("batch") or "{}").get(error.session)
            cache.put(json.dumps(json.loads(cache.get("failed") or "{}") | {error.session: key}), "failed")
            raise

    def _edit(
        self, store: Store, update: Update, files: dict[str, str], facts: Sequence[Fact], weakened: Sequence[str]
    ) -> dict[str, str]:
        halved = ("halved", *(fact.id for fact in facts))
        if self.model.cache.get(*halved) is None:
            work = Round(self.model, store, self._connectors, update.known, self._standing, files, facts, weakened)
            try:
                edited, failures = work.run()
            except ModelError as error:
                if not error.smaller_may_work or len(facts) < 2:
                    raise
                if error.fault == "truncated":
                    self.model.cache.put("true", *halved)
            else:
                self._report(f"{spelled(failure.edit)}: {failure.reason}" for failure in failures)
                return edited
        files = self._edit(store, update, files, facts[: len(facts) // 2], weakened)
        return self._edit(store, update, files, facts[len(facts) // 2 :], [])

    def _without_faults(self, files: dict[str, str]) -> dict[str, str]:
        """Check the rounds together, as the gate will, so that no claim can block a Dream."""
        published = Published(self._user).read()
        while faults := faulty_claims(self._user, self.model, files, published):
            draft = Draft(files)
            for path, claim_id, reason in faults:
                for claim in [claim for claim in draft.pages[path].claims if claim.id == claim_id]:
                    draft.pages[path].remove(claim)
                    self._report([f"{path}: {claim.text}: {reason}"])
            files = tidied(files, draft.files(), [])
        return files

    def _report(self, lines: Iterable[str]) -> None:
        if new := list(map(one_line, lines)):
            write_report(self._user, "dropped", dict.fromkeys([*read_report(self._user, "dropped"), *new]))


def _standing_instructions(user: User) -> str:
    scope = load_scope(user)
    lines = [
        *scope.instructions,
        *(f"Give more room to: {topic}" for topic in scope.favour),
        *(f"Keep nothing about: {topic}" for topic in scope.never_topics),
    ]
    return (
        "\n".join(["# The owner's standing instructions", *(f"- {one_line(line)}" for line in lines)]) if lines else ""
    )
