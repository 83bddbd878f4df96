import signal
import sys
import threading
import time

import pytest

from brain_pipeline.dream.model.edits import Edits
from brain_pipeline.dream.model.reading import Notes
from brain_pipeline.errors import BrainError
from brain_pipeline.models.calls import BudgetError, CallLog, one_budget
from brain_pipeline.models.doctor import Echo, try_models
from brain_pipeline.models.language import configured_model
from brain_pipeline.models.request import ModelError, Request
from brain_pipeline.recall.ask import Answering
from brain_pipeline.settings import ModelSettings
from brain_pipeline.validators.support import Verdicts
from tests.scripted import Fault, in_turn

READY = {"word": "ready"}
REQUEST = Request("doctor", "Reply with JSON.", ("Say ready.",), Echo)
every_provider = pytest.mark.parametrize("name", ["openai/m", "anthropic/m", "google/m"])


def statuses(user):
    return [call.status for call in CallLog(user).calls()]


@pytest.mark.parametrize("json_schema", [True, False])
@pytest.mark.parametrize("name", ["openai/m", "anthropic/m", "google/m", "ollama/m"])
def test_every_provider_gives_a_typed_reply_and_its_cost_is_recorded(user, model_server, name, json_schema):
    model_server.configure(user.home, name, json_schema=json_schema)
    model_server.script = in_turn(READY)
    assert configured_model(user).ask(REQUEST.continued("{}", "Again.")).word == "ready"
    (call,) = CallLog(user).calls()
    assert (call.model, call.status) == (name, "ok")
    assert (call.input_tokens, call.cached_tokens, call.output_tokens) == (100, 50, 20)
    assert model_server.seen[0].messages[:2] == ["Say ready.", "{}"]
    assert "16000" in str(model_server.seen[0].body)


@every_provider
def test_every_provider_can_be_sent_each_of_brains_schemas(user, model_server, name):
    model_server.configure(user.home, name)
    replies = {
        Edits: {"drop": ["c1"]},
        Notes: {"sessions": [{"session": 1, "title": "t", "summary": "s", "facts": []}]},
        Verdicts: {"rejected": [], "supported": [1]},
        Answering: {"answer": "a"},
    }
    for shape, reply in replies.items():
        model_server.script = in_turn(reply)
        answer = configured_model(user).ask(Request("doctor", "Reply.", ("Go.",), shape))
        assert answer.model_dump(exclude_unset=True) == reply


@every_provider
@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (Fault(429, {"retry-after": 0}), "rate_limited"),
        (Fault(503), "server_error"),
        (Fault("dropped"), "unreachable"),
        (Fault("silent"), "timed_out"),
        ("not JSON", "invalid"),
        ({"other": 1}, "invalid"),
    ],
)
def test_a_passing_fault_is_retried_and_a_lasting_one_is_reported(user, model_server, name, fault, status):
    model_server.configure(user.home, name, timeout_seconds=1 if status == "timed_out" else 60)
    model_server.script = in_turn(fault, READY, fault)
    model = configured_model(user)
    assert model.ask(REQUEST).word == "ready"
    assert (statuses(user)[0], statuses(user)[-1]) == (status, "ok")
    if status != "timed_out":
        with pytest.raises(ModelError, match=status.replace("_", " ")):
            model.ask(REQUEST)
    assert len(statuses(user)) == len(model_server.seen) <= 7


@every_provider
@pytest.mark.parametrize(("kind", "status"), [("truncated", "truncated"), ("refused", "refused"), (401, "rejected")])
def test_a_fault_that_a_retry_cannot_mend_costs_one_call(user, model_server, name, kind, status):
    model_server.configure(user.home, name)
    model_server.script = in_turn(Fault(kind))
    with pytest.raises(ModelError, match=status):
        configured_model(user).ask(REQUEST)
    assert statuses(user) == [status]
    assert CallLog(user).spend().tokens == (0 if kind == 401 else 120)


@every_provider
def test_a_server_that_is_down_costs_nothing_and_a_cut_connection_is_charged(user, model_server, name):
    model_server.configure(user.home, name)
    model_server.script = in_turn(Fault("dropped"), READY)
    configured_model(user).ask(REQUEST)
    spent = CallLog(user).spend().tokens
    assert spent > 16_000
    model_server.stop()
    with pytest.raises(ModelError, match="unreachable"):
        configured_model(user).ask(REQUEST)
    assert CallLog(user).spend().tokens == spent


def test_the_wait_that_a_server_asks_for_is_kept(user, model_server, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    model_server.script = in_turn(Fault(429, {"retry-after": 7}), READY)
    configured_model(user).ask(REQUEST)
    assert waits == [7]


@every_provider
def test_text_that_looks_like_a_template_is_sent_as_it_is(user, model_server, name):
    model_server.configure(user.home, name)
    model_server.script = in_turn(READY)
    text = "{{ 7 * 7 }} {% raw %} {name} %s"
    configured_model(user).ask(Request("doctor", text, (text,), Echo))
    assert (model_server.seen[0].head, model_server.seen[0].messages) == (text, [text])


def test_a_key_in_the_environment_is_not_consent(user, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    assert configured_model(user) is None
    assert try_models(user) == []


@every_provider
def test_a_key_goes_to_another_address_only_if_its_variable_is_named(user, model_server, monkeypatch, name):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "MY_KEY"):
        monkeypatch.setenv(variable, f"value-of-{variable}")
    model_server.script = in_turn(READY)
    model_server.configure(user.home, name)
    configured_model(user).ask(REQUEST)
    model_server.configure(user.home, name, key_variable="MY_KEY")
    configured_model(user).ask(REQUEST)
    without, named = (str(request.headers) for request in model_server.seen)
    assert "value-of" not in without
    assert "value-of-MY_KEY" in named


@pytest.mark.parametrize("name", ["openai/m", "anthropic/m", "ollama/m"])
def test_headers_meant_for_a_provider_are_not_sent_to_another_address(user, model_server, monkeypatch, name):
    for variable in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(variable, "authorization: Bearer private\nX-Api-Key: private\nX-Gateway: private")
    for variable in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(variable, "private")
    monkeypatch.setenv("MY_KEY", "chosen")
    model_server.configure(user.home, name, key_variable="MY_KEY")
    model_server.script = in_turn(READY)
    configured_model(user).ask(REQUEST)
    assert "private" not in str(model_server.seen[0].headers)
    assert "chosen" in str(model_server.seen[0].headers)


@every_provider
def test_text_for_a_local_model_goes_through_no_proxy(user, model_server, monkeypatch, name):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{model_server.server_port}")
    monkeypatch.setenv("no_proxy", "")
    model_server.configure(user.home, name)
    model_server.script = in_turn(READY)
    configured_model(user).ask(REQUEST)
    # A proxy is sent the whole address.
    assert model_server.seen[0].path.startswith("/")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (ModelSettings("ollama/m"), (8192, 1, 3600)),
        (ModelSettings("openai/m", url="http://127.0.0.1:8080/v1", concurrency=2), (8192, 2, 3600)),
        (ModelSettings("openai/m"), (48_000, 4, 600)),
    ],
)
def test_a_local_model_is_given_less_at_once_and_more_time(settings, expected):
    assert (settings.context_tokens, settings.concurrency, settings.timeout_seconds) == expected


def test_a_missing_key_or_package_is_named_before_any_call(user, model_server, monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    model_server.configure(user.home, key_variable="MY_KEY")
    assert "MY_KEY" in try_models(user)[0].problem
    monkeypatch.setitem(sys.modules, "anthropic", None)
    model_server.configure(user.home, "anthropic/m")
    assert "brain-pipeline[anthropic]" in try_models(user)[0].problem
    assert not model_server.seen


@pytest.mark.parametrize(
    "settings", [{"name": "gpt"}, {"name": "acme/m"}, {"summary_name": "google/m"}, {"concurrency": 0}, {"tokens": 1}]
)
def test_a_bad_setting_is_refused(user, model_server, settings):
    model_server.configure(user.home, **settings)
    with pytest.raises(BrainError, match=r"brain\.toml: model"):
        configured_model(user)


def test_the_doctor_tries_both_models(user, model_server):
    model_server.configure(user.home, summary_name="openai/cheap")
    model_server.script = lambda request: Fault(404) if request.body["model"] == "cheap" else READY
    main, cheap = try_models(user)
    assert main.problem is None
    assert "openai/cheap" in cheap.problem


@pytest.mark.parametrize("budget", ["tokens_per_run", "tokens_per_day"])
def test_concurrent_calls_use_a_budget_up_and_never_pass_it(user, model_server, budget):
    model_server.configure(user.home, context_tokens=9000, **{budget: 10_000})
    model_server.script, model_server.usage = in_turn(READY), (20, 980)
    model = configured_model(user)
    with pytest.raises(BudgetError, match=budget):
        model.each(model.ask, [REQUEST] * 50)
    assert CallLog(user).spend().tokens == 7000


def test_the_days_budget_outlasts_a_run_and_ends_at_midnight(user, model_server, monkeypatch):
    model_server.configure(user.home, context_tokens=9000, tokens_per_day=4000)
    model_server.script, model_server.usage = in_turn(READY), (20, 980)
    configured_model(user).ask(REQUEST)
    with pytest.raises(BudgetError, match="after midnight"):
        configured_model(user).ask(REQUEST)
    monkeypatch.setattr("brain_pipeline.models.calls.now", lambda: "2999-01-01T00:00:00Z")
    assert configured_model(user).ask(REQUEST).word == "ready"


def test_the_batches_of_one_command_share_a_runs_budget(user, model_server):
    model_server.configure(user.home, context_tokens=9000, tokens_per_run=4000)
    model_server.script, model_server.usage = in_turn(READY), (20, 980)
    with one_budget():
        configured_model(user).ask(REQUEST)
        with pytest.raises(BudgetError):
            configured_model(user).ask(REQUEST)
    assert configured_model(user).ask(REQUEST).word == "ready"


def test_a_server_that_reports_no_usage_is_still_charged_for(user, model_server):
    model_server.script, model_server.usage = in_turn(READY), None
    configured_model(user).ask(REQUEST)
    assert CallLog(user).spend().tokens > 20


def test_ctrl_c_stops_a_call_to_a_slow_model(user, model_server):
    model_server.configure(user.home, concurrency=1, timeout_seconds=20)
    main = threading.get_ident()
    model_server.script = lambda _: time.sleep(0.2) or signal.pthread_kill(main, signal.SIGINT) or Fault("silent")
    model = configured_model(user)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        model.each(model.ask, [REQUEST] * 2)
    signal.signal(signal.SIGINT, before)
    assert statuses(user) == ["started"]


def test_calls_run_together_up_to_the_limit(user, model_server):
    model_server.configure(user.home, concurrency=3)
    together, places = threading.Barrier(3, timeout=30), threading.Semaphore(3)

    def script(_):
        if not places.acquire(blocking=False):
            return Fault(400)
        together.wait()
        places.release()
        return READY

    model_server.script = script
    model = configured_model(user)
    assert len(model.each(model.ask, [REQUEST] * 9)) == 9
