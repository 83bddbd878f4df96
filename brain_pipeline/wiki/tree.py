"""A wiki as files in a folder: a stage, or the checkout."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Tree:
    files: dict[str, str]
    # Entries that cannot be part of a wiki, with the cause.
    refused: dict[str, str] = field(default_factory=dict)


def read_tree(root: Path) -> Tree:
    """The Markdown files under `root`. Hidden entries and attachments are an editor's own, and are passed over."""
    tree = Tree({})
    folders = [(str(root), "")] if root.is_dir() else []
    while folders:
        folder, prefix = folders.pop()
        with os.scandir(folder) as entries:
            for entry in entries:
                path = prefix + entry.name
                if entry.name.startswith("."):
                    continue
                if entry.is_symlink():
                    tree.refused[path] = "it is a symbolic link, which could lead out of the wiki"
                elif entry.is_dir():
                    folders.append((entry.path, f"{path}/"))
                elif entry.is_file() and path.endswith(".md"):
                    try:
                        tree.files[path] = read_page(Path(entry.path))
                    except UnicodeDecodeError:
                        tree.refused[path] = "it is not UTF-8 text: save it as UTF-8"
    return tree


def read_page(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def is_inside(path: str) -> bool:
    """Whether `path` is relative, printable and free of hidden or parent steps."""
    return path.isprintable() and "\\" not in path and all(part and part[0] != "." for part in path.split("/"))


def differing(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
