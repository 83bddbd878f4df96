import re

import pytest


def notes(request):
    """Reads like a model that takes each of a person's turns for a fact."""
    sessions = []
    for number, block in enumerate(request.text.split("# Session ")[1:], 1):
        turns = re.findall(r"^(\d+) user: (.*)", block, re.MULTILINE)
        facts = [
            {
                "turn": int(turn),
                "quote": text[:200],
                "text": text[:200],
                "topic": "work",
                "subjects": ["project: Ferry"],
            }
            for turn, text in turns
        ]
        sessions.append({"session": number, "title": "Ferry talk", "summary": "About the ferry.", "facts": facts})
    return {"sessions": sessions}


def edits(request):
    """Files each fact on one page, in words that need verifying."""
    facts = re.findall(r'^(f\d+) "(.*)"$', request.text, re.MULTILINE)
    page = {"page": "ferry", "title": "Ferry", "kind": "project", "summary": "The ferry."}
    add = [{"page": "ferry", "section": "Notes", "text": f"It is noted that: {text}", "cite": [f]} for f, text in facts]
    return {"pages": [page], "add": add}


def verdicts(request):
    count = int(re.search(r"Claims to check \(1 to (\d+)\)", request.text)[1])
    return {"rejected": [], "supported": list(range(1, count + 1))}


@pytest.fixture
def roles(model_server):
    """What the model does for each purpose. A test replaces the ones that it is about."""
    scripts = {"read": notes, "update": edits, "verify": verdicts}
    model_server.script = lambda request: scripts[request.purpose](request)
    return scripts
