"""Looking for forgotten text in every file of a user's, with Git objects and Parquet decoded."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from brain_pipeline.home import User
from brain_pipeline.sessions.phrases import Phrases
from brain_pipeline.wiki.published import read_git

# A shorter phrase turns up by chance among the bytes of vectors and indexes.
_SHORTEST_IN_BINARY = 6
_PIECE = 8_000_000
_OVERLAP = 4096


def files_holding(user: User, texts: list[str], *, partial: bool = False) -> list[Path]:
    """The files under the user's folder and inbox that hold any of `texts`, in their name or content."""
    files = [path for root in (user.path, user.inbox) for path in root.rglob("*") if path.is_file()]
    return [path for path in files if path != user.forgetting and holds(user, path, texts, partial=partial)]


def holds(user: User, path: Path, texts: list[str], *, partial: bool = False) -> bool:
    if Phrases(texts, partial=partial).found_in(path.name.partition(".")[0]):
        return True
    for piece in _pieces(user, path):
        binary = b"\0" in piece and path.suffix != ".db" and path.name != "HEAD"
        wanted = [text for text in texts if not binary or len(text.encode()) >= _SHORTEST_IN_BINARY]
        content = piece.decode(errors="replace").casefold()
        # The plain search is far faster, and rules out nearly every file.
        likely = [text for text in wanted if max(text.casefold().split(), key=len) in content]
        if Phrases(likely, partial=partial).found_in(content):
            return True
    return False


def _pieces(user: User, path: Path) -> Iterator[bytes]:
    if path == user.knowledge / ".git" / "HEAD":
        yield read_git(user, "cat-file", "--batch-all-objects", "--batch=%(objectsize)", "--unordered")
    elif path.suffix == ".parquet":
        with path.open("rb") as stream:
            cells = pl.read_parquet(stream).select(pl.col(pl.String))
        yield from ("\n".join(column.drop_nulls()).encode() for column in cells)
    else:
        with path.open("rb") as stream:
            tail = b""
            while piece := stream.read(_PIECE):
                yield tail + piece
                tail = piece[-_OVERLAP:]
