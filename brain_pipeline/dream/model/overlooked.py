"""What the embedded editor would keep and the model passed over, so that nothing durable is dropped unseen."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from brain_pipeline.dream.editor import Fact
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.phrases import telling_words
from brain_pipeline.wiki.frontmatter import FOLDERS
from brain_pipeline.wiki.markup import one_line

# The embedded editor cannot judge other languages, and keeps every sentence in them.
_UNJUDGED = "other-languages"


def overlooked(session: Session, selected: Sequence[Fact], noted: Sequence[Fact]) -> Iterator[Fact]:
    """A person's passages of which the notes on their turn hold under a third of the words, as bare quotes."""
    turns = {turn.id: turn for turn in session.turns}
    covered: dict[str, set[str]] = {}
    for fact in noted:
        covered.setdefault(fact.turn, set()).update(telling_words(f"{fact.quote} {fact.text}"))
    for fact in selected:
        said = telling_words(fact.quote)
        if (
            fact.role == "user"
            and not fact.is_tentative
            and fact.topic != _UNJUDGED
            and 3 * len(said & covered.get(fact.turn, set())) < len(said)
        ):
            yield replace(
                fact,
                text=one_line(fact.quote),
                subjects=tuple(subject for subject in fact.subjects if subject.kind in FOLDERS),
                details={"said_at": session.said_at(turns[fact.turn]), "project": session.project, "overlooked": True},
            )
