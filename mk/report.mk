# `make picture` redraws the README's picture: the top of the page that
# `hindgain tune` writes for the example multicopter. It needs chromium on PATH.
.PHONY: picture

PICTURE := $(OUT)/picture

picture: build
	bin/hindgain collect sim data/multicopter/problem.yaml --plant data/multicopter/plant.yaml -o $(PICTURE)/flight.ulg
	bin/hindgain tune $(PICTURE)/flight.ulg -o $(PICTURE)
	chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
		--disable-component-update --disable-sync $$(test "$$(id -u)" = 0 && echo --no-sandbox) \
		--user-data-dir=$(PICTURE)/browser --hide-scrollbars --window-size=1120,1130 \
		--screenshot=docs/report.png $(PICTURE)/report.html
