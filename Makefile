PYTHON ?= python3
BIN := .venv/bin
METADATA := pyproject.toml setup.cfg setup.py $(wildcard startup/*.py startup/*.start)

# The tests that run a second time, with Numba's bounds checks on.
CHECKED_TESTS := tests/bounds_checks.py tests/unit/operators tests/unit/engine tests/integration/test_batched_rdo.py \
	tests/integration/test_sgx_run.py

.PHONY: demo test test-unit test-slow benchmark pytest bounds-checks lint engine-kernels solver-kernels bytecode reference docs

demo: .venv/installed
	$(BIN)/semdeap sweep params/demo.yaml

# The tests already use every core, so the threads of BLAS would only spin.
test test-unit test-slow: export OMP_NUM_THREADS = 1
test test-unit test-slow: export OPENBLAS_NUM_THREADS = 1

# The tests start many processes, which need bytecode. SCOOP's source draws a warning when it is first compiled.
# The longest jobs start first, and `pytest` does not wait for `bounds-checks` or `lint`, so that no core idles.
test: export PYTHONDONTWRITEBYTECODE =
test: export PYTHONWARNINGS = ignore::SyntaxWarning
test: .venv/installed-test
	$(MAKE) --no-print-directory -j3 bounds-checks pytest lint

test-unit: .venv/installed-test
	$(BIN)/pytest -q -n 2 --dist worksteal tests/unit

test-slow: .venv/installed-test
	$(BIN)/pytest -q -n 2 --dist worksteal -m slow

# FULL=1 uses the documented sizes. DATA is a directory with the external data, and OPERON an interpreter with pyoperon.
benchmark: .venv/installed
	$(BIN)/python benchmarks $(if $(FULL),--full) $(if $(DATA),--data $(DATA)) $(if $(OPERON),--operon $(OPERON)) $(ARGS)

# Tests often wait for the processes that they start, so two cores take three workers.
# A file runs on one worker, so that its fixtures are built once, and the short unit tests come last.
pytest: solver-kernels engine-kernels bytecode
	$(BIN)/pytest -q -n 3 --dist loadfile --no-loadscope-reorder -m 'not slow'

# NUMBA_OPT=1 compiles soonest of the levels that run fast. A primitive's loop cannot raise, so pytest only warns of it.
bounds-checks: .venv/installed-test
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=1 $(BIN)/pytest -q -p no:cacheprovider \
		-W error::pytest.PytestUnraisableExceptionWarning $(CHECKED_TESTS)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# What each of the tests' workers would otherwise compile for itself.
engine-kernels: .venv/installed-test
	$(BIN)/python tests/precompile.py engine operators search.gp

solver-kernels: .venv/installed-test
	$(BIN)/python tests/precompile.py search.regression search.boolean

bytecode: .venv/installed-test
	$(BIN)/pytest --collect-only -qqq

reference: .venv/installed
	$(BIN)/python docs/generate_reference.py

docs: .venv/installed-docs
	$(BIN)/mkdocs build --strict

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: $(METADATA) | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-%: $(METADATA) | $(BIN)/python
	$(BIN)/python -m pip install -q --no-compile -e '.[$*]'
	touch $@
