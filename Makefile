PYTHON ?= python3
BIN := .venv/bin

.PHONY: test

test:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest
