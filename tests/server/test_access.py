import json
import signal
import subprocess
import sys

import httpx2
import pytest
from click.testing import CliRunner

from brain_pipeline import Brain
from brain_pipeline.cli import cli
from brain_pipeline.server import api
from brain_pipeline.server.tokens import create_token, key_of, list_tokens
from brain_pipeline.server.viewer.routes import ROUTES
from brain_pipeline.sessions.redaction import redact
from brain_pipeline.wiki.history import commits
from brain_pipeline.wiki.published import published_commit
from tests.support import dream, run, session, traces


def test_no_route_answers_without_a_valid_token(http, token, user):
    secret = token.rpartition("_")[2]
    create_token(user.home.user("bo"))
    wrong = ["", token[:-1], key_of(token), f"brain_{b'bo'.hex()}_{secret}", f"brain_{b'../users/me'.hex()}_{secret}"]
    for route in [*ROUTES, *api.routes(1)]:
        method = "GET" if route in ROUTES else "POST"
        for attempt in wrong:
            response = http.request(method, route.path, headers={"authorization": f"Bearer {attempt}".strip()})
            assert response.status_code == 401, route.path


def test_a_link_signs_a_browser_in_to_the_viewer_alone(url, token, bees):
    with httpx2.Client(base_url=url) as browser:
        response = browser.get("/search", params={"q": "bees", "token": token})
        assert response.headers["location"] == "/search?q=bees"
        assert "HttpOnly" in response.headers["set-cookie"]
        assert token not in response.headers["set-cookie"]
        assert "Bees" in browser.get("/").text
        assert browser.post("/api/workspace").status_code == 401
        assert browser.get(f"{url}//brain.test/?token={token}").headers["location"] == "/brain.test/"


def test_revoking_a_token_shuts_out_its_holder_at_once(url, user):
    def brain(*arguments):
        return CliRunner().invoke(cli, ["token", *arguments, "--json"])

    made = json.loads(brain("create", "laptop").stdout)
    assert [(info["id"], info["name"]) for info in json.loads(brain("list").stdout)] == [(made["id"], "laptop")]
    with httpx2.Client(base_url=url, follow_redirects=True) as browser:
        assert browser.get("/", params={"token": made["token"]}).status_code == 200
        assert brain("revoke", made["id"], "--user", "bo").exit_code == 1
        assert brain("revoke", made["id"]).exit_code == 0
        assert browser.get("/").status_code == 401


def test_a_token_is_neither_stored_nor_learned_from_a_transcript(home, token):
    assert traces(home, token[-64:]) == traces(home, key_of(token)[-64:]) == []
    for said in (f"Viewer  http://127.0.0.1:8765/?token={token}", f"$ brain token create\n{token}\n"):
        assert token[-64:] not in redact(said)


def test_one_users_token_reaches_nothing_of_anothers(http, home, bees):
    dream(other := home.user("bo"), session("private", "Zorblax is my doctor."))
    run_id = commits(other, published_commit(other))[0].id
    theirs = "../../bo/memory/sessions/transcripts/private.md"
    screens = ["/", "/graph", "/sessions", "/log", "/search?q=doctor&user=bo", "/session?id=private", f"/log/{run_id}"]
    screens += ["/wiki/concepts/zorblax.md", "/wiki/..%2F..%2F..%2Fbo/memory/knowledge/index.md"]
    replies = [http.get(screen) for screen in screens]
    replies += [http.post("/api/workspace"), http.post("/api/workspace", json={"user": "bo"})]
    replies += [http.post("/api/recall", json={"need": "doctor", "held": [theirs, f"notes/../{theirs}"]})]
    assert all(reply.status_code < 500 and "zorblax" not in reply.text.lower() for reply in replies)
    assert http.get("/static/..%2Froutes.py").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1"}, 200),
        ({"host": "[::1]:1"}, 200),
        ({"host": "Brain.test"}, 200),
        ({"host": "brain.test", "origin": "https://brain.test"}, 200),
        ({"host": "other.test"}, 421),
        ({"host": "[nonsense"}, 421),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_only_its_own_names_and_pages_are_answered(http, headers, status):
    response = http.get("/", headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert response.headers["cache-control"] == "no-store"


def test_a_failure_is_reported_in_the_users_folder_and_not_in_the_log(http, user, monkeypatch, caplog):
    def failing(_self, query, _k):
        raise ValueError(query)

    monkeypatch.setattr(Brain, "search", failing)
    response = http.get("/search?q=zorblax")
    assert response.status_code == 500
    assert "ValueError" in caplog.text
    assert "zorblax" not in caplog.text + response.text
    assert "zorblax" in (user.reports / "server.txt").read_text()


def test_serve_prints_a_link_that_works_until_it_stops_and_logs_nothing(user, bees):
    command = [sys.executable, "-m", "brain_pipeline.cli", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = httpx2.URL(server.stdout.readline().split()[1])
            assert link.host == "127.0.0.1"
            assert "Bees" in httpx2.get(link, follow_redirects=True, timeout=60).text
            assert "choose another with --port" in run("serve", "--port", link.port).stderr
        finally:
            server.send_signal(signal.SIGTERM)
        printed, logged = server.stdout.read(), server.stderr.read()
    assert (server.returncode, logged, list_tokens(user)) == (0, "", [])
    assert link.params["token"] not in printed
