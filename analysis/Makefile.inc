libtracekeep_a_SOURCES += \
	analysis/analysis.c analysis/analysis.h \
	analysis/answers/before.c \
	analysis/answers/captures.c analysis/answers/captures.h \
	analysis/answers/comparison.c \
	analysis/answers/fleet.c analysis/answers/fleet.h \
	analysis/answers/hunt.c analysis/answers/hunt.h \
	analysis/answers/longest.c \
	analysis/answers/profile.c analysis/answers/profile.h \
	analysis/answers/profile_text.c \
	analysis/answers/recorded.c analysis/answers/recorded.h \
	analysis/answers/search.c analysis/answers/search.h \
	analysis/answers/table.c analysis/answers/table.h \
	analysis/axis.c \
	analysis/chart/chart.c analysis/chart/chart.h \
	analysis/chart/detail.c analysis/chart/detail.h \
	analysis/chart/durations.c \
	analysis/chart/flame.c \
	analysis/chart/names.c \
	analysis/chart/outline.c analysis/chart/outline.h \
	analysis/chart/picture.c analysis/chart/picture.h \
	analysis/choice.c analysis/choice.h \
	analysis/coverage/answer.c analysis/coverage/answer.h \
	analysis/coverage/browse.c analysis/coverage/browse.h \
	analysis/coverage/coverage.c analysis/coverage/coverage.h \
	analysis/coverage/floor.c analysis/coverage/floor.h \
	analysis/coverage/gather.c analysis/coverage/gather.h \
	analysis/coverage/lcov.c \
	analysis/coverage/measure.c analysis/coverage/measure.h \
	analysis/coverage/reached.c analysis/coverage/reached.h \
	analysis/coverage/runs.c analysis/coverage/runs.h \
	analysis/coverage/sweep.c analysis/coverage/sweep.h \
	analysis/coverage/tables.c analysis/coverage/tables.h \
	analysis/exports/calls_csv.c \
	analysis/exports/console.c \
	analysis/exports/exports.h \
	analysis/exports/folded.c \
	analysis/exports/perfetto.c \
	analysis/exports/perfetto_sequence.c analysis/exports/perfetto_sequence.h \
	analysis/exports/slices.c analysis/exports/slices.h \
	analysis/exports/snapshot.c \
	analysis/exports/spool.h \
	analysis/exports/undecoded.c analysis/exports/undecoded.h \
	analysis/filter.c analysis/filter.h \
	analysis/formats/csv.c analysis/formats/csv.h \
	analysis/formats/event_json.c analysis/formats/event_json.h \
	analysis/formats/event_text.c analysis/formats/event_text.h \
	analysis/formats/format.h \
	analysis/formats/jsonl.c \
	analysis/formats/packets.c \
	analysis/formats/text.c \
	analysis/gdb/callers.c analysis/gdb/callers.h \
	analysis/gdb/commands.c analysis/gdb/commands.h \
	analysis/gdb/excerpt.c analysis/gdb/excerpt.h \
	analysis/gdb/goal.c \
	analysis/gdb/memory.c analysis/gdb/memory.h \
	analysis/gdb/packets.h \
	analysis/gdb/packets_motion.c \
	analysis/gdb/packets_state.c \
	analysis/gdb/playhead.c analysis/gdb/playhead.h \
	analysis/gdb/registers.c analysis/gdb/registers.h \
	analysis/gdb/stub.c analysis/gdb/stub.h \
	analysis/gdb/traps.c analysis/gdb/traps.h \
	analysis/gdb/travel.c analysis/gdb/travel.h \
	analysis/gdb/wire.c analysis/gdb/wire.h \
	analysis/image_cache.c analysis/image_cache.h \
	analysis/index/backlog.c analysis/index/backlog.h \
	analysis/index/index.c analysis/index/index.h \
	analysis/index/indexer.c analysis/index/indexer.h \
	analysis/index/keeper.c analysis/index/keeper.h \
	analysis/index/visit.c \
	analysis/listing/activation.c analysis/listing/activation.h \
	analysis/listing/listing.c analysis/listing/listing.h \
	analysis/listing/page.c analysis/listing/page.h \
	analysis/listing/step.c analysis/listing/step.h \
	analysis/listing/stepper.c analysis/listing/stepper.h \
	analysis/listing/views.c analysis/listing/views.h \
	analysis/packing.h \
	analysis/period.c analysis/period.h \
	analysis/position.c analysis/position.h \
	analysis/progress.h \
	analysis/report/merge.c analysis/report/merge.h \
	analysis/report/printer.c analysis/report/printer.h \
	analysis/report/report.c analysis/report/report.h \
	analysis/report/split.c analysis/report/split.h \
	analysis/report/tally.c analysis/report/tally.h \
	analysis/rules/cases.c analysis/rules/cases.h \
	analysis/rules/check.c analysis/rules/check.h \
	analysis/rules/check_text.c \
	analysis/rules/findings.c analysis/rules/findings.h \
	analysis/rules/inspection.c analysis/rules/inspection.h \
	analysis/rules/monitor.c analysis/rules/monitor.h \
	analysis/rules/monitor_hear.c \
	analysis/rules/rule.c analysis/rules/rule.h \
	analysis/scope.c \
	analysis/segment.c analysis/segment.h \
	analysis/source/folders.c analysis/source/folders.h \
	analysis/source/source.c analysis/source/source.h \
	analysis/stacks/backtrace.c analysis/stacks/backtrace.h \
	analysis/stacks/calls.c \
	analysis/stacks/clock.c analysis/stacks/clock.h \
	analysis/stacks/functions.c analysis/stacks/functions.h \
	analysis/stacks/happening.h \
	analysis/stacks/histogram.c analysis/stacks/histogram.h \
	analysis/stacks/interrupts.c \
	analysis/stacks/ledger.c analysis/stacks/ledger.h \
	analysis/stacks/lines.c analysis/stacks/lines.h \
	analysis/stacks/pass.c analysis/stacks/pass.h \
	analysis/stacks/selection.c analysis/stacks/selection.h \
	analysis/stacks/sites.c analysis/stacks/sites.h \
	analysis/stacks/sketch.c analysis/stacks/sketch.h \
	analysis/stacks/sketch_bytes.c \
	analysis/stacks/stacks.c analysis/stacks/stacks.h \
	analysis/stacks/stacks_bytes.c \
	analysis/stacks/summary.c analysis/stacks/summary.h \
	analysis/stacks/summary_bytes.c \
	analysis/stacks/timer.c analysis/stacks/timer.h \
	analysis/stacks/tracker.c analysis/stacks/tracker.h \
	analysis/stacks/tracker_fast.c analysis/stacks/tracker_private.h \
	analysis/stacks/turn.h \
	analysis/subject.c analysis/subject.h \
	analysis/trace.c analysis/trace.h \
	analysis/trace_store.c \
	analysis/trail.c analysis/trail.h \
	analysis/walk.c analysis/walk.h \
	analysis/watches/gauge.c analysis/watches/gauge.h \
	analysis/watches/reading.c analysis/watches/reading.h \
	analysis/watches/survey.c analysis/watches/survey.h \
	analysis/watches/watches.c analysis/watches/watches.h
