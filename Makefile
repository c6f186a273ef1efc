PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test lint

demo: install
	@$(BIN)/askwell demo

test: install
	$(BIN)/pytest -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Askwell needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	@echo "Setting up .venv. This takes about a minute, once."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[dev]'
	@touch $@
