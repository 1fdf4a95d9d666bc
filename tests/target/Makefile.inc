script_tests += \
	tests/target/test_header.sh

EXTRA_DIST += tests/target/scenario.c tests/target/zephyr/kernel.h
