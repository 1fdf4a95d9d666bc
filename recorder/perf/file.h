/* The container of a perf.data, as Linux perf and simpleperf write it: a header, then records.
 * Threads: one at a time for each PerfCursor, of which several may share a PerfFile. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_NOBODY UINT32_MAX /* as a CPU, process or thread */

/* The records that the tools add to the kernel's, which linux/perf_event.h has. */
enum {
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

typedef struct PerfSection {
    uint64_t begin;
    uint64_t end;
} PerfSection;

typedef struct PerfFile {
    char *path;
    uint64_t size;
    uint64_t attribute_size;
    PerfSection attributes;
    PerfSection records; /* may reach past the end of the file */
    PerfSection build_ids;
    bool unfinished; /* its writer never came back to the header */
} PerfFile;

/* The file that holds the records, if the path is a perf.data or a directory with one. */
char *perf_file_find(const char *path);

bool perf_file_read_header(PerfFile *file, GError **error);

typedef struct PerfRecord {
    uint32_t type;
    uint16_t misc;
    uint16_t size;
    PerfSection payload; /* what follows some records, as far as the file has it */
    uint8_t bytes[UINT16_MAX + 1];
} PerfRecord;

/* Offsets count from the record's header. A field past the end reads as 0, or as empty. */
uint32_t perf_u32(const PerfRecord *record, size_t offset);
uint64_t perf_u64(const PerfRecord *record, size_t offset);
const char *perf_text(const PerfRecord *record, size_t offset);

/* Walks the records of a section. */
typedef struct PerfCursor {
    const PerfFile *file;
    FILE *stream;
    PerfSection rest;
    const char *fault; /* why it stopped early, or NULL */
    PerfRecord record;
} PerfCursor;

PerfCursor *perf_cursor_new(const PerfFile *file, PerfSection section, GError **error);
void perf_cursor_free(PerfCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfCursor, perf_cursor_free)

bool perf_cursor_next(PerfCursor *cursor);

/* Reads anywhere in the file, and leaves the cursor where it is. */
bool perf_cursor_read(const PerfCursor *cursor, uint64_t position, void *bytes, size_t size,
                      GError **error);

/* What the kernel appends to its records, to say where they arose. */
typedef struct PerfOrigin {
    uint32_t tid;
    uint32_t cpu;
} PerfOrigin;

PerfOrigin perf_origin(const PerfRecord *record, size_t body_size, uint64_t sample_type);
