script_tests += \
	tests/archive/test_fleet.js \
	tests/archive/test_links.js \
	tests/archive/test_reading.js \
	tests/archive/test_sending.js
EXTRA_DIST += \
	tests/archive/format-1.tar.zst \
	tests/archive/s3.js \
	tests/archive/seaweed.js
