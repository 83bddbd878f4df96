"""A seeded history of one made-up person's chats and coding sessions, with more subjects the longer it is."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

TURNS_PER_SESSION = 20

_FIRST_DAY = datetime(2023, 1, 2, 8, tzinfo=UTC)
_SPAN = timedelta(days=1200)
_SYLLABLES = "al ba cor da el fen gil ha is jo ka lin mar nor ol pe ra sel tor ul ven wil yar zo".split()
_WORDS = {
    "relation": "sister, brother, neighbour, manager, dentist, cousin, landlord, colleague, coach, accountant",
    "hobby": "pottery, sea swimming, chess, bouldering, sourdough, birdwatching, the cello, fencing, woodturning",
    "thing": "bicycle, boiler, laptop, piano, greenhouse, camera, kayak, dishwasher, telescope, sewing machine",
    "food": "lentil soup, grilled mackerel, mushroom risotto, plum cake, ramen, flatbread, goat's cheese",
    "event": "wedding, interview, recital, half marathon, inspection, exhibition, conference, reunion",
    "month": "January, February, March, April, May, June, July, August, September, October, November, December",
    "when": "yesterday, last Friday, last week, two days ago, this morning, last month, on Tuesday",
    "tool": "Postgres, Redis, SQLite, Kafka, pytest, Terraform, nginx, Celery, DuckDB, gRPC, Playwright, ruff",
    "part": "importer, scheduler, billing job, login flow, search page, cache, webhook handler, report builder",
    "fault": "a deadlock, a memory leak, stale reads, duplicate rows, a timeout, clock drift, a race at start-up",
    "reason": "it is cheaper to run, the team knows it, it survives restarts, the licence suits us, it is simpler",
}
_CHAT = [
    "My {relation} {person} moved to {place} {when} and has started at {firm}.",
    "{person} and I took up {hobby} {when}, at a club near {place}.",
    "I paid {number} euros to have the {thing} repaired by {firm}.",
    "{person}'s {event} is on {day} {month} in {place}, and I have promised to bring {food}.",
    "{person} can't eat {food} any more, so I need another idea for dinner.",
    "I had lunch with {person} {when}; the {event} at {firm} has been put off until {month}.",
    "I prefer {food} to anything they serve in {place}.",
    "{person} lent me a {thing}, which I have to give back by {day} {month}.",
    "Could you draft a short note to {person} about the {event}?",
    "What is the best way to get to {place} with a {thing}?",
    "Thanks, that helps. What else should I think about?",
]
_CHAT_REPLIES = [
    "That sounds like a lot to arrange. I would confirm the date with {person} first, and then book the travel.",
    "{place} tends to be busy in {month}, so allow an extra {day} minutes and keep the receipt for the {thing}.",
    "One option is {food}, which can be made the day before. It keeps well and is easy to carry.",
    "It may be worth asking {firm} for a written quote. Prices around {number} euros are not unusual.",
]
_CODING = [
    "We decided to use {tool} for the {part} in {project}, because {reason}.",
    "We tried {tool} in the {part} {when} and it caused {fault}, so we rolled it back.",
    "The {project} release is due on {day} {month}, and {person} owns the {part}.",
    "Always run {tool} locally before you change the {part}.",
    "The {part} has to handle {number} requests a minute for {firm}.",
    "The {part} fails with error E{number} after the upgrade. Can you look?",
    "Please add a test for the {part} and run it again.",
    "Looks good, go ahead.",
]
_CODING_REPLIES = [
    "The cause was {fault} in the {part}. I added a retry with a limit of {day}, and the tests pass now.",
    "I read the {part} and its tests. The call to {tool} happens before the settings load, which explains E{number}.",
    "Done. I changed {day} lines in {project} and left the {tool} configuration as it was.",
]
_QUESTIONS = [
    "Where does {person} live?",
    "When is {person}'s {event}?",
    "Why did we choose {tool} for {project}?",
    "How much did the {thing} repair at {firm} cost?",
    "What went wrong with the {part} in {month}?",
    "error E{number}",
    "Who did I take up {hobby} with near {place}?",
]


class History:
    def __init__(self, turns: int) -> None:
        self._sessions = max(turns // TURNS_PER_SESSION, 1)
        names = random.Random(0)

        def name() -> str:
            return "".join(names.choices(_SYLLABLES, k=names.choice((2, 3)))).capitalize()

        self._subjects = {
            "person": [f"{name()} {name()}" for _ in range(turns // 60 + 3)],
            "place": [f"{name()}{names.choice(('by', 'ford', 'mouth'))}" for _ in range(turns // 250 + 2)],
            "firm": [f"{name()} {names.choice(('Labs', 'Bank', 'Works'))}" for _ in range(turns // 300 + 2)],
            "project": [f"{name().lower()}-{names.choice(('api', 'app', 'sync'))}" for _ in range(turns // 700 + 1)],
        }

    def _cast(self, rng: random.Random) -> dict[str, str]:
        # A few subjects come up again and again, and most of them seldom.
        return {kind: names[int(len(names) * rng.random() ** 2)] for kind, names in self._subjects.items()}

    def _fill(self, rng: random.Random, templates: list[str], cast: dict[str, str]) -> str:
        words = {slot: rng.choice(choices.split(", ")) for slot, choices in _WORDS.items()}
        return rng.choice(templates).format(**cast, **words, day=rng.randint(2, 28), number=rng.randint(100, 4999))

    def session(self, number: int) -> dict[str, Any]:
        """The same session for the same number. Those past the end of the history are new to a brain built from it."""
        rng = random.Random(number)
        cast, coding = self._cast(rng), rng.random() < 0.4
        said, replies = (_CODING, _CODING_REPLIES) if coding else (_CHAT, _CHAT_REPLIES)
        turns = []
        for _ in range(TURNS_PER_SESSION // 2):
            if rng.random() < 0.3:
                cast = self._cast(rng) | {"project": cast["project"]}
            turns.append({"role": "user", "text": self._fill(rng, said, cast)})
            turns.append({"role": "assistant", "text": self._fill(rng, replies, cast)})
        return {
            "id": f"s{number:06}",
            "started_at": (_FIRST_DAY + _SPAN * number / self._sessions).isoformat(timespec="seconds"),
            "turns": [{"id": f"t{place}", **turn} for place, turn in enumerate(turns, 1)],
            **({"project": f"/srv/code/{cast['project']}"} if coding else {}),
        }

    @property
    def busiest_project(self) -> str:
        return f"/srv/code/{self._subjects['project'][0]}"

    def write(self, path: Path) -> None:
        with path.open("w", encoding="utf-8") as stream:
            stream.writelines(f"{json.dumps(self.session(number))}\n" for number in range(self._sessions))

    def new_sessions(self, folder: Path, count: int, skip: int = 0) -> Iterator[Path]:
        """Files of one further session each."""
        for number in range(self._sessions + skip, self._sessions + skip + count):
            path = folder / f"new-{number}.jsonl"
            path.write_text(f"{json.dumps(self.session(number))}\n", encoding="utf-8")
            yield path

    def questions(self, count: int) -> list[str]:
        rng = random.Random("questions")
        return [self._fill(rng, _QUESTIONS, self._cast(rng)) for _ in range(count)]
