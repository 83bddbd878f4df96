"""Taking secrets out of text: Kingfisher's rules for providers' keys, and Brain's own for what people type."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from brain_pipeline.sessions.redaction_rules import Span, typed_secrets

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MARK = "[redacted]"

# Kingfisher is made for code, where a key ends at a space or a quote. In prose it may end at a comma, a bracket or
# a Japanese particle, so a second scan sees those as spaces. Offsets stay the same.
_PUNCTUATION = b",()[]{}<>!?*|" + bytes(range(128, 256))
_AS_CODE = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_BETWEEN_TEXTS = b"\n\n"
_PASSES = 4
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


def redact(text: str) -> str:
    """`text` with `[redacted]` in place of each secret. Redacting it again changes nothing."""
    data = storable(text)
    # Taking one secret out can bring another into view.
    for _ in range(_PASSES):
        if not (spans := _secrets(data)):
            break
        kept_from = [0, *(end for _, end in spans)]
        kept_to = [*(start for start, _ in spans), len(data)]
        data = MARK.encode().join(data[start:end] for start, end in zip(kept_from, kept_to, strict=True))
    return data.decode(errors="replace")


def redact_all(texts: Sequence[str]) -> list[str]:
    """`redact` for many texts. They are scanned as one, and only those with a finding are looked at singly."""
    encoded = [storable(text) for text in texts]
    cleaned = [data.decode() for data in encoded]
    if spans := _secrets(_BETWEEN_TEXTS.join(encoded)):
        ends = list(accumulate(len(data) + len(_BETWEEN_TEXTS) for data in encoded))
        touched = {n for start, end in spans for n in range(bisect_right(ends, start), bisect_right(ends, end) + 1)}
        for number in touched:
            cleaned[number] = redact(cleaned[number])
    return cleaned


def storable(text: str) -> bytes:
    """UTF-8 without lone surrogates and NULs, which cannot be stored, or colour codes, which can hide a key."""
    text = _COLOUR_CODE.sub("", text.replace("\0", ""))
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()


def _secrets(data: bytes) -> list[Span]:
    """In order, and with none that overlap."""
    merged: list[Span] = []
    for start, end in sorted([*_provider_keys(data), *typed_secrets(data)]):
        if data[start:end].strip(b"[]") == MARK.strip("[]").encode():
            continue
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _provider_keys(data: bytes) -> Iterator[Span]:
    for view in (data, (data.translate(_AS_CODE) + b"\n").replace(b". ", b"  ").replace(b".\n", b" \n")):
        for finding in _scanner().scan(view):
            # A hidden finding is the other half of a pair: mostly a host or a client id, but sometimes the secret.
            if finding.visible or "secret" in finding.rule_id:
                location = finding.location
                yield location["start_offset"], min(location["end_offset"], len(data))


@cache
def _scanner() -> "Scanner":
    # Scanning is offline. Only Kingfisher's `Validator`, which Brain never makes, would contact a provider.
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
