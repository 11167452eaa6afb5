PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test lint

run: $(VENV)/base.installed
	$(BIN)/affront run

test: $(VENV)/all.installed
	$(BIN)/pytest

lint: $(VENV)/all.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/base.installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/all.installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[neural,use,ray,dev]'
	touch $@ $(VENV)/base.installed
