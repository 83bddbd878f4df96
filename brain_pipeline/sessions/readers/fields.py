"""Taking values out of JSON that a vendor may change without notice: one of the wrong type reads as absent."""

import json
import re
from collections.abc import Mapping

from brain_pipeline.sessions.readers.interface import Record

_TEXT_PARTS = (None, "text", "Text", "input_text", "output_text")


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def embedded_json(text: str | bytes) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def text_parts(content: object) -> list[str]:
    """The text of a message whose content is a string, a part or a list of parts. Thoughts and media are left out."""
    if isinstance(content, str):
        return [content]
    texts = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict) and part.get("type") in _TEXT_PARTS and not part.get("thought"):
            texts.append(string(part.get("text")))
    return texts


def joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))


def opening_tags(*names: str) -> re.Pattern[str]:
    return re.compile(rf"<({'|'.join(names)})(?: [^<>]{{0,500}})?>")


def without_tags(text: str, tags: re.Pattern[str]) -> str:
    """`text` without the elements that `tags` opens. A tag that a person only mentions has no end, and stays."""
    kept, position, endless = [], 0, set()
    for tag in tags.finditer(text):
        if tag.start() < position or tag[1] in endless:
            continue
        closing = f"</{tag[1]}>"
        end = text.find(closing, tag.end())
        if end >= 0:
            kept.append(text[position : tag.start()])
            position = end + len(closing)
        elif tag.start() == 0 and text.startswith("\n", tag.end()):
            return ""
        else:
            endless.add(tag[1])
    return "".join([*kept, text[position:]]).strip()


def branch_to(leaf: str, parents: Mapping[str, str]) -> list[str]:
    """The ids from the root of a tree of messages down to `leaf`. A cycle ends the walk."""
    branch: dict[str, None] = {}
    while leaf in parents and leaf not in branch:
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))


def newest_leaf(parents: Mapping[str, str], times: Mapping[str, str | None]) -> str:
    """Of equally new leaves, the one listed last."""
    inner = set(parents.values())
    leaves = [node for node in parents if node not in inner] or list(parents)
    return max(reversed(leaves), key=lambda node: times[node] or times.get(parents[node]) or "", default="")
