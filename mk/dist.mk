# `make dist` builds an archive of the four commands for each platform.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: dist
dist:
	go run ./tools/dist -o dist $(PLATFORMS)
