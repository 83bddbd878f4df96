"""The foreground agent: it explores memory and answers with citations that code has found, or says "not known"."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from pydantic import BaseModel, Field

from brain_pipeline.errors import BrainError
from brain_pipeline.home import User
from brain_pipeline.models.calls import Purpose
from brain_pipeline.models.language import Model, required_model
from brain_pipeline.models.loop import Step, Tool, clipped, explore
from brain_pipeline.models.quotes import find_quote
from brain_pipeline.models.request import Request, load_prompt
from brain_pipeline.recall.packing import pack
from brain_pipeline.recall.search.results import SearchResult
from brain_pipeline.recall.tools import found_lines, reading_tools
from brain_pipeline.sessions.evidence import find_evidence
from brain_pipeline.sessions.model import now
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import grouped, index_line
from brain_pipeline.wiki.markup import one_line
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.source import Source

PROMPT = "prompts/ask.v1.md"
NOT_KNOWN = "Not known."
_STEPS = 6


class Citation(BaseModel):
    uri: str
    quote: str


class Answering(Step):
    answer: str
    citations: list[Citation] = Field(default_factory=list)


@dataclass(frozen=True)
class Answer:
    answer: str = NOT_KNOWN
    known: bool = False
    citations: list[Source] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join([self.answer, *(source.line(number) for number, source in enumerate(self.citations, 1))])


@dataclass(frozen=True)
class Start:
    """What the agent has before its first step."""

    index: str
    results: str
    tools: Mapping[str, Tool]
    today: str
    guidance: str
    # The results are known to fit, and are not cut to leave room for exploring.
    whole: bool = False


def ask(user: User, question: str) -> Answer:
    model = required_model(user, "`brain ask`")
    with Store(user) as store:
        return answer(model, store, Draft(Published(user).read()), question, "ask")


def synthesise(model: Model, need: str, found: SearchResult) -> str:
    """The Memory Agent's synthesis, where there is a model to write it. Reading outlasts an outage or a budget."""
    try:
        with Store(model.user) as store:
            return str(answer(model, store, Draft(Published(model.user).read()), need, "recall", found))
    except BrainError as error:
        return f"{pack(need, found, model.user.home.settings().recall)}\nNote: these are search results, since {error}"


def answer(
    model: Model, store: Store, wiki: Draft, question: str, purpose: Purpose, found: SearchResult | None = None
) -> Answer:
    tools = reading_tools(store, wiki)
    results = found_lines(found) if found else tools["search"](question)
    guidance = model.user.home.settings().guidance.ask
    return answer_from(model, store, question, purpose, Start(index_of(wiki), results, tools, now()[:10], guidance))


def index_of(wiki: Draft) -> str:
    return "\n".join(index_line(page) for pages in grouped(wiki.pages.values()).values() for page in pages)


def answer_from(model: Model, store: Store, question: str, purpose: Purpose, start: Start) -> Answer:
    if not question.strip() or clipped(question, model.room // 2) != question:
        raise BrainError(f"a question needs some words, and at most about {model.room // 2:,} tokens")
    results = start.results if start.whole else clipped(start.results, model.room // 3)
    opening = (
        f"# Index\n{clipped(start.index, model.room // 3) or 'The wiki is empty.'}\n\n"
        f"# Search results\n{results or 'Nothing found.'}\n\n"
        f"# Question, asked on {start.today}\n{question}"
    )
    head = "\n".join(filter(None, [load_prompt("recall", PROMPT), start.guidance]))
    request = Request(purpose, head, (opening,), Answering)
    # Dream may be resumed, and must then not pay for its questions again.
    *_, last = explore(
        model, request, start.tools, _STEPS, cached=purpose == "update", objection=partial(_objection, store)
    )
    sources = [_source(store, citation) for citation in last.citations]
    if not last.answer.strip() or _objection(store, last):
        return Answer()
    return Answer(last.answer.strip(), True, list(dict.fromkeys(filter(None, sources))))


def _objection(store: Store, step: Answering) -> str | None:
    if not step.answer.strip():
        return None
    if unfound := [citation.uri for citation in step.citations if not _source(store, citation)]:
        return f"The quote is not in {', '.join(unfound)}. Copy it exactly, or leave out what rests on it."
    return None if step.citations else "An answer needs citations. Give them, or leave the answer empty."


def _source(store: Store, citation: Citation) -> Source | None:
    try:
        evidence = find_evidence(store, citation.uri)
    except BrainError:
        return None
    quote = find_quote(citation.quote, evidence.text)
    if not quote or evidence.retracted or evidence.role in ("tool", "context"):
        return None
    return Source(evidence.uri, evidence.date, evidence.role, one_line(quote))
