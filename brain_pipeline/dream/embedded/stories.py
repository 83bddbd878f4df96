"""Putting statements together so that each claim is on one matter and can be understood alone.

"We raised £900" says little by itself, so it follows "I organised a fun run" in one claim, or the question it answers.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from brain_pipeline.dream.embedded import context
from brain_pipeline.dream.embedded.antecedents import lacks_person, mentions_someone
from brain_pipeline.dream.embedded.bars import BETWEEN_PEOPLE, NEVER, TO_ASSISTANT, Bars, standing
from brain_pipeline.dream.embedded.episode import Episode
from brain_pipeline.dream.embedded.models import Models
from brain_pipeline.dream.embedded.names import capitalised, gives_name
from brain_pipeline.dream.embedded.reference import is_about_listener, muses, sets_up
from brain_pipeline.dream.embedded.selection import FOREIGN, Passage, passages
from brain_pipeline.dream.embedded.units import stretches
from brain_pipeline.dream.embedded.words import specifics
from brain_pipeline.models.embeddings import Embedder
from brain_pipeline.sessions.model import Session
from brain_pipeline.sessions.phrases import Phrases

_MOST_WORDS = 130
_SAME_MATTER = 0.6
# What is left of a link for each turn in between.
_PER_TURN = 0.9
# Telling words past this many do not make a slight remark the best of its turn.
_TELLING = 3
_LONGEST_TENTATIVE = 16
# What is added to the worth of a statement in a note, or on a topic that the owner favours.
_IN_NOTE, _WANTED = 0.35, 0.6
_NAMING = 0.1
_LIKELY = 0.5
# A remark is a reaction, and joins nothing, if it is this many times likelier to be on the other person's matter.
_REACTION = 1.4
# What a statement counts for at least in a claim whose matter it may not be on.
_OFF_MATTER = 0.3
# Below this worth, a friend's remark must name two things and not be about the listener.
_DOUBTFUL = 0.7
# News that is less likely than this to share a claim's theme keeps only so much of its link to it.
_OTHER_THEME, _OTHER_NEWS = 0.05, 0.2


def episodes(session: Session, models: Models, favoured: Phrases) -> Iterator[Episode]:
    for stretch in stretches(session):
        read = list(passages(stretch, models))
        if session.source == "remember":
            yield from (Episode([each]) for each in read)
            continue
        is_note = session.source == "document"
        read = [_favoured(each, _WANTED if _is_wanted(each, favoured) else _IN_NOTE * is_note) for each in read]
        bars = BETWEEN_PEOPLE if stretch.is_between_people else TO_ASSISTANT
        yield from _Telling(read, bars, models.embedder).episodes()


def _is_wanted(passage: Passage, favoured: Phrases) -> bool:
    """A name that is given to something says little, but later statements cannot be filed without it."""
    return bool(favoured.found_in(passage.text)) or (passage.worth >= _NAMING and gives_name(passage.text))


def _favoured(passage: Passage, more: float) -> Passage:
    if not more or not passage.unit.is_statement or not specifics(passage.text):
        return passage
    return replace(passage, worth=min(1.0, passage.worth + more), weight=passage.weight + more)


def _is_idle(passage: Passage) -> bool:
    is_doubtful = bool(passage.unit.turn.speaker) and passage.worth < _DOUBTFUL
    return is_doubtful and (is_about_listener(passage.text) or len(specifics(passage.text)) < 2)


class _Telling:
    def __init__(self, read: list[Passage], bars: Bars, embedder: Embedder | None) -> None:
        self._read, self._bars, self._embedder = read, bars, embedder
        self._found: list[Episode] = []
        # The episode that each passage is in, by its place.
        self._told: dict[int, Episode] = {}

    def episodes(self) -> list[Episode]:
        """The clearest news heads claims first, so that the rest has as many as possible to join."""
        bars = self._bars
        for passage in self._left():
            if standing(passage, passage.footing.alone) >= bars.headline:
                self._add(None if passage.has_own_page else self._closest(passage, bars.merged), [passage])
        for passage in self._left():
            clear, explained = context.explained(passage, self._read, self._told, self._embedder)
            could_head = standing(passage, clear) >= bars.minor
            is_apart = could_head and self._is_own_fact(passage)
            if (is_apart or not self._joins(passage, bars.rather if could_head else bars.linked)) and could_head:
                self._add(None, explained)
        for passage in self._left():
            self._joins(passage, bars.loosely, anywhere=True)
        for passage in self._best_of_other_turns():
            self._joins(passage, bars.linked)
        for episode in self._found:
            episode.passages[1:] = sorted(episode.passages[1:], key=lambda each: (each.unit.place, each.unit.span))
            episode.context = self._context(episode)
        tentative = [Episode([each], is_tentative=True) for each in self._read if self._may_change(each)]
        return sorted(self._found + tentative, key=lambda episode: episode.lead.at)

    def _may_change(self, passage: Passage) -> bool:
        """A new value that was left out would leave the old one standing."""
        if passage.worth < self._bars.tentative or passage.at in self._told or passage.unit.turn.role != "user":
            return False
        return len(passage.text.split()) <= _LONGEST_TENTATIVE and not (muses(passage.text) or sets_up(passage.text))

    def _left(self) -> Iterator[Passage]:
        return (each for each in self._read if each.worth >= self._bars.follows and each.at not in self._told)

    def _best_of_other_turns(self) -> Iterator[Passage]:
        """From each turn of which nothing is kept yet, the statement that says most."""
        for _, turn in groupby(self._read, lambda each: each.unit.place):
            said = list(turn)
            best = max(said, key=lambda each: each.worth * min(len(specifics(each.text)), _TELLING))
            if best.worth >= self._bars.slight and not any(each.at in self._told for each in said):
                yield best

    def _joins(self, passage: Passage, least: float, *, anywhere: bool = False) -> bool:
        if _is_idle(passage) or not (episode := self._closest(passage, least, anywhere=anywhere)):
            return False
        added = self._answering(passage) or [passage]
        if not added[0].answers and (before := self._lacking(episode, passage)):
            # Without it, an "it" or a "they" would seem to point to something else in the claim.
            if before.at in self._told or episode.link(before) < least or not self._has_room(episode, before, passage):
                return False
            added = [before, passage]
        self._add(episode, added)
        return True

    def _lacking(self, episode: Episode, passage: Passage) -> Passage | None:
        """What a statement points to in its own turn, unless the episode has that or something as likely."""
        before = context.last_named(passage, self._read) if passage.footing.own_turn >= _LIKELY else None
        earlier = (each for each in episode.passages if each.unit.place == passage.unit.place and each.at < passage.at)
        held = max((passage.links[each.at] for each in earlier), default=_OFF_MATTER)
        return before if before and passage.links[before.at] > held else None

    def _is_own_fact(self, passage: Passage) -> bool:
        """To an assistant, what names its own subject, or answers a question that does, need not join another claim."""
        [said] = self._answering(passage) or [passage]
        text = said.answers.unit.text if said.answers else said.text
        is_named = any(capitalised(text)) and not gives_name(text)
        return not passage.unit.turn.speaker and is_named and not context.points_away(text)

    def _answering(self, passage: Passage) -> list[Passage]:
        return context.with_question(passage, self._read) if passage.footing.other_side >= self._bars.answers else []

    def _closest(self, passage: Passage, least: float, *, anywhere: bool = False) -> Episode | None:
        """The speaker's episode that a statement most likely goes on with, if it has room.

        Unless `anywhere`, the episode must have begun before it.
        """
        if least == NEVER:
            return None
        links = {
            each: self._affinity(each, passage)
            for each in self._found
            if each.lead.unit.voice == passage.unit.voice
            and (anywhere or each.lead.at < passage.at)
            and FOREIGN not in (each.lead.label, passage.label)
            and self._may_follow(each, passage)
        }
        best = max(links, key=links.__getitem__, default=None)
        before = context.antecedent(passage, self._read) if passage.footing.alone < _LIKELY else None
        if before and (own := self._told.get(before.at)) and links.get(own, 0) >= least:
            best = own
        fits = best and links[best] >= least and self._has_room(best, passage)
        return best if best and fits and not self._is_reaction(passage, best) else None

    def _is_reaction(self, passage: Passage, own: Episode) -> bool:
        theirs = (each for each in self._found if each.lead.unit.voice != passage.unit.voice)
        links = (each.link(passage) for each in theirs if each.lead.at < passage.at)
        return passage.worth < _LIKELY and max(links, default=0) > _REACTION * own.link(passage)

    def _may_follow(self, episode: Episode, passage: Passage) -> bool:
        """An assistant says much between two turns, and an "it" or a "she" in the second mostly points to that."""
        if passage.unit.turn.speaker:
            return True
        if lacks_person(passage.text) and not mentions_someone(episode.text):
            return False
        is_same_turn = episode.passages[-1].unit.place == passage.unit.place
        return is_same_turn or bool(self._answering(passage)) or passage.text.startswith(("We ", "We'", "Their "))

    def _has_room(self, episode: Episode, *added: Passage) -> bool:
        """A claim stays short, and mostly of what is worth keeping on its matter."""
        parts = [*episode.passages, *added]
        sizes = [len(each.text.split()) for each in parts]
        on_matter = [1.0, *(max(episode.link(each), _OFF_MATTER) for each in parts[1:])]
        kept = sum(size * each.worth * share for size, each, share in zip(sizes, parts, on_matter, strict=True))
        return sum(sizes) <= _MOST_WORDS and kept >= self._bars.substance * sum(sizes)

    def _affinity(self, episode: Episode, passage: Passage) -> float:
        link = episode.link(passage)
        turns = min(abs(passage.unit.place - each.unit.place) for each in episode.passages)
        same_theme = float(episode.themes @ passage.themes) * (passage.worth > _LIKELY)
        if passage.unit.turn.speaker and passage.weight > _LIKELY and same_theme < _OTHER_THEME:
            link *= _OTHER_NEWS
        return (link + (1 - link) * self._bars.by_theme * same_theme) * _PER_TURN**turns

    def _add(self, episode: Episode | None, added: list[Passage]) -> None:
        if episode is None:
            self._found.append(episode := Episode(added))
        elif specifics(added[-1].text) - specifics(episode.text):
            episode.passages += added
        self._told |= dict.fromkeys((each.at for each in added), episode)

    def _context(self, episode: Episode) -> list[str]:
        lead = episode.lead
        own = (each for each in self._read if each.unit.place == lead.unit.place)
        same = (each for each in own if lead.links[each.at] >= _SAME_MATTER and self._told.get(each.at) is not episode)
        return [each.text for each in sorted(same, key=lambda each: abs(each.at - lead.at))]
