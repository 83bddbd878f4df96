"""The daily replay: each user's fixed questions against their memory as it is today, with the wiki and without."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from brain_pipeline.dream.reports import write_report
from brain_pipeline.evals.arms import NO_WIKI, WIKI, Memory
from brain_pipeline.evals.contexts import MAIN_BUDGET, searched
from brain_pipeline.evals.intervals import Difference, difference
from brain_pipeline.evals.lab import REPLAY, Progress, results_file
from brain_pipeline.evals.questions import Evidence, Question, as_lines, read_questions
from brain_pipeline.evals.results import record
from brain_pipeline.files import digest, write_atomically
from brain_pipeline.home import Home, User
from brain_pipeline.recall.search.terms import keywords
from brain_pipeline.sessions.deletions import forget_epoch
from brain_pipeline.sessions.model import now
from brain_pipeline.sessions.sentences import sentences
from brain_pipeline.settings import RecallSettings
from brain_pipeline.wiki.published import published_commit

# A smaller loss of evidence recall is no regression, however certain.
TOLERANCE = 0.02

_PROBES = 30
_PROBE_WORDS = 3
_KEPT_REPLAYS = 30


@dataclass(frozen=True)
class Replay:
    name: str
    users: int
    # Of the wiki arm: over the arm without it, and over each user's last replay that passed.
    lift: Difference | None
    change: Difference | None
    # The users for whom it could not be run. The cause is in their `reports/replay.txt`.
    failed: list[str] = field(default_factory=list)

    @property
    def figures(self) -> dict[str, float | None]:
        found = {key: each for key, each in {"lift": self.lift, "change": self.change}.items() if each}
        return {key: each.mean for key, each in found.items()} | {f"{k}_margin": v.margin for k, v in found.items()}

    @property
    def problems(self) -> list[str]:
        """Counts only, so they may be logged."""
        losses = {"without the wiki": self.lift, "at the last replay that passed": self.change}
        return [
            f"evidence recall is {-100 * loss.mean:.1f} ± {100 * loss.margin:.1f} points lower than {when}"
            for when, loss in losses.items()
            if loss and loss.margin is not None and -loss.mean > max(TOLERANCE, loss.margin)
        ] + [f"it could not be run for {name}: see their reports/replay.txt" for name in self.failed]


def fix_questions(user: User, path: Path) -> int:
    """Have the replay ask a user these, from now on."""
    questions = read_questions(path)
    with user.lock("dream"):
        write_atomically(_questions_file(user), as_lines(questions), durable=True)
    return len(questions)


def replay(home: Home, size: int, progress: Progress, *, accept: bool = False) -> Replay:
    """With `accept`, today's scores become those to compare with even if they are worse."""
    name, settings = REPLAY + now()[:10], home.settings().recall
    scores: dict[str, dict[tuple[str, str], float]] = {WIKI: {}, NO_WIKI: {}, "before": {}}
    epochs, failed = dict[User, int](), list[str]()
    for user in (cohort := _cohort(home, size, name)):
        progress(f"Replaying for user {len(epochs) + len(failed) + 1:,} of {len(cohort):,}")
        try:
            # `forget` waits for this lock, and then deletes the traces.
            with user.lock("dream"):
                for arm, found in (_replay(user, name, settings) | {"before": _baseline(user)}).items():
                    scores[arm] |= {(user.name, key): score for key, score in found.items()}
                epochs[user] = forget_epoch(user)
            write_report(user, "replay", [])
        except Exception as error:
            write_report(user, "replay", [f"{type(error).__name__}: {error}"])
            failed.append(user.name)
    lift, change = difference(scores[WIKI], scores[NO_WIKI]), difference(scores[WIKI], scores["before"])
    has_passed = not Replay(name, len(epochs), lift, change).problems
    for user, epoch in epochs.items():
        with user.lock("dream"):
            if (accept or has_passed) and forget_epoch(user) == epoch:
                own = {key: score for (owner, key), score in scores[WIKI].items() if owner == user.name}
                write_atomically(_baseline_file(user), orjson.dumps(own))
    return Replay(name, len(epochs), lift, change, failed)


def _cohort(home: Home, size: int, name: str) -> list[User]:
    """Half are drawn from the users who have scores to compare with, and the rest afresh from all."""
    users = [user for user in map(home.user, home.user_names()) if published_commit(user)]
    drawn = sorted((user for user in users if not user.forgetting.exists()), key=lambda user: digest(name, user.name))
    returning = [user for user in drawn if _baseline_file(user).exists()][: size // 2]
    return list(dict.fromkeys([*returning, *drawn]))[:size]


def _replay(user: User, name: str, settings: RecallSettings) -> dict[str, dict[str, float]]:
    memory = Memory(user)
    if not _questions_file(user).exists():
        if not (probes := _probes(memory)):
            return {}
        write_atomically(_questions_file(user), as_lines(probes))
    questions = {question.id: question for question in read_questions(_questions_file(user))}
    contexts = [
        context
        for question in questions.values()
        for arm in (WIKI, NO_WIKI)
        for context in searched(memory, arm, question, settings, [MAIN_BUDGET])
    ]
    for old in sorted(results_file(user, name).parent.glob(f"{REPLAY}*"))[: 1 - _KEPT_REPLAYS]:
        old.unlink()
    record(user, name, questions, contexts)
    scores: dict[str, dict[str, float]] = {WIKI: {}, NO_WIKI: {}}
    for context in contexts:
        if context.evidence_recall is not None:
            # By content, so that a question that was replaced is not compared with its namesake.
            scores[context.arm][digest(questions[context.question_id].model_dump_json())] = context.evidence_recall
    return scores


def _probes(memory: Memory) -> list[Question]:
    """For a user who has no questions: a few words of something that they said, whose rest is the answer."""
    chance = random.Random(memory.user.name)
    said = [hit for hit in memory.turns.values() if hit.role == "user"]
    probes: list[Question] = []
    for hit in chance.sample(said, len(said)):
        statements = (each for each in sentences(hit.text[:2000], code=False) if not each.endswith(("?", "？")))
        sentence = max(statements, key=len, default="")[:400]
        if len(words := list(filter(keywords, sentence.split()))) >= 2 * _PROBE_WORDS:
            asked = " ".join(words[place] for place in sorted(chance.sample(range(len(words)), _PROBE_WORDS)))
            gold = (Evidence(session=hit.session, turn=hit.turn),)
            probes.append(
                Question(id=f"probe-{len(probes)}", question=asked, answer=sentence, category="probe", evidence=gold)
            )
        if len(probes) == _PROBES:
            break
    return probes


def _baseline(user: User) -> dict[str, float]:
    return dict(orjson.loads(_baseline_file(user).read_bytes())) if _baseline_file(user).exists() else {}


def _baseline_file(user: User) -> Path:
    return user.traces / "baseline.json"


def _questions_file(user: User) -> Path:
    return user.traces / "questions.jsonl"
