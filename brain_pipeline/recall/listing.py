"""Reading `index.md` back: what pages there are, in order of importance, without opening one."""

import re
from typing import NamedTuple

from brain_pipeline.wiki import markup

_LINE = re.compile(r"- \[\[([^\]|]+)(?:\|([^\]]*))?\]\] · (.+?\.md) ·(.*)")


class Entry(NamedTuple):
    # The index's heading, such as "Profile", "Projects" or "Archived".
    group: str
    title: str
    path: str
    # As Markdown, with the day of the page's newest evidence.
    summary: str

    def line(self) -> str:
        return f"- {self.path}: {markup.plain(self.summary).strip()}"


def entries(index: str) -> list[Entry]:
    found, group = [], ""
    for line in index.split("\n"):
        if line.startswith("## "):
            group = line[3:]
        elif match := _LINE.fullmatch(line):
            found.append(Entry(group, match[2] or match[1], match[3], match[4]))
    return found
