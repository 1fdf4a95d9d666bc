script_tests += \
	tests/daemon/test_bad_input.js \
	tests/daemon/test_config.js \
	tests/daemon/test_decode_options.js \
	tests/daemon/test_doctor.js \
	tests/daemon/test_files.js \
	tests/daemon/test_gdb.js \
	tests/daemon/test_gdb_link.js \
	tests/daemon/test_help.js \
	tests/daemon/test_limits.js \
	tests/daemon/test_orbuculum.js \
	tests/daemon/test_port.js \
	tests/daemon/test_recording.js \
	tests/daemon/test_reframe.js
