bin_PROGRAMS += tracekeep
tracekeep_LDADD = libtracekeep.a $(DEPS_LIBS)
tracekeep_SOURCES = \
	daemon/archive.c daemon/archive.h \
	daemon/check.c \
	daemon/command.c daemon/command.h \
	daemon/config.c daemon/config.h \
	daemon/coverage.c daemon/coverage.h \
	daemon/coverage_text.c daemon/coverage_text.h \
	daemon/decode.c \
	daemon/doctor.c \
	daemon/export.c \
	daemon/gdb.c \
	daemon/index.c \
	daemon/input.c daemon/input.h \
	daemon/inquiry.c daemon/inquiry.h \
	daemon/main.c \
	daemon/meter.c daemon/meter.h \
	daemon/notes.c \
	daemon/output.c daemon/output.h \
	daemon/post.c daemon/post.h \
	daemon/probes.c \
	daemon/questions.c \
	daemon/record.c \
	daemon/relay.c daemon/relay.h \
	daemon/relay_client.c daemon/relay_client.h \
	daemon/setup.c daemon/setup.h \
	daemon/store.c \
	daemon/switchboard.c daemon/switchboard.h \
	daemon/token.c \
	daemon/watch.c
