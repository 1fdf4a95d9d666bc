/* The 16-byte frame of Arm's trace formatter, and the sync words around it (CoreSight architecture,
 * "Trace Formatter"). This and the kernel files need only the C library.
 * Threads: any; it keeps no state. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    FRAME_SIZE = 16,
    FRAME_SLOTS = 15, /* the last byte holds a flag for each even one */
    FULL_SYNC_SIZE = 4,
    HALF_SYNC_SIZE = 2,

    ID_PADDING = 0x00,
    ID_LAST_SOURCE = 0x6F,
    ID_FLUSH = 0x7B,
    ID_TRIGGER = 0x7D,
    ID_NOBODY = 0x80, /* not on the wire: owns the bytes whose ID was not seen */
    ID_LIMIT,
};

#define FULL_SYNC "\xFF\xFF\xFF\x7F"
#define HALF_SYNC "\xFF\x7F"

static inline bool id_is_source(unsigned id)
{
    return id != ID_PADDING && id <= ID_LAST_SOURCE;
}

static inline bool id_is_marker(unsigned id)
{
    return id == ID_TRIGGER || id == ID_FLUSH;
}

static inline bool is_full_sync(const uint8_t *bytes, size_t size)
{
    return size >= FULL_SYNC_SIZE && memcmp(bytes, FULL_SYNC, FULL_SYNC_SIZE) == 0;
}

static inline bool is_half_sync(const uint8_t *bytes, size_t size)
{
    return size >= HALF_SYNC_SIZE && memcmp(bytes, HALF_SYNC, HALF_SYNC_SIZE) == 0;
}

/* An ID in byte 14 has no byte after it to delay, so its flag must be zero. */
static inline bool frame_has_stray_flag(const uint8_t *frame)
{
    return frame[14] & (frame[15] >> 7);
}

/*
 * Old ORBTrace gateware puts a record of a frame's size between frames. It ends in a full sync,
 * so no frame looks like it.
 */
static inline bool is_status_record(const uint8_t *bytes, size_t size)
{
    return size >= FRAME_SIZE && memcmp(bytes, "\xA6\0\0\0\0", 5) == 0 &&
           is_full_sync(bytes + FRAME_SIZE - FULL_SYNC_SIZE, FULL_SYNC_SIZE);
}

typedef enum TokenKind {
    TOKEN_FRAME,
    TOKEN_SYNC,
    TOKEN_STATUS,
    TOKEN_BROKEN,     /* 0xFF where no sync can be: the alignment is wrong */
    TOKEN_INCOMPLETE, /* more input must come */
} TokenKind;

typedef struct Token {
    TokenKind kind;
    size_t size;   /* of the input used, half-word syncs included */
    size_t filled; /* how much of the frame there is */
    uint8_t frame[FRAME_SIZE];
} Token;

/*
 * Reads what starts at a frame boundary. Between two full syncs a frame that lacks one byte would
 * take the second sync's 0xFF as its flags; with after_sync, such a frame waits for what follows.
 */
void token_read(Token *token, const uint8_t *bytes, size_t size, bool after_sync);

/* Bit n says that byte n is an ID other than padding. */
unsigned frame_id_places(const uint8_t *frame);

/* One byte of a frame: data, or the change to another ID. */
typedef struct Slot {
    uint8_t value;
    bool is_id;
} Slot;

/* Applies the flags, and puts each change of ID where it takes effect. */
void frame_split(const uint8_t *frame, Slot slots[FRAME_SLOTS]);
