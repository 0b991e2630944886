PYTHON ?= python3
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
TESTS ?=
RUBY_VERSION := 4.0.6
BIN := .venv/bin

# Many tests start a process, and each would compile refjit again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint ruby wheel-test

demo: .venv/.installed
	@$(BIN)/refjit check examples/occlusion.rb

test: .venv/.installed-test
	$(BIN)/pytest -q -n $(JOBS) --dist worksteal $(TESTS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/import_cycles.py refjit

# Installs the wheel in a clean environment outside the checkout, and tries the commands there.
wheel-test: .venv/.installed-dev
	bash .ci/try-wheel

# The judge of the interpreter. Tests that need it are skipped without it.
ruby: .ruby/bin/ruby

.ruby/bin/ruby:
	@command -v micromamba >/dev/null || { \
	  echo "make ruby needs micromamba (https://mamba.readthedocs.io). Or put your own CRuby 4.0 on the PATH." >&2; \
	  exit 1; }
	micromamba create --quiet --yes --prefix "$(CURDIR)/.ruby" --channel conda-forge ruby=$(RUBY_VERSION)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	  echo "refjit needs Python 3.11 or later. To name one: make PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { \
	  echo "$(PYTHON) cannot make a virtual environment. On Debian or Ubuntu: apt install python3-venv" >&2; exit 1; }
	$(PYTHON) -m venv .venv

# The newest z3 has no wheel for some systems, such as AArch64 Debian 12, and is slow to build.
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --prefer-binary --editable

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@ .venv/.installed
