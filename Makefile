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

benchmark: .venv/ready
	$(BIN)/python -m pip install --quiet -e '.[test,benchmark]'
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
