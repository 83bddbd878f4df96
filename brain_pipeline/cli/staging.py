"""Commands with which an outside agent edits the wiki."""

from dataclasses import asdict
from pathlib import Path

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, counted, progress, say, say_json
from brain_pipeline.errors import BrainError

_FIXES = {
    "paths": "Keep each page a plain UTF-8 file in the stage, under a name that no other page has.",
    "frontmatter": "Open the page with title, kind, summary and updated between two lines of ---; quote a value "
    "that holds a colon.",
    "claims_cited": "End the line with [cite:N] and list source N under ## Sources, or remove the line.",
    "sources": "Copy the address, date and role from the turn's heading, and the quote from its text, letter for "
    "letter. If the evidence cannot be used, remove the claim.",
    "wikilinks": "Link to the file name of a page, without folder or .md; or create the page; or drop the brackets.",
    "index": "Mend the page's name or frontmatter: index.md is written from them.",
    "agreement": "Say only what the cited turns say, or cite the turn that gives the rest as well.",
    "support": "Reword the claim to what its quotes say, cite better evidence, or remove it.",
    "merge": "Compare with the published page, and put the contested claim back as the stage first had it.",
}


@command
@click.option("--size", type=click.IntRange(1), metavar="CHARACTERS", help="How much of the sessions to hand over.")
def stage(brain: Brain, as_json: bool, size: int | None) -> None:
    """Open a copy of the wiki for an agent to edit, with the skill and the sessions that it should read."""
    progress("Staging")
    staged = brain.stage(size=size)
    progress("")
    if as_json:
        say_json(staged)
        return
    filed = f" ({staged.filed:,} filed word for word, to be reworked)" if staged.filed else ""
    waiting = f"; {staged.waiting:,} more wait for the next stage" if staged.waiting else ""
    say(f"Stage     {staged.path}")
    say(f"Sessions  {staged.sessions:,}{filed}{waiting}")
    say(f"Next      have an agent read and follow {staged.orientation}")
    for problem in staged.problems:
        say(f"Problem   {problem}", err=True)


@command
@click.argument("path", metavar="STAGE", type=click.Path(path_type=Path))
@click.option("--all-read", is_flag=True, help="Count all of the stage's sessions as read, uncited ones too.")
def publish(brain: Brain, as_json: bool, path: Path, all_read: bool) -> None:
    """Check a STAGE and commit it. If it has problems, they are listed and the stage is kept."""
    from brain_pipeline.gate.publish import RejectedError

    try:
        done = brain.publish(path, all_read=all_read)
    except RejectedError as rejected:
        problems = rejected.problems
        if as_json:
            say_json({"published": False, "problems": [asdict(p) | {"fix": _FIXES.get(p.check)} for p in problems]})
        else:
            for problem in problems:
                say(f"{problem}\n    {_FIXES.get(problem.check, '')}".rstrip())
        first = problems[0]
        raise BrainError(
            f"nothing was published, and the stage is kept: {counted(len(problems), 'problem')} to mend, from {first}"
        ) from rejected
    if as_json:
        say_json({"published": True, "problems": [], **asdict(done)})
        return
    changes = f"{counted(len(done.pages), 'page')} changed, {counted(done.read, 'session')} read"
    say(f"Published {done.commit[:10]}: {changes}." if done.commit else "Nothing changed, so nothing was published.")
    if done.unread:
        why = (
            "a Dream filed them meanwhile"
            if all_read
            else "no edit cites them (see --all-read), or a Dream came between"
        )
        say(f"Sessions left for the next stage: {done.unread:,}, because {why}.")
