# Each target sets up the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
CONSTRAINTS ?= constraints/tested.txt
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint $(CONSTRAINTS)

.PHONY: demo test test-all lint test-wheel test-colab

demo: $(VENV)/.installed
	$(BIN)/kerasnli demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2 -m "not slow"

test-all: $(VENV)/.installed-dev
	$(BIN)/pytest -n 2

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# What a new user gets: a built wheel on the newest Python at hand, with whatever pip picks today.
test-wheel:
	tests/wheel.sh "$$(tests/find-python.sh 3.13 3.12 3.11)"

# The tests, on Colab's Python and its versions, which are the lowest that setup.cfg allows.
test-colab:
	$(MAKE) test VENV=$(VENV)-colab CONSTRAINTS=constraints/colab.txt \
		PYTHON="$$(tests/find-python.sh 3.13)"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: setup.cfg $(CONSTRAINTS) | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	touch $@
