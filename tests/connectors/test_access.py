import json

import pytest
from click.testing import CliRunner

from brain_pipeline.cli import cli
from brain_pipeline.connectors.access import Connectors
from brain_pipeline.errors import BrainError
from brain_pipeline.sessions.scope import Scope, save_scope
from tests.connectors.sources import calendar, event, folder, texts
from tests.support import traces


def connector(*arguments):
    return CliRunner().invoke(cli, ["connector", *map(str, arguments)])


def test_a_connector_is_read_only_by_its_user_and_only_while_it_is_listed(user, home, tmp_path):
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "a.txt").write_text("The lease ends in May.")
    assert connector("add", "folder", tmp_path / "papers", "--name", "papers").exit_code == 0
    assert [entry["name"] for entry in json.loads(connector("list", "--json").stdout)] == ["papers"]
    assert "Document a.txt: The lease ends in May." in connector("query", "papers", "lease").stdout
    with pytest.raises(BrainError, match="no connector"):
        Connectors(home.user("other")).query("papers")
    connector("remove", "papers")
    assert "no connector" in connector("query", "papers").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["calendar", "/no/such.ics"], "there is no file"),
        (["calendar", "webcal://calendar.invalid/a.ics"], "download it"),
        (["folder", "/no/such", "--name", "../up"], "cannot name a connector"),
        (["mcp", "server"], "name the tools"),
        (["mcp", "--tool", "find", "--", "/no/such/server", "password=hunter2-Xy9q"], "would store a secret"),
    ],
)
def test_a_connector_that_cannot_work_is_not_listed(user, arguments, cause):
    result = connector("add", *arguments)
    assert (result.exit_code, Connectors(user).names) == (1, [])
    assert cause in result.stderr


def test_records_are_redacted_and_kept_in_scope(user, home):
    save_scope(user, Scope(never_topics=("therapy",)))
    calendar(
        user,
        event("a", "Call", "20260610T120000", "DESCRIPTION:password: hunter2-Xy9q"),
        event("b", "Appointment", "20260611T120000", "LOCATION:Therapy rooms"),
    )
    folder(user, {"therapy.md": "Went well.", "b.md": "Therapy is on Monday.\n\nThe password is hunter2-Xy9q"})
    assert texts(user) == ["Call, 2026-06-10 12:00 UTC\nDescription: password: [redacted]"]
    assert texts(user, "folder") == ["The password is [redacted]"]
    assert traces(home, "hunter2") == []
