PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint benchmark clean-root

demo: .venv/ready
	$(BIN)/linreg-kit demo

test: .venv/ready
	$(BIN)/pytest -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# nbgrader brings Jupyter, which slows Otter's start-up, so it gets an environment of its own.
benchmark: .venv/ready
	$(PYTHON) -m venv .venv/nbgrader
	.venv/nbgrader/bin/pip install --quiet -e . nbgrader
	$(BIN)/python benchmarks/run.py

# Needs root and debootstrap.
clean-root: .venv/ready
	$(BIN)/linreg-kit build
	bash tests/clean_root.sh release/autograder.zip solutions/linear_regression.ipynb

# Debian's Python cannot put pip into a new environment, so there the system's pip does it.
.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv || { $(PYTHON) -m venv --without-pip .venv && \
		$(PYTHON) -m pip install --quiet --target "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')" pip; }
	$(BIN)/python -m pip install --quiet -e '.[test]'
	touch $@
