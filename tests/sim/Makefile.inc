unit_tests += \
	tests/sim/test_encoders \
	tests/sim/test_firmware \
	tests/sim/test_random \
	tests/sim/test_referee
script_tests += \
	tests/sim/test_captures.sh

# The simulated target: docs/reference/simulator.md. Only "make check" and "make demo" build any of it.
check_LIBRARIES += tests/sim/libsim.a
tests_sim_libsim_a_SOURCES = \
	tests/sim/annotate.c tests/sim/annotate.h \
	tests/sim/bytes.h \
	tests/sim/call_record.h \
	tests/sim/calls.c tests/sim/calls.h \
	tests/sim/etm.c tests/sim/etm.h \
	tests/sim/etmv3.c \
	tests/sim/etmv3_data.c tests/sim/etmv3_data.h \
	tests/sim/etmv3_packets.c tests/sim/etmv3_packets.h \
	tests/sim/etmv4.c \
	tests/sim/etmv4_packets.c tests/sim/etmv4_packets.h \
	tests/sim/execution.c tests/sim/execution.h \
	tests/sim/itm.c tests/sim/itm.h \
	tests/sim/program.c tests/sim/program.h \
	tests/sim/ptm.c \
	tests/sim/qemu_log.c tests/sim/qemu_log.h \
	tests/sim/random/board.c tests/sim/random/board.h \
	tests/sim/random/executor.c tests/sim/random/executor.h \
	tests/sim/random/forms.c tests/sim/random/forms.h \
	tests/sim/random/generator.c tests/sim/random/generator.h \
	tests/sim/snapshot.c tests/sim/snapshot.h \
	tests/sim/target.c tests/sim/target.h \
	tests/sim/tpiu.c tests/sim/tpiu.h \
	tests/sim/truth.c tests/sim/truth.h \
	tests/sim/unit.c tests/sim/unit.h

# It takes base/error.c and not the product's archive, so it can share no decoder's mistake, and a
# change to the product does not run QEMU again.
check_PROGRAMS += tests/sim/simulate
tests_sim_simulate_SOURCES = tests/sim/simulate.c base/error.c
tests_sim_simulate_LDADD = tests/sim/libsim.a $(DEPS_LIBS)

tests_sim_test_encoders_LDADD = tests/sim/libsim.a $(LDADD)

# The tests that hold the product against the simulator. Only these see both.
check_LIBRARIES += tests/sim/libreferee.a
tests_sim_libreferee_a_SOURCES = \
	tests/oracle/ini_file.c tests/oracle/snapshot_tree.c \
	tests/sim/check/opencsd.c tests/sim/check/opencsd.h \
	tests/sim/check/product.c tests/sim/check/product.h \
	tests/sim/check/referee.c tests/sim/check/referee.h \
	tests/sim/check/transfers.c tests/sim/check/transfers.h
REFEREE_LIBS = tests/sim/libreferee.a tests/sim/libsim.a $(LDADD) -lopencsd_c_api -lopencsd
tests_sim_test_firmware_LDADD = $(REFEREE_LIBS)
tests_sim_test_random_LDADD = $(REFEREE_LIBS)
tests_sim_test_referee_LDADD = $(REFEREE_LIBS)

EXTRA_DIST += $(FIRMWARE_FILES)

FIRMWARE_FILES = \
	tests/sim/firmware/board.c tests/sim/firmware/board.h \
	tests/sim/firmware/console.c tests/sim/firmware/console.h \
	tests/sim/firmware/firmware.ld \
	tests/sim/firmware/jump.c tests/sim/firmware/jump.h \
	tests/sim/firmware/link.c tests/sim/firmware/link.h \
	tests/sim/firmware/main.c \
	tests/sim/firmware/motor.c tests/sim/firmware/motor.h \
	tests/sim/firmware/pump.c tests/sim/firmware/pump.h \
	tests/sim/firmware/scheduler.c tests/sim/firmware/scheduler.h
FIRMWARE_FLAGS = -std=gnu11 -Wall -Wextra -Werror -mthumb -mfloat-abi=soft -ffreestanding \
	-O1 -g -foptimize-sibling-calls -fno-inline-functions-called-once -I. \
	-nostdlib -Wl,--nmagic -T tests/sim/firmware/firmware.ld

SIM_OUT = tests/sim/out

$(SIM_OUT)/m3.elf $(SIM_OUT)/m7.elf: $(SIM_OUT)/%.elf: $(FIRMWARE_FILES) target/tracekeep.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cd $(srcdir) && \
	arm-none-eabi-gcc -mcpu=cortex-$* $(FIRMWARE_FLAGS) -ffile-prefix-map="$$PWD"=. \
		-ffile-prefix-map="$$(arm-none-eabi-gcc -print-file-name=include)"=include \
		$(filter %.c,$(FIRMWARE_FILES)) -o '$(abs_builddir)/$@'

# An instruction takes 2^shift ns.
SIM_BOARD_m3 = -M mps2-an385 -icount shift=7,sleep=off
SIM_BOARD_m7 = -M mps2-an500 -icount shift=5,sleep=off

# QEMU's warning that the network chip has no peer is harmless.
$(SIM_OUT)/m3.txt $(SIM_OUT)/m7.txt: $(SIM_OUT)/%.txt: $(SIM_OUT)/%.elf tests/sim/simulate
	$(AM_V_GEN)timeout 300 qemu-system-arm $(SIM_BOARD_$*) -kernel $< -no-reboot \
		-display none -serial none -monitor none -nic none -singlestep \
		-d exec,cpu,int,nochain,trace:memory_region_ops_write -D /dev/stdout \
		| tests/sim/simulate import > $@.part && mv $@.part $@

SIM_VARIANTS = plain demo timed exact return_stack return_stack_opencsd overflow
SIM_OPTIONS_plain =
SIM_OPTIONS_demo = --trcconfigr 0x801
SIM_OPTIONS_timed = --trcconfigr 0x811 --sync-period 4096
SIM_OPTIONS_exact = --trcconfigr 0x811 --sync-period 4096 --cycle-threshold 1
SIM_OPTIONS_return_stack = --trcconfigr 0x1001
SIM_OPTIONS_return_stack_opencsd = --trcconfigr 0x1001 --avoid-opencsd-faults
SIM_OPTIONS_overflow = --overflows 200 --misspeculate --sync-period 256 --seed 1

SIM_M3_VARIANTS = m3 m3_overflow
SIM_OPTIONS_m3 = --control 0x10000000 --avoid-opencsd-faults
SIM_OPTIONS_m3_overflow = --overflows 200 --misspeculate --sync-period 256 --seed 1

SIM_RANDOM_VARIANTS = r5 two_cores
SIM_OPTIONS_r5 = --core cortex-r5 --control 0x100C --seed 1
SIM_OPTIONS_two_cores = --core cortex-a53 --cores 2 --control 0x8C1 --avoid-opencsd-faults --seed 1

SIM_M7_CAPTURES = $(SIM_VARIANTS:%=$(SIM_OUT)/%/trace.tpiu)
SIM_M3_CAPTURES = $(SIM_M3_VARIANTS:%=$(SIM_OUT)/%/trace.tpiu)
SIM_RANDOM_CAPTURES = $(SIM_RANDOM_VARIANTS:%=$(SIM_OUT)/%/trace.tpiu)
SIM_CAPTURES = $(SIM_M7_CAPTURES) $(SIM_M3_CAPTURES) $(SIM_RANDOM_CAPTURES)
check_DATA = $(SIM_CAPTURES)

$(SIM_M7_CAPTURES): $(SIM_OUT)/%/trace.tpiu: $(SIM_OUT)/m7.txt
	$(AM_V_GEN)tests/sim/simulate encode $(SIM_OPTIONS_$*) $(SIM_OUT)/m7.elf $< $(@D)

$(SIM_M3_CAPTURES): $(SIM_OUT)/%/trace.tpiu: $(SIM_OUT)/m3.txt
	$(AM_V_GEN)tests/sim/simulate encode --core cortex-m3 $(SIM_OPTIONS_$*) \
		$(SIM_OUT)/m3.elf $< $(@D)

$(SIM_RANDOM_CAPTURES): $(SIM_OUT)/%/trace.tpiu: tests/sim/simulate
	$(AM_V_GEN)tests/sim/simulate random $(SIM_OPTIONS_$*) $(@D)

sim-captures: $(SIM_CAPTURES)

demo: $(SIM_OUT)/demo/trace.tpiu
	install -m 644 $< $(srcdir)/recorder/demo/demo.tpiu
	install -m 644 $(SIM_OUT)/m7.elf $(srcdir)/recorder/demo/demo.elf

clean-local: clean-sim
clean-sim:
	rm -rf $(SIM_OUT)

.PHONY: sim-captures demo clean-sim
