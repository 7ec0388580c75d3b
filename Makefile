# `make run` serves and `make test` tests. Each first sets up .venv, at the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
HOST ?= 127.0.0.1
PORT ?= 8000
# `make run TRAIN=` leaves out torch, which is several GB. Everything but training and encoders works without it.
TRAIN ?= train text

# Dozens of processes import torch and SciPy, and only the first should have to compile them.
unexport PYTHONDONTWRITEBYTECODE

BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder
# A stamp file for each set of extras that is installed.
extras = $(addprefix $(VENV)/.installed-,$(1))

.PHONY: run test test-all test-image test-gpu check lint kernels services everything openapi reference lock
.SECONDARY:

run: $(call extras,core $(TRAIN))
	exec $(BIN)/labelcover serve --host $(HOST) --port $(PORT)

test: $(call extras,core $(TRAIN) test)
	$(PYTEST) $(ARGS)

# With the slow tests too, which are mostly of crashes and outages. Run it before a release.
test-all: export LABELCOVER_TEST_SLOW = 1
test-all: test

# As root on Debian, with buildah, debootstrap, ip, PostgreSQL and SeaweedFS's weed.
test-image: $(call extras,core test)
	LABELCOVER_TEST_IMAGE=1 $(BIN)/pytest tests/e2e/test_image.py $(ARGS)

# The CUDA tests, and training and encoding beside plain loops. DATA is a folder of public data sets.
test-gpu: $(call extras,core train text test benchmarks)
	$(BIN)/python -c 'import sys; from labelcover.runtime.device import gpu_fault; sys.exit(gpu_fault())'
	$(BIN)/pytest tests/learning tests/features/test_encoder.py tests/api/test_texts.py $(ARGS)
	$(BIN)/python -m benchmarks.training gcn --data $(DATA)
	$(BIN)/python -m benchmarks.texts encoders --data $(DATA)

lint: $(call extras,core train text test lint)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# While working: all but the tests that start a server.
check: lint
	$(PYTEST) -m "not server" $(ARGS)

# Compile the kernels once, or each process of the first test run would do so for itself.
kernels: $(call extras,core)
	$(BIN)/python -c 'from labelcover.project.upkeep.health import load_rare_kernels as load; load()'
	$(BIN)/python -m labelcover.project.preload

# The Python side of the tests that need S3, a browser or a language model.
services: $(call extras,core services)

# Every extra, in much less time than one by one. pip installs torch, since uv does not read pip's settings,
# which may name a build without CUDA. Python compiles the modules that are used, when they are.
everything: | $(BIN)/pip
	$(BIN)/pip install --no-deps --no-compile --constraint constraints.txt uv torch
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraints constraints.txt \
		--editable ".[train,text,test,services,lint]"
	touch $(call extras,core train text test services lint)

openapi: $(call extras,core test)
	$(BIN)/python -m labelcover.api.spec > openapi.yaml

reference: $(call extras,core)
	$(BIN)/python docs/make_reference.py > docs/reference/library.md

# Rewrite constraints.txt with the newest versions. torch keeps its pin: edit that line to move it.
# macOS may take older versions of three, whose newest have no wheel for its older releases.
lock:
	rm -rf build/lock && $(PYTHON) -m venv build/lock
	build/lock/bin/pip install --quiet "$$(grep ^torch== constraints.txt)" --editable ".[train,text,test,services,lint]"
	build/lock/bin/pip freeze --all --exclude-editable --exclude pip | sed -E 's/\+.*//' \
		| sed -E 's/^(faiss-cpu|onnxruntime|setuptools|torch)==(.*)/&; sys_platform != "darwin"\n\1<=\2/' > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -I service/labelcover/runtime/platforms.py
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --prefer-binary --constraint constraints.txt --editable ".$(if $(filter core,$*),,[$*])"
	touch $@
