EXTRA_DIST += bench/analysis.js bench/archive.js bench/daemon.js bench/decode.js bench/frames.js \
	bench/measure.js bench/page.js bench/pins.js bench/probes.js bench/record.js bench/run.js \
	bench/scale.js bench/soak.js bench/swo.js bench/table.js

check_PROGRAMS += bench/fill_store bench/fill_week bench/time_pins

# Needs TRACEKEEP_CORPUS and an idle machine. BENCH picks by name, as in "make bench BENCH=decode".
bench: tracekeep bench/fill_store bench/fill_week bench/time_pins tests/capture/fake_probes tests/oracle/opencsd_oracle
	TRACEKEEP_BUILD='$(abs_builddir)' node $(srcdir)/bench/run.js $(BENCH)

.PHONY: bench
