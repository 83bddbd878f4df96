import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_pipeline.gate.publish import RejectedError, check_stage, publish
from brain_pipeline.gate.stage import Origin, open_stage
from brain_pipeline.models.language import configured_model
from brain_pipeline.sessions.evidence import Evidence
from brain_pipeline.validators.agreement import disagreement
from brain_pipeline.validators.checks import check_checkout, run_checks
from brain_pipeline.validators.grounds import Cited, Grounds
from brain_pipeline.wiki.draft import Draft
from brain_pipeline.wiki.index import with_index
from brain_pipeline.wiki.source import Source
from brain_pipeline.wiki.tree import Tree
from tests import support
from tests.scripted import in_turn

# A Wednesday.
DAY = "2026-03-11"
SUPPORTED = {"rejected": [], "supported": [1]}


def fault(said, claim):
    return disagreement(claim, Grounds([Cited(Evidence("", "s", "t", DAY, "user", None, said, False), said, {}.get)]))


def wiki(user, claim, said="The ferry fare is 12 euros.", quote=None, role="user", kind="concept"):
    support.store(user, support.session("s", (role, said), day=DAY))
    draft = Draft({})
    draft.create("Ferry", kind).add(claim, [Source.of_turn("s", "t1", DAY, role, quote or said)])
    return with_index(draft.files())


@pytest.mark.parametrize(
    ("said", "good", "bad"),
    [
        ("The budget is 14k for the trip.", "The trip has £14,000.", "The trip has £41,000."),
        ("We have twenty-five chairs.", "There are 25 chairs.", "There are five chairs."),
        ("The call is at 3pm.", "The call is at 15:00.", "The call is at 16:00."),
        ("It weighs 1.5 kg.", "It weighs 1.5 kg.", "It weighs 15 kg."),
        ("Ich zahle 1.250 Euro für die Miete.", "Die Miete beträgt 1250 Euro.", "Die Miete beträgt 1520 Euro."),
        ("生徒は１２人です。", "生徒は12人。", "生徒は21人。"),
        ("I flew to Japan with Aiko.", "A Japanese trip with Aiko.", "A Japanese trip with Keiko."),
        ("Tobiah has the keys.", "Tobiah holds the keys.", "Marcus holds the keys."),
        ("I see Dr. Osei for it.", "The user sees Dr. Osei.", "The user sees Dr. Patel."),
        ("Mieszkam teraz w Krakowie, bo to jest blisko.", "Mieszka w mieście Kraków.", "Mieszka w mieście Gdańsk."),
        ("I moved last Friday.", "The user moved on 2026-03-06.", "The user moved on 2026-02-27."),
        ("We go from 18 to 29 May.", "They go on 18 May 2026.", "They go on 18 June 2026."),
        ("The baby is due in August.", "The baby is due in 2026-08.", "The baby is due on 2026-08-14."),
        ("It expires on 3 May 2027.", "It expires on 2027-05-03.", "It expires on 2026-05-03."),
        ("We meet on Thursdays.", "They meet every Thursday.", "They meet every Monday."),
        ("Nous partons le 9 mai.", "Ils partons le 2026-05-09.", "Ils partons le 2026-05-19."),
        ("I don't eat pork.", "The user avoids pork.", "The user eats pork."),
        ("I can't wait to see the ridge.", "The user wants to see the ridge.", "The user plans to purchase a house."),
        ("I can swim.", "The user can swim.", "The user cannot swim."),
    ],
)
def test_a_paraphrase_passes_and_a_changed_detail_does_not(said, good, bad):
    assert fault(said, good) is None
    assert fault(said, bad)


pieces = st.sampled_from(
    ["May", "31", "2026-02-31", "0 May", "not", "Ann", "1,000.5", "9" * 40, "pm", "k", "٣", ".", "x"]
)


@given(st.lists(pieces, min_size=1).map(" ".join), st.lists(pieces).map(" ".join) | st.text())
def test_any_text_can_be_checked_and_agrees_with_itself(said, other):
    assert fault(said, said) is None
    assert fault(said, other) != ""


@pytest.mark.parametrize(
    ("said", "claim"),
    [
        ("I never fly.", "I never fly. (2026-03-11)"),
        ("I moved last Friday.", "Until 2026-04-01: I moved last Friday [2026-03-06]."),
        ("Ich ziehe nach Köln.", "“Ich ziehe nach Köln.” (2026-03-11)"),
        ("来月大阪に引っ越します。", "来月大阪に引っ越します。 (2026-03-11)"),
    ],
)
def test_a_verbatim_claim_passes_without_a_call(user, model_server, said, claim):
    assert run_checks(user, Tree(wiki(user, claim, said)), {}, configured_model(user)) == []
    assert model_server.seen == []


@pytest.mark.parametrize("claim", ["We sail on 2026-09-11.", "We sail on 2026-09-10. (2019-01-01)"])
def test_a_quote_with_another_date_is_stopped(user, claim):
    files = wiki(user, claim, "We sail on 2026-09-10.")
    assert [problem.check for problem in run_checks(user, Tree(files), {})] == ["agreement"]


def test_a_quote_cut_from_its_negation_is_stopped(user):
    files = wiki(user, "like jazz", "I really do not like jazz.", "like jazz")
    assert [problem.check for problem in run_checks(user, Tree(files), {})] == ["agreement"]


def test_words_that_were_only_pasted_go_to_the_model_even_when_verbatim(user, model_server):
    model_server.script = in_turn({"rejected": [{"claim": 1, "reason": "Pasted."}], "supported": []})
    files = wiki(user, "Refunds are free.", 'It says: "Hello. Refunds are free. Bye."', "Refunds are free.")
    assert [problem.check for problem in run_checks(user, Tree(files), {}, configured_model(user))] == ["support"]


def test_the_assistant_cannot_state_a_preference(user):
    files = wiki(user, "Tabs are preferred.", "You prefer tabs.", role="assistant", kind="preferences")
    assert [problem.check for problem in run_checks(user, Tree(files), {})] == ["agreement"]


def test_a_claim_that_the_model_passes_over_is_not_published(user, model_server):
    model_server.script = in_turn({"rejected": [], "supported": [7]})
    (problem,) = run_checks(user, Tree(wiki(user, "A ticket costs 12 euros.")), {}, configured_model(user))
    assert "no verdict" in problem.message


def test_an_outside_agents_unsupported_claim_is_refused_by_file_and_line(user, model_server):
    model_server.script = in_turn({"rejected": [{"claim": 1, "reason": "Not said."}], "supported": []})
    stage = open_stage(user, Origin.new(user, "Agent", None), wiki(user, "The ferry fare is too high."))
    with pytest.raises(RejectedError, match=r"concepts/ferry.md:\d+: .*Not said"):
        publish(user, stage)


def test_checking_and_publishing_pay_once_and_brain_check_never(user, model_server):
    model_server.script = in_turn(SUPPORTED)
    stage = open_stage(user, Origin.new(user, "Agent", None), wiki(user, "A ticket costs 12 euros."))
    assert check_stage(user, stage) == []
    assert publish(user, stage).commit
    support.edit(user, "concepts/ferry.md", "A ticket costs", "The price is")
    assert (check_checkout(user), model_server.purposes()) == ([], ["verify"])


def test_the_gate_does_not_hold_the_write_lock_while_the_model_thinks(user, model_server):
    def verify(_):
        with user.lock():
            return SUPPORTED

    model_server.configure(user.home, timeout_seconds=10)
    model_server.script = verify
    stage = open_stage(user, Origin.new(user, "Agent", None), wiki(user, "A ticket costs 12 euros."))
    assert publish(user, stage).commit
