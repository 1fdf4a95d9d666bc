unit_tests += \
	tests/analysis/test_coverage_set \
	tests/analysis/test_segment \
	tests/analysis/test_split \
	tests/analysis/test_stacks
script_tests += \
	tests/analysis/test_chart.js \
	tests/analysis/test_coverage.js \
	tests/analysis/test_exports.js \
	tests/analysis/test_index.js \
	tests/analysis/test_limits.js \
	tests/analysis/test_profile.js \
	tests/analysis/test_rules.js \
	tests/analysis/test_search.js \
	tests/analysis/test_watches.js
EXTRA_DIST += \
	tests/analysis/run_truth.js \
	tests/analysis/simulated.js \
	tests/analysis/truth.js
