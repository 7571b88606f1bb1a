PYTHON ?= python3
VENV ?= .venv
# Extra pip requirements for a machine without ROS, such as older versions to test on.
PINS ?=
BIN := $(VENV)/bin

# A sourced ROS brings numpy, OpenCV and TensorRT of its own, which pip must leave alone.
ifdef ROS_DISTRO
VENV_OPTIONS := --system-site-packages
# Only a patch release may differ: ONNX Runtime needs 1.21.6, and Humble has 1.21.5.
SYSTEM_NUMPY := 'numpy~=$(shell $(PYTHON) -c "import numpy; print(numpy.__version__)")'
ONNX_RUNTIME := $(shell $(PYTHON) -c "import onnxruntime" 2>/dev/null || echo onnxruntime)
CUDA_MAJOR := $(shell readlink -f /usr/local/cuda | grep -o '[0-9][0-9]' | head -1)
CUDA_BINDINGS := 'cuda-bindings$(if $(CUDA_MAJOR),==$(CUDA_MAJOR).*)'
TENSORRT := $(shell $(PYTHON) -c "import tensorrt" 2>/dev/null && echo "onnx $(CUDA_BINDINGS)")
RUN := -e . $(SYSTEM_NUMPY) $(ONNX_RUNTIME) $(TENSORRT) pycocotools rosbags \
	matplotlib PyWavelets scikit-image
TEST := -e '.[test]' $(SYSTEM_NUMPY)
else
EXTRAS ?= cpu,ros
RUN := -e '.[$(EXTRAS)]' $(PINS)
TEST := -e '.[$(EXTRAS),test]' $(PINS)
endif

.PHONY: demo test lint

demo: $(VENV)/.run
	$(BIN)/larynx-nav demo

test: $(VENV)/.test
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/.run: setup.py
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet $(RUN)
	touch $@

$(VENV)/.test: $(VENV)/.run
	$(BIN)/pip install --quiet $(TEST)
	touch $@

$(VENV)/.lint: $(VENV)/.test
	$(BIN)/pip install --quiet -e '.[train,lint]' $(PINS)
	touch $@
