PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup verdicts test lint

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@

verdicts: setup
	$(BIN)/pytest features/

test: setup
	$(BIN)/pytest tests/ --numprocesses auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/exante lint
