# Each target sets up what it needs: uv in .tools, then seqcast and its libraries in .venv.
UV := .tools/bin/uv
BIN := .venv/bin
INSTALL := $(UV) pip install --quiet --compile-bytecode --constraints constraints.txt

.PHONY: demo test lint pins

demo: .venv/.core
	$(BIN)/seqcast demo

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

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

.venv/.dev: .venv/.core
	$(INSTALL) --python .venv --editable ".[onnx,pretrained,spark]" --group dev
	touch $@
