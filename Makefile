PYTHON ?= python3
BIN := .venv/bin
# The folder of public corpora, for benchmarks and for rebuilding what is bundled.
DATA ?= data
WORK ?= build/models

.PHONY: demo test lock schemas bench models

demo: .venv/base
	$(BIN)/medner run medner/bundled/samples --out demo/tables
	$(BIN)/medner tag - < medner/bundled/samples/notes/admission.txt
	$(BIN)/medner report demo/tables --out demo/edition

test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# A build's label, such as torch's +cpu, is left out: it depends on the machine.
lock: .venv/dev
	$(BIN)/pip list --format freeze --exclude-editable --exclude pip | sed 's/+.*//' > .ci/constraints.txt

schemas: .venv/base
	$(BIN)/python -m medner.contract schemas

bench: .venv/bench
	$(BIN)/python -m benchmarks.speed $(DATA)

# On a CPU. emr and tcm go on from the first release's weights, which git's history holds.
# Add breaks to MODELS only with a GPU or a night to spare. The results are left
# in $(WORK), to be copied to medner/bundled/models.
MODELS ?= emr tcm
FIRST_RELEASE := d03635d
models: .venv/base
	mkdir -p $(WORK)/earlier
	git archive $(FIRST_RELEASE):medner/bundled/models emr tcm | tar -x -C $(WORK)/earlier
	for name in $(MODELS); do \
	  test -f $(WORK)/$$name/model.json || \
	  $(BIN)/python -m medner.training.bundled $$name $(DATA) $(WORK) || exit; \
	done

# PyPI's torch for Linux brings gigabytes of CUDA. Without a GPU, look for a CPU build first: among
# pip's own sources, then at PyTorch's. If there is none, installing medner takes the usual one.
CPU_TORCH := $(BIN)/pip install --quiet --retries 0 --timeout 10 torch==2.13.0+cpu
.venv/torch:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	command -v nvidia-smi >/dev/null || $(CPU_TORCH) 2>/dev/null || \
	  $(CPU_TORCH) --extra-index-url https://download.pytorch.org/whl/cpu 2>/dev/null || true
	touch $@

.venv/base: pyproject.toml .venv/torch
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev .venv/bench .venv/transformers: pyproject.toml .venv/torch
	$(BIN)/pip install --quiet --editable '.[$(@F)]'
	touch $@
