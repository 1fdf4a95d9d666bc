/* Takes in a FILE: a snapshot directory, a perf.data, or a file of trace bytes.
 * Threads: any; each import has its own reader, store and writer. */
#pragma once

#include "analysis/trace.h"
#include "capture/framing.h"
#include "capture/pins/wiring.h"

typedef struct ImportOptions {
    const char *path;
    const Target *target; /* corrects what a snapshot says of itself */
    Framing framing;
    const char *buffer; /* only this one of a snapshot or perf.data; NULL for all */
    WiringOptions wiring;
    const char *symfs;  /* the root of a perf.data's mapped files, or NULL */
    const char *source; /* what the capture says that it came from; NULL for the path */
    bool is_confined;   /* the file is a stranger's, and may name nothing outside its own folder */
    TraceReader reader; /* the import fails once it has gone */
} ImportOptions;

/* Whether the file describes its own streams, as against being what a port sent. */
bool import_is_container(const char *path);

/* The store is made if need be, but only once the file has given its first bytes. */
bool import_to_store(const ImportOptions *options, const char *store_directory, const char *name,
                     GError **error);

/* For decoding with no store. The streams are kept in temporary files while the trace lasts. */
Trace *import_to_trace(const ImportOptions *options, GError **error);
