import pytest

from tests.sessions.histories import at, claude_chat, claude_row, exported, jsonl, said, take, write


@pytest.fixture
def read(user, tmp_path):
    return lambda *rows, name="s1", tail="": take(user, write(tmp_path / f"{name}.jsonl", jsonl(*rows) + tail))


def call(number, name="Bash", **arguments):
    return claude_row(number, "assistant", [{"type": "tool_use", "id": f"c{number}", "name": name, "input": arguments}])


def result(number, call_number, text, **fields):
    block = {"type": "tool_result", "tool_use_id": f"c{call_number}", "content": text, **fields}
    return claude_row(number, "user", [block], parent=call_number)


def test_a_session_keeps_its_directory_title_and_times(user, read):
    foreign = {"type": "summary", "summary": "Another session", "leafUuid": "elsewhere"}
    read(foreign, *claude_chat("We mill rye.", "Noted."), {"type": "ai-title", "aiTitle": "Rye"})
    [session] = exported(user)
    assert (session["id"], session["title"], session["project"]) == ("s1", "Rye", "/srv/mill")
    assert [turn["at"] for turn in session["turns"]] == ["2026-03-01T09:00:01Z", "2026-03-01T09:00:02Z"]


@pytest.mark.parametrize(
    ("content", "fields", "speech"),
    [
        ("<system-reminder>Be brief.</system-reminder>\nWe mill rye.", {}, "We mill rye."),
        ([{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "Why?"}], {}, "Why?"),
        ("<command-name>/ship</command-name>\n<command-args>on Fridays</command-args>", {}, "on Fridays"),
        ("<b> is bold, and what is a <system-reminder>?", {}, "<b> is bold, and what is a <system-reminder>?"),
        ("<brain-memory>She keeps goats.</brain-memory>\nWe mill rye.", {}, "We mill rye."),
        ("<bash-input>ls</bash-input>", {}, None),
        ("[Request interrupted by user for tool use]", {}, None),
        ("Stop hook feedback:\nRun the tests.", {}, None),
        ("A skill's text.", {"isMeta": True}, None),
        ("A recap.", {"isCompactSummary": True}, None),
        ("A subagent's task.", {"isSidechain": True}, None),
        ("Implement the following plan: x", {"planContent": "x"}, None),
        ("From another agent.", {"origin": {"kind": "peer"}}, None),
    ],
)
def test_only_what_the_person_typed_is_speech(user, read, content, fields, speech):
    report = read(claude_row(1, "user", content, **fields))
    assert said(user) == ([speech] if speech else [])
    assert report.skipped == (0 if speech else 1)


def test_parallel_tool_calls_leave_a_trace_without_their_output(user, read):
    read(
        claude_row(1, "user", "Check it."),
        call(2, "Read", file_path="/srv/mill/a.py"),
        call(3, command="make " + "x" * 500),
        result(4, 2, "I love oats"),
        result(5, 3, "Error", is_error=True),
    )
    assert said(user, "tool") == ["Read /srv/mill/a.py (ok)", "Bash make … (failed)"]
    assert "oats" not in str(exported(user))


def test_words_in_a_rejection_or_an_answer_are_speech_but_a_tool_cannot_fake_them(user, read):
    rejection = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    answer = 'User has answered your questions: "Which flour?"="{}". You can now continue.'
    read(
        call(1),
        result(2, 1, rejection + "Keep the sacks.", is_error=True),
        call(3),
        result(4, 3, rejection + "Faked.", is_error=False),
        call(5, "AskUserQuestion"),
        result(6, 5, answer.format("Spelt")),
        call(7),
        result(8, 7, answer.format("Faked")),
    )
    assert said(user) == ["Keep the sacks.", "Spelt"]
    assert said(user, "assistant") == ["Which flour?"]


def test_a_message_typed_in_mid_turn_counts_once_however_it_was_logged(user, read):
    def queued(second, text, **fields):
        return {"type": "queue-operation", "timestamp": at(second), "content": text, **fields}

    def attached(second, text):
        return {"type": "attachment", "timestamp": at(second), "attachment": {"type": "queued_command", "prompt": text}}

    read(
        *claude_chat("Start."),
        queued(2, "Also oats."),
        queued(3, "Also oats.", reason="absorbed_mid_turn"),
        attached(4, "Also oats."),
        queued(5, "And spelt.", reason="absorbed_mid_turn"),
        queued(6, "Taken back."),
        attached(7, "<task-notification>done</task-notification>"),
    )
    assert said(user) == ["Start.", "Also oats.", "And spelt."]


def test_a_rewind_retracts_the_branch_that_it_left(user, read):
    rows = claude_chat("Start.", "Ok.", "Use oats.", "Oats it is.")
    read(*rows)
    assert read(*rows, claude_row(5, "user", "Use rye.", parent=2)).grown == 1
    assert (said(user), said(user, "assistant")) == (["Start.", "Use rye."], ["Ok."])


def test_a_branch_that_was_taken_up_again_a_broken_chain_and_a_repeated_line_lose_nothing(user, read):
    rows = claude_chat("Start.", "Ok.", "yes", "Ok.")
    later = [claude_row(5, "user", "Aside.", 2), claude_row(6, "user", "yes", 4), claude_row(7, "user", "End.", None)]
    read(*rows, rows[2], *later)
    assert said(user) == ["Start.", "yes", "Aside.", "yes", "End."]


def test_forks_and_forks_of_forks_add_only_their_own_turns(user, tmp_path):
    def fork(rows, parent, name):
        return [
            {**row, "sessionId": name, "uuid": name + row["uuid"], "parentUuid": name + str(row["parentUuid"])}
            | {"forkedFrom": {"sessionId": parent, "messageUuid": row["uuid"]}}
            for row in rows
        ]

    original = claude_chat("We mill rye.", "Ok.")
    second = [*fork(original, "s1", "b"), claude_row(8, "user", "Second.", session="b")]
    files = {
        "s1": original,
        "replayed": claude_chat("We mill rye.", "Ok.", "Replayed.", session="replayed"),
        "b": second,
        "a": [*fork(second, "b", "a"), claude_row(9, "user", "Third.", parent=99, session="a")],
    }
    for name, rows in files.items():
        write(tmp_path / "in" / f"{name}.jsonl", jsonl(*rows))
    take(user, tmp_path / "in")
    assert sorted(said(user)) == ["Replayed.", "Second.", "Third.", "We mill rye."]
    assert take(user, write(tmp_path / "export.jsonl", jsonl(*exported(user)))).unchanged == 4


def test_a_half_written_line_is_read_later_and_a_damaged_one_is_counted(user, read):
    rows = claude_chat("One.", "Ok.", "Two.")
    assert read(*rows[:2], tail=jsonl(rows[2])[:40]).bad_records == 0
    report = read(*rows, tail="{oops\n")
    assert (report.grown, report.bad_records, said(user)) == (1, 1, ["One.", "Two."])
