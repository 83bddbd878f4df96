import pytest

from brain_pipeline.dream.embedded import editor as editor_module
from brain_pipeline.dream.embedded.editor import EmbeddedEditor
from brain_pipeline.sessions.model import Session, Turn
from brain_pipeline.sessions.scope import Scope, save_scope
from tests.support import session


@pytest.fixture(params=["embedded", "lexical"])
def editor(request, user, monkeypatch):
    if request.param == "lexical":
        monkeypatch.setattr(editor_module, "load_embedder", lambda *_, **__: None)
    return EmbeddedEditor(user)


def read(editor, *texts, **fields):
    return [fact.text for fact in editor.extract([session("s1", *texts, **fields)]) if not fact.is_tentative]


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("I'm 41 and live in Ghent, can you suggest a bike?", "I'm 41 and live in Ghent."),
        ("Any good knives, considering I'm a chef at Luna Verde?", "I'm a chef at Luna Verde."),
        ("Thanks! Always answer in metric units.", "Always answer in metric units."),
        ("I sold my car last Friday. What now?", "I sold my car last Friday [2026-02-27]."),
        ("Vivo en Valencia con mi hermana.", "Vivo en Valencia con mi hermana."),
        ("私は京都で看護師をしています。", "私は京都で看護師をしています。"),
    ],
)
def test_a_statement_is_kept_whole_without_the_request_around_it(editor, said, kept):
    assert read(editor, said) == [kept]


@pytest.mark.parametrize(
    "said",
    [
        "Morning! How are you today?",
        "make the heading bigger",
        "recommend me a novel",
        "I see how a lower interest rate shortens the term of a mortgage.",
        "Suppose I moved to Oslo and worked at a bakery there.",
        "Proofread this:\nI live in Leeds and I work at Harbour Bank as a teller.",
        "```\nI am a nurse in Dublin since 2019\n```",
        "> I live in Lima with my wife Rosa.",
        "¿Dónde puedo comprar un billete de tren?",
    ],
)
def test_small_talk_requests_make_believe_and_pasted_text_are_left_out(editor, said):
    assert read(editor, said) == []


@pytest.mark.parametrize("role", ["assistant", "tool", "context"])
def test_only_a_person_states_their_facts(editor, role):
    assert read(editor, "hi", (role, "I live in Ghent and I always want answers in Dutch."), project="/src/a") == []


def test_an_assistants_report_counts_only_where_it_did_the_work(user):
    editor = EmbeddedEditor(user)
    report = "I added a unique index on `orders.number`, so two checkouts can no longer get the same order number."
    turns = ["Orders are getting duplicate numbers, fix it", ("assistant", report)]
    assert [
        fact.role for fact in editor.extract([session("s1", *turns, project="/src/shop")]) if not fact.is_tentative
    ] == ["assistant"]
    assert read(editor, *turns) == []


def test_what_is_told_to_remember_is_always_kept(editor):
    assert read(editor, "blue door, ask twice?", source="remember") == ["Blue door, ask twice?"]


def test_a_bare_answer_keeps_its_question(editor):
    assert read(editor, ("assistant", "What is your budget?"), "£9,000") == ["Asked “What is your budget?”: £9,000."]


def test_the_grounds_of_a_request_are_kept_only_where_they_state_something(editor):
    assert read(editor, "Which trail should I pick, given my current fitness level?") == []


def between_friends(editor, *texts):
    """What is kept of a talk between Ade and Bo, as the statements of each claim."""
    turns = tuple(Turn(f"t{n}", "user", text, speaker=("Ade", "Bo")[n % 2]) for n, text in enumerate(texts))
    claims = {}
    for fact in editor.extract([Session("s1", turns, "2026-03-01T09:00:00Z")]):
        claims.setdefault(fact.details.get("follows", fact.details["order"]), []).append(fact.text)
    return list(claims.values())


def test_a_friends_story_is_one_claim_without_the_chatter_around_it(editor):
    assert between_friends(
        editor,
        "I adopted a spaniel from the rescue centre in Hove. Life is full of surprises!",
        "That puppy looks adorable! Pets bring so much joy.",
        "He sleeps in the laundry basket and chews my slippers.",
        "Can't wait to meet him!",
    ) == [
        [
            "I adopted a spaniel from the rescue centre in Hove.",
            "He sleeps in the laundry basket and chews my slippers.",
        ]
    ]


def test_a_friends_answer_that_names_nothing_keeps_its_question(editor):
    assert between_friends(editor, "How long have you had the parrots?", "I've had them for 6 years.") == [
        ["Asked “How long have you had the parrots?”: I've had them for 6 years."]
    ]


def test_a_favoured_topic_is_kept_more_readily_and_changes_the_recipe(user):
    said = "Sourdough needs a warm kitchen and a lot of patience."
    plain = EmbeddedEditor(user)
    save_scope(user, Scope(favour=("sourdough",)))
    keen = EmbeddedEditor(user)
    assert (read(plain, said), read(keen, said), plain.recipe == keen.recipe) == ([], [said], False)


def test_the_recipe_says_whether_the_model_was_there(user, monkeypatch):
    with_model = EmbeddedEditor(user).recipe
    monkeypatch.setattr(editor_module, "load_embedder", lambda *_, **__: None)
    assert EmbeddedEditor(user).recipe != with_model


def test_a_summary_says_how_the_session_began_and_ended(editor):
    turns = ["Why does the invoice export time out?", ("assistant", "The export query lacked an index on customers.")]
    [summary] = editor.summarise([session("s1", *turns)])
    assert "invoice export" in summary.title
    assert summary.text.index("time out") < summary.text.index("lacked an index")


def assert_one_claim(editor, said):
    facts = editor.extract([session("s1", said)])
    assert " ".join(fact.text for fact in facts) == said
    assert sum("follows" not in fact.details for fact in facts) == 1


def test_a_sentence_that_lost_its_subject_stays_with_the_one_before(editor):
    assert_one_claim(editor, "Dad had a fall in his kitchen on 3 May. Hospital kept him for 2 nights in Leeds.")


def test_a_sentence_whose_subject_is_in_the_speakers_question_keeps_that(user):
    said = "Is it normal to ache after aqua fit? Went on 2 May with my friend Ines and we've signed up for 10 weeks."
    assert_one_claim(EmbeddedEditor(user), said)


PIGEONS = "He kept racing pigeons in Hull for 40 years."


@pytest.mark.parametrize(
    ("earlier", "kept"),
    [
        ("What can I buy Dad?", [f"About Dad: {PIGEONS}"]),
        ("What can I buy my uncle?", [f"About my uncle: {PIGEONS}"]),
        ("What can I buy Dad and Grandad?", []),
        ("What can I buy Mum?", []),
        ("What is a good present?", []),
    ],
)
def test_an_opening_he_means_the_one_person_last_named_or_is_left_out(editor, earlier, kept):
    assert read(editor, earlier, ("assistant", "A book."), PIGEONS) == kept


@pytest.mark.parametrize(
    "said",
    [
        "It has to be in by the 27th.",
        "Start on 11 May, half nine till half two, £12.90 an hour.",
        "Does Diana recommend the 6 week course at Leeds College for my team",
        "The 3 steps for my Lisbon trip in May are exactly what I needed.",
    ],
)
def test_scraps_unmarked_questions_and_thanks_are_left_out(editor, said):
    assert read(editor, said) == []


def test_two_matters_that_a_friend_tells_of_are_two_claims(editor):
    claims = between_friends(
        editor,
        "I ran my first half marathon in Leeds last Saturday!",
        "Well done! What else is new?",
        "My sister had twins on Monday, and I'm knitting them a blanket.",
    )
    assert [("marathon" in " ".join(claim), "twins" in " ".join(claim)) for claim in claims] == [
        (True, False),
        (False, True),
    ]


def test_a_remark_on_a_picture_is_quoted_with_its_caption(user):
    said = "I made this for my mum's birthday last week! [image: a photo of a blue patchwork quilt]"
    [claim] = between_friends(EmbeddedEditor(user), said, "Lovely!")
    assert claim[1:] == ["[image: a photo of a blue patchwork quilt]"]


def test_an_assistants_offer_is_not_a_report(editor):
    offer = "I could add a Redis lock for each item, or a Postgres exclusion constraint on the booking period."
    assert read(editor, "Two people booked the same drill", ("assistant", offer), project="/src/shed") == []


@pytest.fixture
def keen_on_goats(user):
    """So that what is kept does not depend on how the classifiers take one sentence said over and over."""
    save_scope(user, Scope(favour=("goats",)))


def test_a_session_of_many_stretches_loses_nothing_between_them(keen_on_goats, editor):
    texts = [text for n in range(150) for text in (f"I bought {n + 2} goats in Perth. Thanks!", ("assistant", "Why?"))]
    assert len(read(editor, *texts)) == 150


def test_a_turn_of_thousands_of_clauses_is_read_only_so_far(keen_on_goats, editor):
    sentence = "I have 3 goats, can you help, " * 28 + "thanks. "
    assert 0 < len(editor.extract([session("s1", sentence * 200)])) <= 250


def test_what_follows_a_what_if_is_not_stated(editor):
    said = "What if my visa is refused and I lose the $150 fee in Toronto, how can I avoid that?"
    assert read(editor, said) == []


def test_a_formula_is_not_another_language(editor):
    assert read(editor, "div F(x,y) is ∂(2x - y)/∂x + ∂(x + 3y)/∂y") == []


def test_a_hope_that_is_told_to_a_friend_is_not_cut_off_as_a_request(editor):
    said = "I finished my nursing degree in May, and I'm hoping to work on a cancer ward."
    assert between_friends(editor, said, "Well done!") == [[said]]


def test_the_first_words_of_a_question_to_a_friend_are_not_the_speakers_own_fact(editor):
    said = "Sailing in Cornwall every August with the kids, is that your idea of a holiday?"
    assert between_friends(editor, said, "No!") == []


@pytest.mark.parametrize(
    ("opening", "is_kept"),
    [
        ("I'm looking for some ideas to make things a bit more fun, and", False),
        ("I'm tired of the long drive, so", True),
    ],
)
def test_a_clause_that_only_leads_up_to_a_request_is_trimmed_and_a_reason_is_not(user, opening, is_kept):
    fact = "I joined the Harbour Rowing Club on 3 February and I train there twice a week"
    assert read(EmbeddedEditor(user), f"{opening} {fact}, any tips?") == [
        f"{opening} {fact}." if is_kept else f"{fact}."
    ]
