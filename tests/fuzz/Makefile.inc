# docs/contributing.md. "make check" only replays the kept inputs, with the ordinary compiler.
FUZZ_SHARED = tests/fuzz/decoder.c tests/fuzz/deframer.c tests/fuzz/logic.c \
	tests/fuzz/targets.c tests/fuzz/targets.h

check_PROGRAMS += tests/fuzz/test_replay
TESTS += tests/fuzz/test_replay
tests_fuzz_test_replay_SOURCES = tests/fuzz/test_replay.c $(FUZZ_SHARED)
EXTRA_DIST += tests/fuzz/fuzzer.c tests/fuzz/inputs

FUZZ_CC = clang
FUZZ_SECONDS = 120
FUZZ_OUT = tests/fuzz/out
FUZZ_FLAGS = -std=gnu11 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_TARGETS = $(notdir $(wildcard $(srcdir)/tests/fuzz/inputs/*))
FUZZ_PARTS = $(FUZZ_SHARED) capture/sources/vcd/parser.c capture/sources/vcd/parser.h \
	$(filter-out capture/source% capture/link.c capture/reader.c, \
	$(filter base/% capture/% decode/% analysis/event_%,$(libtracekeep_a_SOURCES)))
FUZZ_OBJECTS = $(patsubst %.c,$(FUZZ_OUT)/objects/%.o,$(filter %.c,$(FUZZ_PARTS)))

$(FUZZ_OUT)/objects/%.o: %.c $(filter %.h,$(FUZZ_PARTS))
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(AM_CPPFLAGS) $(FUZZ_FLAGS) -c $< -o $@

$(FUZZ_OUT)/fuzzer: $(FUZZ_OUT)/objects/tests/fuzz/fuzzer.o $(FUZZ_OBJECTS)
	$(AM_V_CCLD)rm -f $@.a && $(AR) cr $@.a $(FUZZ_OBJECTS) && \
	$(FUZZ_CC) $(FUZZ_FLAGS) $< $@.a $(DEPS_LIBS) $(LIBS) -o $@

fuzz: $(FUZZ_OUT)/fuzzer
	$(AM_V_at)for target in $(FUZZ_TARGETS); do ln -sf fuzzer $(FUZZ_OUT)/$$target; done

fuzz-%: fuzz
	$(MKDIR_P) $(FUZZ_OUT)/corpus/$*
	G_SLICE=always-malloc $(FUZZ_OUT)/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
		-artifact_prefix=$(FUZZ_OUT)/$*- $(FUZZ_OUT)/corpus/$* $(srcdir)/tests/fuzz/inputs/$*

clean-local: clean-fuzz
clean-fuzz:
	rm -rf $(FUZZ_OUT)

.PHONY: fuzz clean-fuzz
