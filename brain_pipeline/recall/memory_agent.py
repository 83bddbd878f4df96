"""The Memory Agent: from a need to a short cited synthesis, and the files that support it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from brain_pipeline.home import User
from brain_pipeline.recall.recalled import as_recalled
from brain_pipeline.recall.search.results import SearchResult
from brain_pipeline.recall.workspace.memory_files import (
    KNOWLEDGE,
    MemoryFiles,
    history_path,
    summary_path,
    transcript_path,
)
from brain_pipeline.recall.workspace.write import Workspace, held_paths, write_files
from brain_pipeline.sessions.uri import parse_uri

# From a need and what a search found for it, to text that cites `brain://` addresses.
Synthesis = Callable[[str, SearchResult], str]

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


def recall(user: User, need: str, found: SearchResult, synthesise: Synthesis, held: Sequence[str] = ()) -> Recall:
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
