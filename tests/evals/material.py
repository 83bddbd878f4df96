"""Small sets whose right scores can be told by eye."""

import json

from click.testing import CliRunner

from brain_pipeline.cli import cli
from tests.support import native_file, session

SESSIONS = (
    session(
        "pets", "Biscuit is my elderly greyhound from Wigan.", ("assistant", "Brush an old greyhound's coat weekly.")
    ),
    session("rent", "Rent for the flat was 800 pounds.", day="2026-03-02"),
    session("rise", "Rent for the flat went up to 950 pounds.", day="2026-05-01"),
)


def question(name, text, answer, *evidence, **fields):
    places = [dict(zip(("session", "turn"), each.split("#"), strict=True)) for each in evidence]
    return {"id": name, "question": text, "answer": answer, "evidence": places, **fields}


QUESTIONS = (
    question("dog", "What is my greyhound called?", "Biscuit, of goldword fame", "pets#t1", category="single-hop"),
    question("rent", "What is the rent for the flat?", "950 pounds", "rise#t1", category="update", earlier=["800"]),
    question("blood", "What is my blood type?", None, category="abstention"),
)


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_set(folder, users=("me",), sessions=SESSIONS, questions=QUESTIONS):
    for user in users:
        native_file(folder / user / "sessions.jsonl", *sessions)
        write_lines(folder / user / "questions.jsonl", questions)
    return folder


def brain_eval(*arguments):
    return CliRunner().invoke(cli, ["eval", *map(str, arguments)], catch_exceptions=False)
