"""Run in each system's own environment: `SYSTEM index STORE USER...` or `SYSTEM search STORE USER...`.

A user is a folder with `sessions.jsonl` and `questions.jsonl`. Each gets their own store, every system's best case.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.timing.measure import Sample, call, row, to_json

QUESTIONS_PER_USER = 100


@dataclass(frozen=True)
class System:
    index: Callable[[], object]
    search: Callable[[str], list[Any]]


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line.strip()]


def _said(turn: dict[str, Any]) -> str:
    return f"{turn['speaker']}: {turn['text']}" if turn.get("speaker") else str(turn["text"])


def _brain(store: Path, user: Path) -> System:
    import brain_pipeline.jobs  # noqa: F401 (an import is start-up, as the peers' imports are)
    from brain_pipeline import Brain

    brain = Brain(store)
    return System(lambda: brain.dream(user / "sessions.jsonl"), lambda query: brain.search(query, 10).hits)


def _mem0(store: Path, user: Path) -> System:
    from mem0 import Memory

    store.mkdir(parents=True, exist_ok=True)
    vectors = {"path": str(store / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "huggingface", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
            "vector_store": {"provider": "qdrant", "config": vectors},
            # The client is built, but with `infer=False` it is never called.
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": str(store / "history.db"),
        }
    )

    def index() -> None:
        for session in read_lines(user / "sessions.jsonl"):
            messages = [{"role": turn["role"], "content": _said(turn)} for turn in session["turns"]]
            memory.add(messages, user_id="me", metadata={"session": session["id"]}, infer=False)

    return System(index, lambda query: memory.search(query, top_k=10, filters={"user_id": "me"})["results"])


def _mempalace(store: Path, user: Path) -> System:
    from mempalace.cli import main
    from mempalace.searcher import search_memories

    def index() -> None:
        chats = store / "chats"
        chats.mkdir(parents=True)
        for number, session in enumerate(read_lines(user / "sessions.jsonl")):
            # It stores exchanges, so in a dialogue of two people the second takes the assistant's part.
            first = session["turns"][0]
            roles = (
                "user" if (turn["role"], turn.get("speaker")) == ("user", first.get("speaker")) else "assistant"
                for turn in session["turns"]
            )
            messages = [{"role": r, "content": _said(turn)} for r, turn in zip(roles, session["turns"], strict=True)]
            (chats / f"{number}.json").write_text(json.dumps(messages))
        sys.argv = ["mempalace", "--palace", str(store / "palace"), "mine", str(chats), "--mode", "convos"]
        main()

    return System(index, lambda query: search_memories(query, str(store / "palace"), n_results=10)["results"])


def _main(name: str, step: str, stores: str, *users: str) -> None:
    open_system = {"brain": _brain, "mem0": _mem0, "mempalace": _mempalace}[name]
    samples: list[Sample] = []
    for user in map(Path, users):
        system = open_system(Path(stores) / user.name, user)
        if step == "index":
            samples.append(call(system.index))
            continue
        questions = [line["question"] for line in read_lines(user / "questions.jsonl")][:QUESTIONS_PER_USER]
        # This warms it up, and shows that what is timed is a search that works.
        if not any([system.search(question) for question in questions[-5:]]):  # noqa: C419
            raise SystemExit(f"{name} finds nothing for {user.name}")
        samples += [call(system.search, question) for question in questions]
    if step == "index":
        total = Sample(sum(s.seconds for s in samples), sum(s.cpu or 0 for s in samples), samples[-1].megabytes)
        print(to_json([row(name, "index the set, start-up left out", [total])]))
    else:
        print(to_json([row(name, "warm search", samples)]))


if __name__ == "__main__":
    _main(*sys.argv[1:])
