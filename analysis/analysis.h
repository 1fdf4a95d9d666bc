/* Where questions about a trace begin: its functions, its index if it has one, and its time axis.
 * Threads: one at a time for each Analysis and its Trace; nothing here locks. */
#pragma once

#include "analysis/period.h"
#include "analysis/progress.h"
#include "analysis/stacks/selection.h"
#include "analysis/stacks/summary.h"

typedef struct Index Index;

typedef struct Analysis {
    Timeline timeline; /* a file has no store or capture */
    Functions *functions;
    Index *index;       /* NULL if there is none */
    Progress *progress; /* may be NULL */

    /* How many bytes that no summary covers may yet be decoded for summaries and searches. */
    uint64_t allowance;
    uint64_t passed_over; /* the bytes that answers have left out for want of it */

    bool reference_only; /* take no fast path */
    bool knows_names;
    GHashTable *clocks;
    GHashTable *axes;
} Analysis;

/* The timeline's members and the progress must outlive it. The allowance starts out endless. */
Analysis *analysis_open(const Timeline *timeline, Progress *progress);
Analysis *analysis_open_unindexed(const Timeline *timeline, Progress *progress);
void analysis_close(Analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_close)

/* Reads every span's symbols and the tasks' names. Call it before showing a label. */
bool analysis_learn_names(Analysis *analysis, GError **error);

/* functions_select(), after that. */
GArray *analysis_select(Analysis *analysis, const char *text, unsigned sought, GError **error);

/* It lasts as long as the analysis. */
const Clock *analysis_clock(Analysis *analysis, const Setup *setup, GError **error);

/* One stream's place on the capture's time axis. */
typedef struct Axis {
    Clock clock;
    int64_t shift;         /* to add to the stream's own times */
    ClockSource placed_by; /* timestamps, arrival, or none if it just starts at 0 */
} Axis;

const Axis *analysis_axis(Analysis *analysis, const StreamInfo *stream, GError **error);

/* The clock's source, unit and, over a summary that may be NULL, precision. */
json_t *axis_json(const Axis *axis, const Summary *summary);

/* Of the first call, return or other happening at or after that time of the axis. */
bool analysis_offset_at(Analysis *analysis, const StreamInfo *stream, int64_t time,
                        uint64_t *offset, GError **error);

static inline Instant axis_place(const Axis *axis, Instant instant)
{
    instant.time += axis->shift;
    return instant;
}

/* The packets from one offset up to but not at another. */
typedef struct Stretch {
    const StreamInfo *stream;
    uint64_t from;
    uint64_t to;
} Stretch;

/*
 * Of Stretch: the range in each chosen stream that is decoded. A time may also be one of the axis,
 * such as 40ms.
 */
GArray *analysis_scope(Analysis *analysis, const PeriodText *text, GError **error);

/* Of Stretch: the whole of each chosen stream that is decoded. The choice may be NULL. */
GArray *analysis_decoded_streams(Analysis *analysis, const StreamChoice *choice, GError **error);

/* Leaves only the software trace, unless there is none. Returns whether there is. */
bool scope_keep_software(Analysis *analysis, GArray *scope);

/* Whether that span's trace shows every instruction, and so every call. */
bool setup_traces_instructions(const Setup *setup);

/* Leaves out the software trace if there is instruction trace, since both show the interrupts. */
void scope_prefer_instructions(Analysis *analysis, GArray *scope);

/* Narrows the scope to the stream that a position must be meant for. */
const StreamInfo *scope_one_stream(Analysis *analysis, GArray *scope, const char *position,
                                   GError **error);

typedef struct AddressRange {
    uint64_t first;
    uint64_t end;
} AddressRange;

/* One pass through a stretch. All but the stretch is optional. */
typedef struct Course {
    Stretch stretch;
    Listener listener;
    void *context;
    Summary *summary;        /* it is added to */
    const GArray *addresses; /* of AddressRange, for HAPPENED_ADDRESS */
    const Position *probe;   /* for HAPPENED_PROBE */
    bool sifts_whole_parts;  /* a sieve sees no summary that reaches out of the stretch */

    /*
     * The stacks and time at the stretch's start, as an earlier course of any analysis left them.
     * If there are none, they come from the index or from a run-up of at most RUN_UP_LIMIT.
     */
    GBytes *state;
    GBytes **end_state; /* set unless the listener ended the course */

    FunctionId task; /* if set, the summary's rows are only of what ran while it was the task */
} Course;

enum {
    RUN_UP_LIMIT = 32 << 20,
};

/* Decodes the stretch. It advances the progress, which the caller has told what to expect. */
bool analysis_follow(Analysis *analysis, const Course *course, GError **error);

/* Cuts a stretch that must be decoded to the allowance, keeping its start or end, and pays for it.
 */
void analysis_afford(Analysis *analysis, Stretch *stretch, bool keeps_end);

/* Adds the stretch to the summary, from the index wherever that has it. */
bool analysis_summarise(Analysis *analysis, const Stretch *stretch, Summary *summary,
                        GError **error);

/* Whether a part with that summary could hold what is looked for. */
typedef bool (*Sieve)(void *context, const Summary *summary);

/*
 * Follows only those parts of the stretch that pass the sieve or have no summary, each as a course
 * of its own. The course has no summary or states.
 */
bool analysis_sift(Analysis *analysis, const Course *course, Sieve sieve, GError **error);

/* {"bytes", "of"}: how much of the scope the answers so far have covered. */
json_t *analysis_covered_json(const Analysis *analysis, const GArray *scope);
