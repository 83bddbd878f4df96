"""Before anything is added, removing what rested on turns that have been edited, rewound or moved."""

from dataclasses import replace
from functools import cache

from brain_pipeline.dream.orient import Orientation
from brain_pipeline.home import User
from brain_pipeline.sessions.store import Store
from brain_pipeline.sessions.uri import session_uri, turn_uri
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.markup import contains_quote
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.withdraw import withdraw


def retract(user: User, draft: Draft, orientation: Orientation) -> list[str]:
    """Returns the paths of the pages that lost evidence."""
    # A session that is gone has left only a hash of its id, so any page might cite it.
    suspects = (
        list(draft.pages.values())
        if orientation.gone
        else draft.containing(*(f"{session_uri(session)}#" for session in orientation.revised))
    )
    return withdraw_unsupported(user, suspects)


def withdraw_unsupported(user: User, pages: list[Page]) -> list[str]:
    with Store(user) as store:
        owner_of = cache(store.owned_turn)

        def followed(source: Source) -> Source:
            """The same words, where a fork or a longer copy has taken their turn over."""
            found = source.turn and owner_of(*source.turn)
            return replace(source, uri=turn_uri(found.session, found.turn.id)) if found else source

        def is_gone(claim: Claim, source: Source) -> bool:
            if source.turn is None:
                return False
            found = owner_of(*source.turn)
            return not (
                found
                and contains_quote(found.turn.text, claim.quote(source))
                and (source.role or "user") == found.turn.role
                and source.date in (None, (found.said_at or "")[:10])
            )

        for page in pages:
            for claim in page.claims:
                claim.sources = list(map(followed, claim.sources))
        return [page.path for page in pages if withdraw(page, is_gone)]
