"""How good the embedded editor's wiki is. Run `python -m benchmarks.wiki --help`."""

import argparse
import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean

from benchmarks.recall import Person, add_set_arguments, dreamed
from brain_pipeline.dream.editor import Update
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.dream.work import Work
from brain_pipeline.home import Home, User
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.body import Claim
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.page import Page
from brain_pipeline.wiki.published import Published

# One file for each author. No classifier was fitted to them.
FILES = sorted((Path(__file__).parent / "changes").glob("*.jsonl"))
DAYS = {"earlier": "2026-01-12", "later": "2026-02-10"}


def _long_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{4,}", text.lower()))


def _turns(user: User) -> dict[tuple[str, str], Turn]:
    with Store(user) as store:
        sessions = [store.session(info.id) for info in store.catalogue()]
    return {(session.id, turn.id): turn for session in sessions if session for turn in session.turns}


def _body_words(page: Page) -> int:
    return len(page.render().removeprefix(page.head).partition("\n## Sources\n")[0].split())


def coverage(people: Sequence[Person]) -> None:
    """The share of each question's evidence that a claim cites and repeats, and the wiki's words over the sessions'."""
    shares: dict[str, list[float]] = defaultdict(list)
    wiki_words, session_words = Counter[str](), Counter[str]()
    for person in people:
        turns, pages = _turns(person.brain.user), Published(person.brain.user).pages()
        cited = {
            source.turn
            for page in pages
            for claim in page.claims
            for source in claim.sources
            if source.turn in turns
            and len((words := _long_words(turns[source.turn].text)) & _long_words(claim.text)) >= min(3, len(words))
        }
        shares[person.set_name] += [len(each.evidence & cited) / len(each.evidence) for each in person.questions]
        wiki_words[person.set_name] += sum(map(_body_words, pages))
        session_words[person.set_name] += sum(len(turn.text.split()) for turn in turns.values())
    for name, found in shares.items():
        print(f"{name}: coverage {mean(found):.3f} at size {wiki_words[name] / session_words[name]:.3f}")


def _filed(user: User, sessions: Iterable[Session]) -> list[tuple[Page, Claim]]:
    """The claims of a new wiki after one Dream for each session, without the gate and Git."""
    editor = EmbeddedEditor(user)
    files: dict[str, str] = {}
    with Work(user) as work:
        for session in sessions:
            facts, draft = editor.extract([session]), Draft(files)
            work.put_facts({session.id: editor.recipe}, facts)
            editor.update(Update(draft, facts, [], work, None))
            files = draft.files()
    return [(page, claim) for page in Draft(files).pages.values() for claim in page.claims]


def _verdict(claims: list[tuple[Page, Claim]], new_value: str) -> str:
    def cites(claim: Claim, session: str) -> bool:
        return any(source.turn and source.turn[0] == session for source in claim.sources)

    old = [at for at, (_, claim) in enumerate(claims) if cites(claim, "earlier")]
    new = [at for at, (_, c) in enumerate(claims) if cites(c, "later") and new_value.lower() in c.text.lower()]
    if any(claims[at][1].superseded for at in old):
        return "retired" if new else "retired, with no new value"
    if not new:
        return "new value missing"
    if not old:
        return "old value missing"
    if claims[old[0]][0] is not claims[new[0]][0]:
        return "on two pages"
    return "both kept, new first" if new[0] <= old[0] else "both kept, old first"


def changes(files: Sequence[Path], *, verbose: bool) -> None:
    """Each pair of statements is filed in a wiki of its own, once in each order."""
    rows = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    verdicts: dict[bool, list[str]] = {True: [], False: []}
    order_matters = 0
    with tempfile.TemporaryDirectory() as scratch:
        user = Home.at(scratch).user("me")
        for row in rows:
            sessions = [
                Session(name, (Turn("t1", "user", row[name]),), f"{day}T09:00:00Z") for name, day in DAYS.items()
            ]
            both = [_filed(user, each) for each in (sessions, sessions[::-1])]
            current = [{source for _, c in each if not c.superseded for source in c.sources} for each in both]
            order_matters += current[0] != current[1]
            verdicts[row["change"]].append(verdict := _verdict(both[0], row["new"]))
            if verbose and verdict.startswith("retired") != row["change"]:
                print(row["id"], verdict, row["earlier"], row["later"], sep=" | ")
    counts = {verdict: verdicts[True].count(verdict) for verdict in sorted(set(verdicts[True]))}
    first = sum(counts.get(each, 0) for each in ("retired", "both kept, new first", "old value missing"))
    wrong = sum(verdict.startswith("retired") for verdict in verdicts[False])
    print(f"changes: the current value comes first in {first} of {len(verdicts[True])}: {counts}")
    print(f"look-alikes: {wrong} of {len(verdicts[False])} wrongly retired")
    print(f"pairs whose current claims depend on the order of import: {order_matters}")


def sample(home: Home, names: Sequence[str], size: int, seed: int) -> None:
    """JSON Lines for a judge: claims drawn evenly from the users, each with the turns it cites, then every page."""
    generator = random.Random(seed)
    for name in names:
        user = home.user(name)
        turns, pages = _turns(user), sorted(Published(user).pages(), key=lambda page: page.path)
        claims = [(page, claim) for page in pages for claim in page.claims]
        for page, claim in generator.sample(claims, min(len(claims), -(-size // len(names)))):
            cited = [turns[key] for key in dict.fromkeys(source.turn for source in claim.sources) if key in turns]
            evidence = [{"speaker": turn.speaker or turn.role, "text": turn.text[:1000]} for turn in cited]
            row = {"user": name, "page": page.title, "section": claim.section, "claim": claim.text, "turns": evidence}
            print(json.dumps(row, ensure_ascii=False))
        for page in pages:
            row = {"user": name, "page": page.title, "kind": page.kind, "summary": page.summary}
            print(json.dumps(row | {"claims": len(page.claims)}, ensure_ascii=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    add_set_arguments(commands.add_parser("coverage", help=coverage.__doc__))
    changing = commands.add_parser("changes", help=changes.__doc__)
    changing.add_argument("files", nargs="*", type=Path, default=FILES, help="by default, those in benchmarks/changes")
    changing.add_argument("--verbose", action="store_true", help="list the changes not retired, and the reverse")
    sampling = commands.add_parser("sample", help=sample.__doc__)
    sampling.add_argument("users", nargs="+", metavar="USER", help="users of BRAIN_HOME who have a wiki")
    sampling.add_argument("--size", type=int, default=200)
    sampling.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.command == "coverage":
        with dreamed(arguments.sets, arguments.home) as people:
            coverage(people)
    elif arguments.command == "changes":
        changes(arguments.files, verbose=arguments.verbose)
    else:
        sample(Home.at(), arguments.users, arguments.size, arguments.seed)


if __name__ == "__main__":
    main()
