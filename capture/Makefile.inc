libtracekeep_a_SOURCES += \
	capture/deframer.c capture/deframer.h \
	capture/detect.c capture/detect.h \
	capture/evidence.c capture/evidence.h \
	capture/finding.c capture/finding.h \
	capture/framing.c capture/framing.h \
	capture/link.c \
	capture/orbflow.c capture/orbflow.h \
	capture/pins/logic.c capture/pins/logic.h \
	capture/pins/parallel/aligner.c capture/pins/parallel/aligner.h \
	capture/pins/parallel/boundary.c capture/pins/parallel/boundary.h \
	capture/pins/parallel/clock.c capture/pins/parallel/clock.h \
	capture/pins/parallel/detect.c \
	capture/pins/parallel/examine.c \
	capture/pins/parallel/eye.c capture/pins/parallel/eye.h \
	capture/pins/parallel/gate.c capture/pins/parallel/gate.h \
	capture/pins/parallel/kernel.c capture/pins/parallel/kernel.h \
	capture/pins/parallel/kernel_avx2.c \
	capture/pins/parallel/kernel_neon.c \
	capture/pins/parallel/kernel_vector.h \
	capture/pins/parallel/latch.c capture/pins/parallel/latch.h \
	capture/pins/parallel/marks.c capture/pins/parallel/marks.h \
	capture/pins/parallel/parallel.c capture/pins/parallel/parallel.h \
	capture/pins/parallel/phase.c capture/pins/parallel/phase.h \
	capture/pins/parallel/port.c capture/pins/parallel/port.h \
	capture/pins/parallel/rating.c capture/pins/parallel/rating.h \
	capture/pins/parallel/readings.c capture/pins/parallel/readings.h \
	capture/pins/parallel/search.c capture/pins/parallel/search.h \
	capture/pins/parallel/stage.c capture/pins/parallel/stage.h \
	capture/pins/parallel/timing.c capture/pins/parallel/timing.h \
	capture/pins/pins.c capture/pins/pins.h \
	capture/pins/receiver.h \
	capture/pins/swo/code.c capture/pins/swo/code.h \
	capture/pins/swo/decoder.c capture/pins/swo/decoder.h \
	capture/pins/swo/edges.c capture/pins/swo/edges.h \
	capture/pins/swo/examine.c \
	capture/pins/swo/gate.c capture/pins/swo/gate.h \
	capture/pins/swo/line.c capture/pins/swo/line.h \
	capture/pins/swo/manchester.c \
	capture/pins/swo/nrz.c \
	capture/pins/swo/swo.c \
	capture/pins/swo/trial.c capture/pins/swo/trial.h \
	capture/pins/wiring.c capture/pins/wiring.h \
	capture/reader.c capture/reader.h \
	capture/ring.c capture/ring.h \
	capture/source.c capture/source.h \
	capture/source_driver.h \
	capture/sources/bulk.c \
	capture/sources/file.c \
	capture/sources/ftdi.c \
	capture/sources/ftdi_spec.c capture/sources/ftdi_spec.h \
	capture/sources/logic_file.h \
	capture/sources/options.c capture/sources/options.h \
	capture/sources/orbtrace.c \
	capture/sources/replay.c \
	capture/sources/serial.c \
	capture/sources/sigrok.c \
	capture/sources/sigrok_library.c capture/sources/sigrok_library.h \
	capture/sources/sigrok_session.c capture/sources/sigrok_session.h \
	capture/sources/sr_file.c \
	capture/sources/tcp.c \
	capture/sources/usb.c capture/sources/usb.h \
	capture/sources/usb_bulk.c \
	capture/sources/vcd/parser.c capture/sources/vcd/parser.h \
	capture/sources/vcd/vcd_file.c \
	capture/staging.c capture/staging.h \
	capture/tpiu/contest.c capture/tpiu/contest.h \
	capture/tpiu/frame.c capture/tpiu/frame.h \
	capture/tpiu/kernel.c capture/tpiu/kernel.h \
	capture/tpiu/kernel_avx2.c \
	capture/tpiu/kernel_neon.c \
	capture/tpiu/kernel_vector.h \
	capture/tpiu/survey.c capture/tpiu/survey.h \
	capture/tpiu/tmc.c capture/tpiu/tmc.h \
	capture/tpiu/tpiu.c capture/tpiu/tpiu.h \
	capture/tpiu/watch.c capture/tpiu/watch.h \
	capture/unrest.h
