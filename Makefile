# Each target does its own set-up in .venv. It needs Go, a C compiler and Python 3.11.

PYTHON ?= python3
PYTHONS ?= $(PYTHON)
FUZZ_TIME ?= 30s
FUZZ_MEMORY_KIB ?= 8388608

VENV := .venv
BIN := $(VENV)/bin
PIP_FLAGS := --quiet --no-compile --disable-pip-version-check
PIP := $(BIN)/python -m pip install $(PIP_FLAGS)
# A signal could not end a test that is stuck in native code.
PYTEST := $(BIN)/python -m pytest --timeout-method=thread
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(VENV)/golangci-$(GOLANGCI_VERSION)/golangci-lint

GO_FOLDERS := bridge cmd internal npy opencl pyext
SOURCES := go.mod go.sum pyproject.toml MANIFEST.in python/setup.py \
	$(shell find $(GO_FOLDERS) python/ndbridge -type f ! -name '*_test.go' ! -name '*.pyc')

.PHONY: demo test test-go test-python test-floors test-install test-upgrade test-rusticl test-driver lint docs cross wheel bench stress fuzz oclgrind driver clean
.NOTPARALLEL:

demo: $(VENV)/installed
	$(BIN)/python examples/demo.py

test: test-go test-python

# With NVRTC, the tests compile the kernels for CUDA, which takes no GPU.
NVRTC := $(VENV)/nvrtc
test-go: driver $(NVRTC)
	NDBRIDGE_CUDA_PATH='$(abspath $(NVRTC))/nvidia/cu13/lib' go test -race -timeout=40m ./...

test-python: driver
	$(PYTEST) --timeout=300 --numprocesses=auto --maxprocesses=8 --dist=worksteal

# The kernels in their GPU forms and with no fp64, on Mesa's software device.
RUSTICL_GO := Backend|OpenCL|RandomGeometry|(Scan|Sort|RadixSort|MaskAndTally|MatMul)Shapes|ScatterLastWins
RUSTICL_PYTHON := test_kernel.py api/test_elementwise.py api/test_functions.py \
	array/test_differential.py array/test_fusion.py array/test_indexing.py array/test_range.py \
	numpy/test_numpy_einsum.py numpy/test_numpy_functions.py numpy/test_numpy_ufuncs.py routines
test-rusticl: $(VENV)/with-test
	sh .ci/on-driver rusticl go test -count=1 -run='^Test($(RUSTICL_GO))$$' \
		./internal/op ./internal/backend/opencl ./internal/backend/gpu/...
	sh .ci/on-driver rusticl $(PYTEST) --timeout=300 --numprocesses=auto --maxprocesses=8 -k opencl \
		$(addprefix python/tests/,$(RUSTICL_PYTHON))

# Every test that uses OpenCL, such as: make test-driver DRIVER=rusticl
test-driver: $(VENV)/with-test
	sh .ci/on-driver '$(DRIVER)' go test -count=1 -timeout=0 ./...
	sh .ci/on-driver '$(DRIVER)' $(PYTEST) --timeout=600 -k opencl

# The oldest Dask and xarray that pyproject.toml allows, in front of the newest.
floor = $(shell sed -n 's/^$(1) = .*>=\([0-9.]*\).*/\1/p' pyproject.toml)
test-floors: $(VENV)/with-test
	rm -rf $(VENV)/floors
	$(PIP) --no-deps --target $(VENV)/floors \
		dask==$(call floor,dask) distributed==$(call floor,dask) xarray==$(call floor,xarray)
	PYTHONPATH='$(abspath $(VENV)/floors)' NDBRIDGE_TEST_DEVICES=cpu $(PYTEST) --timeout=300 \
		$$(find python/tests -name 'test_dask*.py' -o -name test_xarray.py -o -name test_patches.py) \
		-k 'not (imports or spill or killed or 100_mb)'

# Such as: make test-install PYTHONS='python3.11 python3.14 python3.14t'
test-install: wheel
	.ci/test-install $(PYTHONS)

test-upgrade: $(VENV)/with-test
	.ci/test-upgrade '$(abspath $(BIN))/python'

lint: $(VENV)/with-lint $(GOLANGCI)
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...) | sort -u); \
		test -z "$$unformatted" || { echo "run gofmt -w on:" $$unformatted; exit 1; }
	$(GOLANGCI) run
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=python $(BIN)/lint-imports --no-cache --no-logo

docs: $(VENV)/with-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

cross:
	for system in linux darwin; do \
		CGO_ENABLED=0 GOOS=$$system GOARCH=arm64 go build ./bridge/... ./internal/... ./npy/... ./opencl/... || exit; \
	done

# An sdist, and from it a manylinux wheel, in dist.
WHEEL_TOOLS := $(VENV)/wheel-tools
wheel: $(WHEEL_TOOLS)/installed
	rm -rf dist/ndbridge-*
	NDBRIDGE_PORTABLE=1 $(WHEEL_TOOLS)/bin/python -m build --no-isolation --quiet
	$(WHEEL_TOOLS)/bin/auditwheel show dist/ndbridge-*.whl
	$(WHEEL_TOOLS)/bin/twine check --strict dist/ndbridge-*

# Such as: make bench NAMES=transfers
bench: $(VENV)/with-bench
	$(BIN)/python -m bench $(NAMES)

# One at a time, since some tests take most of the machine's memory.
stress: driver
	NDBRIDGE_STRESS=1 go test -p=1 -timeout=0 ./...
	NDBRIDGE_STRESS=1 $(PYTEST)

# Go would otherwise spend a minute shrinking each interesting input.
fuzz: driver
	ulimit -d $(FUZZ_MEMORY_KIB) && \
	grep -ro --include='*_test.go' '^func Fuzz[[:alnum:]_]*' $(GO_FOLDERS) | \
	while IFS=': ' read -r file _ target; do \
		go test "./$${file%/*}" -run='^$$' -fuzz="^$$target$$" -fuzztime=$(FUZZ_TIME) -fuzzminimizetime=1x || exit; \
	done
	ulimit -d $(FUZZ_MEMORY_KIB) && NDBRIDGE_STRESS=1 $(PYTEST) --timeout=1800 -k fuzz

oclgrind:
	sh .ci/oclgrind

driver: $(VENV)/with-test
	@sh .ci/ensure-opencl $(BIN)/python

clean:
	rm -rf $(VENV) build dist python/*.egg-info
	rm -rf .hypothesis .mypy_cache .pytest_cache .ruff_cache
	find python -name '*.so' -delete
	find . -name __pycache__ -prune -exec rm -rf {} +

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(SOURCES) | $(VENV)/pyvenv.cfg
	$(PIP) .
	@touch $@

$(VENV)/with-%: $(SOURCES) | $(VENV)/pyvenv.cfg
	$(PIP) '.[dask,numba,$*]'
	@touch $@ $(VENV)/installed

$(WHEEL_TOOLS)/installed: | $(VENV)/pyvenv.cfg
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install $(PIP_FLAGS) auditwheel build 'setuptools>=77' twine 'ziglang==0.17.*'
	@touch $@

$(NVRTC): | $(VENV)/pyvenv.cfg
	$(PIP) --no-deps --target $@ 'nvidia-cuda-nvrtc==13.0.*'

$(GOLANGCI): | $(VENV)/pyvenv.cfg
	GOBIN='$(abspath $(@D))' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
