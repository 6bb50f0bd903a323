# `make reproduce` prints the figures of docs/papers.md. SECTION=name picks some
# of wing, case2, robust, quadrotor and noise.
.PHONY: reproduce cascade
reproduce:
	go run ./tools/reproduce $(SECTION)

# `make cascade` learns both loops of the quadrotor, and validates them together.
cascade:
	$(MAKE) collect fit EXAMPLE="quadrotor-attitude quadrotor-position"
	bin/deploy validate $(OUT)/quadrotor-position/gains.json --inner $(OUT)/quadrotor-attitude/gains.json \
		--plant data/quadrotor-position/plant.yaml -o $(OUT)/quadrotor-position/report.json --html $(OUT)/quadrotor-position/report.html
