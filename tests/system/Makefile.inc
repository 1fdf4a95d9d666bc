script_tests += tests/system/test_manual.js
EXTRA_DIST += \
	tests/system/first_run.sh \
	tests/system/from_package.sh \
	tests/system/from_source.sh \
	tests/system/try_installed.sh \
	tests/system/workbench.js

installcheck-local:
	bash $(srcdir)/tests/system/try_installed.sh '$(DESTDIR)$(bindir)/tracekeep'
