# Python for the peers, the linters and Spark comes from conda-forge, into .env/.
PYTHON_ENV ?= .env/python
LINT_ENV ?= .env/lint
SPARK_ENV ?= .env/spark

.PHONY: bench bench-go lint-python test-cluster

conda = @command -v micromamba >/dev/null || { echo "this target needs micromamba on PATH; make bench-go needs only Go"; exit 1; }; \
	micromamba create -q -y -p $(abspath $(1)) -c conda-forge python=3.12 $(2)

$(PYTHON_ENV)/bin/python:
	$(call conda,$(PYTHON_ENV),numpy scipy pyarrow pandas pyyaml control)

$(LINT_ENV)/bin/mypy:
	$(call conda,$(LINT_ENV),numpy ruff mypy)

$(SPARK_ENV)/bin/spark-submit:
	$(call conda,$(SPARK_ENV),pyspark openjdk=17)

# ONLY picks groups: stages, fit, model_free, validation, imports, fleet.
bench: build $(PYTHON_ENV)/bin/python
	go build -o bin/tools/ ./tools/synthlog
	$(PYTHON_ENV)/bin/python bench/run.py $(ONLY)

bench-go:
	go test -run '^$$' -bench . -benchmem ./...

lint-python: $(LINT_ENV)/bin/mypy
	$(LINT_ENV)/bin/ruff check .
	$(LINT_ENV)/bin/ruff format --check .
	$(LINT_ENV)/bin/mypy

test-cluster: build $(SPARK_ENV)/bin/spark-submit
	go build -o bin/tools/ ./tools/synthlog
	bash examples/spark/test.sh $(abspath $(SPARK_ENV))
