unit_tests += \
	tests/base/test_number
script_tests += \
	tests/base/test_layers.sh
