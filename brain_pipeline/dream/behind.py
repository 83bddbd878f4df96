"""Whether a user is behind: the stamps of their files now, against those that the last whole Dream marked.

The mark is written only after the work is done, so no crash, failed run or lost cursor can lose a change.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from brain_pipeline.dream import stamps
from brain_pipeline.dream.orient import Orientation
from brain_pipeline.dream.stamps import Setup, Stamp
from brain_pipeline.files import write_atomically
from brain_pipeline.gate.edits import EDIT_SOURCE
from brain_pipeline.home import User
from brain_pipeline.sessions.discovery import watched
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.published import Published
from brain_pipeline.wiki.tree import differing, read_page


def changes(user: User, setup: Setup | None = None, *, connectors: bool = False) -> list[Stamp]:
    """What a Dream has not seen yet. Empty when it would have nothing to do.

    A connector's folder can be large, so it is looked at only on request.
    """
    revision, watched_paths = stamps.records(user)
    found = stamps.arrivals(user, watched_paths) + (stamps.connected(user) if connectors else [])
    if revision:
        found.append(stamps.sessions(user, revision))
    if (pages := stamps.page_files(user)) or revision:
        found.append(stamps.wiki(user, pages))
    if found:
        setup = setup or Setup.of(user.home)
        found += filter(None, [setup.recipe, setup.embeddings, stamps.own_settings(user), stamps.derived(user)])
    if any(path.exists() for path in (user.forgetting, user.reports / "failure.txt", user.reports / "checks.txt")):
        found.append(stamps.stamp("failure"))
    marked = set(read_mark(user).split())
    return [stamp for stamp in found if stamp.key not in marked]


def reasons(found: Iterable[Stamp]) -> str:
    """Why a user is behind, in words that hold nothing of theirs."""
    return ", ".join(sorted({stamp.reason for stamp in found}))


def read_mark(user: User) -> str:
    try:
        return _mark_path(user).read_text(errors="replace")
    except FileNotFoundError:
        return ""


def unmark(user: User) -> None:
    _mark_path(user).unlink(missing_ok=True)


class Marker:
    """Made before a Dream reads anything, so that whatever arrives while it runs still counts as new."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._embeddings = stamps.embeddings(user.home.settings().embedding_model)
        setup = Setup.of(user.home)
        arrivals = stamps.arrivals(user, watched(user))
        self._inputs = [*arrivals, *stamps.connected(user), setup.recipe, stamps.own_settings(user)]
        self._pages = stamps.page_states(stamps.page_files(user))

    def mark(self, orientation: Orientation, *, embedded: bool) -> None:
        """Call it when every step has succeeded."""
        user = self._user
        done = [*self._inputs, *self._sessions(orientation), *self._wiki(), stamps.derived(user)]
        if embedded:
            done.append(self._embeddings)
        write_atomically(_mark_path(user), "".join(f"{stamp.key}\n" for stamp in done))

    def _sessions(self, orientation: Orientation) -> list[Stamp]:
        """The Dream's own snapshots raise the revision too, so the sessions themselves are compared."""
        with Store(self._user) as store:
            revision = store.revision()
            digests = {info.id: info.digest for info in store.catalogue() if info.source != EDIT_SOURCE}
        read = orientation.in_scope
        if read.keys() == digests.keys() and all(read[session].startswith(digests[session]) for session in read):
            return [stamps.sessions(self._user, revision)]
        return []

    def _wiki(self) -> list[Stamp]:
        """A file that changed during the Dream, to anything but what is published, was edited by hand meanwhile."""
        files = stamps.page_files(self._user)
        stamp = stamps.wiki(self._user, files)
        changed = differing(self._pages, stamps.page_states(files))
        with suppress(OSError, UnicodeDecodeError):
            on_disk = {path: read_page(self._user.knowledge / path) for path in changed if path in files}
            if not changed or on_disk == Published(self._user).read(changed):
                return [stamp]
        return []


def _mark_path(user: User) -> Path:
    return user.derived / "caught-up.txt"
