# `make collect fit validate` runs the three stages on the main examples.
# EXAMPLE=name picks any folder of data/ instead.
EXAMPLE ?= wing-longitudinal wing-lateral quadrotor
OUT := data/out
export CGO_ENABLED := 0

.PHONY: build collect fit validate test lint clean
.NOTPARALLEL:

build:
	go build -o bin/ ./cmd/...

# each runs a command once per example, with its name in $e.
each = @set -e; for e in $(EXAMPLE); do echo; echo "== $@ $$e"; $(1); done

collect: build
	$(call each,bin/collect sim data/$$e/problem.yaml --plant data/$$e/plant.yaml -o $(OUT)/$$e/run.parquet)

fit: build
	$(call each,bin/fit $(OUT)/$$e/run.parquet -o $(OUT)/$$e/gains.json)

validate: build
	$(call each,bin/deploy validate $(OUT)/$$e/gains.json --plant data/$$e/plant.yaml -o $(OUT)/$$e/report.json --html $(OUT)/$$e/report.html)

test:
	go test ./...

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet ./...
	go tool staticcheck ./...

clean:
	rm -rf bin dist $(OUT)

-include mk/*.mk
