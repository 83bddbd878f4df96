"""A fingerprint of Brain's own files, which changes with its code, its prompts and its fitted weights."""

import hashlib
from functools import cache
from pathlib import Path

from brain_pipeline.files import digest


def code_version(*packages: str) -> str:
    """It comes from content and not from file times, so every machine with the same Brain agrees."""
    return digest(*map(_fingerprint, packages))[:10]


@cache
def _fingerprint(package: str) -> str:
    fingerprint = hashlib.sha256()
    for path in sorted((Path(__file__).parent / package).rglob("[!.]*")):
        if path.parent.name != "__pycache__" and path.is_file():
            fingerprint.update(path.read_bytes())
    return fingerprint.hexdigest()
