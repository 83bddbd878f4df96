"""The rows of the tables that come from the published wiki and its history."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from brain_pipeline.warehouse.segments import Row, Segments, Source
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim, parse_body
from brain_pipeline.wiki.history import Commit, commits
from brain_pipeline.wiki.page import Page, is_page
from brain_pipeline.wiki.published import Published, read_git

_ADDED_LINES = re.compile(r"(?:^>.*\n)+", re.MULTILINE)
_DIFF = ["--patch", "--unified=0", "--diff-merges=first-parent", "--no-renames", "--no-ext-diff", "--no-textconv"]


def additions(published: Published, history: Sequence[Commit], stored: Segments) -> Source:
    """Read from diffs, so that the whole history costs what was written, not every version of every page."""
    versions = dict.fromkeys((commit.commit for commit in history), "")
    diffs: dict[str, str] = {}
    if new := stored.changed(versions):
        options = ["--no-walk", "--stdin", "--format=%x00%H", "--output-indicator-new=>", *_DIFF]
        output = read_git(published.user, "log", *options, given="\n".join([*new, ""]).encode()).decode()
        diffs = {record.partition("\n")[0]: record for record in output.split("\0")}

    def rows(commit: str) -> list[Row]:
        blocks = (block[1:].replace("\n>", "\n") for block in _ADDED_LINES.findall(diffs[commit]) if "[cite:" in block)
        claims = (claim for block in blocks for section in parse_body(block, 1).sections for claim in section.claims)
        return [(commit, claim.id, number) for claim in claims for number in markup.citations(claim.written)]

    return Source(versions, rows)


class WikiSources:
    """Reads and parses each changed page once, for all the tables made from it."""

    def __init__(self, published: Published, history: Sequence[Commit], additions: Segments) -> None:
        self._published = published
        self._history = history
        self._additions = additions
        self.blobs = {path: blob for path, blob in published.blobs.items() if is_page(path)}
        self._pages: dict[str, Page] = {}
        self._last_runs: dict[str, str] = {}

    def load(self, paths: Iterable[str]) -> None:
        self._pages = {page.path: page for page in self._published.pages(paths)}

    def pages(self, path: str) -> list[Row]:
        page = self._pages[path]
        about = (
            markup.link_key(page.name),
            page.title,
            page.kind,
            page.summary,
            page.aliases,
            page.updated,
            page.archived,
        )
        return [(path, *about, len(page.claims), sum(len(claim.text) for claim in page.claims))]

    def claims(self, path: str) -> list[Row]:
        return [
            (path, claim.line, claim.id, claim.section, claim.superseded, claim.text, self._run(path, claim))
            for claim in self._pages[path].claims
        ]

    def citations(self, path: str) -> list[Row]:
        page = self._pages[path]
        rows: list[Row] = []
        for claim in page.claims:
            about = path, claim.line, claim.id, claim.text, claim.superseded
            for number in dict.fromkeys(markup.citations(claim.written)):
                source = page.body.sources[number].source
                turn = None if source.role == "record" else source.turn
                evidence = source.uri, *(turn or (None, None)), source.date, source.role
                quote = markup.one_line(claim.quote(source))
                rows.append((*about, number, *evidence, quote, self._run(path, claim, number)))
        return rows

    def links(self, path: str) -> list[Row]:
        return [(path, name) for name in self._pages[path].links]

    def _run(self, path: str, claim: Claim, number: int | None = None) -> str:
        """The run that first wrote a claim, or that first gave it the citation `number`."""
        if run := self._first_runs.get((claim.id, number)):
            return run
        # A diff holds only part of a claim that runs over several lines and was edited in some.
        if path not in self._last_runs:
            self._last_runs[path] = commits(self._published.user, self._published.commit, 1, path)[0].id
        return self._last_runs[path]

    @cached_property
    def _first_runs(self) -> dict[tuple[str, int | None], str]:
        wanted = list({claim.id for page in self._pages.values() for claim in page.claims})
        found = self._additions.read().filter(pl.col("claim_id").is_in(wanted)).select("commit", "claim_id", "number")
        age = {commit.commit: place for place, commit in enumerate(self._history)}
        first: dict[tuple[str, int | None], str] = {}
        for commit, claim_id, number in sorted(found.iter_rows(), key=lambda row: age[row[0]]):
            first[claim_id, number] = first[claim_id, None] = self._history[age[commit]].id
        return first
