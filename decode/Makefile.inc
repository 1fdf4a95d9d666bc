libtracekeep_a_SOURCES += \
	decode/batch.c decode/batch.h \
	decode/checkpoint.h \
	decode/code/code_map.c decode/code/code_map.h \
	decode/code/debug_info.c decode/code/debug_info.h \
	decode/code/disassembler.c decode/code/disassembler.h \
	decode/code/image.c decode/code/image.h \
	decode/code/image_elf.c \
	decode/code/image_hex.c \
	decode/code/span.h \
	decode/code/symbols.c decode/code/symbols.h \
	decode/cursor.h \
	decode/decoder.c decode/decoder.h \
	decode/etmv3/backlog.c decode/etmv3/backlog.h \
	decode/etmv3/config.c decode/etmv3/config.h \
	decode/etmv3/data.c decode/etmv3/data.h \
	decode/etmv3/describe.c \
	decode/etmv3/etmv3.c decode/etmv3/etmv3.h \
	decode/etmv3/execute.c \
	decode/etmv3/fast.c \
	decode/etmv3/fields.c decode/etmv3/fields.h \
	decode/etmv3/follower.c decode/etmv3/follower.h \
	decode/etmv3/packet.c decode/etmv3/packet.h \
	decode/etmv3/score.c decode/etmv3/score.h \
	decode/etmv3/state.h \
	decode/etmv4/checkpoint.c \
	decode/etmv4/config.c decode/etmv4/config.h \
	decode/etmv4/describe.c \
	decode/etmv4/etmv4.c decode/etmv4/etmv4.h \
	decode/etmv4/execute.c \
	decode/etmv4/fast.c \
	decode/etmv4/packet.c decode/etmv4/packet.h \
	decode/etmv4/queue.c decode/etmv4/queue.h \
	decode/etmv4/state.h \
	decode/event.c decode/event.h \
	decode/exception.c decode/exception.h \
	decode/flow/access.c decode/flow/access.h \
	decode/flow/classify.c decode/flow/classify.h \
	decode/flow/flow.c decode/flow/flow.h \
	decode/flow/flow_checkpoint.c \
	decode/flow/graph.c decode/flow/graph.h \
	decode/itm/itm.c decode/itm/itm.h \
	decode/itm/packet.c decode/itm/packet.h \
	decode/protocol.c decode/protocol.h \
	decode/ptm/execute.c decode/ptm/execute.h \
	decode/ptm/fast.c \
	decode/ptm/packet.c decode/ptm/packet.h \
	decode/ptm/ptm.c decode/ptm/ptm.h \
	decode/stm/packet.c decode/stm/packet.h \
	decode/stm/stm.c decode/stm/stm.h \
	decode/target/cores.c decode/target/cores.h \
	decode/target/place.c decode/target/place.h \
	decode/target/target.c decode/target/target.h \
	decode/target/target_code.c decode/target/target_code.h \
	decode/target/target_options.c decode/target/target_options.h \
	decode/target/target_text.c \
	decode/target/unit_types.c decode/target/unit_types.h
