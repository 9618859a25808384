PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint lowest docs benchmark

demo: $(VENV)/.product
	$(BIN)/lsm-duck demo
	@echo "First put lsm-duck on your path: . $(BIN)/activate"

test: $(VENV)/.everything
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/.everything
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/sqlfluff lint --processes 0 sql

# The demo, with every library at its lower bound in pyproject.toml.
lowest: LOW := $(abspath $(VENV))/lowest
lowest: | $(BIN)/python
	rm -rf $(LOW)
	$(PYTHON) -m venv --without-pip $(LOW)
	$(BIN)/python .ci/lowest.py > $(LOW)/pins.txt
	$(BIN)/python -m pip --python $(LOW)/bin/python install --quiet --no-compile -r $(LOW)/pins.txt .
	cd $(LOW) && bin/lsm-duck demo > demo.log
	cd $(LOW)/demo && ../bin/lsm-duck explain thirsty --flux Qle > explain.log 2> explain.err
	! grep . $(LOW)/demo/explain.err
	cd $(LOW)/demo && ../bin/lsm-duck plot inmv --flux Qle && ../bin/lsm-duck export bundle

docs: $(VENV)/.product
	$(BIN)/python -m lsm_duck.lake.dictionary > docs/tables.md

benchmark: $(VENV)/.everything
	$(BIN)/python -m benchmarks.speed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.everything: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[lstm,cluster,dev]"
	touch $@ $(VENV)/.product
