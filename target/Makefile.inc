# For users' firmware, so it stays off the host compiler's include path: docs/reference/tasks.md.
firmwaredir = $(pkgdatadir)
dist_firmware_DATA = target/tracekeep.h
