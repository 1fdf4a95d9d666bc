# Every test prints TAP, which scripts/test adds up.
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP G_SLICE=always-malloc \
	TRACEKEEP_SOURCE='$(abs_srcdir)' TRACEKEEP_BUILD='$(abs_builddir)' \
	TRACEKEEP_SANITIZED='$(SANITIZER_CFLAGS)';
TEST_EXTENSIONS = .js .sh
JS_LOG_COMPILER = node
SH_LOG_COMPILER = bash

# The default for every program that names no libraries of its own: the unit tests.
LDADD = tests/libsupport.a libtracekeep.a $(DEPS_LIBS) $(TEST_DEPS_LIBS)

check_LIBRARIES += tests/libsupport.a
tests_libsupport_a_SOURCES = tests/support/check.c tests/support/check.h

# Each folder adds to these two.
unit_tests =
script_tests =
check_PROGRAMS += $(unit_tests)
TESTS = $(unit_tests) $(script_tests)
EXTRA_DIST += $(script_tests) package.json package-lock.json \
	tests/support/gdb.js \
	tests/support/program.js \
	tests/support/tap.sh \
	tests/support/wire.js

if THREAD_SANITIZER
tracekeep_SOURCES += tests/support/glib_for_tsan.c
endif

include tests/analysis/Makefile.inc
include tests/archive/Makefile.inc
include tests/base/Makefile.inc
include tests/capture/Makefile.inc
include tests/daemon/Makefile.inc
include tests/decode/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/oracle/Makefile.inc
include tests/recorder/Makefile.inc
include tests/sim/Makefile.inc
include tests/storage/Makefile.inc
include tests/system/Makefile.inc
include tests/target/Makefile.inc
include tests/web/Makefile.inc
