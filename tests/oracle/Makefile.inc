script_tests += \
	tests/oracle/test_oracle.sh

# Arm's decoder as a program: the oracle of the tests and the peer of the benchmark.
check_PROGRAMS += tests/oracle/opencsd_oracle
tests_oracle_opencsd_oracle_SOURCES = base/error.c \
	tests/oracle/ini_file.c tests/oracle/ini_file.h \
	tests/oracle/opencsd_oracle.c \
	tests/oracle/snapshot_tree.c tests/oracle/snapshot_tree.h
tests_oracle_opencsd_oracle_LDADD = -lopencsd_c_api -lopencsd $(DEPS_LIBS)
