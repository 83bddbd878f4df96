PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: bench bench-peers install integration demo test lint docs lock

install: $(READY)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Brain needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock --editable .
	touch $@

demo: export BRAIN_HOME := $(CURDIR)/.demo
demo: $(READY)
	@rm -rf .demo
	env -u DAGSTER_HOME $(BIN)/brain dream examples/nadia/sessions.jsonl --user nadia
	@echo; cat .demo/users/nadia/memory/knowledge/index.md; echo
	$(BIN)/brain search "Which format do I want figures in?" -k 1 --user nadia
	@echo; echo "The wiki, notes and transcripts are in $$BRAIN_HOME/users/nadia/memory"
	@echo "Try: BRAIN_HOME=.demo $(BIN)/brain serve --user nadia"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile

# Starts the real daemon, Postgres, Redis and two workers. It installs Debian's packages for what is missing.
integration: $(READY)
	@ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 && command -v redis-server >/dev/null || { \
		[ "$$(id -u)" = 0 ] || sudo=sudo; $$sudo apt-get update -q && \
		$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qy postgresql redis-server; }
	$(BIN)/pytest --quiet -m integration tests/integration

# Both take minutes and want an idle machine. ARGS picks parts: make bench ARGS="--turns 10000 --parts python"
bench: $(READY)
	$(BIN)/python -m benchmarks.speed sizes $(ARGS)

bench-peers: $(READY)
	$(BIN)/python -m benchmarks.speed peers "$(or $(DATA),$(error name a data set: make bench-peers DATA=folder))" $(ARGS)

docs: $(READY)
	$(BIN)/python docs/commands.py > docs/commands.md

# Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml
