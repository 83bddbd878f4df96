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
from brain_pipeline.models.request import Request
from brain_pipeline.sessions.store import Store
from brain_pipeline.wiki.published import published_commit

# From the trials in docs/models.md, per token of notes: the facts that the agent is shown, and all that editing and
# verifying cost apart from instructions and pages.
_FACTS_PER_NOTE, _EDITING_PER_NOTE = 0.35, 2.2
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
            tokens += sum(editor.reader.request(group).tokens + _notes(group) for group in unread)
            notes = sum(_notes(editor.reader.windows(session)) for session in batch)
            rounds = math.ceil(notes * _FACTS_PER_NOTE / share(model))
            pages = share(model) // 2 * max(rounds - (not has_pages), 0)
            tokens += notes * _EDITING_PER_NOTE + 2 * rounds * Request("update", head(), (), Edits).tokens + pages
            calls += len(unread) + rounds * _CALLS_PER_ROUND
            has_pages = True
    budgets = (model.settings.tokens_per_run, model.settings.tokens_per_day)
    runs, days = (max(math.ceil(tokens / budget), 1) if budget else None for budget in budgets)
    return Estimate(model.settings.name, len(pending), calls, round(tokens), runs, days)


def _notes(windows: list[Window]) -> int:
    return sum(window.notes_tokens for window in windows)
