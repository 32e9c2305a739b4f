PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
GDCURVE := $(BIN)/gdcurve

.PHONY: all-figures extra-figures test lint bench

# The two runs at the paper's sizes are quiet, since their comparisons say what matters of them.
all-figures: $(VENV)/installed
	$(GDCURVE) run --config configs/asymptotes.toml
	$(GDCURVE) run --config configs/figure1.toml --quiet
	$(GDCURVE) compare results/figure1
	$(GDCURVE) run --config configs/figure1-as-plotted.toml --quiet
	$(GDCURVE) compare results/figure1-as-plotted

extra-figures: $(VENV)/installed
	$(GDCURVE) simulate --config configs/scaling.toml
	$(GDCURVE) simulate --config configs/efron.toml
	$(GDCURVE) run --config configs/regularisation.toml
	$(GDCURVE) run --config configs/covariance.toml
	$(GDCURVE) run --config configs/hybrid.toml
	$(GDCURVE) run --config configs/text.toml

test: $(VENV)/installed-dev
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# make bench BENCH="paper text" runs some sections only.
bench: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python benchmarks/speed.py $(BENCH)

$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("gdcurve needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
