# Each target sets up what it needs: uv in .tools, then seqcast and its libraries in .venv.
UV := .tools/bin/uv
BIN := .venv/bin
INSTALL := $(UV) pip install --quiet --compile-bytecode --constraints constraints.txt

.PHONY: demo test lint wheel-check benchmark pins

demo: .venv/.core
	$(BIN)/seqcast demo

test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel's demo on the newest Python, in a clean environment away from the checkout.
wheel-check: $(UV)
	away=$$(mktemp -d) && trap 'rm -rf "$$away"' EXIT && \
	$(UV) build --quiet --wheel --out-dir "$$away" && \
	$(UV) venv --quiet --python 3.15 "$$away/env" && \
	$(UV) pip install --quiet --constraints constraints.txt --python "$$away/env" "$$away"/*.whl && \
	cd "$$away" && ls env/lib/*/site-packages/seqcast/py.typed && env/bin/seqcast demo

benchmark: .venv/.dev
	$(INSTALL) --python .venv --group peers
	$(BIN)/python benchmarks/forecasting.py

pins: $(UV)
	$(UV) pip compile --quiet --upgrade --universal --no-header --no-annotate --all-extras --group dev \
		pyproject.toml --output-file constraints.txt

# Started outside the checkout, because pyenv refuses to run python3 where .python-version names one it lacks.
$(UV):
	cd / && python3 -m venv "$(CURDIR)/.tools"
	.tools/bin/pip install --quiet uv

.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv

.venv/.core: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --python .venv --editable .
	touch $@

.venv/.dev: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --python .venv --editable ".[onnx,pretrained,spark]" --group dev
	touch $@ .venv/.core
