/* Bytes of one trace source in, events out. The events are the same however the bytes are cut.
 * Threads: one at a time for each Decoder; the sinks are called on that thread. */
#pragma once

#include "decode/protocol.h"

typedef struct Decoder Decoder;

/* The code map must outlive the decoder. The offset is that of the first byte to be fed. */
Decoder *decoder_new(const UnitSettings *unit, const CodeMap *code, uint64_t offset, EventSink sink,
                     void *context, GError **error);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Makes it use the plain reference paths alone, which the fast ones are tested against. */
void decoder_use_reference(Decoder *decoder);

/* Reports every packet too, before its events. */
void decoder_list_packets(Decoder *decoder, PacketSink sink);

/* Two decoders of one unit and code map go on alike if these bytes are equal. */
GBytes *decoder_save(Decoder *decoder);
void decoder_restore(Decoder *decoder, GBytes *saved);

/* As a new decoder at that offset, but with the blocks that it has built. */
void decoder_reset(Decoder *decoder, uint64_t offset);

/* Each returns false once the sink has asked to stop. */
bool decoder_feed(Decoder *decoder, const uint8_t *bytes, size_t size);
bool decoder_gap(Decoder *decoder, GapReason reason, uint64_t lost_bytes);
bool decoder_trigger(Decoder *decoder);

/* After a gap: the stream has that many bytes here which cannot be fed. */
void decoder_skip(Decoder *decoder, uint64_t size);

/* Emits what is held back. A packet cut short is a gap, unless more bytes may yet be recorded. */
bool decoder_finish(Decoder *decoder, bool more_may_come);

bool decoder_found_packet(const Decoder *decoder);
