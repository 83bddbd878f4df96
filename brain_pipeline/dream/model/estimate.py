"""The dry run: what the next Dream would cost, worked out without a call."""

import math
from dataclasses import dataclass

from brain_pipeline.dream.model.agent import head, share
from brain_pipeline.dream.model.editor import ModelEditor
from brain_pipeline.dream.model.edits import Edits
from brain_pipeline.dream.model.windows import Window
from brain_pipeline.dream.orient import count_pending, orient
from brain_pipeline.home import User
from brain_pipeline.models.language import configured_model
from brain_pipeline.models.request import Request, estimate_tokens
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.published import published_commit

# From the trials in docs/models.md: tokens of notes per token of a person's words and per session, and tokens of
# editing and verifying per token of notes.
_NOTES_PER_TOKEN, _NOTES_PER_SESSION, _EDITING_PER_NOTE = 1.0, 100, 3.0
# Edits, their verdicts, repairs, and their verdicts.
_CALLS_PER_ROUND = 4


@dataclass(frozen=True)
class Estimate:
    # None with the embedded editor, which costs nothing.
    model: str | None
    sessions: int
    calls: int = 0
    tokens: int = 0
    # How many runs and days the budgets spread it over; None if a budget is zero.
    runs: int | None = 1
    days: int | None = 1

    def __str__(self) -> str:
        pending = f"Sessions to read: {self.sessions:,}."
        if self.model is None:
            return f"{pending} The embedded editor calls no model."
        cost = f"{pending} About {self.calls:,} calls and {self.tokens:,} tokens of {self.model}."
        if self.runs is None or self.days is None:
            return f"{cost} A budget of 0 allows none of them."
        runs = max(self.runs, self.days)
        return f"{cost} The budgets spread that over {runs} runs and {self.days} day(s)." if runs > 1 else cost


def estimate(user: User) -> Estimate:
    model = configured_model(user)
    if model is None:
        return Estimate(None, count_pending(user))
    editor = ModelEditor(user, model)
    pending = orient(user, editor.recipe).batch
    calls, tokens = 0, 0.0
    has_pages = published_commit(user) is not None
    with Store(user) as store:
        for batch in editor.batches(filter(None, map(store.session, pending))):
            unread = editor.reader.unread(batch)
            tokens += sum(editor.reader.request(group).tokens + sum(map(_notes, group)) for group in unread)
            notes = sum(_notes(window) for session in batch for window in editor.reader.windows(session))
            rounds = math.ceil(notes / 2 / share(model))
            pages = share(model) // 2 * max(rounds - (not has_pages), 0)
            tokens += notes * _EDITING_PER_NOTE + 2 * rounds * Request("update", head(), (), Edits).tokens + pages
            calls += len(unread) + rounds * _CALLS_PER_ROUND
            has_pages = True
    budgets = (model.settings.tokens_per_run, model.settings.tokens_per_day)
    runs, days = (max(math.ceil(tokens / budget), 1) if budget else None for budget in budgets)
    return Estimate(model.settings.name, len(pending), calls, round(tokens), runs, days)


def _notes(window: Window) -> float:
    said = estimate_tokens(*(line.text for line in window.lines if line.turn.role == "user"))
    return _NOTES_PER_SESSION + _NOTES_PER_TOKEN * said
