WARNING_CFLAGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wvla -Wundef -Wwrite-strings $(WERROR_CFLAGS)
AM_CPPFLAGS = -I$(srcdir) -D_GNU_SOURCE -DSOURCE_DIRECTORY='"$(srcdir)"' \
	$(DEPS_CFLAGS) $(TEST_DEPS_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS) $(SANITIZER_CFLAGS)

ARFLAGS = cr

bin_PROGRAMS =
check_PROGRAMS =
check_LIBRARIES =
EXTRA_PROGRAMS =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = .npmrc scripts debian/changelog debian/control debian/copyright debian/rules debian/source

# Every layer below daemon/ goes into one archive, which the program and the tests link.
noinst_LIBRARIES = libtracekeep.a
libtracekeep_a_SOURCES =

include base/Makefile.inc
include capture/Makefile.inc
include storage/Makefile.inc
include decode/Makefile.inc
include analysis/Makefile.inc
include recorder/Makefile.inc
include web/Makefile.inc
include daemon/Makefile.inc
include docs/Makefile.inc
include system/Makefile.inc
include target/Makefile.inc
include tests/Makefile.inc
include bench/Makefile.inc
