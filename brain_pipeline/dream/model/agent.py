"""Dream's agent: it looks around, names edits, and gets one chance to repair those that fail."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.dream.editor import Fact, FactSource
from brain_pipeline.dream.model import outside
from brain_pipeline.dream.model.edits import Edit, Edits, spelled
from brain_pipeline.dream.model.handles import Handles, fact_line
from brain_pipeline.dream.model.settle import Failure, settle
from brain_pipeline.dream.model.tidy import pages_citing, tidied
from brain_pipeline.errors import BrainError
from brain_pipeline.models.language import Model
from brain_pipeline.models.loop import Tool, clipped, explore
from brain_pipeline.models.request import ModelError, Request, estimate_tokens, load_prompt
from brain_pipeline.recall.ask import answer
from brain_pipeline.recall.tools import find_page, reading_tools
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import turn_uri
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import grouped
from brain_pipeline.wiki.markup import slug
from brain_pipeline.wiki.page import Page

PROMPT = "prompts/update.v1.md"
# The rest of the skill is for agents that edit files themselves.
_SKILL_ENDS = "## Working in a stage"
_STEPS, _DELEGATE_STEPS = 5, 2
_MOST_DELEGATIONS = 4


@cache
def head() -> str:
    skill = load_prompt("dream", "SKILL.md").partition("\n---\n")[2].partition(_SKILL_ENDS)[0]
    return skill + load_prompt("dream.model", PROMPT)


def harmless() -> Request[Edits]:
    return Request("update", head(), ("# Task\nNothing is new. Reply with {}.",), Edits)


def share(model: Model) -> int:
    """The tokens for facts in one conversation. Pages get as many, the index half, and tool results what is left."""
    return (model.settings.context_tokens - model.room - Request("update", head(), (), Edits).tokens) * 2 // 7


@dataclass
class Round:
    """One conversation, about as many facts as fit in it."""

    model: Model
    store: Store
    connectors: Connectors
    known: FactSource
    standing: str
    files: Mapping[str, str]
    facts: Sequence[Fact]
    weakened: Sequence[str]
    # Without pages or tools, for when the model fails on something in the wiki.
    index_only: bool = False
    _delegations: int = field(default=0, init=False)

    def run(self) -> tuple[dict[str, str], list[Failure]]:
        """The wiki as it then stands, and the edits that were left out."""
        user, handles, draft = self.store.user, Handles(self.store, self.connectors), Draft(self.files)
        opening = self._opening(draft, handles, self._likely_pages(draft, self.facts), self.facts, self._task(draft))
        edits = self._converse(draft, handles, opening, may_delegate=True)
        files, failures = settle(user, self.model, self.files, edits, handles)
        if failures:
            try:
                repairs = self._repairs(Draft(files), handles, failures)
            except ModelError as error:
                if not error.smaller_may_work:
                    raise
                repairs = []
            files, failed_again = settle(user, self.model, files, repairs, handles)
            retried = {name for edit in repairs for name in _names_in(edit)}
            failures = [failure for failure in failures if not retried & _names_in(failure.edit)] + failed_again
        return tidied(self.files, files, self.facts), failures

    def _task(self, draft: Draft) -> str:
        weakened = [draft.pages[path].name for path in self.weakened if path in draft.pages]
        lost = f" These pages lost evidence, so part of their History may be current again: {', '.join(weakened)}."
        if self.index_only:
            return "Add these facts to the wiki in one reply. No page can be shown, and no tools will be run."
        return "Update the wiki." + (lost if weakened else "")

    def _likely_pages(self, draft: Draft, facts: Sequence[Fact]) -> list[Page]:
        subjects = {slug(subject.name) for fact in facts for subject in fact.subjects}
        kinds = {subject.kind for fact in facts for subject in fact.subjects} & {"profile", "preferences"}

        def is_named(page: Page) -> bool:
            names = set(map(slug, [page.title, *page.aliases]))
            return page.kind in kinds or bool(subjects & {*names, *(name.split("-")[0] for name in names)})

        weakened = [draft.pages[path] for path in self.weakened if path in draft.pages]
        names = {subject.name for fact in facts for subject in fact.subjects if subject.kind not in kinds}
        about = filter(is_named, draft.pages.values())
        return [*weakened, *about, *pages_citing(draft, facts), *draft.containing(*names)]

    def _opening(self, draft: Draft, handles: Handles, pages: Iterable[Page], facts: Sequence[Fact], task: str) -> str:
        room = share(self.model)
        shown: dict[Page, str] = {}
        for page in dict.fromkeys([] if self.index_only else pages):
            if (size := estimate_tokens(*page.lines())) <= room:
                shown[page] = handles.show_page(page)
                room -= size
        others = [page for group in grouped(draft.pages.values()).values() for page in group if page not in shown]
        index = "\n".join(f"{page.name}: {page.title} ({page.kind}) {page.summary}" for page in others)
        parts = {
            "Connectors": clipped(outside.describe(self.connectors), share(self.model) // 4),
            "Index of the pages not shown": clipped(index, share(self.model) // 2),
            "Pages": "\n\n".join(shown.values()) if draft.pages else "The wiki is empty.",
            "Facts": handles.show_facts(facts),
            "Task": task,
        }
        return "\n\n".join([self.standing, *(f"# {title}\n{text}" for title, text in parts.items() if text)]).strip()

    def _converse(self, draft: Draft, handles: Handles, opening: str, *, may_delegate: bool) -> list[Edit]:
        edits: list[Edit] = []
        tools = self._tools(draft, handles)
        if may_delegate:
            tools["delegate"] = lambda subject: self._delegate(draft, handles, subject, edits)
        steps = 1 if self.index_only else _STEPS if may_delegate else _DELEGATE_STEPS
        for step in explore(self.model, Request("update", head(), (opening,), Edits), tools, steps, cached=True):
            edits += step.listed()
        return edits

    def _tools(self, draft: Draft, handles: Handles) -> dict[str, Tool]:
        tools = reading_tools(self.store, draft)

        def read(name: str) -> str:
            page = find_page(draft, name)
            return handles.show_page(page) if page else f"There is no page {name}."

        def evidence(address: str) -> str:
            fact = handles.facts.get(address)
            return tools["evidence"](turn_uri(fact.session, fact.turn) if fact else address)

        def recall(question: str) -> str:
            self._count_delegation()
            return str(answer(self.model, self.store, draft, question, "update"))

        return tools | {
            "read": read,
            "evidence": evidence,
            "facts": lambda subject: handles.show_facts(self._about(subject)),
            "recall": recall,
            "connector": lambda request: outside.query(self.connectors, request),
        }

    def _about(self, subject: str) -> list[Fact]:
        """The newest facts on a subject that fit."""
        kept, room = [], share(self.model)
        for fact in reversed(in_order(self.known.about([subject]))):
            if (room := room - fact_tokens(fact)) < 0:
                break
            kept.append(fact)
        return kept[::-1]

    def _count_delegation(self) -> None:
        self._delegations += 1
        if self._delegations > _MOST_DELEGATIONS:
            raise BrainError("Nothing more can be handed over: do this yourself.")

    def _delegate(self, draft: Draft, handles: Handles, subject: str, edits: list[Edit]) -> str:
        if not (facts := self._about(subject)):
            raise BrainError(f"No fact has the subject {subject}: do this yourself.")
        self._count_delegation()
        pages = filter(None, [find_page(draft, subject)])
        opening = self._opening(draft, handles, pages, facts, f"Update only the page on this subject: {subject}")
        made = self._converse(draft, handles, opening, may_delegate=False)
        edits += made
        return "\n".join(["These edits were made. Do not repeat them.", *map(spelled, made)])

    def _repairs(self, draft: Draft, handles: Handles, failures: Sequence[Failure]) -> list[Edit]:
        """A fresh conversation about the failed edits alone, which costs far less than going on with the first."""
        names = {name for failure in failures for name in _names_in(failure.edit)}
        pages = [find_page(draft, failure.edit.page) for failure in failures if hasattr(failure.edit, "page")]
        pages += [draft.pages.get(path) for path in handles.pages_of(names)]
        facts = [fact for handle, fact in handles.facts.items() if handle in names]
        listing = "\n".join(f"- {spelled(failure.edit)}\n  Why: {failure.reason}" for failure in failures)
        task = (
            "Your other edits have been applied. These were not. Send again, corrected, those that can be put right, "
            f"and leave out the rest. You may open `evidence` first. An edit that fails again is left out.\n"
            f"{clipped(listing, share(self.model))}"
        )
        opening = self._opening(draft, handles, filter(None, pages), facts, task)
        return self._converse(draft, handles, opening, may_delegate=False)


def in_order(facts: Iterable[Fact]) -> list[Fact]:
    """By when their sessions' turns were said. Undated ones come first."""
    return sorted(facts, key=lambda fact: (str(fact.details.get("said_at") or fact.said_on or ""), fact.session))


def fact_tokens(fact: Fact) -> int:
    return estimate_tokens(fact_line(fact)) + 6


def _names_in(edit: Edit) -> set[str]:
    """The ids of facts and claims that an edit uses, or else its page."""
    fields = edit.model_dump()
    ids = [*fields.get("cite", []), *fields.get("claims", []), fields.get("claim"), fields.get("ended_by")]
    return set(filter(None, ids)) or {fields.get("page", "")}
