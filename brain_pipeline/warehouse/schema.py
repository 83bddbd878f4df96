"""The tables of the warehouse. To add a view, list its `Table` here and give it a source in `tables.py`."""

from dataclasses import dataclass
from typing import Literal

from brain_pipeline.files import digest

# The first four are strings. They differ in what a copy without the users' text does with them: a `label` is
# Brain's own and stays, a `name` joins tables and is replaced by a hash, so is a `choice` unless it is a word of
# Brain's, and `text` is left out.
Kind = Literal["label", "choice", "name", "text", "texts", "integer", "number", "boolean", "date", "time"]


@dataclass(frozen=True)
class Table:
    """Rows that have the same value in the first column are written and replaced together."""

    name: str
    description: str
    columns: dict[str, Kind]

    @property
    def key(self) -> str:
        return next(iter(self.columns))

    @property
    def folder(self) -> str:
        """Changes with the columns, so that a view never meets files of two shapes."""
        return f"{self.name}-{digest(repr(self.columns))[:6]}"


SESSIONS = Table(
    "sessions",
    "One row per stored session.",
    {
        "session_id": "name",
        "title": "text",
        "source": "choice",
        "project": "name",
        "started_at": "time",
        "updated_at": "time",
        "stored_at": "time",
        "turns": "integer",
        "characters": "integer",
    },
)
TURNS = Table(
    "turns",
    "One row per live turn, in the session that owns it.",
    {
        "session_id": "name",
        "turn_id": "name",
        "position": "integer",
        "role": "label",
        "speaker": "name",
        "said_at": "time",
        "characters": "integer",
        "text": "text",
        "session_title": "text",
    },
)
SUMMARIES = Table(
    "summaries", "One row per summarised session.", {"session_id": "name", "title": "text", "text": "text"}
)
FACTS = Table(
    "facts",
    "One row per fact found in a turn, whether or not a page took it.",
    {
        "session_id": "name",
        "turn_id": "name",
        "fact_id": "name",
        "role": "label",
        "topic": "name",
        "subjects": "texts",
        "said_on": "date",
        "happened_on": "text",
        "text": "text",
        "quote": "text",
    },
)
PAGES = Table(
    "pages",
    "One row per published page.",
    {
        "page": "name",
        "name": "name",
        "title": "text",
        "kind": "choice",
        "summary": "text",
        "aliases": "texts",
        "updated": "date",
        "archived": "boolean",
        "claims": "integer",
        "characters": "integer",
    },
)
CLAIMS = Table(
    "claims",
    "One row per claim of a published page, History included.",
    {
        "page": "name",
        "line": "integer",
        "claim_id": "name",
        "section": "text",
        "superseded": "boolean",
        "text": "text",
        "run_id": "label",
    },
)
CITATIONS = Table(
    "citations",
    "One row per source of a claim.",
    {
        "page": "name",
        "line": "integer",
        "claim_id": "name",
        "claim": "text",
        "superseded": "boolean",
        "number": "integer",
        "uri": "name",
        "session_id": "name",
        "turn_id": "name",
        "said_on": "date",
        "role": "label",
        "quote": "text",
        "run_id": "label",
    },
)
LINKS = Table("links", "One row per page and `name` of a page that it links to.", {"page": "name", "target": "name"})
RUNS = Table(
    "runs",
    "One row per attempt to publish, with its commit if it made one.",
    {
        "run_id": "label",
        "writer": "label",
        "status": "label",
        "started_at": "time",
        "finished_at": "time",
        "sessions": "integer",
        "dagster_run_id": "label",
        "commit": "label",
    },
)
CHECKS = Table(
    "checks",
    "One row per run and check.",
    {"run_id": "label", "name": "label", "passed": "boolean", "problems": "integer"},
)
MODEL_CALLS = Table(
    "model_calls",
    "One row per request to a language model.",
    {
        "dagster_run_id": "label",
        "call_id": "label",
        "started_at": "time",
        "purpose": "label",
        "model": "label",
        "status": "label",
        "input_tokens": "integer",
        "cached_tokens": "integer",
        "output_tokens": "integer",
        "milliseconds": "integer",
    },
)
EXPOSURES = Table(
    "exposures",
    "One row per experiment and session that took part, with its latest feedback.",
    {"experiment": "label", "unit": "name", "arm": "label", "exposed_at": "time", "feedback": "number"},
)
_ASKED: dict[str, Kind] = {"eval_set": "label", "arm": "label", "question_id": "name"}
EVAL_RESULTS = Table(
    "eval_results",
    "One row per arm and question of an evaluation.",
    {
        **_ASKED,
        "category": "choice",
        "across_sessions": "boolean",
        "question": "text",
        "gold": "text",
        "recall_at_10": "number",
        "evidence_recall": "number",
        "answer_in_context": "number",
        "reader": "label",
        "answer": "text",
        "verdict": "label",
        "correct": "boolean",
        "current": "boolean",
        "abstained": "boolean",
        "touched_evidence": "number",
        "tokens": "integer",
        "cost": "number",
        "seconds": "number",
    },
)
EVAL_CONTEXTS = Table(
    "eval_contexts",
    "One row per arm, question and budget.",
    {
        **_ASKED,
        "budget": "integer",
        "tokens": "integer",
        "evidence_recall": "number",
        "answer_in_context": "number",
        "context": "text",
    },
)
EVAL_EVIDENCE = Table(
    "eval_evidence",
    "One row per arm, question, budget and gold turn, with the stage that lost it.",
    {
        **_ASKED,
        "budget": "integer",
        "session_id": "name",
        "turn_id": "name",
        "turn_text": "text",
        "extracted": "boolean",
        "on_page": "boolean",
        "shown": "boolean",
        "lost_at": "label",
    },
)
EVAL_TRIALS = Table(
    "eval_trials",
    "One row per change that tuning tried.",
    {
        "eval_set": "label",
        "number": "integer",
        "started_at": "time",
        "setting": "label",
        "before": "text",
        "after": "text",
        "metric": "label",
        "gain": "number",
        "held_out_gain": "number",
        "held_out_margin": "number",
        "outcome": "label",
        "tokens": "integer",
        "seconds": "number",
    },
)
# What an account's or a replay's traces hold.
TRACED = (EVAL_RESULTS, EVAL_CONTEXTS, EVAL_EVIDENCE)
# These views also cover the homes of the evaluation sets.
EVALUATED = (*TRACED, EVAL_TRIALS)
TABLES = (
    *(SESSIONS, TURNS, SUMMARIES, FACTS, PAGES, CLAIMS, CITATIONS, LINKS, RUNS, CHECKS, MODEL_CALLS),
    *(EXPOSURES, *EVALUATED),
)

# Has no view. It saves reading a commit's diff twice.
ADDITIONS = Table(
    "additions",
    "The citations on the lines a commit wrote.",
    {"commit": "label", "claim_id": "name", "number": "integer"},
)
# A view over the others: see `lineage.sql`.
LINEAGE = Table(
    "lineage",
    "One row per source of a claim, with its fact, turn, session, run and commit.",
    {
        "page": "name",
        "line": "integer",
        "claim_id": "name",
        "claim": "text",
        "superseded": "boolean",
        "uri": "name",
        "quote": "text",
        "fact_id": "name",
        "fact": "text",
        "turn_id": "name",
        "role": "label",
        "said_at": "time",
        "turn_text": "text",
        "session_id": "name",
        "session_title": "text",
        "run_id": "label",
        "writer": "label",
        "dagster_run_id": "label",
        "commit": "label",
    },
)
