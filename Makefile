PYTHON ?= python3
BIN := .venv/bin
# Another of PyTorch's own builds, such as cpu, in place of the one on PyPI.
TORCH :=

.PHONY: run quick test lint check-install screenshots

run: .venv/.app
	$(BIN)/streamlit run app.py

quick: .venv/.dev
	$(BIN)/pytest -m "not slow and not app and not browser"

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: .venv/.dev
	PYTHON=$(PYTHON) bash .ci/check-install

screenshots: .venv/.dev
	$(BIN)/python -m tests.browser.screenshots

.venv/.app: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "simlab needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
ifneq ($(TORCH),)
	$(BIN)/pip install --no-deps $$(grep ^torch== requirements.txt) --index-url https://download.pytorch.org/whl/$(TORCH)
endif
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/.dev: requirements-dev.txt .venv/.app
	$(BIN)/pip install -r requirements-dev.txt
	touch $@
