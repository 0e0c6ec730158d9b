PYTHON ?= python3
VERIFY := .venv/verify
TEST := .venv/test
WHOLE := tests/test_manual.py tests/test_installs.py

.PHONY: verify test docs release

verify: $(VERIFY)/installed
	$(VERIFY)/bin/beltrami verify $(ARGS)

test: $(TEST)/installed
	$(TEST)/bin/ruff check .
	$(TEST)/bin/ruff format --check .
	$(TEST)/bin/mypy
	$(TEST)/bin/lint-imports
	OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(TEST)/bin/pytest -n 2 $(ARGS)

docs: $(TEST)/installed
	$(TEST)/bin/mkdocs build --strict

# Whole checks of every suspect and the slow worlds, which take a core each; then the manual and both installs.
release: $(TEST)/installed
	OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(TEST)/bin/pytest -n 2 -m release $(addprefix --ignore ,$(WHOLE)) $(ARGS)
	$(TEST)/bin/pytest -m release $(WHOLE) $(ARGS)

$(VERIFY)/installed: pyproject.toml
	$(PYTHON) -m venv $(VERIFY)
	$(VERIFY)/bin/python -m pip install --quiet --editable .
	touch $@

$(TEST)/installed: pyproject.toml
	$(PYTHON) -m venv $(TEST)
	$(TEST)/bin/python -m pip install --quiet --editable '.[test,docs,dask,formats,geomstats,vtk]'
	touch $@
