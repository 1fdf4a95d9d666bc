script_tests += \
	tests/recorder/test_dumps.js \
	tests/recorder/test_firmware.js \
	tests/recorder/test_limits.js \
	tests/recorder/test_outages.js \
	tests/recorder/test_perf.js \
	tests/recorder/test_replay.js \
	tests/recorder/test_setup.js \
	tests/recorder/test_setup_recording.js \
	tests/recorder/test_setup_refusals.js \
	tests/recorder/test_setup_scripts.js \
	tests/recorder/test_triggers.js
EXTRA_DIST += \
	tests/recorder/board.js \
	tests/recorder/board.tcl \
	tests/recorder/perf_writer.js
