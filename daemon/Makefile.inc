bin_PROGRAMS += tracekeep
tracekeep_LDADD = libtracekeep.a $(DEPS_LIBS)
tracekeep_SOURCES = \
	daemon/archive.c daemon/archive.h \
	daemon/arguments.c daemon/arguments.h \
	daemon/command.c daemon/command.h \
	daemon/commands/archive.c \
	daemon/commands/check.c \
	daemon/commands/check_config.c \
	daemon/commands/coverage.c daemon/commands/coverage.h \
	daemon/commands/coverage_text.c daemon/commands/coverage_text.h \
	daemon/commands/decode.c \
	daemon/commands/doctor.c \
	daemon/commands/export.c \
	daemon/commands/gdb.c \
	daemon/commands/import.c \
	daemon/commands/index.c \
	daemon/commands/list.c \
	daemon/commands/notes.c \
	daemon/commands/probes.c \
	daemon/commands/questions.c \
	daemon/commands/record.c \
	daemon/commands/serve.c \
	daemon/commands/setup.c \
	daemon/commands/store.c \
	daemon/commands/token.c \
	daemon/commands/watch.c \
	daemon/config.c daemon/config.h \
	daemon/config_file.c daemon/config_file.h \
	daemon/input.c daemon/input.h \
	daemon/inquiry.c daemon/inquiry.h \
	daemon/main.c \
	daemon/meter.c daemon/meter.h \
	daemon/options.c daemon/options.h \
	daemon/output.c daemon/output.h \
	daemon/post.c daemon/post.h \
	daemon/relay.c daemon/relay.h \
	daemon/relay_client.c daemon/relay_client.h \
	daemon/run.c daemon/run.h \
	daemon/setup.c daemon/setup.h \
	daemon/switchboard.c daemon/switchboard.h
