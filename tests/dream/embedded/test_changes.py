from itertools import permutations

import pytest

from brain_pipeline.dream.embedded import changes
from brain_pipeline.dream.embedded.changes import Side
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.dream.embedded.models import Models
from brain_pipeline.models.embeddings import DEFAULT_MODEL, Embedder, load_embedder
from brain_pipeline.wiki.published import Published
from tests.support import dream, session


@pytest.fixture(params=["with the embedding model", "on words alone"])
def replaces(request, home):
    embedder = load_embedder(DEFAULT_MODEL, download=True) if request.param == "with the embedding model" else None
    models = Models(embedder, home.cache)
    return lambda old, new: changes.replaces(Side(new, "2026-02-10"), Side(old, "2026-01-12"), models)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Turin.", "We moved to Basel in January."),
        ("I live in Turin.", "I live in Basel now."),
        ("I live in Turin.", "We've settled into Basel."),
        ("I am afraid of heights.", "I am not afraid of heights after all."),
        ("Noor works at Halden Bank.", "Noor joined Corvid Labs."),
        ("The audit report is due on 3 April.", "The audit report is now due on 20 April."),
        ("My rent is €900.", "My rent went up to €990."),
        ("The shop runs on Django 4.2.", "We upgraded the shop to Django 5.1."),
        ("Always indent with tabs.", "Always indent with spaces."),
        ("I drink coffee every day.", "I've quit coffee."),
    ],
)
def test_a_new_value_replaces_the_old(replaces, old, new):
    assert replaces(old, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Turin.", "My sister moved to Basel."),
        ("I live in Italy.", "I live in Turin."),
        ("Aunt Ana lives in Turin.", "Aunt Eva has moved to Basel."),
        ("I weigh 60 kg.", "Our dog weighs 30 kg now."),
        ("I work at Halden Bank.", "I also work at Corvid Labs."),
        ("My rent is €900.", "In 2016 my rent was €400."),
        ("The Harbour Lights report is due on 3 April.", "The Harbour Lights review is now on 20 April."),
        ("I ran 5 miles on Monday.", "I finally ran 8 miles."),
        ("Loans last 7 days and the late fee is £2.", "Loans now last 14 days."),
    ],
)
def test_what_may_still_hold_is_not_replaced(replaces, old, new):
    assert not replaces(old, new)


def test_the_order_of_import_does_not_change_what_is_current(home):
    texts = ["I moved to Turin.", "I moved to Basel.", "I moved to Turin."]
    sessions = [session(f"s{n}", text, day=f"2026-0{n}-01") for n, text in enumerate(texts, 1)]
    for number, order in enumerate(permutations(sessions)):
        user = home.user(f"u{number}")
        for each in order:
            dream(user, each, editor=EmbeddedEditor(user))
        claims = [claim for page in Published(user).pages() for claim in page.claims]
        assert [("Turin" in claim.text, claim.superseded) for claim in claims] == [(True, False), (False, True)]
        assert claims[1].text.startswith("Until 2026-03-01: ")


def test_an_undated_statement_never_retires_a_dated_one(learn):
    claims = learn(session("s1", "I live in Turin."), session("s2", "I moved to Basel.", day=None))["me"].claims
    assert [claim.superseded for claim in claims if "Turin" in claim.text] == [False]
    assert any(claim.text.endswith("(user, undated)") for claim in claims)


def test_of_two_corrections_on_one_day_the_later_holds(learn):
    sessions = [session(f"r{n}", f"My locker is number {n}0 now.", source="remember") for n in (1, 2)]
    claims = learn(*sessions)["me"].claims
    assert [("20" in claim.text.split(), claim.superseded) for claim in claims] == [(True, False), (False, True)]


def test_a_possible_change_is_put_before_what_it_may_replace(learn):
    old = session("s1", "I'm a line cook at a hotel.", day="2026-01-12")
    claims = learn(old, session("s2", "They made me sous chef! How do I write a rota?", day="2026-02-10"))["me"].claims
    assert ["sous chef" in claim.text for claim in claims] == [True, False]


def test_a_claim_filed_earlier_is_compared_without_being_embedded_again(learn, monkeypatch):
    learn(session("s1", "I live in Turin.", day="2026-01-12"))
    embedded, embed = [], Embedder.embed
    monkeypatch.setattr(Embedder, "embed", lambda self, texts: embedded.extend(texts) or embed(self, texts))
    claims = learn(session("s2", "We moved to Basel.", day="2026-02-10"))["me"].claims
    assert [claim.superseded for claim in claims] == [False, True]
    assert not any("Turin" in text for text in embedded)


def test_a_remembered_denial_retires_what_it_denies(learn):
    texts = ["I am allergic to walnuts.", "I am not allergic to walnuts after all."]
    claims = learn(*(session(f"r{n}", text, source="remember") for n, text in enumerate(texts)))["me"].claims
    assert [("not" in claim.text, claim.superseded) for claim in claims] == [(True, False), (False, True)]
