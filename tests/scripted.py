"""A language model's server on loopback that says what a test tells it to, in any provider's protocol."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PURPOSES = {"You read": "read", "# Dream": "update", "You check": "verify", "You answer": "ask", "Reply": "doctor"}


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    head: str
    messages: list[str]

    @property
    def purpose(self):
        return next((name for start, name in PURPOSES.items() if self.head.lstrip().startswith(start)), "other")

    @property
    def text(self):
        return self.messages[-1]


@dataclass
class Fault:
    """An HTTP status, or one of: truncated, refused, silent, dropped."""

    kind: int | str
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """`script` is given each request, and returns a `Fault`, raw text, or a value to send as JSON."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.seen = script, []
        # Input and output tokens to report. None for a server that reports none.
        self.usage = (100, 20)
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def configure(self, home, name="openai/scripted", **settings):
        url = f"http://127.0.0.1:{self.server_port}" + ("/v1" if name.startswith(("openai", "ollama")) else "")
        as_if_hosted = {"name": name, "url": url, "context_tokens": 48_000, "concurrency": 4, "timeout_seconds": 300}
        lines = [f"{key} = {json.dumps(value)}" for key, value in (as_if_hosted | settings).items()]
        home.create()
        (home.path / "brain.toml").write_text("\n".join(["[model]", *lines]))

    def purposes(self):
        return [request.purpose for request in self.seen]

    def stop(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


def in_turn(*replies):
    """A script that gives each reply once, and the last from then on."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        read, write = next(pair for ending, pair in _PROTOCOLS.items() if self.path.endswith(ending))
        seen = Seen(self.path, {key.lower(): value for key, value in self.headers.items()}, body, *read(body))
        self.server.seen.append(seen)
        reply = self.server.script(seen)
        fault = reply if isinstance(reply, Fault) else Fault("")
        if fault.kind == "silent":
            self.server.closing.wait()
        elif isinstance(fault.kind, int):
            self._send(fault.kind, {"error": {"code": fault.kind, "message": "scripted"}}, fault.headers)
        elif fault.kind != "dropped":
            text = "" if fault.kind else reply if isinstance(reply, str) else json.dumps(reply)
            self._send(200, write(text, fault.kind, self.server.usage), {})

    def _send(self, status, value, headers):
        content = json.dumps(value).encode()
        self.send_response(status)
        for name, text in {"content-type": "application/json", "content-length": len(content), **headers}.items():
            self.send_header(name, str(text))
        self.end_headers()
        self.wfile.write(content)


def _read_openai(body):
    head, *messages = (message["content"] for message in body["messages"])
    return head, messages


def _write_openai(text, fault, usage):
    message = {"role": "assistant", "content": text} if fault != "refused" else {"role": "assistant", "refusal": "No."}
    choice = {"index": 0, "message": message, "finish_reason": "length" if fault == "truncated" else "stop"}
    counts = usage and {
        "prompt_tokens": usage[0],
        "completion_tokens": usage[1],
        "total_tokens": sum(usage),
        "prompt_tokens_details": {"cached_tokens": usage[0] // 2},
    }
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": counts}


def _read_anthropic(body):
    return body["system"][0]["text"], [message["content"] for message in body["messages"]]


def _write_anthropic(text, fault, usage):
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [{"type": "text", "text": text}] if text else [],
        "stop_reason": {"truncated": "max_tokens", "refused": "refusal"}.get(fault, "end_turn"),
        "usage": {"input_tokens": usage[0] // 2, "cache_read_input_tokens": usage[0] // 2, "output_tokens": usage[1]},
    }


def _read_google(body):
    return body["systemInstruction"]["parts"][0]["text"], [each["parts"][0]["text"] for each in body["contents"]]


def _write_google(text, fault, usage):
    candidate = {"finishReason": {"truncated": "MAX_TOKENS", "refused": "SAFETY"}.get(fault, "STOP")}
    counts = {
        "promptTokenCount": usage[0],
        "cachedContentTokenCount": usage[0] // 2,
        "candidatesTokenCount": usage[1] // 2,
        "thoughtsTokenCount": usage[1] // 2,
    }
    content = {"content": {"role": "model", "parts": [{"text": text}]}} if text else {}
    return {"candidates": [candidate | content], "usageMetadata": counts}


_PROTOCOLS = {
    "/chat/completions": (_read_openai, _write_openai),
    "/v1/messages": (_read_anthropic, _write_anthropic),
    ":generateContent": (_read_google, _write_google),
}
