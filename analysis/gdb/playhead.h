/* A place among one stream's events that can move either way.
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/gdb/excerpt.h"
#include "analysis/position.h"

/*
 * At rest it is on a step: an instruction that is about to run, or one that is about to fault.
 */
typedef struct Playhead {
    const Reel *reel;
    Excerpt *excerpt;
    unsigned index;
    unsigned instruction; /* of a range */
} Playhead;

/* On no event, but just before the packets from that offset on. */
Playhead playhead_before(const Reel *reel, uint64_t offset);

void playhead_set(Playhead *head, const Playhead *to);
void playhead_clear(Playhead *head);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Playhead, playhead_clear)

static inline const Event *playhead_event(const Playhead *head)
{
    return excerpt_event(head->excerpt, head->index);
}

const Event *playhead_turn(Playhead *head, Direction direction, GError **error);

/* Moves to the next event. At the stream's end it gives NULL and no error. */
static inline const Event *playhead_pass(Playhead *head, Direction direction, GError **error)
{
    if (head->index + direction >= head->excerpt->events->len)
        return playhead_turn(head, direction, error);
    head->index += direction;
    return playhead_event(head);
}

bool event_is_fault(const Event *event);

/* How many steps it stands for. */
unsigned event_steps(const Event *event);

/* Moves to the nearest step of another event. At the stream's end it is false, with no error. */
bool playhead_pass_to_step(Playhead *head, Direction direction, GError **error);

/* To the first step at or after the position, or else the last. False likewise with no step. */
bool playhead_seek(Playhead *head, Position position, GError **error);

/* Of a playhead at rest. */
uint64_t playhead_pc(const Playhead *head);
Position playhead_position(const Playhead *head);

/* The last timestamp before it, or 0 if none is near. */
bool playhead_time(const Playhead *head, uint64_t *time, GError **error);
