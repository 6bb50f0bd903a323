# `make bench-neural` times a training step beside PyTorch, which it installs
# from conda-forge into TORCH_ENV the first time.
TORCH_ENV ?= .env/torch

.PHONY: bench-neural

$(TORCH_ENV)/bin/python:
	$(call conda,$(TORCH_ENV),pytorch-cpu)

bench-neural: $(TORCH_ENV)/bin/python
	go test -c -o bin/hdp.test ./hdp
	OMP_NUM_THREADS=1 $(TORCH_ENV)/bin/python bench/torch_hdp.py bin/hdp.test
