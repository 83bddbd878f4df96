"""Trying changes one at a time, each against the same questions, and keeping those that win on held-out users too."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import orjson
from pydantic import BaseModel

from brain_pipeline.errors import BrainError
from brain_pipeline.evals.arms import WIKI, Memory
from brain_pipeline.evals.contexts import MAIN_BUDGET, held, share
from brain_pipeline.evals.credit import Shown
from brain_pipeline.evals.intervals import Scores, difference
from brain_pipeline.evals.lab import JobRunner, Lab, Progress
from brain_pipeline.evals.questions import Question
from brain_pipeline.evals.readings import Reader, Reading, graded, is_correct, read
from brain_pipeline.evals.run import state
from brain_pipeline.evals.sets import read_set
from brain_pipeline.evals.trials import Outcome, Trial, Value, changed, enter, value_of
from brain_pipeline.files import digest
from brain_pipeline.home import Home
from brain_pipeline.models.calls import CallLog
from brain_pipeline.models.language import Model
from brain_pipeline.models.loop import clipped
from brain_pipeline.models.request import Request, load_prompt
from brain_pipeline.recall import ask
from brain_pipeline.recall.packing import pack, within
from brain_pipeline.sessions.model import now
from brain_pipeline.settings import RecallSettings, Settings

PROMPT = "prompts/propose.v1.md"
# A smaller gain is not worth a change.
LEAST_GAIN = 0.005

_STEPS = ("passage_tokens", "question_tokens", "length_weight", "claim_weight", "hits")
# Dream's comes last, since it alone needs accounts filled anew.
_GUIDED = {"guidance.ask": ("recall", ask.PROMPT), "guidance.dream": ("dream", "SKILL.md")}
_MISSES_SHOWN = 20
_GUIDANCE_TOKENS = 400


class Proposal(BaseModel):
    guidance: str


@dataclass
class Tuning:
    outer: Home
    lab: Lab
    settings: Settings
    run_job: JobRunner
    progress: Progress
    dry_run: bool = False
    _recalls: dict[tuple[RecallSettings, str], Scores] = field(default_factory=dict)

    def run(self, given: Mapping[str, str]) -> list[Trial]:
        """Try the `given` changes, or if there are none, its own."""
        names = sorted((user.name for user in self.lab.users()), key=digest)
        if len(names) < 2:
            raise BrainError("tuning needs a set with two users or more, since half of them are held out")
        self._tuned, self._held_out = names[::2], names[1::2]
        asked = [(setting, value_of(changed(self.settings, setting, text), setting)) for setting, text in given.items()]
        if not self.settings.model and given.keys() & _GUIDED.keys():
            raise BrainError("guidance can be tried only with a model in brain.toml")
        done, spent, started = [], self._tokens(), time.monotonic()
        for setting, value in asked or self._proposals():
            self.progress(f"{self.lab.name}: trying {setting}")
            trial = self._try(setting, value)
            cost = {"tokens": self._tokens() - spent, "seconds": time.monotonic() - started}
            done.append(enter(self.outer, trial.model_copy(update=cost)))
            spent, started = self._tokens(), time.monotonic()
        shutil.rmtree(self.lab.home.path / "trials", ignore_errors=True)
        return done

    def _proposals(self) -> Iterator[tuple[str, Value]]:
        """Each is made when its turn comes, and so builds on what was kept before it."""
        for key in _STEPS:
            start = getattr(self.settings.recall, key)
            for factor in (2 / 3, 3 / 2):
                value = type(start)(round(min(start * factor, 100 if isinstance(start, float) else 1000), 2))
                if value and value != start == getattr(self.settings.recall, key):
                    yield f"recall.{key}", value
        for setting in _GUIDED if self.settings.model else ():
            if guidance := self._propose(setting):
                yield setting, guidance

    def _try(self, setting: str, value: Value) -> Trial:
        started_at, other = now(), changed(self.settings, setting, value)
        metric, score = ("correctness", self._correctness) if setting in _GUIDED else ("evidence_recall", self._recall)
        tuned, held_out = difference(score(other, self._tuned), score(self.settings, self._tuned)), None
        if tuned is None:
            raise BrainError(f"{self.lab.name} has no question with evidence to tune on")
        outcome: Outcome = "worse" if tuned.mean <= -LEAST_GAIN else "no gain"
        # The held-out users are asked only about a winner, so that they stay unseen.
        if tuned.mean >= LEAST_GAIN:
            after, before = score(other, self._held_out), score(self.settings, self._held_out)
            held_out, outcome = difference(after, before), "not on held-out users"
            if held_out and held_out.mean >= LEAST_GAIN and _most_users_gain(after, before):
                outcome = "would keep" if self.dry_run else "kept"
        trial = Trial(
            started_at=started_at,
            eval_set=self.lab.name,
            setting=setting,
            before=value_of(self.settings, setting),
            after=value,
            metric=metric,
            gain=tuned.mean,
            held_out_gain=held_out.mean if held_out else None,
            held_out_margin=held_out.margin if held_out else None,
            outcome=outcome,
        )
        if outcome in ("kept", "would keep"):
            self.settings = other
        return trial

    def _recall(self, settings: Settings, names: Sequence[str]) -> Scores:
        for name in names:
            if (settings.recall, name) not in self._recalls:
                memory = Memory(self.lab.home.user(name))
                self._recalls[settings.recall, name] = {
                    (name, question.id): _evidence_recall(memory, question, settings.recall)
                    for question in self.lab.questions(memory.user)
                    if question.evidence
                }
        return {key: score for name in names for key, score in self._recalls[settings.recall, name].items()}

    def _correctness(self, settings: Settings, names: Sequence[str]) -> Scores:
        answered = self._answers(settings, names)
        return {(name, each.id): float(bool(is_correct(each, reading.verdict))) for name, each, reading in answered}

    def _answers(self, settings: Settings, names: Sequence[str]) -> Iterator[tuple[str, Question, Reading]]:
        assert settings.model
        lab = self.lab
        if settings.guidance.dream != lab.home.settings().guidance.dream:
            lab = Lab(lab.name, Home(lab.home.path / "trials" / digest(settings.guidance.dream)))
            lab.take(account for account in read_set(self.lab.material) if account.name in names)
            lab.fill(settings, self.run_job, self.progress)
        for user in map(lab.home.user, names):
            model, memory = Reader(user, settings.model), Memory(user)
            questions = {question.id: question for question in lab.questions(user)}
            asked = [(WIKI, question) for question in questions.values()]
            readings = graded(model, memory, read(model, memory, asked, state(user), settings.guidance.ask), questions)
            yield from ((user.name, questions[reading.question_id], reading) for reading in readings)

    def _propose(self, setting: str) -> str:
        """The model is shown the misses of the tuned users only."""
        assert self.settings.model
        misses = [
            {"question": each.question, "gold": each.answer, "answer": reading.answer, "verdict": reading.verdict}
            | {"share_of_evidence_seen": share(each, reading.touched)}
            for _, each, reading in self._answers(self.settings, self._tuned)
            if not is_correct(each, reading.verdict)
        ]
        if not misses:
            return ""
        model = Model(self.lab.home.user(self._tuned[0]), self.settings.model)
        cases = sorted((orjson.dumps(miss).decode() for miss in misses), key=digest)[:_MISSES_SHOWN]
        parts = ["# Instructions", load_prompt(*_GUIDED[setting]), "# Guidance", str(value_of(self.settings, setting))]
        message = clipped("\n".join([*parts, "# Cases", *cases]), model.room)
        proposal = model.ask_once(Request("tune", load_prompt("evals", PROMPT), (message,), Proposal))
        return clipped(proposal.guidance.strip(), _GUIDANCE_TOKENS)

    def _tokens(self) -> int:
        homes = [self.lab.home, *map(Home, self.lab.home.path.glob("trials/*/"))] if self.settings.model else []
        return sum(CallLog(home.user(name)).spend().tokens for home in homes for name in home.user_names())


def _evidence_recall(memory: Memory, question: Question, settings: RecallSettings) -> float:
    """At a small budget and at twice that, so that a change cannot win one by giving up the other."""
    found = memory.searches[WIKI](question.question, settings.hits)
    contexts = (pack(question.question, found, within(settings, budget)) for budget in (MAIN_BUDGET, 2 * MAIN_BUDGET))
    return fmean(share(question, held(memory, question, Shown(text))) or 0 for text in contexts)


def _most_users_gain(after: Scores, before: Scores) -> bool:
    """More gain than lose, so that one user cannot carry a change."""
    gains: dict[str, float] = defaultdict(float)
    for key in after:
        gains[key[0]] += after[key] - before[key]
    return sum((gain > 0) - (gain < 0) for gain in gains.values()) > 0
