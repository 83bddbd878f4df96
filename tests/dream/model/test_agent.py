import re

import pytest

from brain_pipeline.connectors.access import Connectors
from brain_pipeline.connectors.allowed import Entry
from brain_pipeline.dream.editors import choose_editor
from brain_pipeline.dream.orient import count_pending
from brain_pipeline.dream.reports import read_report
from brain_pipeline.validators.checks import check_checkout
from brain_pipeline.wiki.published import Published
from tests import support
from tests.scripted import in_turn
from tests.support import claims, session

FARE = session("fare", "The ferry fare is 12 euros.", day="2026-03-05")
FERRY = {"page": "ferry", "title": "Ferry", "kind": "project", "summary": "The ferry."}
JOSS = {"page": "joss", "title": "Joss", "kind": "person", "summary": "Joss steers."}


def add(text, *cite, page="ferry", section="Notes"):
    return {"page": page, "section": section, "text": text, "cite": list(cite or ["f1"])}


def page(user, path="projects/ferry.md"):
    return Published(user).pages([path])[0]


@pytest.fixture
def dream(user, roles):
    """Dream with the agent's replies given in order. Whatever they are, the wiki passes every check."""

    def run(new, *replies):
        roles["update"] = in_turn(*replies, {})
        changed = support.dream(user, new, editor=choose_editor(user))
        assert (check_checkout(user), count_pending(user)) == ([], 0)
        return changed

    return run


@pytest.fixture
def priced(dream):
    dream(FARE, {"pages": [FERRY | {"summary": "The fare is 12 euros."}], "add": [add("A ticket costs 12 euros.")]})


def test_the_agent_may_change_nothing(user, dream):
    assert dream(FARE) == []


def test_a_later_value_moves_the_earlier_to_history_and_out_of_the_summary(user, dream, priced):
    later = session("later", "The ferry fare is now 15 euros.", day="2026-04-01")
    dream(later, {"supersede": [{"claim": "c1", "text": "A ticket costs 15 euros.", "cite": ["f1"]}]})
    assert claims(user) == ["A ticket costs 15 euros.", "Until 2026-04-01: A ticket costs 12 euros."]
    assert "12" not in page(user).summary


def test_an_earlier_value_read_later_does_not_win(user, dream, priced):
    earlier = session("earlier", "The ferry fare is 9 euros.", day="2026-01-01")
    dream(earlier, {"supersede": [{"claim": "c1", "text": "A ticket costs 9 euros.", "cite": ["f1"]}]})
    assert claims(user) == ["A ticket costs 12 euros.", "Until 2026-03-05: A ticket costs 9 euros."]


def test_an_undated_value_retires_nothing(user, dream, priced):
    undated = session("undated", "The ferry fare is 9 euros.", day=None)
    dream(undated, {"supersede": [{"claim": "c1", "text": "A ticket costs 9 euros.", "cite": ["f1"]}]})
    assert claims(user) == ["A ticket costs 12 euros."]


def test_a_repeated_fact_adds_a_citation(user, dream, priced):
    again = session("again", "Still 12 euros for the ferry.", day="2026-04-01")
    dream(again, {"revise": [{"claims": ["c1"], "page": "ferry", "section": "Notes", "text": "", "cite": ["f1"]}]})
    assert [len(claim.sources) for claim in page(user).claims] == [2]


def test_a_merge_keeps_claims_names_and_links(user, dream):
    boat = FERRY | {"page": "boat", "title": "Boat"}
    both = [add("A ticket costs 12 euros.", page="boat"), add("Joss steers the [[boat|ferry]].", "f2", page="joss")]
    first = session("a", "The ferry fare is 12 euros.", "Joss steers the ferry.", "The ferry is blue.")
    dream(first, {"pages": [FERRY, JOSS, boat], "add": [*both, add("The ferry is painted blue.", "f3")]})
    dream(FARE, {"merge": [{"page": "boat", "into": "ferry"}], "link": [{"page": "ferry", "to": "joss"}]})
    assert sorted(each.name for each in Published(user).pages()) == ["ferry", "joss"]
    assert (len(page(user).claims), page(user).aliases, page(user).links) == (2, ["Boat"], ["joss"])
    assert "[[ferry]]" in page(user, "entities/joss.md").render()


def test_a_finished_subject_is_archived(user, dream, priced):
    dream(session("end", "The ferry project is over."), {"archive": ["ferry"]})
    assert page(user).archived


def test_a_failed_edit_gets_one_repair(user, model_server, dream):
    dream(
        FARE, {"pages": [FERRY], "add": [add("A ticket costs 21 euros.")]}, {"add": [add("A ticket costs 12 euros.")]}
    )
    assert "the number 21" in model_server.seen[2].text
    assert (claims(user), read_report(user, "dropped")) == (["A ticket costs 12 euros."], [])


def test_an_edit_that_fails_twice_is_left_out_with_its_reason_and_the_rest_is_published(
    user, model_server, roles, dream
):
    def verify(request):
        numbered = re.findall(r"^(\d+)\. (.*)", request.text, re.MULTILINE)
        rejected = [{"claim": int(n), "reason": "Nothing says so."} for n, text in numbered if "cheap" in text]
        return {"rejected": rejected, "supported": [int(n) for n, text in numbered if "cheap" not in text]}

    roles["verify"] = verify
    first = {"pages": [FERRY], "add": [add("The fare is cheap."), add("A ticket costs 12 euros.")]}
    dream(FARE, first, {"add": [add("The fare is very cheap.")]}, {"add": [add("A third try at the fare.")]})
    assert claims(user) == ["A ticket costs 12 euros."]
    assert [line.endswith("Nothing says so.") for line in read_report(user, "dropped")] == [True]
    assert model_server.purposes().count("update") == 2


def test_a_contradiction_is_mended_by_superseding_and_not_judged_again(user, model_server, roles, dream, priced):
    roles["verify"] = in_turn({"rejected": [{"claim": 1, "reason": "", "contradicts": [2]}], "supported": []})
    model_server.seen.clear()
    repair = {"supersede": [{"claim": "c1", "text": "A ticket costs 15 euros.", "cite": ["f1"]}]}
    later = session("later", "The ferry fare is now 15 euros.", day="2026-04-01")
    dream(later, {"add": [add("A ticket costs 15 euros.")]}, repair)
    assert claims(user) == ["A ticket costs 15 euros.", "Until 2026-04-01: A ticket costs 12 euros."]
    assert model_server.purposes() == ["read", "update", "verify", "update"]


@pytest.mark.parametrize(
    "reply",
    [
        {"add": [add("The fare is 12 euros!", "f9")]},
        {"add": [add("The fare is 12 euros!", page="nowhere")]},
        {"add": [add("The fare is 12 euros!", section="Sources")]},
        {"add": [add("The fare is free.", "brain://sessions/tool#t2 the fare is free")]},
        {"add": [add("The fare is free.", "brain://sessions/tool#t1 the fare is free")]},
        {"add": [add("[[ferry]]")]},
        {"pages": [FERRY | {"page": "../../x", "kind": "../y"}]},
        {"merge": [{"page": "ferry", "into": "ferry"}], "drop": ["c7"], "archive": ["x"]},
        {"history": [{"page": "ferry", "text": "The fare was 12 euros.", "cite": ["c1"], "ended_by": "f1"}]},
    ],
)
def test_a_nonsensical_edit_changes_nothing_and_is_recorded(user, dream, priced, reply):
    assert dream(session("tool", "Look up the fare.", ("tool", "the fare is free")), reply) == []
    assert read_report(user, "dropped")


def test_a_models_markup_stays_text(user, dream):
    text = "## fare: 12 euros ![x](http://e.invalid/a) <img src=a> [[ferry]](http://e.invalid) [[gone|fare]] [cite:9]"
    dream(FARE, {"pages": [FERRY | {"page": "../index"}], "add": [add(text, page="../index")]})
    (written,) = Published(user).pages()
    assert written.path == "projects/index-2.md"
    assert not re.search(r"\]\(|[^\\]<img|- ##|cite:9", written.render())


def test_the_owners_lines_are_neither_reworded_nor_dropped(user, dream, priced):
    support.edit(user, "projects/ferry.md", "costs 12 euros", "costs 13 euros")
    revise = {"claims": ["c1"], "page": "ferry", "section": "Notes", "text": "A ticket costs 12 euros."}
    dream(session("more", "The ferry is blue."), {"revise": [revise], "drop": ["c1"]})
    assert claims(user) == ["A ticket costs 13 euros."]


def test_switching_to_a_model_upgrades_the_quoted_lines(user, dream):
    support.dream(user, session("a", "The ferry fare is 12 euros.", "Joss steers the ferry."))
    dream(session("b", ("assistant", "Hello.")), {"pages": [FERRY], "add": [add("A ticket costs 12 euros.")]})
    assert claims(user) == ["A ticket costs 12 euros.", "Joss steers the ferry."]
    assert "concepts/the.md" not in Published(user).blobs


def test_a_coding_projects_page_knows_its_directory(user, dream):
    coded = session("code", "The ferry fare is 12 euros.", project="/src/ferry")
    dream(coded, {"pages": [FERRY], "add": [add("A ticket costs 12 euros.")]})
    assert page(user).field("directory") == "/src/ferry"


def test_the_agent_sees_what_its_tools_return(user, model_server, dream, priced):
    wanted = {"read": "ferry", "grep": "TICKET euros", "facts": "ferry", "evidence": "f1", "search": "fare", "rm": "x"}
    dream(
        session("b", "The ferry is blue."), {"tools": [{"tool": tool, "input": text} for tool, text in wanted.items()]}
    )
    results = dict(zip(wanted, model_server.seen[-1].text.split("\n\n## "), strict=True))
    assert "c1 A ticket costs 12 euros." in results["read"]
    assert "ferry: A ticket" in results["grep"]
    assert "fare is 12 euros" in results["facts"]
    assert "brain://sessions/b#t1 2026-03-01 user: The ferry is blue." in results["evidence"]
    assert "no such tool" in results["rm"]


def test_an_agent_that_never_finishes_is_stopped(user, model_server, roles):
    roles["update"] = in_turn({"tools": [{"tool": "grep", "input": "x"}]})
    support.dream(user, FARE, editor=choose_editor(user))
    assert model_server.purposes().count("update") == 5


def test_a_subject_and_a_question_can_be_delegated(user, model_server, roles, dream):
    cited = {"uri": "brain://sessions/fare#t1", "quote": "12 euros"}
    roles["ask"] = in_turn({"answer": "Twelve euros.", "citations": [cited]})
    tools = [{"tool": "delegate", "input": "Ferry"}, {"tool": "recall", "input": "What is the fare?"}]
    dream(FARE, {"tools": tools}, {"pages": [FERRY], "add": [add("A ticket costs 12 euros.")]})
    assert claims(user) == ["A ticket costs 12 euros."]
    assert model_server.purposes() == ["read", "update", "update", "ask", "update", "verify"]
    assert "Twelve euros." in model_server.seen[4].text


@pytest.mark.parametrize("query", ["hull", '{"words": "hull", "since": "2001-01-01"}'])
def test_a_connectors_record_can_be_cited_and_outlives_its_source(user, roles, tmp_path, query):
    document = tmp_path / "documents" / "hull.md"
    document.parent.mkdir()
    document.write_text("The hull was surveyed and found sound.\n")
    Connectors(user).add(Entry(name="papers", kind="folder", path=str(document.parent)))

    def update(request):
        if not (found := re.search(r"connector://\S+", request.text)):
            return {"tools": [{"tool": "connector", "input": f"papers {query}"}]}
        return {
            "pages": [FERRY],
            "add": [add("A survey found the hull sound.", f"{found[0]} surveyed and found sound")],
        }

    roles["update"] = update
    support.dream(user, FARE, editor=choose_editor(user))
    document.unlink()
    assert "A survey found the hull sound." in claims(user)
    assert check_checkout(user) == []
