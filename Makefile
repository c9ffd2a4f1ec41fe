PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# Set-up runs again if the environment has stopped working, as when its Python was removed or the folder was moved.
BROKEN := $(shell "$(BIN)/housing-report" --version >/dev/null 2>&1 || echo broken)
# Set-up takes no Python from the environment that it may have to replace.
OUTER_PATH := $(PATH)
export PATH := $(BIN):$(PATH)

.PHONY: report test lint pytest floors preview bench setup broken

report: setup
	"$(BIN)/housing-report" build

test: lint pytest

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

# The tests fit models in many threads, and OpenMP takes a limit for all of them only from its variable.
pytest: setup
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 "$(BIN)/pytest" --numprocesses 2 --dist loadgroup

# The tests again, with every dependency at the lowest version that pyproject.toml allows.
floors: setup
	"$(BIN)/python" scripts/floors.py

preview: setup
	"$(BIN)/housing-report" preview

# make bench ONLY=accuracy (or another part in docs/benchmarks.md) runs one part. RECORD=1 makes its figures the baselines.
bench: setup
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable ".[bench]"
	"$(BIN)/python" -m tests.benchmarks $(ONLY) $(if $(RECORD),--record)

setup: .venv/.ready

.venv/.ready: pyproject.toml constraints.txt scripts/setup.py $(BROKEN)
	@PATH="$(OUTER_PATH)" $(PYTHON) scripts/setup.py
	touch $@
