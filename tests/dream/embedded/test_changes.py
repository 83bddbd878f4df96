from itertools import permutations

import pytest

from brain_pipeline.dream.embedded import changes
from brain_pipeline.dream.embedded.changes import Side
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.dream.embedded.models import Models
from brain_pipeline.dream.memory_tree import write_notes
from brain_pipeline.models.adapters import Adapted
from brain_pipeline.models.embeddings import DEFAULT_MODEL, load_embedder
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


HENS = session("s1", "We keep six hens in the garden.", day="2026-01-12")
FEWER = session("s2", "We're down to four of them since the fox.", day="2026-02-10")


def test_an_unclear_remark_is_shown_nowhere_by_itself(user, learn):
    assert learn(FEWER) == {}
    write_notes(user)
    assert list(user.notes.rglob("*.md")) == []


@pytest.mark.parametrize("order", [(HENS, FEWER), (FEWER, HENS)])
def test_an_unclear_remark_that_changes_a_claim_goes_before_it_and_retires_nothing(learn, order):
    [page] = [learn(each) for each in order][-1].values()
    assert [("four" in claim.text, claim.superseded) for claim in page.claims] == [(True, False), (False, False)]


def test_news_of_one_thing_retires_nothing_else(learn):
    known = ["I'm Imara Osei.", "I'm the owner of a bakery in Ghent.", "My favourite film is Solaris."]
    news = ["I left the chess club.", "The grant was cut to €4,000.", "We switched to oat milk last week."]
    pages = learn(*(session(f"s{n}", text, day=f"2026-0{n}-01") for n, text in enumerate(known + news, 1)))
    claims = [claim for page in pages.values() for claim in page.claims]
    assert [claim.superseded for claim in claims if any(text in claim.text for text in known)] == [False] * 3


def test_the_tuned_model_reads_a_few_pairs_for_each_claim_however_many_are_alike(learn, monkeypatch):
    pairs, scores = [], Adapted.scores
    monkeypatch.setattr(Adapted, "scores", lambda self, *texts: pairs.extend(texts[1:]) or scores(self, *texts))
    things = [f"{a} {b}" for a in ("old", "red", "new", "big", "spare") for b in ("bike", "van", "boat", "piano") * 2]
    texts = [f"I paid {n}0 euros to have my {thing} repaired." for n, thing in enumerate(things, 1)]
    pages = learn(*(session(f"s{n}", text, day=f"20{n}-01-01") for n, text in enumerate(texts, 10)))
    assert (
        len(pairs) <= 3 * len(texts) <= 3 * sum(len(claim.sources) for page in pages.values() for claim in page.claims)
    )


def test_a_remembered_denial_retires_what_it_denies(learn):
    texts = ["I am allergic to walnuts.", "I am not allergic to walnuts after all."]
    claims = learn(*(session(f"r{n}", text, source="remember") for n, text in enumerate(texts)))["me"].claims
    assert [("not" in claim.text, claim.superseded) for claim in claims] == [(True, False), (False, True)]
