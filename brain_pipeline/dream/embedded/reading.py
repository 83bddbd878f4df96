"""Putting statements together so that each claim can be understood alone.

"We raised £900" says little by itself, so it follows "I organised a fun run" in one claim, or the question it answers.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from brain_pipeline.dream.embedded import selection
from brain_pipeline.dream.embedded.antecedents import (
    is_elliptical,
    lacks_antecedent,
    lacks_person,
    opens_with_person,
    own_question_before,
    person_meant,
)
from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.clauses import is_question
from brain_pipeline.dream.embedded.episode import MOST_WORDS, Episode, joined, opens_topic, same_voice
from brain_pipeline.dream.embedded.names import Name, capitalised
from brain_pipeline.dream.embedded.questions import is_bare_answer, question_before
from brain_pipeline.dream.embedded.reference import (
    dangles,
    depends,
    is_anchored,
    is_clear_anyway,
    is_fragment,
    leans,
    points_back,
)
from brain_pipeline.dream.embedded.selection import FOREIGN, KEEP, Passage, Question
from brain_pipeline.dream.embedded.stance import announces_change
from brain_pipeline.dream.embedded.stories import stories
from brain_pipeline.dream.embedded.words import listed, specifics
from brain_pipeline.dream.embedded.worth import (
    CERTAIN,
    POSSIBLE,
    Setting,
    gives_plain_value,
    is_of_the_task,
    is_vague,
    is_wanted,
    states_nothing,
)
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.phrases import Phrases

# The words of substance with which a statement is worth having though its pronoun stays unclear.
_ENOUGH_ALONE = 3


def episodes(session: Session, embedder: Embedder | None, favoured: Phrases) -> list[Episode]:
    speakers = {turn.speaker for turn in session.turns if turn.role == "user" and turn.speaker}
    does_work = session.project is not None or any(turn.role == "tool" for turn in session.turns)
    spoken = [turn for turn in session.turns if turn.role != "context" and turn.text.strip()]
    if session.source == "remember":
        return [Episode([selection.whole(turn, embedder)]) for turn in spoken if turn.role == "user"]
    setting = Setting(favoured, is_note=session.source == "document")
    found: list[Episode] = []
    between_people = []
    earlier: list[Turn] = []
    meant = partial(person_meant, earlier=earlier, embedder=embedder)
    for before, turn, after in zip([None, *spoken], spoken, [*spoken[1:], None], strict=False):
        if turn.role == "user":
            passages = list(selection.of_person(turn, _forms_of_address(speakers - {turn.speaker}), embedder))
            if len(speakers) > 1:
                between_people.append((passages, question_before(before, turn)))
            else:
                found += _told_to_assistant(passages, question_before(before, turn), setting, meant)
                earlier.append(turn)
        elif turn.role == "assistant" and does_work and (after is None or after.role == "user"):
            reports = selection.of_assistant(turn, embedder)
            found += [Episode(reports)] if reports and not points_back(reports[0].text) else []
    return found + stories(between_people, favoured)


def _told_to_assistant(
    passages: list[Passage], question: Question | None, setting: Setting, meant: Callable[[str], Name | None]
) -> list[Episode]:
    """The episodes of one turn. None goes on from an earlier turn: an opening "it" is mostly something in the reply."""
    found: list[Episode] = []
    # A statement that was not worth keeping, to which the next may still point.
    passed: Passage | None = None
    before: Passage | None = None
    for passage in passages:
        if states_nothing(passage.text):
            continue
        if passage.sentence == 0 and not before and lacks_person(passage.text):
            passage = replace(passage, about=meant(passage.text))
        if passed and points_back(passage.text) and passage.sentence - passed.sentence <= 1:
            passage, before = joined(passed, passage), None
        passed = None
        goes_on = bool(found) and _continues(found[-1], passage)
        if goes_on and _adds_to(found[-1], passage):
            found[-1].passages.append(passage)
        elif not (goes_on and leans(passage.text)) and (
            lead := _as_lead(passage, None if found else question, setting)
        ):
            _keep(lead, before, found, setting)
        elif specifics(passage.text) and len(passage.text.split()) <= MOST_WORDS // 3:
            passed = passage
        before = passage
    return found


def _keep(lead: Passage, before: Passage | None, found: list[Episode], setting: Setting) -> None:
    """Add a statement to `found`: with the sentence before it if it needs that, and not at all if it is a scrap."""
    is_whole = lead.answers or lead.about or lead.label in (FOREIGN, "instruction") or says_who(lead.text)
    if is_whole or not lacks_antecedent(lead.text):
        found.append(Episode([lead]))
        return
    if not before or lead.sentence - before.sentence > 1 or not same_voice(before, lead):
        before = own_question_before(lead)
    elif found and found[-1].passages[-1].end == before.end:
        if len(found[-1].text.split()) + len(lead.text.split()) <= MOST_WORDS:
            found[-1].passages.append(lead)
            return
    elif points_back(before.text) and not before.about:
        before = None
    if before and specifics(before.text) and len(before.text.split()) <= MOST_WORDS // 3:
        found.append(Episode([joined(before, lead)]))
    elif setting.is_note or not _is_scrap(lead.text):
        found.append(Episode([lead]))


def _is_scrap(text: str) -> bool:
    """With nothing to point to it tells a reader nothing. A change stays, or the old value would stand."""
    if opens_with_person(text):
        return True
    is_slight = sum(map(str.isalpha, specifics(text) - listed("calendar"))) + any(capitalised(text)) < _ENOUGH_ALONE
    return (is_slight or is_elliptical(text)) and not announces_change(text)


def _continues(episode: Episode, passage: Passage) -> bool:
    text, last = passage.text, episode.passages[-1]
    if not same_voice(last, passage) or (opens_topic(passage) and not depends(text)):
        return False
    is_dependent = depends(text) or dangles(text) or passage.footing.dependent > passage.footing.alone
    is_minor = not is_anchored(text) or (passage.worth < CERTAIN and leans(text))
    is_minor = is_minor and passage.label not in ("decision", "learning", "relation")
    is_detail = "```" in passage.turn.text and last.label not in ("identity", "instruction", "preference")
    is_next = passage.sentence - last.sentence <= 1
    return (is_next and (is_dependent or is_minor)) or (is_detail and text.startswith("I"))


def _adds_to(episode: Episode, passage: Passage) -> bool:
    is_particular = is_anchored(passage.text)
    fresh = len(specifics(passage.text) - specifics(episode.text)) + is_particular
    if len(episode.text.split()) + len(passage.text.split()) > MOST_WORDS or is_of_the_task(passage):
        return False
    return fresh >= 2 and passage.worth >= (POSSIBLE if fresh >= 5 and is_particular else KEEP)


def _as_lead(passage: Passage, question: Question | None, setting: Setting) -> Passage | None:
    text = passage.text
    if passage.label == FOREIGN:
        return passage if passage.worth >= KEEP else None
    if question and passage.sentence == 0 and is_question(question.text) and is_bare_answer(text):
        return replace(passage, answers=question)
    is_value = gives_plain_value(passage)
    if not is_value and not is_wanted(passage, setting):
        return None
    if passage.about:
        return passage
    if (points_back(text) and not is_clear_anyway(text)) or (is_fragment(text) and not setting.is_note):
        is_reply = question and passage.sentence <= 1 and (is_question(question.text) or passage.worth > CERTAIN)
        if is_reply or not is_value:
            return replace(passage, answers=question) if is_reply else None
    return None if is_vague(passage) and not is_value else passage


def _forms_of_address(speakers: set[str]) -> list[str]:
    """Each name and its beginnings, since friends say "Mel" for "Melanie"."""
    return sorted({name[:size] for name in speakers for size in range(min(3, len(name)), len(name) + 1)})
