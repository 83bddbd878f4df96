import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain_pipeline.sessions.redaction import redact, redact_all

_random = random.Random(3)


def noise(size, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=size))


# Put together here, so that no scanner takes this file for a leak.
KEYS = [
    "sk-" + "ant-api03-" + noise(93) + "AA",
    "sk-" + "ant-api03-" + noise(30),
    "sk-" + "ant-api03-FAKE-test-key-0123456789",
    "sk-" + "proj-" + noise(70),
    "sk-" + noise(48),
    "gh" + "p_" + noise(36),
    "github_" + "pat_" + noise(82),
    "AK" + "IA" + "IOSFODNN7EXAMPLE",
    "AI" + "za" + noise(35),
    "xo" + "xb-123456789012-123456789012-" + noise(24),
    "sk_" + "live_" + noise(24),
    "h" + "f_" + noise(34),
    "brain" + "_6d65_" + noise(64, "0123456789abcdef"),
    "pp" + "lx-" + noise(48),
    "lin_" + "api_" + noise(40),
    "S" + "G." + noise(22) + "." + noise(43),
    "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxMjM0NTY3ODkwIn0." + noise(43),
]
BEGIN, END = (f"-----{edge} OPENSSH PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
LABELLED = [
    ("postgres://ana:{}@db.internal:5432/app", "tulip"),
    ("redis://:{}@cache/0", "p@ss/w0rd"),
    ("DB_PASSWORD={}", "supersecret"),
    ("DB_PASSWORD={}\nDB_HOST=db", "tide.gauge"),
    ("export PGPASSWORD='{}' && psql", "two words"),
    ('{{"password": "{}", "user": "ana"}}', "secret"),
    ('{{\\"password\\": \\"{}\\"}}', "tulips"),
    ("password: {}\nport: 5432", "tulips"),
    ("Password:\n{}", "Tulip-42"),
    ("**Password:** {} for now", "Tulip42"),
    ("Server=db;Pwd={};Database=app", "Tulip;42"),
    ("https://example.org/?user=ana&password={}&page=2", "tulips"),
    ("My password is {}.", "hunter2"),
    ("my password is {}, keep it safe", "sunshine"),
    ("the passphrase is {} and the door is blue", "purple otter window tulip"),
    ("The password for the staging database is {} until May", "Tr0ub4dor&3"),
    ("I changed my password to {} today", "Tulip42!"),
    ("log in as ana with password {} please", "tulip42"),
    ("My PIN is {}.", "4821"),
    ("パスワードは{}です", "tulip42"),
    ("我的密码是{}，别忘了", "tulip42"),
    ("deploy --password {} --now", "tulips"),
    ("mysql -u root -p{} app", "tulips"),
    ("curl -u {} https://example.org", "ana:tulips"),
    ("Authorization: Bearer {}", noise(30)),
    ("Authorization: Basic {}", "YW5hOnR1bGlwcw=="),
    ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
    ("my AWS secret key is {}.", noise(20) + "/" + noise(19)),
    ("GAUGE_API_KEY={}", noise(32, "0123456789abcdef")),
    ("api_key: {}", "550e8400-e29b-41d4-a716-446655440000"),
    ("API_KEY={}", "tulips-in-spring"),
    ("<password>{}</password>", "tulips"),
    ("sshpass -p {} ssh mill", "tulips"),
    ("JWT_SECRET={}", "tulips-in-spring"),
    ('const apiToken = "{}";', noise(24)),
]
HARMLESS = [
    "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8, see 9fceb02.",
    "The primary key is 550e8400-e29b-41d4-a716-446655440000.",
    "cache key: 9fceb02d0ae598e95dc970b74767f19372d61af8",
    "Run task-master-ai-server and sk-learn-pipeline-tutorial-2024, then risk-assessment-framework-v2.",
    "Call hf_hub_download_with_retries and read npm_config_registry_mirror.",
    "My password is too short, the password is incorrect, and the password is stored in the vault.",
    "The password is case-sensitive. I forgot my password again. Password: must have twelve letters.",
    "password = os.environ['DB_PASSWORD']\npassword: str\nconnect(password=password)\nPASSWORD=${DB_PASSWORD}",
    "token = auth0.get_token(domain)\nmax_tokens=100000000\napi_key=YOUR_API_KEY",
    "The secret is patience, the key is practice, and the pass is 2,400 metres high.",
    "See https://example.org:8443/people/@ana and git@example.org:ana/gauges.git or ssh://git@example.org/x",
    "SORT_KEY=created_at\nmysql -h db -P3306 -u root",
    "The file starts with " + BEGIN + " as usual.",
    "私は毎朝走ります 🌊 أنا أحب القهوة",
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
@pytest.mark.parametrize("around", ["{}", "Use {}.", "Zoë has {}, I think", "({})", "キーは{}です", "`{}`"])
def test_a_key_goes_wherever_it_stands_in_a_sentence(key, around):
    assert redact(around.format(key)) == around.format("[redacted]")


@pytest.mark.parametrize(("around", "secret"), LABELLED, ids=range(len(LABELLED)))
def test_a_labelled_secret_goes_and_its_label_stays(around, secret):
    assert redact(around.format(secret)) == around.format("[redacted]")


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n", "\n\n"])
@pytest.mark.parametrize("ending", [["AB==", END], []])
def test_a_private_key_goes_even_when_it_is_cut_short(line_break, ending):
    key = line_break.join([BEGIN, noise(64), noise(64), *ending])
    assert redact(f"Here: {key}\nDoes it look right?") == "Here: [redacted]\nDoes it look right?"


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_names_code_and_remarks_survive(text):
    assert redact(text) == text


def test_what_cannot_be_stored_is_replaced_and_hides_no_key():
    assert redact(f"low \ud83c water \x1b[32m{KEYS[4][:9]}\0{KEYS[4][9:]}") == "low \ufffd water [redacted]"


FRAGMENTS = [*KEYS, *HARMLESS, *(around.format(secret) for around, secret in LABELLED), "password", "=", '"', BEGIN]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from([" ", "\n", ", "]), max_size=6).map("".join)


@given(texts)
def test_redacting_twice_changes_nothing_more(text):
    assert redact(redact(text)) == redact(text)


@given(st.lists(texts, max_size=5))
def test_texts_are_redacted_together_as_they_are_alone(several):
    assert redact_all(several) == [redact(text) for text in several]
