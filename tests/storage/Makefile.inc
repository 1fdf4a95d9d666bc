unit_tests += \
	tests/storage/test_crash \
	tests/storage/test_store
script_tests += \
	tests/storage/test_export.js \
	tests/storage/test_formats.js \
	tests/storage/test_limits.js \
	tests/storage/test_mishaps.js \
	tests/storage/test_retention.js
EXTRA_DIST += \
	tests/storage/format-1.tar.zst \
	tests/storage/record_writer.js

tests_libsupport_a_SOURCES += tests/storage/fragile_disk.c tests/storage/fragile_disk.h
