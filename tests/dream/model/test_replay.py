"""Model-written replies for Nadia, replayed. They are found by session and by claim, not by the wording of a prompt."""

import json
import re
from pathlib import Path

from brain_pipeline.dream.editors import choose_editor
from brain_pipeline.dream.reports import read_report
from brain_pipeline.sessions.ingest import ingest
from brain_pipeline.validators.checks import check_checkout
from brain_pipeline.wiki.published import Published
from tests import support

REPLIES = json.loads(Path(__file__).with_name("nadia_replies.json").read_text())
SESSIONS = Path(__file__).parents[3] / "examples" / "nadia" / "sessions.jsonl"


def read(request):
    openings = re.findall(r"^# Session (\d+):.*\n1 \w+: (.{0,60})", request.text, re.MULTILINE)
    return {"sessions": [{"session": int(number), **REPLIES["read"][opening]} for number, opening in openings]}


def verify(request):
    claims = re.findall(r"^(\d+)\. (.*)", request.text, re.MULTILINE)
    return {"rejected": [], "supported": [int(number) for number, text in claims if text in REPLIES["supported"]]}


def test_a_capable_models_replies_pass_the_gate_whole_and_make_a_linked_wiki(user, roles):
    roles.update(read=read, update=lambda _: REPLIES["update"], verify=verify)
    ingest(user, [SESSIONS])
    support.dream(user, editor=choose_editor(user))
    assert (read_report(user, "dropped"), check_checkout(user)) == ([], [])
    assert len(support.claims(user)) >= len(REPLIES["supported"])
    (sprint,) = Published(user).pages(["projects/open-routes.md"])
    assert {"sora-city-lab", "sapphir-mobility-coop"} <= set(sprint.links)
    assert [claim.superseded for claim in sprint.claims if "£14,000" in claim.text] == [True]
