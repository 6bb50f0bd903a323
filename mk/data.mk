.PHONY: schemas

# Run this after changing a key of the problem, plant or gain file.
schemas:
	go build -o bin/ ./cmd/hindgain
	@set -e; for s in problem plant gains; do bin/hindgain schema $$s > schema/$$s.schema.json; done
