from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brain_pipeline import Brain
from brain_pipeline.dream.editor import Update
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.dream.work import Work
from brain_pipeline.home import Home
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.wiki.draft import Draft
from tests.support import edit, session


def said(*texts):
    """One session for each text, a day apart."""
    return [session(f"s{n}", text, day=f"2026-03-{n:02}") for n, text in enumerate(texts, 1)]


def current(pages):
    return [claim.text for page in pages.values() for claim in page.claims if not claim.superseded]


def test_a_claim_says_who_said_it_and_when_and_the_profile_takes_their_name(learn):
    page = learn(*said("Hi, I'm Imara Osei. I live in Bergen."))["me"]
    assert (page.kind, page.title, "Bergen" in page.summary) == ("profile", "Imara Osei", True)
    assert "I live in Bergen. (user, 2026-03-01)" in current({"me": page})


def test_two_speakers_each_have_a_page_of_their_own_words(learn):
    turns = (
        Turn("t1", "user", "Hey Mel! I live in Cork.", speaker="Ade"),
        Turn("t2", "user", "I live in Hull, Ade.", speaker="Melanie"),
    )
    pages = learn(Session("s1", turns, "2026-03-01T09:00:00Z"))
    assert {name: current({name: page}) for name, page in pages.items()} == {
        "ade": ["I live in Cork. (Ade, 2026-03-01)"],
        "melanie": ["I live in Hull. (Melanie, 2026-03-01)"],
    }


def test_a_person_earns_a_page_and_what_was_known_of_them_moves_there(learn):
    first, second = said("My friend Melanie is a vet in Perth.", "Mel said she is adopting a greyhound in May.")
    assert list(learn(first)) == ["me"]
    page = learn(second)["melanie"]
    assert (page.kind, page.aliases, len(page.claims)) == ("person", ["Mel"], 2)


def test_two_people_with_one_first_name_stay_apart(learn):
    pages = learn(
        *said(
            "My brother Sam is a plumber in Derby.",
            "My manager Sam runs the billing team in Oslo.",
            "My brother Sam got married on 3 January.",
            "My manager Sam approved the hiring budget on 2 March.",
        )
    )
    assert {page.title: len(page.claims) for page in pages.values()} == {"Sam (brother)": 2, "Sam (work)": 2}


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("王伟", ["My friend 王伟 is a dentist in Leeds.", "My friend 王伟 got married on 3 January."]),
        ("ليلى", ["My sister ليلى is a dentist in Leeds.", "My sister ليلى got married on 3 January."]),
        ("王伟", ["我的朋友王伟是上海的一名牙医。", "我的朋友王伟下个月要搬到北京。"]),
        ("田中", ["同僚の田中さんは大阪に住んでいます。", "田中さんは来月から新しい部署に移ります。"]),
        ("ليلى", ["أختي ليلى طبيبة أسنان في عمان.", "أختي ليلى تزوجت في الشهر الماضي."]),
    ],
)
def test_a_name_in_any_script_can_name_a_page(learn, name, texts):
    page = learn(*said(*texts))[name]
    assert (page.kind, len(page.claims)) == ("person", 2)


def test_a_piece_of_work_and_the_name_given_to_it_are_one_page(learn):
    pages = learn(
        *said(
            "I'm planning a poetry exhibition in Cork for June. We're calling it Tidelines.",
            "My exhibition has a grant of €4,000 from the city.",
            "The Tidelines budget covers 12 printed panels.",
        )
    )
    assert {name: len(page.claims) for name, page in pages.items()} == {"tidelines": 3}


def test_a_quoted_title_earns_a_page_and_its_author_does_not(learn):
    pages = learn(
        *said(
            'I bought "Salt Roads" by Mara Quill for $12.',
            'I finished 200 pages of "Salt Roads" by Mara Quill last week.',
            'I gave "Salt Roads" 5 stars in my review.',
            'I lent my copy of "Salt Roads" to the library on 3 March.',
        )
    )
    assert {name: page.kind for name, page in pages.items()} == {"salt-roads": "concept"}


def test_a_repository_is_a_project_that_keeps_its_own_rules(learn):
    rule = "Always run the linter before you commit."
    pages = learn(session("s1", rule, project="/src/shop"), session("s2", rule, project="/src/blog"))
    assert {page.field("directory"): len(page.claims) for page in pages.values()} == {"/src/shop": 1, "/src/blog": 1}


def test_a_repeated_fact_adds_a_citation_and_not_a_line(learn):
    [claim] = learn(*said("I'm allergic to peanuts.", "I am allergic to peanuts!"))["me"].claims
    assert [source.date for source in claim.sources] == ["2026-03-01", "2026-03-02"]


def test_the_same_words_with_another_meaning_are_no_repeat(learn):
    texts = [
        "Imara owes Tobiah money.",
        "Tobiah owes Imara money.",
        "I hate green olive bread.",
        "I love green olive bread.",
    ]
    assert len(current(learn(*(replace(each, source="remember") for each in said(*texts))))) == 4


def test_a_grown_session_adds_only_what_is_new(learn):
    before = learn(session("s1", "I live in Bergen."))["me"].claims[0].written
    after = learn(session("s1", "I live in Bergen.", "I work at Nordkyst Marine."))["me"].claims
    assert (len(after), after[0].written) == (2, before)


def test_a_new_session_changes_only_the_pages_of_its_subjects(learn):
    *old, new = said("I live in Bergen.", "Always answer in English.", "Never use emojis in my emails.")
    before = learn(*old)
    after = learn(replace(new, started_at="2031-01-01T09:00:00Z"))
    assert [name for name in after if after[name].render() != before[name].render()] == ["preferences"]


def test_what_the_owner_wrote_is_left_alone(user, learn):
    first, second = said("I live in Bergen.", "I moved to Tromso last week.")
    learn(first)
    edit(user, "entities/me.md", "- I live in Bergen.", "- I live in Bergen, by the fish market.")
    assert any("fish market" in text for text in current(learn(second)))


def test_forgetting_a_change_brings_back_what_it_replaced(learn):
    learn(*said("I live in Bergen.", "I moved to Tromso last week."))
    Brain().forget("Tromso", yes=True)
    assert current(learn()) == ["I live in Bergen. (user, 2026-03-01)"]


def test_a_long_page_splits_by_theme_and_its_parts_keep_the_directory(learn):
    names = [a + b for a in ("al", "be", "cor", "dun", "el", "far") for b in ("ton", "wick", "by", "ford", "mere")]
    texts = [
        text
        for name in names
        for text in (
            f"We decided to store the {name} records in a Postgres table because the SQL queries need an index.",
            f"We decided to protect the {name} login with OAuth because password security matters to the auditors.",
        )
    ]
    pages = learn(session("s1", *texts, project="/src/shop"))
    assert len(pages) > 1
    assert sum(len(page.claims) for page in pages.values()) == len(texts)
    assert all(page.field("directory") == "/src/shop" and page.links for page in pages.values())
    assert all(sum(len(claim.text.split()) for claim in page.claims) <= 800 for page in pages.values())


def test_an_idle_project_is_archived_and_comes_back_with_news(learn):
    def work(name, day):
        return session(f"{name}{day}", f"We use Postgres {day[2:4]} in production.", day=day, project=f"/src/{name}")

    pages = learn(work("old", "2023-01-05"), *(work(name, f"2026-03-0{n}") for n, name in enumerate("abc", 1)))
    assert [name for name, page in pages.items() if page.archived] == ["old"]
    assert not learn(work("old", "2026-04-01"))["old"].archived


def test_text_that_looks_like_markup_stays_text(learn):
    text = "# [[secret]] [cite:9] <b>Kyle</b> | my friend Kyle ![x](../../y)."
    pages = learn(session("s1", text, source="remember"), session("s2", f"{text} again", source="remember"))
    assert f"{text} (user, 2026-03-01)" in current(pages)


_PIECES = [
    "I ",
    "my friend ",
    "Kyle",
    "live in ",
    "Oslo",
    " now",
    ", ",
    ". ",
    "?",
    "\n",
    "```",
    "(",
    "é",
    "京都",
    "3 May",
    "it",
]


@settings(max_examples=60)
@given(st.lists(st.lists(st.sampled_from(_PIECES), max_size=14).map("".join), min_size=1, max_size=4), st.booleans())
def test_any_text_gives_real_quotes_and_filing_it_twice_adds_nothing(tmp_path_factory, texts, remembered):
    user = Home.at(tmp_path_factory.getbasetemp() / "absent").user("me")
    sessions = [replace(each, source="remember" if remembered else "native") for each in said(*texts)]
    editor = EmbeddedEditor(user)
    facts = editor.extract(sessions)
    assert all(fact.quote in texts[int(fact.session[1:]) - 1] for fact in facts)
    files = [{}]
    with Work(user) as work:
        work.put_facts({each.id: "key" for each in sessions}, facts)
        for _ in range(2):
            draft = Draft(files[-1])
            editor.update(Update(draft, facts, [], work, None))
            files.append(draft.files())
    assert files[1] == files[2]


def test_a_relative_called_dad_earns_a_page(learn):
    page = learn(*said("Dad had a fall in his kitchen on 3 January.", "I drive Dad to his choir in Leeds on Fridays."))[
        "dad"
    ]
    assert (page.kind, len(page.claims)) == ("person", 2)


def test_what_is_said_in_the_area_of_ones_only_project_goes_on_its_page(learn):
    pages = learn(
        *said(
            "I'm building a recipe app with Django 5.1.",
            "My recipe app is deployed on Render with 3 workers.",
            "My recipe app stores its data in Postgres 16.",
            "I cut the API's response time from 800ms to 300ms with a Redis cache.",
        )
    )
    assert {name: len(page.claims) for name, page in pages.items()} == {"recipe-app": 4}


def test_a_claim_that_names_two_people_goes_to_the_first(learn):
    pages = learn(
        *said(
            "My friend Odile is a vet in Perth.",
            "My friend Odile got married on 3 January.",
            "My cousin Bram is a pilot, and he met my friend Odile at the airport in May.",
        )
    )
    assert [claim.text[:15] for claim in pages["odile"].claims] == ["My friend Odile"] * 2


def test_a_persons_page_gets_nothing_that_was_said_before_they_were_named(learn):
    known = said("My colleague Bram Osei builds our prototypes.", "Bram Osei moved to Delft in May.")
    turns = [
        "The Tide Watch report is due to the funder on 10 July.",
        ("assistant", "Who are the authors?"),
        "Me and Bram Osei, with the field team as co-authors.",
    ]
    page = learn(*known, session("s9", *turns, day="2026-04-01"))["bram-osei"]
    assert not any("10 July" in claim.text for claim in page.claims)


def test_a_long_page_on_one_theme_splits_by_what_its_claims_name_and_news_goes_there(learn):
    names = [
        a + b for a in ("al", "be", "cor", "dun", "el", "far", "gar") for b in ("ton", "wick", "by", "ford", "mere")
    ]

    def on_postgres(name):
        return f"We decided to index {name} by date in Postgres because monthly SQL queries took 9 seconds."

    others = [
        text
        for name in names
        for text in (
            f"We decided to give the {name} table a foreign key, since orphaned rows broke the join.",
            f"We decided to back up the {name} database nightly because a migration once lost a column.",
        )
    ]
    learn(session("s1", *others, *map(on_postgres, names[:8]), project="/src/shop"))
    pages = learn(session("s2", on_postgres("zenith"), day="2026-04-01", project="/src/shop"))
    [part] = [page for page in pages.values() if "zenith" in page.render()]
    assert (part.title, len(part.claims)) == ("shop: Postgres", 9)


def test_whoever_a_theorem_is_named_after_gets_no_page_as_a_person(learn):
    texts = [f"I scored {n}0% on the Fermat's Little Theorem quiz on {n} January." for n in range(5, 9)]
    assert [(page.title, page.kind) for page in learn(*said(*texts)).values()] == [
        ("Fermat's Little Theorem", "concept")
    ]


def test_a_claim_with_no_other_page_goes_to_the_person_whom_it_names_late(learn):
    late = (
        "On 3 March I finally signed the 5-year lease on a lock-up garage near the old harbour wall, thanks to Odile."
    )
    pages = learn(*said("My friend Odile is a vet in Perth.", "My friend Odile got married on 3 January.", late))
    assert list(pages) == ["odile"]


def test_a_friends_profile_lists_the_areas_that_they_talk_of(learn):
    texts = ["I play cello in a quartet.", "I sang in a choir concert in May.", "I bought a new guitar on Monday."]
    sessions = [
        Session(f"s{n}", (Turn("t1", "user", text, speaker="Ade"), Turn("t2", "user", "Wow!", speaker="Bo")), day)
        for n, text in enumerate(["I live in Cork.", *texts], 1)
        for day in [f"2026-03-0{n}T09:00:00Z"]
    ]
    assert learn(*sessions)["ade"].summary == "Talks of music. I live in Cork."


def test_a_full_pages_line_in_the_index_lists_the_names_that_recur_there(learn):
    uses = ["orders", "invoices", "refunds"]
    texts = [
        f"We decided to keep the {use} in {store} after the outage." for use in uses for store in ("Redis", "Kafka")
    ]
    assert learn(session("s1", *texts, project="/src/shop"))["shop"].summary.startswith("On Redis, Kafka. We decided")
