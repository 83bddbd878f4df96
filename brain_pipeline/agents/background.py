"""Dreaming queued transcripts in a process that outlives the hook. At most one runs and one waits, however many end."""

import fcntl
import os
import subprocess
import sys
import time

from brain_pipeline.brain import Brain
from brain_pipeline.dream.queue import queued
from brain_pipeline.dream.reports import write_report
from brain_pipeline.home import User

# Agents write a transcript's last lines after the hook has run, and sessions tend to be closed together.
_SETTLE_SECONDS = 2.0
_NICENESS = 10


def start(user: User) -> None:
    """Make sure that a process will read the queue from now on."""
    with (user.path / ".queue-waiting.flock").open("a") as place:
        try:
            fcntl.flock(place, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        # The child inherits the lock. Without -P, Python would import from the folder that it starts in.
        command = [sys.executable, "-P", "-m", __name__, str(user.home.path), user.name, str(place.fileno())]
        silent = subprocess.DEVNULL
        subprocess.Popen(
            command, stdin=silent, stdout=silent, stderr=silent, pass_fds=[place.fileno()], start_new_session=True
        )


def dream_queue(brain: Brain) -> None:
    """Dream what is queued. After a failure the entries stay, for the next hook to try again."""
    user = brain.user
    entries = queued(user)
    problems: list[object] = []
    try:
        # An agent writes no transcript for a session in which nothing was said.
        problems += brain.ingest([path for path in dict.fromkeys(entries.values()) if path.is_file()]).failed
        brain.dream()
    except Exception as error:  # Nobody is watching this process, so the report is the only place for it.
        problems.append(f"the background Dream failed, and the next session will retry it: {one_line(error)}")
    else:
        for entry in entries:
            entry.unlink(missing_ok=True)
    write_report(user, "hooks", problems)


def one_line(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__


def _main(home: str, name: str, place: str) -> None:
    os.nice(_NICENESS)
    brain = Brain(home, name)
    # The session's directory may be deleted, or on a disk that its owner wants to eject.
    os.chdir(brain.user.path)
    with (brain.user.path / ".queue-running.flock").open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        time.sleep(_SETTLE_SECONDS)
        # Given up before the queue is read, so that a later entry always has a process of its own coming.
        os.close(int(place))
        if queued(brain.user):
            dream_queue(brain)


if __name__ == "__main__":
    _main(*sys.argv[1:])
