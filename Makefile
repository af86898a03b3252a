PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# For every runtime: make html EXTRAS=dev,openvino,tract,opencv
EXTRAS ?= dev
PINS ?= -c constraints.txt
comma := ,
READY = $(VENV)/.ready-$(subst $(comma),-,$(EXTRAS))
OLDEST = .venv-oldest

export ORT_DISABLE_TELEMETRY = 1
export OPENVINO_TELEMETRY_OPTOUT = 1

.PHONY: html test test-oldest test-slow lint bench clean

html: $(READY)
	$(BIN)/sphinx-build -W -c conf -d build/doctrees $(SPHINXOPTS) docs build/html

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal $(PYTESTOPTS)

test-oldest: $(OLDEST)/.ready
	$(OLDEST)/bin/pytest -q -n auto --dist worksteal $(PYTESTOPTS)

test-slow: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal -m slow $(PYTESTOPTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python benchmarks/bench.py $(BENCHOPTS)

clean:
	rm -rf build/html build/doctrees docs/gallery

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q $(PINS) -e '.[$(EXTRAS)]'
	@ls src/onnx_coverage/site/static/vendor/*/*.js >/dev/null 2>&1 || \
	  echo "npm could not fetch DataTables, so pages will load it from its CDN."
	touch $@

$(OLDEST)/.ready: pyproject.toml constraints-oldest.txt
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/python -m pip install -q -c constraints-oldest.txt -e '.[test]'
	touch $@
