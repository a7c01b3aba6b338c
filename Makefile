PYTHON ?= python3
BIN = .venv/bin
NEW_ENOUGH = import sys; sys.exit(sys.version_info < (3, 10))

.PHONY: demo test lint colab benchmark clean-root wine workflow new-venv

demo: .venv/kit-ready
	$(BIN)/linreg-kit demo

test: .venv/ready
	$(BIN)/pytest -n auto

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The release, blank, wrong and solved, in a kernel with Colab's packages, and its Python if present.
colab: .venv/ready
	$(BIN)/uv venv --quiet --clear --python "$$($(BIN)/uv python find --no-python-downloads 3.13 2> /dev/null || echo $(BIN)/python)" .venv/colab
	$(BIN)/uv pip install --quiet --python .venv/colab -r tests/colab.txt
	.venv/colab/bin/python -m ipykernel install --sys-prefix
	JUPYTER_PATH="$(CURDIR)/.venv/colab/share/jupyter" EXPECTED_IPYTHON=7.34 $(BIN)/pytest -n 2 --dist loadfile \
		tests/test_self_check.py tests/test_lesson.py -k "self_check or blank_starter or solved_notebook or failing_check"

benchmark: .venv/ready
	$(BIN)/python benchmarks/run.py

# Needs root and debootstrap.
clean-root: .venv/ready
	bash tests/clean_root.sh

# Needs Wine and micromamba.
wine: .venv/ready
	bash tests/wine.sh

# Needs actionlint.
workflow:
	actionlint

# --only-binary takes older releases where the newest would need a compiler, as on Intel Macs.
.venv/ready: EXTRAS = [test]
.venv/ready .venv/kit-ready: pyproject.toml
	@[ ! -e .venv/unfinished ] && $(BIN)/python -c 'import pip; $(NEW_ENOUGH)' 2> /dev/null || \
		$(MAKE) --no-print-directory new-venv
	$(BIN)/python -m pip install --quiet --only-binary :all: -e '.$(EXTRAS)'
	@rm -f .venv/unfinished && touch .venv/kit-ready $@

# `unfinished` stays until an install succeeds, so that the attempt after a failure starts afresh.
# Debian's Python cannot put pip into a new environment, so there the system's pip does it.
new-venv:
	@$(PYTHON) -c '$(NEW_ENOUGH)' || { \
		echo "linreg-kit needs Python 3.10 or later. $(PYTHON) says: $$($(PYTHON) --version 2>&1)"; \
		echo "Install a newer one and name it, as in: make demo PYTHON=python3.13"; exit 1; } >&2
	@rm -rf .venv && mkdir .venv && touch .venv/unfinished
	$(PYTHON) -m venv .venv || { $(PYTHON) -m venv --without-pip .venv && \
		$(PYTHON) -m pip install --quiet --target "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')" pip; }
