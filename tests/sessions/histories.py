"""Small files in each format, and reading them the way `brain ingest` and `brain export` do."""

import io
import json
import zipfile

from brain_pipeline.sessions.export import export_lines
from brain_pipeline.sessions.ingest import ingest


def at(second):
    return f"2026-03-01T09:{second // 60:02}:{second % 60:02}.000Z"


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write(path, content):
    """Text and bytes as they are; anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            data = content if isinstance(content, str | bytes) else json.dumps(content)
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def exported(user):
    return [json.loads(line) for line in export_lines(user)]


def said(user, role="user"):
    return [turn["text"] for session in exported(user) for turn in session["turns"] if turn["role"] == role]


def take(user, *paths):
    report = ingest(user, paths)
    assert report.failed == []
    return report


def native(session_id, *texts, **fields):
    return {"id": session_id, **fields, "turns": [{"role": "user", "text": text} for text in texts]}


def claude_row(number, role, content, parent=..., session="s1", **fields):
    """Record `number`, which follows the one before it unless `parent` says otherwise."""
    parent = number - 1 if parent is ... else parent
    return {
        "parentUuid": f"u{parent}" if parent else None,
        "type": role,
        "uuid": f"u{number}",
        "sessionId": session,
        "cwd": "/srv/mill",
        "timestamp": at(number),
        "message": {"role": role, "content": content},
        **fields,
    }


def claude_chat(*texts, session="s1"):
    return [claude_row(n, "user" if n % 2 else "assistant", text, session=session) for n, text in enumerate(texts, 1)]


def codex_row(kind, second=0, **payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def codex_header(thread="t1", second=0, **fields):
    return codex_row("session_meta", second, id=thread, timestamp=at(second), cwd="/srv/mill", **fields)


def codex_message(role, *texts, second=0):
    parts = [{"type": "input_text", "text": text} for text in texts]
    return codex_row("response_item", second, type="message", role=role, content=parts)


def codex_exchange(name, prompt, reply="Done.", second=1):
    return [
        codex_row("turn_context", second, turn_id=name),
        codex_message("user", prompt, second=second),
        codex_row("event_msg", second, type="user_message", message=prompt),
        codex_row("event_msg", second, type="agent_message", message=reply),
        codex_message("assistant", reply, second=second),
    ]


def chatgpt_node(parent, role, *parts, kind="text", second=0, **fields):
    message = {"author": {"role": role}, "create_time": 1772355600.5 + second, **fields}
    return {"parent": parent, "message": {**message, "content": {"content_type": kind, "parts": list(parts)}}}


def chatgpt_chat(chat_id, *texts, **fields):
    mapping = {
        f"n{n}": chatgpt_node(f"n{n - 1}", "assistant" if n % 2 else "user", text, second=n)
        for n, text in enumerate(texts)
    }
    return {"id": chat_id, "title": "New chat", "mapping": mapping, "current_node": f"n{len(texts) - 1}", **fields}


def claude_ai_message(number, sender, text, parent=None, **fields):
    message = {"uuid": f"m{number}", "sender": sender, "created_at": at(number), "text": text, **fields}
    return message if parent is None else {**message, "parent_message_uuid": f"m{parent}"}


GEMINI_HEADER = {"sessionId": "g1", "projectHash": "0" * 64, "startTime": at(0), "lastUpdated": at(0)}


def gemini_row(number, kind, content, **fields):
    return {"id": f"m{number}", "timestamp": at(number), "type": kind, "content": content, **fields}
