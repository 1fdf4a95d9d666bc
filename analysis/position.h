/* A place in one stream, exact to the instruction.
 * Threads: any. */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "storage/store.h"

typedef struct Position {
    uint64_t offset;      /* of a packet */
    uint32_t instruction; /* how many of that packet's instructions lie before it */
} Position;

typedef struct PositionText {
    char text[32];
} PositionText;

static inline int position_compare(Position a, Position b)
{
    if (a.offset != b.offset)
        return a.offset < b.offset ? -1 : 1;
    return (a.instruction > b.instruction) - (a.instruction < b.instruction);
}

/* OFFSET.INSTRUCTION, or OFFSET alone for the packet's start. */
PositionText position_text(Position position);
bool position_parse(const char *what, const char *text, Position *position, GError **error);

/* An object with "id", "position" and, for a snapshot's stream, "buffer". */
json_t *stream_position_json(const StreamInfo *stream, Position position);
