unit_tests += \
	tests/capture/test_framings \
	tests/capture/test_kernel \
	tests/capture/test_orbtrace \
	tests/capture/test_parallel \
	tests/capture/test_parallel_detect \
	tests/capture/test_parallel_examine \
	tests/capture/test_pin_kernels \
	tests/capture/test_real_frames \
	tests/capture/test_ring \
	tests/capture/test_serial \
	tests/capture/test_sources \
	tests/capture/test_swo \
	tests/capture/test_swo_detection \
	tests/capture/test_tpiu
script_tests += \
	tests/capture/test_ftdi.js \
	tests/capture/test_hotplug.js \
	tests/capture/test_logic_files.js \
	tests/capture/test_probes.js \
	tests/capture/test_sigrok.js \
	tests/capture/test_swo_doctor.js
EXTRA_DIST += \
	tests/capture/probes.js \
	tests/capture/swo_files.js

check_PROGRAMS += tests/capture/fake_probes tests/capture/listen

# A pseudo-terminal makes every baud rate and counts no errors, so the test adds what a UART does.
tests_capture_test_serial_LDFLAGS = -Wl,--wrap=ioctl

tests_libsupport_a_SOURCES += \
	tests/capture/formatter.c tests/capture/formatter.h \
	tests/capture/harvest.c tests/capture/harvest.h \
	tests/capture/orbtrace_wire.c tests/capture/orbtrace_wire.h \
	tests/capture/pin_encoder.c tests/capture/pin_encoder.h \
	tests/capture/swo_wave.c tests/capture/swo_wave.h

# The emulator links none of the product.
tests_capture_fake_probes_SOURCES = tests/capture/fake_probes.c \
	tests/capture/bulk_model.c \
	tests/capture/feed.c tests/capture/feed.h \
	tests/capture/ftdi_model.c \
	tests/capture/models.h \
	tests/capture/orbtrace_model.c \
	tests/capture/uevent_race.c tests/capture/usbfs.c tests/capture/usbfs.h
tests_capture_fake_probes_LDADD = tests/libsupport.a $(DEPS_LIBS) $(TEST_DEPS_LIBS)
