"""The Memory Agent: from a need to a short cited synthesis, and the files that support it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from brain_pipeline.home import User
from brain_pipeline.recall.budget import clip, tokens
from brain_pipeline.recall.recalled import as_recalled
from brain_pipeline.recall.search.results import Hit, SearchResult
from brain_pipeline.recall.search.searcher import NO_GOOD_MATCH
from brain_pipeline.recall.search.terms import keywords
from brain_pipeline.recall.workspace.memory_files import (
    KNOWLEDGE,
    MemoryFiles,
    history_path,
    summary_path,
    transcript_path,
)
from brain_pipeline.recall.workspace.write import Workspace, held_paths, write_files
from brain_pipeline.sessions.uri import parse_uri
from brain_pipeline.wiki.markup import one_line

# From a need and what a search found for it, to text that cites `brain://` addresses.
Synthesis = Callable[[str, SearchResult], str]

_SYNTHESIS_TOKENS = 1000
_LINE_TOKENS = 140
_QUESTION_TOKENS = 40
_MOST_PAGES = 8


@dataclass(frozen=True)
class Recall:
    text: str
    # The supporting files, by their paths in `memory/`.
    paths: list[str]
    # The text of those, and of the files that the caller holds already, as far as they still exist.
    files: dict[str, str]
    workspace: Workspace | None = None

    def message(self, folder: str | None = None) -> str:
        """What an agent is shown. Pages and transcripts are listed; the other files lie beside them."""
        listed = [path for path in self.paths if path.startswith((KNOWLEDGE, "sessions/transcripts/"))]
        heading = ["", f"Files in {folder}:" if folder else "Files:"] if listed else []
        return as_recalled("\n".join([self.text, *heading, *listed]))


def hit_line(hit: Hit) -> str:
    """A turn on one line, so that its text cannot pose as another: when, who, what, and its address."""
    said = clip(one_line(hit.excerpt), _LINE_TOKENS)
    if hit.before and hit.before.text.endswith(("?", "？")):
        said = f'(to "{clip(one_line(hit.before.text), _QUESTION_TOKENS)}") {said}'
    outdated = f" [superseded{f' by {hit.superseded_by}' if hit.superseded_by else ''}]" if hit.superseded else ""
    return f"- {hit.date or 'undated'}, {hit.speaker or hit.role}{outdated}: {said} {hit.uri}"


def _is_small_talk(hit: Hit, asked: set[int]) -> bool:
    """Search also returns what was said around a match: no claim cites it, and it has no word of the need."""
    words = " ".join([hit.speaker or "", hit.excerpt, hit.before.text if hit.before else ""])
    return not hit.claims and asked.isdisjoint(keywords(words))


def extract(need: str, found: SearchResult) -> str:
    """The best turns in their own words, each statement once. It cannot invent, and needs no model."""
    if any(note.startswith(NO_GOOD_MATCH) for note in found.notes):
        return "Nothing in memory matches this well."
    lines: list[str] = []
    seen, room = set(), _SYNTHESIS_TOKENS
    asked = set(keywords(need))
    for hit in found.hits:
        if lines and _is_small_talk(hit, asked):
            continue
        words = one_line(hit.excerpt).casefold()
        if words in seen or hit.role == "context":
            continue
        seen.add(words)
        line = hit_line(hit)
        if (room := room - tokens(line)) < 0 and lines:
            break
        lines.append(line)
    return "\n".join([*lines, *(f"Note: {note}." for note in found.notes)])


def recall(
    user: User, need: str, found: SearchResult, synthesise: Synthesis = extract, held: Sequence[str] = ()
) -> Recall:
    """The files are those of the turns that the synthesis cites, which a model may have found for itself."""
    text = synthesise(need, found)
    addresses = [word.strip("()[]<>,") for word in text.split() if "brain://sessions/" in word]
    sessions = dict.fromkeys(parsed[0] for address in addresses if (parsed := parse_uri(address)))
    citing = [claim.page for hit in found.hits if hit.uri in addresses for claim in hit.claims]
    pages = list(dict.fromkeys([*citing, *(page.path for page in found.pages)]))[:_MOST_PAGES]

    memory = MemoryFiles(user)
    wanted = [*(KNOWLEDGE + page for page in pages), *map(history_path, pages)]
    for session in sessions:
        wanted += [*memory.note_paths(session), summary_path(session), transcript_path(session)]
    files = memory.read([*wanted, *held])
    return Recall(text, [path for path in wanted if path in files], files)


def recall_into(user: User, need: str, found: SearchResult, synthesise: Synthesis, sandbox: Path) -> Recall:
    """Add the supporting files to a sandbox, and refresh those that are there, in one batch."""
    recalled = recall(user, need, found, synthesise, held_paths(sandbox))
    return replace(recalled, workspace=write_files(sandbox, recalled.files, user.home))
