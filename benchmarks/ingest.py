"""How `brain ingest` copes with large histories, on data made here. Run `python -m benchmarks.ingest --help`."""

import argparse
import json
import random
import tempfile
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.timing.measure import BRAIN, Sample, process

_START = datetime(2026, 1, 1, tzinfo=UTC)
_WORDS = (
    "the a of to and in that we it for is with this function returns test file change because build gauge harbour "
    "schema deploy token key password request config user should would café naïve 東京 42 src/main.py `value` (see) "
    "error: done. next, index"
)
_random = random.Random(0)
_PROSE = " ".join(_random.choices(_WORDS.split(), k=200_000))


def _text(mean: int) -> str:
    size = 20 + int(_random.expovariate(1 / mean))
    start = _random.randrange(len(_PROSE) // 2)
    return _PROSE[start : start + size]


def _uuid() -> str:
    return str(uuid.UUID(int=_random.getrandbits(128), version=4))


def _conversation(number: int) -> dict[str, object]:
    at = (_START + timedelta(minutes=number)).timestamp()
    mapping, parent = {}, None
    for place in range(2 * _random.randint(2, 18)):
        node, role = _uuid(), "assistant" if place % 2 else "user"
        content = {"content_type": "text", "parts": [_text(2_000 if place % 2 else 250)]}
        message = {"id": node, "author": {"role": role}, "create_time": at + place, "content": content}
        mapping[node] = {"id": node, "parent": parent, "message": {**message, "recipient": "all", "metadata": {}}}
        parent = node
    return {"id": _uuid(), "title": _text(20), "create_time": at, "current_node": parent, "mapping": mapping}


def _write_export(path: Path, size: int) -> int:
    """One array on one line, as ChatGPT writes it. Returns the number of conversations."""
    count = 0
    with path.open("wb") as stream:
        while stream.tell() < size:
            stream.write((b"," if count else b"[") + json.dumps(_conversation(count)).encode())
            count += 1
        stream.write(b"]")
    return count


def _exchange(calls: int) -> Iterator[tuple[str, object, dict[str, object]]]:
    """The role, content and further fields of each record."""
    yield "user", _text(200), {}
    for _ in range(calls):
        call, output = f"toolu_{_uuid()}", _text(1_500)
        yield "assistant", [{"type": "text", "text": _text(150)}], {}
        yield "assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": _text(60)}}], {}
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        yield "user", [result], {"toolUseResult": {"stdout": output}}
    yield "assistant", [{"type": "text", "text": _text(800)}], {}


def _write_transcripts(folder: Path, files: int, exchanges: int, calls: int) -> int:
    """Claude Code transcripts, fifty to a project. Returns their size in bytes."""
    size = 0
    for number in range(files):
        session, parent, lines = _uuid(), None, []
        for role, content, more in (record for _ in range(exchanges) for record in _exchange(calls)):
            at = _START + timedelta(hours=number, seconds=len(lines))
            row = {"parentUuid": parent, "isSidechain": False, "cwd": "/srv/gauges", "sessionId": session, "type": role}
            row |= {"uuid": (parent := _uuid()), "timestamp": f"{at:%Y-%m-%dT%H:%M:%S}.000Z"}
            lines.append(json.dumps({**row, "message": {"role": role, "content": content}, **more}, ensure_ascii=False))
        path = folder / f"-srv-project-{number // 50}" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes("\n".join([*lines, ""]).encode())
    return size


def _ingest(scratch: Path, outcome: str, sessions: int) -> Sample:
    sample, output = process([BRAIN, "ingest", scratch / "in", "--json"], {"BRAIN_HOME": scratch / "home"})
    if json.loads(output)[outcome] != sessions:
        raise SystemExit(f"expected {sessions} {outcome} sessions, but the report is {output}")
    return sample


def _times(sample: Sample) -> str:
    return f"{sample.seconds:.2f} s, {sample.cpu:.2f} s of CPU, {sample.megabytes:.0f} MB of memory"


def _speed(scratch: Path, files: int, exchanges: int, calls: int) -> str:
    megabytes = _write_transcripts(scratch / "in", files, exchanges, calls) / 1e6
    sample = _ingest(scratch, "new", files)
    by_cpu = megabytes / (sample.cpu or sample.seconds)
    return f"{megabytes:.0f} MB: {megabytes / sample.seconds:.1f} MB/s, {by_cpu:.1f} by CPU time ({_times(sample)})"


def export(scratch: Path) -> str:
    (scratch / "in").mkdir()
    conversations = _write_export(scratch / "in" / "conversations.json", 1_000_000_000)
    return f"1 GB ChatGPT export, {conversations:,} chats: {_times(_ingest(scratch, 'new', conversations))}"


def transcripts(scratch: Path) -> str:
    return f"Claude Code transcripts with four tool calls to a prompt, {_speed(scratch, 400, 25, 4)}"


def speech(scratch: Path) -> str:
    return f"Claude Code transcripts without tool calls, {_speed(scratch, 400, 150, 0)}"


def rescan(scratch: Path) -> str:
    _write_transcripts(scratch / "in", 5_000, 2, 1)
    _ingest(scratch, "new", 5_000)
    return f"Rescan of 5,000 unchanged files: {_times(_ingest(scratch, 'unchanged', 5_000))}"


def main() -> None:
    parts = {part.__name__: part for part in (transcripts, speech, rescan, export)}
    parser = argparse.ArgumentParser(description="The export needs 3 GB of free space in the temporary folder.")
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch:
            print(parts[name](Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
