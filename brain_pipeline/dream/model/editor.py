"""The editor that a `[model]` in brain.toml chooses."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.dream.editor import Fact, Summary, Update
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.dream.model.agent import Round, fact_tokens, harmless, in_order, share
from brain_pipeline.dream.model.edits import spelled
from brain_pipeline.dream.model.overlooked import overlooked
from brain_pipeline.dream.model.reading import PROMPT, Reader, UnreadError
from brain_pipeline.dream.model.settle import faulty_claims
from brain_pipeline.dream.model.tidy import tidied, unfiled
from brain_pipeline.dream.reports import read_report, write_report
from brain_pipeline.files import digest
from brain_pipeline.home import User
from brain_pipeline.models.language import Model, packed
from brain_pipeline.models.request import ModelError
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.scope import Scope, load_scope
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import session_uri, turn_uri
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.markup import one_line
from brain_pipeline.wiki.page import Page, is_page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import differing

# A whole Dream costs up to about this many tokens for each one that the model reads of a session.
_COST_PER_TOKEN_READ = 5
_LARGEST_BATCH_TOKENS = 100_000


class ModelEditor:
    def __init__(self, user: User, model: Model) -> None:
        self._user = user
        self.model = model
        self._connectors = Connectors(user)
        scope, guidance = load_scope(user), user.home.settings().guidance.dream
        # The model's name is no part of it, so that changing models does not pay for every session again.
        self.recipe = f"model {PROMPT}" + (f" {digest(guidance)}" if guidance else "")
        self._standing = _standing_instructions(scope, guidance)
        # What the model passed over may be what the owner told it to, which only a model can tell.
        self._selector = None if scope.instructions or scope.never_topics else EmbeddedEditor(user)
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
        return [fact for session in sessions for fact in self._completed(session, found[session.id][0])]

    def update(self, update: Update) -> None:
        start = files = update.draft.files()
        facts = in_order(unfiled(Draft(files), update.facts))
        # Only a page with a History has anything to restore.
        weakened = [path for path in update.weakened if any(c.superseded for c in Page(path, files[path]).claims)]
        rounds = packed(facts, fact_tokens, share(self.model)) or ([[]] if weakened else [])
        with Store(self._user) as store:
            for number, group in enumerate(rounds):
                given = (self.model, store, self._connectors, update.known, self._standing)
                files = self._edit(Round(*given, files, group, [] if number else weakened))
        files = self._without_faults(files)
        for path in filter(is_page, differing(start, files)):
            if path in update.draft.pages:
                update.draft.delete(update.draft.pages[path])
        for path in filter(is_page, differing(start, files)):
            if path in files:
                update.draft.put(Page(path, files[path]))

    def _completed(self, session: Session, noted: list[Fact]) -> list[Fact]:
        if self._selector is None:
            return noted
        places = {turn.id: place for place, turn in enumerate(session.turns)}
        missed = overlooked(session, self._selector.extract([session]), noted)
        return sorted([*noted, *missed], key=lambda fact: places[fact.turn])

    def _read(self, sessions: Sequence[Session]) -> None:
        try:
            self.reader.read(sessions)
        except UnreadError as error:
            cache = self.model.cache
            key = json.loads(cache.get("batch") or "{}").get(error.session)
            cache.put(json.dumps(json.loads(cache.get("failed") or "{}") | {error.session: key}), "failed")
            raise

    def _edit(self, work: Round) -> dict[str, str]:
        """The wiki after one round. If the model fails on it, the fact that is to blame is found and left out."""
        facts, cache = work.facts, self.model.cache
        key = ("failed round", self.model.name("update"), *work.weakened, *(fact.id for fact in facts))
        if (fault := cache.get(*key)) is None:
            try:
                return self._run(work)
            except ModelError as error:
                if error.fault != "truncated" or len(facts) < 2 or not error.smaller_may_work:
                    self.model.blame_input(error, harmless())
                cache.put(fault := str(error), *key)
        if len(facts) < 2:
            self._report(f"{turn_uri(fact.session, fact.turn)}: {fact.text}: {fault}" for fact in facts)
            return dict(work.files)
        files = self._edit(replace(work, facts=facts[: len(facts) // 2]))
        return self._edit(replace(work, files=files, facts=facts[len(facts) // 2 :], weakened=[]))

    def _run(self, work: Round) -> dict[str, str]:
        try:
            edited, failures = work.run()
        except ModelError as error:
            may_be_the_wiki = error.smaller_may_work and error.fault != "truncated" and any(map(is_page, work.files))
            if work.index_only or not may_be_the_wiki:
                raise
            return self._run(replace(work, index_only=True))
        self._report(f"{spelled(failure.edit)}: {failure.reason}" for failure in failures)
        return edited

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


def _standing_instructions(scope: Scope, guidance: str) -> str:
    lines = [
        *filter(None, [guidance]),
        *scope.instructions,
        *(f"Give more room to: {topic}" for topic in scope.favour),
        *(f"Keep nothing about: {topic}" for topic in scope.never_topics),
    ]
    return (
        "\n".join(["# The owner's standing instructions", *(f"- {one_line(line)}" for line in lines)]) if lines else ""
    )
