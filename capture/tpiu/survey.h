/* What some bytes look like when read as frames from a given place. Changes nothing.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/deframer.h"
#include "capture/tpiu/frame.h"

/* The bytes to be judged, and what is known beforehand. */
typedef struct Window {
    const uint8_t *bytes;
    size_t size;
    const bool *known_ids;
    unsigned known_count;
    const DeframerSink *sink;
} Window;

typedef enum SurveyEnd {
    SURVEY_OPEN,   /* it ran out of bytes */
    SURVEY_SYNCED, /* a full sync stands where a frame ends */
    SURVEY_WILD,   /* what follows is no frames: a misplaced sync, or a burst of oddities */
} SurveyEnd;

typedef struct Survey {
    SurveyEnd how;
    size_t start;
    size_t end;
    size_t calm; /* the end of the first frame that has no fault and no new ID, else end */
    unsigned frames;
    unsigned faults;  /* frames that a formatter should not send */
    unsigned illegal; /* those of them that do worse than fill their padding with junk */
    unsigned new_ids;
    unsigned mentions; /* of any source's ID */
    unsigned known_mentions;
    unsigned leading_mentions; /* in a frame's first byte */
} Survey;

/* id is the one in force at the start, or ID_NOBODY. */
Survey survey_frames(const Window *window, size_t start, unsigned id);

typedef struct Rating {
    int64_t score; /* never below 0 */
    int64_t bytes;
} Rating;

/* The sink's opinion of the bytes that the survey's frames carry. */
Rating survey_rate(const Window *window, const Survey *survey);
