"""Commands that show evidence, history and state."""

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, counted, say, say_json
from brain_pipeline.errors import BrainError


@command
@click.argument("uri")
def cite(brain: Brain, as_json: bool, uri: str) -> None:
    """Show the evidence at URI, an address from a page's Sources."""
    evidence = brain.cite(uri)
    if as_json:
        say_json(evidence)
        return
    retracted = "retracted" if evidence.retracted else None
    say(
        " · ".join(filter(None, [evidence.uri, evidence.date or "undated", evidence.role, evidence.speaker, retracted]))
    )
    say(evidence.text)


@command
@click.argument("page", required=False)
@click.option("-n", "--limit", type=click.IntRange(1), default=20, show_default=True, help="How many entries.")
@click.option("-p", "--diff", is_flag=True, help="Show what each one changed.")
def log(brain: Brain, as_json: bool, page: str | None, limit: int, diff: bool) -> None:
    """List what was published, newest first; with PAGE, only what changed that page."""
    entries = brain.log(page, limit=limit, diff=diff)
    if as_json:
        say_json(entries)
        return
    for entry in entries:
        say(f"{entry.id}  {entry.at}  {entry.commit[:10]}  {entry.subject}")
        if entry.diff:
            say(entry.diff)
    if not entries:
        say("Nothing has been published yet.")


@command
def check(brain: Brain, as_json: bool) -> None:
    """Run the checks on the wiki as it is on disk."""
    problems = brain.check()
    if as_json:
        say_json({"passed": not problems, "problems": problems})
    else:
        say("\n".join(map(str, problems)) or "All checks pass.")
    if problems:
        raise BrainError(f"{counted(len(problems), 'problem')} in {brain.user.knowledge}")


@command
def status(brain: Brain, as_json: bool) -> None:
    """Show what is stored, what is published, and what needs attention."""
    state = brain.status()
    if as_json:
        say_json(state)
        return
    run = state.last_run
    say(f"User      {state.user}")
    say(f"Memory    {state.memory}")
    say(f"Sessions  {state.sessions:,} with {counted(state.turns, 'turn')}; {state.pending:,} not yet dreamed")
    say(f"Wiki      {counted(state.pages, 'page')}, {counted(state.claims, 'claim')}")
    say(f"Last run  {f'{run.writer} {run.id}, {run.status} at {run.finished_at}' if run else 'none'}")
    spend = state.spend
    if spend.model or spend.calls:
        budget = "" if spend.tokens_per_day is None else f" of {spend.tokens_per_day:,}"
        total = f"{spend.tokens:,} in all, in {counted(spend.calls, 'call')}"
        say(f"Model     {spend.model or 'none'}")
        say(f"Tokens    {spend.tokens_today:,}{budget} today; {total}")
    if state.dropped:
        say(f"Left out  {state.dropped:,} of the model's quotes and edits: {brain.user.reports / 'dropped.txt'}")
    for path in state.watched:
        say(f"Watching  {path}")
    for problem in state.problems:
        say(f"Problem   {problem}")
