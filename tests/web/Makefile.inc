script_tests += \
	tests/web/test_access.js \
	tests/web/test_api.js \
	tests/web/test_home.js \
	tests/web/test_imports.js \
	tests/web/test_limits.js \
	tests/web/test_listing.js \
	tests/web/test_login.js \
	tests/web/test_openapi.js \
	tests/web/test_page.js \
	tests/web/test_ranges.js \
	tests/web/test_source.js \
	tests/web/test_source_api.js \
	tests/web/test_sources.js \
	tests/web/test_steps.js \
	tests/web/test_timeline.js \
	tests/web/test_tls.js
EXTRA_DIST += \
	tests/web/browser.js \
	tests/web/client.js \
	tests/web/openapi.js \
	tests/web/run.js \
	tests/web/steps.js

check_PROGRAMS += tests/web/echo_server

CLEANFILES += tests/web/*.png
