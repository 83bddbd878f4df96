"""Commands that tie Brain into an agent."""

import sys

import click

from brain_pipeline.agents.known import AGENTS
from brain_pipeline.brain import Brain
from brain_pipeline.cli.reading import scope_option
from brain_pipeline.cli.shared import command, say, say_json


@command
@click.argument("name", metavar="AGENT", type=click.Choice(list(AGENTS)))
@scope_option("project", "What the start hook shows: working preferences and the session's project, or all memory.")
@click.option("--undo", is_flag=True, help="Take out what an earlier run put in.")
@click.option("--dry-run", is_flag=True, help="Only show the changes.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first. Without a terminal, it never asks.")
def connect(brain: Brain, as_json: bool, name: str, scope: str, undo: bool, dry_run: bool, yes: bool) -> None:
    """Show, then install, the MCP server, hooks and reading skill for AGENT: claude-code, codex or gemini."""
    from brain_pipeline.agents.connect import apply, plan

    agent = AGENTS[name]()
    changes = plan(agent, brain.user, scoped=scope == "project", undo=undo)
    if not as_json:
        for change in changes:
            say(f"{'Remove from' if undo else 'Add to'} {change.path}:\n\n{change.part}")
    if changes and not dry_run:
        if sys.stdin.isatty() and not yes:
            click.confirm("Go ahead?", default=True, abort=True, err=True)
        # Planned again, since a running agent may have rewritten its settings while the question was open.
        apply(plan(agent, brain.user, scoped=scope == "project", undo=undo))
    if as_json:
        shown = [{"path": change.path, "part": change.part} for change in changes]
        say_json({"agent": name, "changes": shown, "applied": not dry_run})
    elif not changes:
        say(f"{agent.title} is {'not' if undo else 'already'} connected: nothing to change.")
    elif dry_run:
        say("Nothing was changed.")
    elif undo:
        say(f"{agent.title} is disconnected. The memory itself is kept.")
    else:
        say(f"{agent.title} is connected. {agent.next_step} To undo: brain connect {name} --undo")


@click.command()
@click.argument("event", type=click.Choice(["start", "end"]))
@click.option("--user", default="me", show_default=True, metavar="NAME", help="Whose memory.")
@scope_option("project", "What the start hook shows.")
def hook(event: str, user: str, scope: str) -> None:
    """Run by an agent when a session starts or ends, with its JSON on standard input. It always exits with 0."""
    from brain_pipeline.agents.hooks import run_hook

    click.echo(run_hook(event, user, sys.stdin.buffer.read(), scoped=scope == "project"), nl=False)


@command
def mcp(brain: Brain, as_json: bool) -> None:
    """Serve this user's memory over MCP on standard input and output."""
    from brain_pipeline.server.mcp import create_server

    create_server(brain, local=True).run()
