# Needs only Python 3.11 or newer and make. Everything is installed into .venv.
PYTHON ?= python3
BIND ?= 127.0.0.1:8000
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PIN := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--fork-strategy fewest --no-annotate --custom-compile-command "make pins"

.PHONY: demo test install install-dev lint format pins openapi clean

demo: install  ## Train on the shipped examples and serve them
	$(BIN)/giveortake demo --bind $(BIND)

test: install-dev  ## Run the tests
	$(BIN)/pytest --numprocesses 2 --dist loadfile

install: .venv/installed

install-dev: .venv/installed-dev

lint: install-dev  ## Check style, types, the import rules and the deployment files
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/hadolint Dockerfile
	$(BIN)/kubernetes-validate --strict deploy/kubernetes/*.yaml

format: install-dev
	$(BIN)/ruff format

pins: install-dev  ## Regenerate the pinned sets after a change to pyproject.toml
	$(PIN) --output-file requirements.txt
	$(PIN) --extra dev --constraint requirements.txt --output-file requirements-dev.txt

openapi: install  ## Regenerate the HTTP contract
	$(BIN)/python -m giveortake.service.contract.openapi > openapi.yaml

clean:
	rm -rf .venv build dist *.egg-info

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Name one: make PYTHON=python3.13 ...")'
	@echo "Installing giveortake into .venv. The first time takes a minute or two."
	$(PYTHON) -m venv .venv
	$(PIP) --requirement requirements.txt
	$(PIP) --no-deps --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(PIP) --requirement requirements-dev.txt
	@touch $@
