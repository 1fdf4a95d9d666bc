libtracekeep_a_SOURCES += \
	recorder/annotate.c recorder/annotate.h \
	recorder/courier.c recorder/courier.h \
	recorder/demo/demo.c recorder/demo/demo.h \
	recorder/demo/demo_source.c recorder/demo/demo_source.h \
	recorder/description.c recorder/description.h \
	recorder/doctor/diagnosis.c \
	recorder/doctor/doctor.h \
	recorder/doctor/port.c \
	recorder/doctor/streams.c \
	recorder/id_filter.c recorder/id_filter.h \
	recorder/import.c recorder/import.h \
	recorder/incidents.c recorder/incidents.h \
	recorder/intake.c recorder/intake.h \
	recorder/judge.c recorder/judge.h \
	recorder/orders.c recorder/orders.h \
	recorder/outlook.c recorder/outlook.h \
	recorder/perf/binaries.c recorder/perf/binaries.h \
	recorder/perf/file.c recorder/perf/file.h \
	recorder/perf/fragments.c recorder/perf/fragments.h \
	recorder/perf/lanes.c recorder/perf/lanes.h \
	recorder/perf/perf.c recorder/perf/perf.h \
	recorder/perf/processes.c recorder/perf/processes.h \
	recorder/perf/units.c recorder/perf/units.h \
	recorder/port_note.c recorder/port_note.h \
	recorder/protocol_guesses.c recorder/protocol_guesses.h \
	recorder/recording.c recorder/recording.h \
	recorder/recording_private.h \
	recorder/recording_thread.c \
	recorder/reframe.c recorder/reframe.h \
	recorder/replay.c recorder/replay.h \
	recorder/sample.c recorder/sample.h \
	recorder/sampler.c recorder/sampler.h \
	recorder/setup/apply.c recorder/setup/apply.h \
	recorder/setup/cortex_m.c \
	recorder/setup/etm.c \
	recorder/setup/etmv3.c \
	recorder/setup/etmv4.c \
	recorder/setup/keeper.c recorder/setup/keeper.h \
	recorder/setup/openocd.c recorder/setup/openocd.h \
	recorder/setup/plan.c recorder/setup/plan.h \
	recorder/setup/port.c \
	recorder/setup/recipe.c recorder/setup/recipe.h \
	recorder/setup/recipe_file.c \
	recorder/setup/request.h \
	recorder/setup/script.c recorder/setup/script.h \
	recorder/setup/settings.c recorder/setup/settings.h \
	recorder/setup/setup.c \
	recorder/setup/units.h \
	recorder/snapshot.c recorder/snapshot.h \
	recorder/spool.c recorder/spool.h \
	recorder/station.c recorder/station.h \
	recorder/tap.h \
	recorder/triggers/cause_finder.c recorder/triggers/cause_finder.h \
	recorder/triggers/firing.c recorder/triggers/firing.h \
	recorder/triggers/follower.c recorder/triggers/follower.h \
	recorder/triggers/rule_checker.c recorder/triggers/rule_checker.h \
	recorder/triggers/surveyor.c recorder/triggers/surveyor.h \
	recorder/triggers/trigger.c recorder/triggers/trigger.h \
	recorder/triggers/watcher.c recorder/triggers/watcher.h \
	recorder/triggers/watcher_pass.c \
	recorder/triggers/watcher_private.h

chip_recipes = \
	recorder/setup/chips/nrf52840.ini \
	recorder/setup/chips/stm32f4.ini \
	recorder/setup/chips/stm32h7.ini
script_preludes = recorder/setup/prelude.gdb recorder/setup/prelude.tcl
demo_files = recorder/demo/demo.tpiu recorder/demo/demo.elf
EXTRA_DIST += $(script_preludes)
demodir = $(docdir)/demo
dist_demo_DATA = $(demo_files)

# They are compiled in; the copies are for users to start their own from.
chipsdir = $(pkgdatadir)/chips
dist_chips_DATA = $(chip_recipes)

recorder/setup/recipe_file.$(OBJEXT): $(chip_recipes)
recorder/setup/script.$(OBJEXT): $(script_preludes)
recorder/demo/demo.$(OBJEXT) recorder/demo/demo_source.$(OBJEXT): $(demo_files)
