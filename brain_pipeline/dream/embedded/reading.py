"""Putting statements together so that each claim can be understood alone.

"We raised £900" says little by itself, so it follows "I organised a fun run" in one claim, or the question it answers.
"""

from dataclasses import dataclass, field, replace
from datetime import date

from brain_pipeline.dream.embedded import selection
from brain_pipeline.dream.embedded.attributes import says_who
from brain_pipeline.dream.embedded.clauses import is_question
from brain_pipeline.dream.embedded.episode import (
    MOST_WORDS,
    RECENT,
    SAME_TOPIC,
    SAME_TOPIC_LATER,
    Episode,
    likeness,
    same_voice,
    without_weak,
)
from brain_pipeline.dream.embedded.questions import is_bare_answer, is_brief_question, question_before
from brain_pipeline.dream.embedded.reference import (
    dangles,
    depends,
    is_about_listener,
    is_anchored,
    is_clear_anyway,
    is_fragment,
    is_own,
    leans,
    points_back,
)
from brain_pipeline.dream.embedded.selection import FOREIGN, KEEP, Passage, Question
from brain_pipeline.dream.embedded.themes import areas_named
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.dream.embedded.worth import CERTAIN, POSSIBLE, Setting, is_of_the_task, is_vague, is_wanted
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.dates import find_dates
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.phrases import Phrases

# A sequel's worth times the number of telling words that it adds.
_KEEP_AS_SEQUEL = 0.03


def episodes(session: Session, embedder: Embedder | None, favoured: Phrases) -> list[Episode]:
    speakers = {turn.speaker for turn in session.turns if turn.role == "user" and turn.speaker}
    does_work = session.project is not None or any(turn.role == "tool" for turn in session.turns)
    spoken = [turn for turn in session.turns if turn.role != "context" and turn.text.strip()]
    reader = _Reader(Setting(favoured, is_note=session.source == "document", between_people=len(speakers) > 1))
    for before, turn, after in zip([None, *spoken], spoken, [*spoken[1:], None], strict=False):
        if turn.role == "user" and session.source == "remember":
            reader.found.append(Episode([selection.whole(turn, embedder)]))
        elif turn.role == "user":
            listeners = _forms_of_address(speakers - {turn.speaker})
            reader.read(list(selection.of_person(turn, listeners, embedder)), question_before(before, turn))
        elif turn.role == "assistant" and does_work and (after is None or after.role == "user"):
            reports = selection.of_assistant(turn, embedder)
            reader.found += [Episode(reports)] if reports and not points_back(reports[0].text) else []
    return without_weak(reader.found) if reader.setting.between_people else reader.found


@dataclass
class _Reader:
    setting: Setting
    found: list[Episode] = field(default_factory=list)
    turns_read: int = 0

    def read(self, passages: list[Passage], question: Question | None) -> None:
        """Read one turn."""
        self.turns_read += 1
        # A statement that was not worth keeping, to which the next may still point.
        passed: Passage | None = None
        taken: set[str] = set()
        for passage in passages:
            if self.setting.between_people and (is_about_listener(passage.text) or passage.label == "instruction"):
                continue
            if passed and points_back(passage.text) and passage.sentence - passed.sentence <= 1:
                passage = _joined(passed, passage)
            episode = self._continued_by(passage)
            # Until something of substance has been taken from a turn, less is asked of what comes next.
            if kept := self._keep(passage, episode, None if taken else question, opens_turn=len(taken) < 3):
                kept.last_told, passed = self.turns_read, None
                taken |= specifics(passage.text)
            else:
                is_brief = bool(specifics(passage.text)) and len(passage.text.split()) <= MOST_WORDS // 3
                passed = passage if is_brief and not (episode and self.setting.between_people) else None

    def _keep(
        self, passage: Passage, episode: Episode | None, question: Question | None, opens_turn: bool
    ) -> Episode | None:
        """Add a passage to the episode that it continues, or start one with it, or neither."""
        if episode and self._adds_to(episode, passage, opens_turn):
            needs_question = question and is_brief_question(question.text) and depends(passage.text)
            episode.passages.append(replace(passage, answers=question) if needs_question else passage)
            return episode
        if episode and leans(passage.text) and not opens_turn:
            return None
        if lead := self._as_lead(passage, question, opens_turn):
            self.found.append(Episode([lead]))
            return self.found[-1]
        return None

    def _continued_by(self, passage: Passage) -> Episode | None:
        is_dependent = depends(passage.text)
        own = [each for each in self.found[-RECENT:] if same_voice(each.lead, passage)]
        if not own or (not is_dependent and _opens_topic(passage)):
            return None
        if self.setting.between_people:
            return self._story_continued_by(passage, own, is_dependent)
        # With an assistant, an "it" that opens a turn is mostly something in the reply.
        last = own[-1].passages[-1]
        if last.turn is not passage.turn:
            return None
        is_dependent = is_dependent or dangles(passage.text)
        is_next = passage.sentence - last.sentence <= 1
        is_detail = "```" in passage.turn.text and last.label not in ("identity", "instruction", "preference")
        is_minor = not is_anchored(passage.text) or (passage.worth < CERTAIN and leans(passage.text))
        is_minor = is_minor and passage.label not in ("decision", "learning", "relation")
        return (
            own[-1]
            if (is_next and (is_dependent or is_minor)) or (is_detail and passage.text.startswith("I"))
            else None
        )

    def _story_continued_by(self, passage: Passage, own: list[Episode], is_dependent: bool) -> Episode | None:
        """Friends tell one story over many turns, and come back to it."""
        if not is_dependent and (areas := areas_named(passage.text)):
            own = [each for each in own if not areas_named(each.text) or areas & areas_named(each.text)]
        if not own:
            return None
        latest = max(reversed(own), key=lambda each: each.last_told)
        is_this_turn = latest.last_told == self.turns_read
        is_reply = self.turns_read - latest.last_told == 2 and self.found[-1].last_told <= latest.last_told
        least = 0.0 if is_this_turn else SAME_TOPIC / 2
        if (is_this_turn or is_reply) and (
            is_dependent or likeness(latest, passage) >= (least if leans(passage.text) else SAME_TOPIC)
        ):
            return latest
        # A pronoun reaches no further back than the speaker's last two turns.
        reachable = [each for each in own if not is_dependent or self.turns_read - each.last_told <= 4]
        closest = max(reachable, key=lambda each: likeness(each, passage), default=None)
        return closest if closest and likeness(closest, passage) >= SAME_TOPIC_LATER else None

    def _adds_to(self, episode: Episode, passage: Passage, opens_turn: bool) -> bool:
        is_particular = is_anchored(passage.text)
        fresh = len(specifics(passage.text) - specifics(episode.text)) + is_particular
        if len(episode.text.split()) + len(passage.text.split()) > MOST_WORDS:
            return False
        if self.setting.between_people and opens_turn:
            is_personal = passage.worth >= POSSIBLE / 3 or is_own(passage.text) or points_back(passage.text)
            return is_personal and passage.worth * min(fresh, 4) >= _KEEP_AS_SEQUEL
        if not self.setting.between_people and is_of_the_task(passage):
            return False
        return fresh >= 2 and passage.worth >= (POSSIBLE if fresh >= 5 and is_particular else KEEP)

    def _as_lead(self, passage: Passage, question: Question | None, opens_turn: bool) -> Passage | None:
        text = passage.text
        if passage.label == FOREIGN:
            return passage if passage.worth >= KEEP else None
        if question and passage.sentence == 0 and is_question(question.text) and is_bare_answer(text):
            return replace(passage, answers=question)
        if not is_wanted(passage, self.setting, opens_turn=opens_turn):
            return None
        if (points_back(text) and not is_clear_anyway(text)) or (is_fragment(text) and not self.setting.is_note):
            is_reply = question and (is_question(question.text) or passage.worth > CERTAIN)
            return replace(passage, answers=question) if is_reply else None
        return None if not self.setting.between_people and is_vague(passage) else passage


def _opens_topic(passage: Passage) -> bool:
    has_own_date = bool(find_dates(passage.text, date(2000, 1, 1)))
    return has_own_date or says_who(passage.text) or passage.label in ("instruction", "preference")


def _joined(first: Passage, second: Passage) -> Passage:
    vector = Episode([second, first]).vector
    return replace(second, start=first.start, text=f"{first.text} {second.text}", vector=vector)


def _forms_of_address(speakers: set[str]) -> list[str]:
    """Each name and its beginnings, since friends say "Mel" for "Melanie"."""
    return sorted({name[:size] for name in speakers for size in range(min(3, len(name)), len(name) + 1)})
