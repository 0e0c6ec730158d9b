PYTHON ?= python3
VERIFY := .venv/verify
TEST := .venv/test
PYTEST := OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive $(TEST)/bin/pytest -n 2

.PHONY: verify test docs release

verify: $(VERIFY)/installed
	$(VERIFY)/bin/beltrami verify $(ARGS)

test: $(TEST)/installed
	$(TEST)/bin/ruff check .
	$(TEST)/bin/ruff format --check .
	$(TEST)/bin/mypy
	$(TEST)/bin/lint-imports
	$(PYTEST) $(ARGS)

docs: $(TEST)/installed
	$(TEST)/bin/mkdocs build --strict

# The slow tests: whole checks of every suspect, the slow worlds, the manual's examples and both installs.
release: $(TEST)/installed
	$(PYTEST) -m release --dist worksteal $(ARGS)

$(VERIFY)/installed: pyproject.toml
	$(PYTHON) -m venv $(VERIFY)
	$(VERIFY)/bin/python -m pip install --quiet --editable .
	touch $@

$(TEST)/installed: pyproject.toml
	$(PYTHON) -m venv $(TEST)
	$(TEST)/bin/python -m pip install --quiet --editable '.[test,docs,dask,formats,geomstats,vtk]'
	touch $@
