PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
TOOLS := $(abspath $(VENV)/tools)
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# pip does not compile an editable install, and each worker would do it again where Python may not cache it.
COMPILE := $(BIN)/python -m compileall -q core store worker api client cli
FLOORS := $(VENV)/floors
FLOOR_TESTS := tests/cli/test_file_formats.py tests/model/test_model_provision.py tests/quantities \
	tests/service/test_service_files.py tests/page/test_export_formats.py \
	tests/cli/test_local_stack.py::test_up_keeps_its_state_through_sigkill_and_leaves_no_process \
	tests/client/test_mcp_server.py::test_it_checks_through_a_service_under_its_own_channel \
	tests/service/test_service_operation.py::test_metrics_count_verdicts_and_time_stages \
	tests/service/test_service_webhooks.py::test_after_a_rotation_both_secrets_verify \
	tests/service/test_service_accounts.py::test_processes_share_the_rate_limit
SOURCES := pyproject.toml setup.py constraints.txt

.PHONY: demo up install test test-floors lint lint-actions lint-deploy constraints uv

demo: install
	$(BIN)/upheld demo

up: install
	$(BIN)/upheld up

install: $(VENV)/.run

test: $(VENV)/.test
	$(BIN)/pytest $(ARGS)

# A test of each library's use, with every dependency at the lowest version allowed.
test-floors: uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(FLOORS)
	$(BIN)/uv pip install --quiet --python $(FLOORS) --resolution lowest-direct -e .
	$(BIN)/uv pip install --quiet --python $(FLOORS) hypothesis psutil pytest python-docx
	mkdir $(FLOORS)/conda && $(FLOORS)/bin/python -m upheld.cli.stack.conda actionlint $(abspath $(FLOORS))/conda/.installed
	PYTHONDONTWRITEBYTECODE= $(FLOORS)/bin/pytest $(or $(ARGS),$(FLOOR_TESTS))

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# actionlint reaches action.yml through the workflow that uses it.
lint-actions: $(VENV)/tools/actionlint/.installed
	$(VENV)/tools/actionlint/bin/actionlint

lint-deploy: $(VENV)/tools/docker-compose/.installed $(VENV)/tools/kubernetes-client/.installed
	PATH="$(TOOLS)/docker-compose/bin:$(TOOLS)/kubernetes-client/bin:$$PATH" deploy/check

# Keeps the pins that still fit pyproject.toml. To move them all: make constraints ARGS=--upgrade
constraints: uv
	$(BIN)/uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-header --no-annotate \
		pyproject.toml -o constraints.txt $(ARGS)

uv: $(VENV)/.created
	$(PIP_INSTALL) uv

$(VENV)/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Upheld needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/.run: $(VENV)/.created $(SOURCES)
	@echo "Installing Upheld into $(VENV); this takes a minute or two."
	$(PIP_INSTALL) -e .
	@$(COMPILE)
	@touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.created $(SOURCES)
	@echo "Installing Upheld and its $* tools into $(VENV); this takes a minute or two."
	$(PIP_INSTALL) -e '.[$*]'
	@$(COMPILE)
	@touch $@ $(VENV)/.run

# A program from conda-forge, by the installer that fetches Postgres and Valkey.
$(VENV)/tools/%/.installed: | $(VENV)/.run
	@mkdir -p $(@D)
	$(BIN)/python -m upheld.cli.stack.conda $* $(abspath $@)
