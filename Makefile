PYTHON ?= python3
VENV ?= .venv
LOWEST ?= /tmp/affront-lowest
NEWEST ?= /tmp/affront-newest
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PLAIN_INSTALL = -m pip install --quiet --disable-pip-version-check \
	--editable . hypothesis openpyxl pandas polars pytest 'setuptools>=70.1'
PLAIN_TESTS = -m pytest -p tests.core_only --ignore tests/embeddings --ignore tests/encoders \
	--ignore tests/models/neural --ignore tests/test_notebooks.py

.PHONY: run test test-manual test-lowest test-newest lint docs

run: $(VENV)/base.installed
	$(BIN)/affront run

# Two files at a time, with a thread each: the test models are too small to gain from more.
test: $(VENV)/all.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

# Follows every page of the manual. `make test` follows only the README and the tutorial.
test-manual: $(VENV)/all.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -m manual tests/test_docs.py

# The tests that need no extra, with every dependency at its lower bound in setup.cfg.
test-lowest:
	$(PYTHON) -m venv $(LOWEST)
	sed -n 's/^ *\([a-z0-9-]*\)>=/\1==/p' setup.cfg > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/python $(PLAIN_INSTALL) --constraint $(LOWEST)/lowest.txt
	$(LOWEST)/bin/python $(PLAIN_TESTS)

# The same, with what a user's pip chooses today. Without the extras, that can be newer than with them.
test-newest:
	$(PYTHON) -m venv $(NEWEST)
	$(NEWEST)/bin/python $(PLAIN_INSTALL) --upgrade --upgrade-strategy eager
	$(NEWEST)/bin/python $(PLAIN_TESTS)

lint: $(VENV)/all.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/all.installed
	$(BIN)/mkdocs build --strict

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/base.installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/all.installed: setup.cfg constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[neural,use,ray,dev,docs]'
	touch $@ $(VENV)/base.installed
