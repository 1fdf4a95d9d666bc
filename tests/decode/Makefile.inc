unit_tests += \
	tests/decode/test_classify \
	tests/decode/test_etmv3 \
	tests/decode/test_etmv3_data \
	tests/decode/test_etmv3_streams \
	tests/decode/test_hex \
	tests/decode/test_images \
	tests/decode/test_itm \
	tests/decode/test_ptm \
	tests/decode/test_stm
script_tests += \
	tests/decode/test_etmv4.js \
	tests/decode/test_image_options.sh

tests_libsupport_a_SOURCES += \
	tests/decode/rig.c tests/decode/rig.h \
	tests/decode/transcript.c tests/decode/transcript.h

EXTRA_DIST += tests/decode/images
IMAGES_IN = $(srcdir)/tests/decode/images
IMAGES_OUT = tests/decode/built
IMAGE_FILES = $(addprefix $(IMAGES_OUT)/,firmware.elf firmware.hex stripped.elf be32.elf be8.elf \
	alpha.elf beta.elf alpha.hex alpha.bin beta.bin)
CLEANFILES += $(IMAGE_FILES)
check_SCRIPTS = $(IMAGE_FILES)

$(IMAGES_OUT)/firmware.elf: $(IMAGES_IN)/firmware.cc $(IMAGES_IN)/firmware.ld
	$(AM_V_GEN)$(MKDIR_P) $(@D) && arm-none-eabi-gcc -mcpu=cortex-m7 -mthumb -O1 -g -nostdlib \
		-fno-exceptions -Wl,--nmagic -T $(IMAGES_IN)/firmware.ld $< -o $@

$(IMAGES_OUT)/firmware.hex: $(IMAGES_OUT)/firmware.elf
	$(AM_V_GEN)arm-none-eabi-objcopy -O ihex $< $@

$(IMAGES_OUT)/stripped.elf: $(srcdir)/recorder/demo/demo.elf
	$(AM_V_GEN)$(MKDIR_P) $(@D) && arm-none-eabi-objcopy --strip-all $< $@

PROCESS_CC_alpha = aarch64-linux-gnu-gcc -DPADDING=1
PROCESS_CC_beta = aarch64-linux-gnu-gcc -DPADDING=2
PROCESS_CC_be32 = arm-none-eabi-gcc -DPADDING=0 -mcpu=cortex-r5 -mbig-endian -mbe32
PROCESS_CC_be8 = arm-none-eabi-gcc -DPADDING=0 -mcpu=cortex-r5 -mbig-endian -mbe8

$(addprefix $(IMAGES_OUT)/,alpha.elf beta.elf be32.elf be8.elf): $(IMAGES_OUT)/%.elf: \
		$(IMAGES_IN)/process.S
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(PROCESS_CC_$*) -DNAME=$* -nostdlib -static \
		-Wl,--nmagic,--build-id=none,-Ttext=0x1000,-e,$* $< -o $@

$(IMAGES_OUT)/alpha.hex: $(IMAGES_OUT)/alpha.elf
	$(AM_V_GEN)aarch64-linux-gnu-objcopy -O ihex $< $@

$(IMAGES_OUT)/%.bin: $(IMAGES_OUT)/%.elf
	$(AM_V_GEN)aarch64-linux-gnu-objcopy -O binary $< $@
