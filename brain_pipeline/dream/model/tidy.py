"""What code does after the agent's edits, because it needs no judgement."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from brain_pipeline.dream.editor import Fact
from brain_pipeline.dream.embedded.filed import said
from brain_pipeline.dream.model.handles import is_owners
from brain_pipeline.sessions.evidence import Evidence
from brain_pipeline.sessions.uri import session_uri, turn_uri
from brain_pipeline.validators.agreement import unfound
from brain_pipeline.validators.grounds import Cited, Grounds
from brain_pipeline.wiki import markup
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.tree import differing
from brain_pipeline.wiki.withdraw import summarise_plainly


def pages_citing(draft: Draft, facts: Iterable[Fact]) -> list[Page]:
    """The pages that cite any of the sessions of these facts."""
    return draft.containing(*{f"{session_uri(fact.session)}#" for fact in facts})


def unfiled(draft: Draft, facts: Sequence[Fact]) -> list[Fact]:
    """The facts that no synthesised claim cites yet. A session that has grown brings its earlier ones again."""
    claims = (claim for page in pages_citing(draft, facts) for claim in page.claims if not _is_quotation(claim))
    filed = {(source.uri, source.quote) for claim in claims for source in claim.sources}
    return [fact for fact in facts if (turn_uri(fact.session, fact.turn), markup.one_line(fact.quote)) not in filed]


def tidied(before: Mapping[str, str], after: Mapping[str, str], facts: Sequence[Fact]) -> dict[str, str]:
    draft = Draft(after)
    changed = [draft.pages[path] for path in differing(before, after) if path in draft.pages]
    changed += _drop_replaced_quotations(draft, before, changed)
    owner = [page.title for page in draft.containing("profile") if page.kind == "profile"]
    directories = {markup.slug(PurePath(path).name): path for fact in facts if (path := _directory(fact))}
    for page in dict.fromkeys(changed):
        if not page.claims:
            draft.delete(page)
            continue
        _check_summary(page, owner)
        if page.kind == "project" and not page.field("directory"):
            names = map(markup.slug, [page.name, page.title, *page.aliases])
            page.set("directory", next((directories[name] for name in names if name in directories), None))
    return draft.files()


def _directory(fact: Fact) -> str | None:
    project = fact.details.get("project")
    return project if isinstance(project, str) and PurePath(project).is_absolute() else None


def _is_quotation(claim: Claim) -> bool:
    """Whether a claim is its evidence's own words, as the embedded editor's are."""
    is_attributed = not claim.text.endswith(said(claim))
    return not is_owners(claim) and (is_attributed or claim.text in map(claim.quote, claim.sources))


def _drop_replaced_quotations(draft: Draft, before: Mapping[str, str], changed: Sequence[Page]) -> list[Page]:
    """Upgrade the embedded editor's lines: one goes when new claims cite most of its words. Returns their pages."""
    cited: dict[str, list[tuple[str, bool]]] = {}
    written = set()
    for page in changed:
        old = {claim.id for claim in Page(page.path, before.get(page.path, "")).claims}
        for claim in (claim for claim in page.claims if claim.id not in old):
            written.add(claim)
            for source in claim.sources:
                cited.setdefault(source.uri, []).append((claim.quote(source), claim.superseded))

    def is_covered(claim: Claim, uri: str, quote: str) -> bool:
        new = [words for words, is_past in cited.get(uri, []) if is_past or not claim.superseded]
        return 2 * sum(len(words) for words in set(new) if words in quote or quote in words) > len(quote)

    touched = []
    for page in draft.containing(*cited):
        for claim in page.claims:
            # The question that an answer was joined to need not be cited again.
            answers = [source for source in claim.sources if not claim.quote(source).endswith("?")] or claim.sources
            covered = all(is_covered(claim, source.uri, claim.quote(source)) for source in answers)
            if covered and claim not in written and _is_quotation(claim):
                page.remove(claim)
                touched.append(page)
    return touched


def _check_summary(page: Page, owner: Sequence[str]) -> None:
    """A summary cites nothing, so its names, numbers and dates must be those of the page's own claims."""
    current = [claim for claim in page.claims if not claim.superseded] or page.claims
    text = "\n".join(claim.text for claim in current)
    as_evidence = Evidence(page.path, "", "", page.updated, "edit", None, text, False)
    grounds = Grounds([Cited(as_evidence, text, lambda _: None)], [*owner, page.title, *page.aliases])
    if unfound(page.summary, grounds):
        summarise_plainly(page)
