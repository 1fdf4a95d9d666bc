libtracekeep_a_SOURCES += \
	base/array.h \
	base/cpu.c base/cpu.h \
	base/embed.h \
	base/error.c base/error.h \
	base/file.c base/file.h \
	base/gap.c base/gap.h \
	base/ini.c base/ini.h \
	base/json.h \
	base/library.c base/library.h \
	base/log.c base/log.h \
	base/number.c base/number.h \
	base/priority.h \
	base/spelling.c base/spelling.h \
	base/text.h
