"""Commands with which an owner corrects, erases and protects their memory."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brain_pipeline.brain import Brain
from brain_pipeline.cli.shared import command, counted, progress, say, say_json
from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.scope import Scope, load_scope, save_scope

if TYPE_CHECKING:
    from brain_pipeline.control.forget import Forgetting

_TURNS_SHOWN = 20
_archive = click.argument("archive", type=click.Path(dir_okay=False, path_type=Path))


@command
@click.argument("text", nargs=-1, required=True)
@click.option("--project", help="The project or directory that it is about.")
def remember(brain: Brain, as_json: bool, text: tuple[str, ...], project: str | None) -> None:
    """Store a statement or a correction. Search and context show it at once."""
    evidence = brain.remember(" ".join(text), project=project)
    say_json(evidence) if as_json else say(f"Remembered as {evidence.uri}")


@command
@click.option("--match", metavar="TEXT", help="Turns that hold this word or phrase, in any case.")
@click.option("--partial", is_flag=True, help="Let --match count inside longer words too.")
@click.option("--session", metavar="ID", help="One session.")
@click.option("--page", metavar="NAME", help="The turns that a page cites.")
@click.option("--project", metavar="NAME", help="Sessions in this project or directory.")
@click.option("--source", metavar="NAME", help="Sessions from this source, such as chatgpt.")
@click.option("--since", metavar="DAY", help="Turns from this day on, as YYYY-MM-DD.")
@click.option("--until", metavar="DAY", help="Turns up to and including this day.")
@click.option("--all", "everything", is_flag=True, help="All of this user's memory.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def forget(brain: Brain, as_json: bool, yes: bool, **conditions: Any) -> None:
    """Erase turns and all that came of them, from every file and from the Git history. Conditions combine."""
    if not yes:
        found = brain.forget(**conditions)
        if as_json:
            say_json(found)
        else:
            _say_preview(found)
        if not found.covers_anything:
            return
        if not sys.stdin.isatty():
            raise BrainError("nothing was erased: add --yes to erase this for good")
        click.confirm("Erase this for good?", abort=True, err=True)
    progress("Forgetting")
    done = brain.forget(yes=True, **conditions)
    progress("")
    if as_json:
        # Output may be logged, so it does not repeat the words.
        say_json(asdict(done) | {"turns": len(done.turns), "pages": len(done.pages)})
    else:
        _say_done(done)
    if done.remaining:
        raise BrainError(f"the text is still in {', '.join(done.remaining)}: remove it there by hand")


def _say_preview(found: "Forgetting") -> None:
    for turn in found.turns[:_TURNS_SHOWN]:
        say(f"{turn.uri} · {turn.role} · {' '.join(turn.text[:400].split())[:100]}")
    if len(found.turns) > _TURNS_SHOWN:
        say(f"… and {len(found.turns) - _TURNS_SHOWN:,} more; --json lists them all")
    if found.pages:
        say(f"Pages: {', '.join(found.pages)}")
    if found.remaining:
        say(f"No turn or page holds it, but the history or other files do: {', '.join(found.remaining)}")
    else:
        say(f"This covers {_extent(found)}." if found.covers_anything else "Nothing matches.")
    _say_partial(found)


def _say_done(done: "Forgetting") -> None:
    if done.erased:
        but = ", but for your own entry in `brain scope`" if done.named_in_scope else ""
        say(f"Erased {_extent(done)}." + ("" if done.remaining else f" A search of every file finds no trace{but}."))
        say(done.out_of_reach)
    else:
        say("Nothing matches, so nothing was erased.")
    _say_partial(done)


def _extent(found: "Forgetting") -> str:
    turns, sessions = counted(len(found.turns), "turn"), counted(found.sessions, "session")
    return f"{turns} in {sessions}, and what rests on them in {counted(len(found.pages), 'page')}"


def _say_partial(found: "Forgetting") -> None:
    if found.partial_matches:
        say(f"Left alone: {counted(found.partial_matches, 'turn')} with the text inside a longer word (see --partial).")


@command
@click.option("--instruction", "instructions", multiple=True, metavar="TEXT", help="A standing instruction for Dream.")
@click.option("--favour", multiple=True, metavar="TOPIC", help="A topic to give more room.")
@click.option("--never-source", "never_sources", multiple=True, metavar="NAME", help="A source never to store.")
@click.option("--never-project", "never_projects", multiple=True, metavar="NAME", help="A project never to store.")
@click.option("--never-topic", "never_topics", multiple=True, metavar="TEXT", help="Never store a turn that names it.")
@click.option("--remove", is_flag=True, help="Remove the given entries.")
def scope(brain: Brain, as_json: bool, remove: bool, **given: tuple[str, ...]) -> None:
    """Show or change standing instructions, and what is never to be remembered."""
    if not all(value.strip() for values in given.values() for value in values):
        raise BrainError("an entry cannot be empty")
    entries = asdict(load_scope(brain.user))
    for name, values in given.items():
        entries[name] = tuple(v for v in dict.fromkeys((*entries[name], *values)) if not (remove and v in values))
    if any(given.values()):
        save_scope(brain.user, Scope(**entries))
    if as_json:
        say_json(entries)
        return
    lines = [f"{name}: {value}" for name, values in entries.items() for value in values]
    say("\n".join(lines) or "No instructions, and nothing is excluded.")
    if not remove and any(values for name, values in given.items() if name.startswith("never")):
        say("It holds for what is stored from now on. `brain forget` erases what is stored already.")


@command
@click.argument("entry", required=False)
def revert(brain: Brain, as_json: bool, entry: str | None) -> None:
    """Undo the last Dream, or the ENTRY of `brain log`. What it learned is not learned again."""
    done = brain.revert(entry)
    if as_json:
        say_json(done)
    elif done.pages:
        say(f"Reverted: {counted(len(done.pages), 'page')} changed.")
    else:
        say("Nothing of that entry is left to undo. To go further back, name an earlier one from `brain log`.")


@command
def rebuild(brain: Brain, as_json: bool) -> None:
    """Make summaries, facts, notes, the search index and the tables anew."""
    result = brain.rebuild(progress=progress)
    progress("")
    say_json(result) if as_json else say("Rebuilt from the stored sessions and the published wiki.")


@command
@_archive
def backup(brain: Brain, as_json: bool, archive: Path) -> None:
    """Write this user's evidence, ledger and wiki history to a new zip file."""
    brain.backup(archive)
    say_json({"archive": archive}) if as_json else say(f"Wrote {archive}")


@command
@_archive
def restore(brain: Brain, as_json: bool, archive: Path) -> None:
    """Create a user from a backup."""
    result = brain.restore(archive, progress=progress)
    progress("")
    say_json(result) if as_json else say(f"Restored to {brain.user.path}")
