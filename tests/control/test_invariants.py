"""Any sequence of an owner's actions keeps the wiki cited, complete and free of what was forgotten."""

import tempfile
from dataclasses import replace
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from brain_pipeline import Brain
from brain_pipeline.control.derived import clear_derived
from brain_pipeline.sessions.model import Turn
from brain_pipeline.validators.checks import run_checks
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import Tree, read_tree
from tests.support import claims, dream, edit, session, store, traces

subjects = st.sampled_from(["Bees", "Wasps", "Ants"])
picks = st.integers(0, 99)


class Memory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.brain = Brain(self.folder.name)
        self.user = self.brain.user
        self.user.create()
        self.numbers = count(100_000)
        self.files = []  # Every copy of every session that has been imported.
        self.expected = set()  # What the wiki must say after a Dream.
        self.forgotten = set()

    def teardown(self):
        self.dreams()
        self.folder.cleanup()

    def sentence(self, subject):
        text = f"{subject} met Qz{next(self.numbers)}x."
        self.expected.add(text)
        return text

    def on_disk(self):
        files = read_tree(self.user.knowledge).files
        return [(path, claim) for path in sorted(files) if "/" in path for claim in Page(path, files[path]).claims]

    @rule(subject=subjects, day=st.integers(1, 9))
    def ingests(self, subject, day):
        self.files.append(session(f"s{len(self.files)}", self.sentence(subject), day=f"2026-03-0{day}"))
        store(self.user, self.files[-1])

    @precondition(lambda self: self.files)
    @rule(subject=subjects, pick=picks)
    def grows(self, subject, pick):
        session_id = self.files[pick % len(self.files)].id
        last = [each for each in self.files if each.id == session_id][-1]
        self.files.append(
            replace(last, turns=(*last.turns, Turn(f"t{len(last.turns) + 1}", "user", self.sentence(subject))))
        )
        store(self.user, self.files[-1])

    @rule()
    def imports_everything_again(self):
        store(self.user, *reversed(self.files), saved_at=next(self.numbers))

    @rule()
    def dreams(self):
        dream(self.user)
        commit = Published(self.user).commit
        assert claims(self.user) == sorted(self.expected)
        assert self.brain.check() == []
        assert (dream(self.user), Published(self.user).commit) == ([], commit)

    @precondition(lambda self: self.on_disk())
    @rule(pick=picks, adds=st.booleans())
    def edits(self, pick, adds):
        found = self.on_disk()
        path, claim = found[pick % len(found)]
        if adds:
            edit(self.user, path, claim.written, f"{claim.written}\n- {self.sentence('Moths')}")
        else:
            edit(self.user, path, f"{claim.written}\n", "")
            self.expected.discard(claim.text)

    @precondition(lambda self: self.expected)
    @rule(pick=picks)
    def forgets(self, pick):
        text = sorted(self.expected)[pick % len(self.expected)]
        name = text.split()[-1].rstrip(".")
        assert self.brain.forget(name, yes=True).remaining == []
        self.expected.discard(text)
        self.forgotten.add(name)

    @rule()
    def rebuilds(self):
        clear_derived(self.user)
        self.dreams()

    @invariant()
    def the_published_wiki_passes_and_holds_nothing_forgotten(self):
        assert run_checks(self.user, Tree(Published(self.user).read()), {}) == []
        assert not any(traces(self.brain.home, name) for name in self.forgotten)


TestMemory = Memory.TestCase
TestMemory.settings = settings(max_examples=12, stateful_step_count=14)
