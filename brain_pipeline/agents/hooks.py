"""What runs when an agent's session starts and ends. Claude Code, Codex and Gemini CLI share this much JSON."""

import json
import sys
from contextlib import suppress
from pathlib import Path

from brain_pipeline.agents import background
from brain_pipeline.brain import Brain
from brain_pipeline.dream.queue import enqueue, queued
from brain_pipeline.dream.reports import read_report, write_report
from brain_pipeline.errors import BrainError
from brain_pipeline.recall.experiments import withholds_prefill

_MOST_PROBLEMS = 5


def run_hook(event: str, user: str, given: bytes, *, scoped: bool) -> str:
    """The hook's standard output. It never raises: a failure goes to standard error and to `brain status`."""
    try:
        brain = Brain(user=user)
        return _start(brain, given, scoped) if event == "start" else _end(brain, given)
    except Exception as error:
        problem = f"the {event} hook failed: {background.one_line(error)}"
        print(f"brain: {problem}", file=sys.stderr)
        _report(user, problem)
        return ""


def _start(brain: Brain, given: bytes, scoped: bool) -> str:
    directory = _path(given, "cwd") or "."
    text = (
        ""
        if withholds_prefill(brain.user, json.loads(given).get("session_id"))
        else brain.context(directory, scoped=scoped)
    )
    # Left by a Dream that failed, or that a shutdown cut short.
    if queued(brain.user):
        background.start(brain.user)
    return json.dumps({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}})


def _end(brain: Brain, given: bytes) -> str:
    # Codex names no transcript for a session that it does not record.
    if transcript := _path(given, "transcript_path"):
        enqueue(brain.user, transcript)
        background.start(brain.user)
    return ""


def _path(given: bytes, key: str) -> Path | None:
    try:
        value = json.loads(given).get(key)
        return Path(value).expanduser().absolute() if value else None
    except (ValueError, AttributeError, TypeError) as error:
        raise BrainError(f"its input is not a JSON object with a path in `{key}`") from error


def _report(name: str, problem: str) -> None:
    # The failure may be that the home cannot be used at all.
    with suppress(Exception):
        user = Brain(user=name).user
        user.create()
        write_report(user, "hooks", list(dict.fromkeys([*read_report(user, "hooks"), problem]))[-_MOST_PROBLEMS:])
