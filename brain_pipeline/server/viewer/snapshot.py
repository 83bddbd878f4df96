"""A wiki at one commit, with what the viewer works out from it. A commit never changes, so all of it is kept."""

from collections import Counter, defaultdict
from functools import cached_property, lru_cache

from brain_pipeline.home import User
from brain_pipeline.recall.listing import Entry, entries
from brain_pipeline.wiki import history, markup
from brain_pipeline.wiki.page import INDEX, Page, page_name
from brain_pipeline.wiki.published import Published, published_commit
from brain_pipeline.wiki.source import parse_source


class Snapshot:
    def __init__(self, user: User, commit: str | None) -> None:
        self.user = user
        self.commit = commit
        self._files = Published(user, commit).read() if commit else {}
        self.entries = {entry.path: entry for entry in entries(self._files.get(INDEX, ""))}
        self.paths = {markup.link_key(page_name(path)): path for path in self.entries}

    def page(self, path: str) -> Page | None:
        return Page(path, self._files[path]) if path in self.entries else None

    @cached_property
    def groups(self) -> dict[str, list[Entry]]:
        grouped = defaultdict(list)
        for entry in self.entries.values():
            grouped[entry.group].append(entry)
        return dict(grouped)

    @cached_property
    def links(self) -> dict[str, list[str]]:
        """The context edges: the other pages that each page links to."""
        names = {path: dict.fromkeys(markup.links(self._files[path])) for path in self.entries}
        return {
            path: [self.paths[name] for name in found if self.paths.get(name, path) != path]
            for path, found in names.items()
        }

    def backlinks(self, path: str) -> list[Entry]:
        return [self.entries[source] for source, targets in self.links.items() if path in targets]

    @cached_property
    def citing(self) -> dict[tuple[str, str], list[str]]:
        """The pages that cite each session and turn."""
        pages: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for path in self.entries:
            for _, source in filter(None, map(parse_source, self._files[path].split("\n"))):
                if turn := source.turn:
                    pages[turn][path] = None
        return {turn: list(paths) for turn, paths in pages.items()}

    @cached_property
    def evidence(self) -> Counter[tuple[str, str]]:
        """The evidence edges: for a page and a session, how many turns it cites."""
        return Counter((path, session) for (session, _), paths in self.citing.items() for path in paths)

    @cached_property
    def commits(self) -> list[history.Commit]:
        return history.commits(self.user, self.commit)


_at_commit = lru_cache(16)(Snapshot)


def snapshot(user: User) -> Snapshot:
    return _at_commit(user, published_commit(user))
