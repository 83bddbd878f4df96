"""A Markdown or text note as a session whose turns are its paragraphs."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import PurePath

from brain_pipeline.errors import BrainError
from brain_pipeline.files import digest
from brain_pipeline.sessions.model import Role, Session, Turn, timestamp
from brain_pipeline.sessions.readers.interface import Skipped
from brain_pipeline.sessions.readers.times import moment, typed_moment
from brain_pipeline.sessions.redaction import redact

_FRONTMATTER = re.compile(r"---[ \t]*\n(.{0,20000}?\n)?(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+):(.*)", re.MULTILINE)
_TEMPLATE = ("{{", "<%")
_DAY = re.compile(r"(?<![^\W_])((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")
_HEADING = re.compile(r"#{1,6} +(.+)")
# How a saved chat says who speaks: `User:`, `**ChatGPT said:**`, `## Assistant`.
_SPEAKER = re.compile(
    r"^[#*> ]{0,8}(?:(user|you|me|human|prompt)|assistant|chatgpt|claude|gemini|copilot|ai|response)(?: said)?"
    r"(?:\**:\**[ \t]*|\**[ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)
_BRAIN_PAGE = re.compile(r"^\d+\. brain://sessions/", re.MULTILINE)


def read_note(path: PurePath, content: bytes, modified: float) -> Session | Skipped | None:
    """None for a note without words. A note that gives no date is undated: copying and syncing change file times."""
    try:
        text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise BrainError("not UTF-8 text: save the file as UTF-8") from error
    if "\0" in text:
        raise BrainError("not a text file")
    if _BRAIN_PAGE.search(text):
        return Skipped("page written by Brain")
    meta, body = _split(text)
    started_at = typed_moment(meta.get("date") or meta.get("created")) or _day(path.stem)
    # Before it is cut up, since a private key can span paragraphs and a turn's id is a hash of its words.
    blocks = [(role, block) for role, part in _by_speaker(redact(body)) for block in _blocks(part)]
    turns = tuple(_turns(blocks, started_at, path.stem))
    if not turns:
        return None
    if all(turn.role != "user" for turn in turns):
        return Skipped("no speech")
    name = re.sub(r"[\W_]+", "-", redact(path.stem).lower())[:40].strip("-")
    heading = _HEADING.match(blocks[0][1])
    return Session(
        id=f"note-{name}-{digest(ascii(str(path)))[:8]}",
        turns=turns,
        started_at=started_at,
        # Not a date for what the note says. It makes this the newest copy, even when it is a shorter one.
        updated_at=timestamp(datetime.fromtimestamp(modified, UTC)),
        title=meta.get("title") or (heading[1] if heading else path.stem),
        source="document",
        project=meta.get("project"),
    )


def _split(text: str) -> tuple[dict[str, str], str]:
    """Frontmatter is read line by line: what note-taking programs accept is often not valid YAML."""
    found = _FRONTMATTER.match(text)
    fields = _FIELD.findall(found[1] or "") if found else []
    # Text between two rules is not frontmatter.
    if not found or not fields:
        return {}, text
    values = {key.lower(): value.strip().strip("\"'") for key, value in fields}
    return {key: value for key, value in values.items() if not value.startswith(_TEMPLATE)}, text[found.end() :]


def _by_speaker(body: str) -> list[tuple[Role, str]]:
    """A note is the person's own words, unless it is a saved chat, in which both sides are labelled."""
    labels = list(_SPEAKER.finditer(body))
    roles: list[Role] = ["user" if label[1] else "assistant" for label in labels]
    if len(set(roles)) < 2:
        return [("user", body)]
    ends = [*(label.start() for label in labels[1:]), len(body)]
    parts = [(role, body[label.end() : end]) for role, label, end in zip(roles, labels, ends, strict=True)]
    return [("context", body[: labels[0].start()]), *parts]


def _blocks(body: str) -> Iterator[str]:
    """Paragraphs, headings and whole code fences."""
    lines: list[str] = []
    fence = ""
    for line in body.split("\n"):
        opens = not fence and line.startswith(("```", "~~~")) and line[:3] not in line.lstrip(line[0])
        is_heading = not fence and _HEADING.match(line)
        if lines and (opens or is_heading or not (fence or line.strip())):
            yield "\n".join(lines).strip()
            lines = []
        if line.strip() or fence:
            lines.append(line)
        closes = fence and line.startswith(fence)
        fence = line[:3] if opens else "" if closes else fence
        if is_heading or closes:
            yield "\n".join(lines).strip()
            lines = []
    if lines:
        yield "\n".join(lines).strip()


def _turns(blocks: list[tuple[Role, str]], started_at: str | None, name: str) -> Iterator[Turn]:
    seen: Counter[str] = Counter()
    at, dated_level = None, 0
    for speaker, block in blocks:
        if not any(map(str.isalnum, block)):
            continue
        if heading := _HEADING.match(block):
            # In a journal, a heading that starts with a date dates what stands under it.
            level = block.index(" ")
            if _DAY.match(heading[1]):
                at, dated_level = _day(heading[1]), level
            elif level <= dated_level:
                at, dated_level = None, 0
        role: Role = "context" if heading or block.startswith((">", "```", "~~~")) else speaker
        # An id from the words alone lets the other paragraphs keep theirs when one is edited.
        seen[key := digest(at or "", block)] += 1
        turn_id = digest(key, str(seen[key]))[:12]
        # The origin makes a note that was moved or copied count once.
        yield Turn(turn_id, role, block, at, origin=f"{name} {started_at} {turn_id}")


def _day(text: str) -> str | None:
    found = _DAY.search(text)
    return moment(f"{found[1]}-{found[3]}-{found[4]}") if found else None
