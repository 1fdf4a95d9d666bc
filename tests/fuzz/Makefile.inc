# docs/contributing.md. "make check" only replays the kept inputs, with the ordinary compiler.
FUZZ_SHARED = \
	tests/fuzz/analysis.c \
	tests/fuzz/decoder.c \
	tests/fuzz/deframer.c \
	tests/fuzz/files.c tests/fuzz/files.h \
	tests/fuzz/images.c \
	tests/fuzz/logic.c \
	tests/fuzz/recorder.c \
	tests/fuzz/storage.c \
	tests/fuzz/targets.c tests/fuzz/targets.h \
	tests/fuzz/web.c

unit_tests += tests/fuzz/test_replay
tests_fuzz_test_replay_SOURCES = tests/fuzz/test_replay.c $(FUZZ_SHARED)
EXTRA_DIST += tests/fuzz/fuzzer.c tests/fuzz/inputs

FUZZ_CC = clang
FUZZ_SECONDS = 120
FUZZ_OUT = tests/fuzz/out
FUZZ_FLAGS = -std=gnu11 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all
FUZZ_TARGETS = $(notdir $(wildcard $(srcdir)/tests/fuzz/inputs/*))
FUZZ_OBJECTS = $(patsubst %.c,$(FUZZ_OUT)/objects/%.o,$(filter-out web/assets.c, \
	$(filter %.c,$(FUZZ_SHARED) $(libtracekeep_a_SOURCES) $(tests_libsupport_a_SOURCES))))

# The ordinary object stands for the headers that both depend on.
$(FUZZ_OUT)/objects/%.o: %.c %.$(OBJEXT)
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) $(DEFS) $(AM_CPPFLAGS) $(FUZZ_FLAGS) -c $< -o $@

$(FUZZ_OUT)/fuzzer: tests/fuzz/fuzzer.c $(FUZZ_OBJECTS)
	$(AM_V_CCLD)rm -f $@.a && $(AR) cr $@.a $(FUZZ_OBJECTS) && \
	$(FUZZ_CC) $(AM_CPPFLAGS) $(FUZZ_FLAGS) $< $@.a $(DEPS_LIBS) $(TEST_DEPS_LIBS) $(LIBS) -o $@

fuzz-%: $(FUZZ_OUT)/fuzzer
	@$(MKDIR_P) $(FUZZ_OUT)/corpus/$* && ln -sf fuzzer $(FUZZ_OUT)/$*
	G_SLICE=always-malloc $(FUZZ_OUT)/$* -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
		-artifact_prefix=$(FUZZ_OUT)/$*- $(FUZZ_OUT)/corpus/$* $(srcdir)/tests/fuzz/inputs/$*

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

clean-local: clean-fuzz
clean-fuzz:
	rm -rf $(FUZZ_OUT)

.PHONY: fuzz clean-fuzz
